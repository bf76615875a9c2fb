package observe

import (
	"time"

	"github.com/imagebump/imagebump/gitops/internal/decide"
	"github.com/imagebump/imagebump/internal/bump"
)

// A EvidenceReader serves one run.
type EvidenceReader struct {
	*Repo
	Policy    decide.Policy
	Known     bump.Benchmarks
	Inspector bump.Inspector
	Now       time.Time
}
