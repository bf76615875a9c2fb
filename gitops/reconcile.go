package gitops

import (
	"context"

	"github.com/imagebump/imagebump/gitops/internal/apply"
	"github.com/imagebump/imagebump/gitops/internal/decide"
	"github.com/imagebump/imagebump/gitops/internal/observe"
	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/lists"
)

// Reconcile is the scheduled job: it looks after our open pull requests, and then
// opens what the policy allows. One family's failure is in its outcome and stops
// no other; an error means that nothing could be decided, or that ctx ended.
func (r *Repo) Reconcile(ctx context.Context, job Job) ([]Outcome, error) {
	p, err := r.start(ctx, job)
	if err != nil {
		return nil, err
	}
	p.observer.Observe(ctx, func(*decide.Entry) bool { return true })

	done := map[decide.ID]decide.Step{}
	for {
		list, question := decide.Scheduled(p.observer.Snapshot(), job, done)
		switch {
		case ctx.Err() != nil:
			return outcomes(lists.Where(list, func(step decide.Step) bool { return done[step.ID].ID == step.ID }), p.job), ctx.Err()
		case !job.DryRun && p.carryOut(ctx, list, done):
		case question != nil:
			p.observer.Answer(ctx, *question)
		default:
			p.warnOfToken()
			if !job.DryRun {
				p.applier.Tidy(ctx)
			}
			return outcomes(list, p.job), ctx.Err()
		}
	}
}

// Preview says which changes would open and which would wait in a repository
// without pull requests. It needs no GitHub.
func Preview(ctx context.Context, source bump.Source, policy Policy) []Outcome {
	job := Job{Source: source, Policy: policy}
	nowhere := &observe.Nowhere{Source: source}
	for {
		list, question := decide.Scheduled(nowhere.Snapshot(), job, nil)
		if question == nil || ctx.Err() != nil {
			return outcomes(list, job)
		}
		nowhere.Answer(ctx, *question)
	}
}

// A pass joins the three parts: one observes, package decide decides, and one applies.
type pass struct {
	job      Job
	observer *observe.Observer
	applier  *apply.Applier
}

func (r *Repo) start(ctx context.Context, job Job) (p pass, err error) {
	listing := r.listing
	r.listing = nil
	if listing == nil {
		if listing, err = observe.List(ctx, r.remote); err != nil {
			return pass{}, err
		}
	}
	observer := observe.New(ctx, r.remote, listing, job)
	return pass{job: job, observer: observer, applier: apply.New(r.remote, observer, job)}, nil
}

// carryOut does the steps that are not done yet, and reports whether there were any.
// It stops after one that may have changed the ledger, since the rest were decided on a forecast.
func (p pass) carryOut(ctx context.Context, list []decide.Step, done map[decide.ID]decide.Step) (worked bool) {
	for _, step := range list {
		if _, isDone := done[step.ID]; isDone || step.IsWait() {
			continue
		}
		done[step.ID], worked = p.applier.Do(ctx, step), true
		if step.Action != decide.None && step.Action != decide.Hold || ctx.Err() != nil {
			break
		}
	}
	return worked
}

func (p pass) warnOfToken() {
	if open := p.observer.Snapshot().Ledger.Open; len(open) > 0 && open[len(open)-1].Author == "github-actions[bot]" {
		p.applier.Log.Warn("pull requests were opened with the workflow's own GITHUB_TOKEN, whose label starts no workflow and so no sweep; use a GitHub App's token or a personal access token")
	}
}
