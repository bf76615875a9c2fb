package gitops

import (
	"context"
	"fmt"
	"io/fs"
	"strings"

	"github.com/imagebump/imagebump/gitops/internal/apply"
	"github.com/imagebump/imagebump/gitops/internal/observe"
	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/text"
	"github.com/imagebump/imagebump/internal/verdict"
)

// A Comparison sets the results of a sweep beside those of the old image. The
// manual's page on verdicts lists its fields.
type Comparison = verdict.Comparison

// A Review asks for the verdict on anybody's pull request.
type Review struct {
	Number int
	Policy Policy
	Post   bool // As its one verdict comment.
	// Inspect gets the files before and after the pull request. It returns the
	// keys that were swept, and what the earlier state knows of them.
	Inspect   func(before, after fs.FS) ([]bump.Target, bump.Benchmarks, error)
	Inspector bump.Inspector
}

// A Reviewed is the answer to a [Review].
type Reviewed struct {
	Comparison
	Green   bool   // The sweep is.
	Comment string // In Markdown, without the marker.
	Advice  string // What a maintainer does next, in English.
}

// Compare judges a pull request's sweep, open or merged, against the old images'.
func (r *Repo) Compare(ctx context.Context, review Review) (Reviewed, error) {
	found, err := r.remote.Forge.Pull(ctx, review.Number)
	if err != nil {
		return Reviewed{}, err
	}
	before, after, err := r.remote.Sides(ctx, found)
	if err != nil {
		return Reviewed{}, fmt.Errorf("reading pull request %d: %w", found.Number, err)
	}
	targets, known, err := review.Inspect(before, after)
	if err != nil {
		return Reviewed{}, err
	}

	reader := observe.EvidenceReader{Repo: r.remote, Policy: review.Policy, Known: known, Inspector: review.Inspector, Now: r.remote.Clock.Now()}
	p, err := reader.Review(ctx, found, targets)
	if err != nil {
		return Reviewed{}, err
	}
	voice := reader.Policy.Voice
	if review.Post {
		err = apply.PostVerdict(ctx, r.remote, p, voice)
	}
	v := p.Verdict
	return Reviewed{Comparison: v.Comparison, Green: v.Green, Comment: strings.Join(v.Comment(voice), "\n"), Advice: text.Bare(v.Advice())}, err
}
