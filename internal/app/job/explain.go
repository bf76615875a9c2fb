package job

import (
	"context"

	"github.com/imagebump/imagebump/bumper"
)

// An Explain names one pin of the work tree.
type Explain struct{ Key string }

// Do gives the reasons for it.
func (x Explain) Do(ctx context.Context, j Job) (bumper.Explanation, error) {
	s, err := j.openWorkTree(ctx)
	if err != nil {
		return bumper.Explanation{}, err
	}
	defer s.close()
	e, err := s.tree.Explain(ctx, s.registry, j.Now(), x.Key)
	if err != nil {
		return e, err
	}
	return e, Result{Recipes: []bumper.Result{e.Recipe}}.failure()
}
