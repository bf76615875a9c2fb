package gitops

import (
	"context"
	"slices"

	"github.com/imagebump/imagebump/gitops/internal/decide"
	"github.com/imagebump/imagebump/internal/bump"
)

// A Proposal is the pull requests that a person's request would open.
type Proposal struct {
	Outcomes []Outcome // What [Proposal.Apply] would do.

	pass  pass
	steps []decide.Step
}

// Prepare plans a pull request for each change, because a person asked. It writes nothing, so that they
// can confirm. It knows no budget, canary or earlier decline, but never opens the same one twice.
// [Repo.Reconcile] looks after these too, and never replaces them.
func (r *Repo) Prepare(ctx context.Context, job Job) (*Proposal, error) {
	p, err := r.start(ctx, job)
	if err != nil {
		return nil, err
	}
	p.observer.Observe(ctx, func(ours *decide.Entry) bool {
		return slices.ContainsFunc(job.Source.Changes(), func(c bump.Change) bool { return slices.ContainsFunc(c.Targets, ours.Offers) })
	})
	for {
		list, question := decide.Requested(p.observer.Snapshot(), job)
		if question == nil {
			return &Proposal{Outcomes: outcomes(list, p.job), pass: p, steps: list}, ctx.Err()
		}
		p.observer.Answer(ctx, *question)
	}
}

// Apply does what Outcomes say, and no more. A step that has been overtaken
// meanwhile is left out, and says so.
func (p *Proposal) Apply(ctx context.Context) ([]Outcome, error) {
	var done []decide.Step
	for _, step := range p.steps {
		if ctx.Err() != nil {
			break
		}
		if step.Action == decide.Open || step.Action == decide.Finish {
			step = p.pass.applier.Do(ctx, step)
		}
		done = append(done, step)
	}
	p.pass.warnOfToken()
	return outcomes(done, p.pass.job), ctx.Err()
}
