package job

import (
	"context"

	"github.com/imagebump/imagebump/gitops"
)

// A Report says what to plan.
type Report struct {
	Filter    []string
	WithFiles bool
}

// Do plans the work tree, as if it had no pull requests yet.
func (r Report) Do(ctx context.Context, j Job) (Result, error) {
	s, err := j.openWorkTree(ctx)
	if err != nil {
		return Result{}, err
	}
	defer s.close()
	j.Log.Info("looking up images")
	plan, err := s.tree.Plan(ctx, s.registry, j.Now(), r.Filter...)
	if err != nil {
		return Result{}, err
	}
	result := s.result(plan)
	result.PullRequests = gitops.Preview(ctx, s.source(plan), s.Policy)
	if r.WithFiles {
		if result.Files, err = j.warned(plan.Files()); err != nil {
			return Result{}, err
		}
	}
	return result, result.failure()
}
