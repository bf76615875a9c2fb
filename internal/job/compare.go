package job

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"

	"github.com/imagebump/imagebump/gitops"
	"github.com/imagebump/imagebump/internal/bump"
)

// Compare asks for the verdict on a pull request.
type Compare struct {
	Number int
	Post   bool
}

// Do judges the sweep of anybody's pull request.
func (c Compare) Do(ctx context.Context, j Job) (reviewed gitops.Reviewed, err error) {
	_, err = j.onBase(ctx, func(repo *gitops.Repo, s session) (Result, error) {
		var unusable error // The pull request's fault, and no failure of GitHub.
		inspect := func(before, after fs.FS) (targets []bump.Target, known bump.Benchmarks, err error) {
			defer func() { unusable = err }()
			earlier, earlierErr := s.reload(before, repo.Root())
			later, laterErr := s.reload(after, repo.Root())
			if err := cmp.Or(earlierErr, laterErr); err != nil {
				return nil, nil, fmt.Errorf("in pull request %d: %w", c.Number, err)
			}
			if targets = earlier.Swept(later); len(targets) == 0 {
				return nil, nil, fmt.Errorf("pull request %d changes no image and adds no changelog entry, so it has no sweep to compare", c.Number)
			}
			return targets, earlier, nil
		}
		reviewed, err = repo.Compare(ctx, gitops.Review{Number: c.Number, Policy: s.Policy, Post: c.Post, Inspect: inspect, Inspector: s.tree.Inspector()})
		return Result{}, cmp.Or(unusable, failure(err))
	})
	return reviewed, err
}
