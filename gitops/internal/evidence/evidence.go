// Package evidence reads what a sweep has left: its logs for a diagnosis, and its
// artifacts for a verdict. It writes nothing.
package evidence

import (
	"time"

	"github.com/imagebump/imagebump/gitops/internal/policy"
	"github.com/imagebump/imagebump/gitops/internal/remote"
	"github.com/imagebump/imagebump/internal/base/bump"
)

// A Reader serves one run.
type Reader struct {
	*remote.Repo
	Policy    policy.Policy
	Known     bump.Benchmarks
	Inspector bump.Inspector
	Now       time.Time
}
