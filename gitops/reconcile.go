package gitops

import (
	"context"

	"github.com/imagebump/imagebump/gitops/internal/apply"
	"github.com/imagebump/imagebump/gitops/internal/decide"
	"github.com/imagebump/imagebump/gitops/internal/observe"
	"github.com/imagebump/imagebump/gitops/internal/steps"
	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/dashboard"
	"github.com/imagebump/imagebump/internal/lists"
)

// A Job is one pass over a repository.
type Job struct {
	Source bump.Source
	Policy Policy
	DryRun bool // Decide the same, and write nothing.
	// Alongside opens a pull request even where somebody else's changes the same image.
	Alongside bool
	// Ticked are the boxes that people have ticked: each an [Outcome.Box], or "pause".
	Ticked []string
	// Dashboard, if there is one, has the pause looked at again before each write that starts or ends a sweep.
	// It holds the edit that has started this run, which may be zero.
	Dashboard *dashboard.Edit
}

// Reconcile is the scheduled job: it looks after our open pull requests, and then
// opens what the policy allows. One family's failure is in its outcome and stops
// no other; an error means that nothing could be decided, or that ctx ended.
func (r *Repo) Reconcile(ctx context.Context, job Job) ([]Outcome, error) {
	p, err := r.start(ctx, job)
	if err != nil {
		return nil, err
	}
	p.observer.Observe(ctx, func(*decide.Entry) bool { return true })

	done := map[steps.ID]steps.Step{}
	for {
		list, question := steps.Scheduled(p.observer.Snapshot(), p.wishes, done)
		switch {
		case ctx.Err() != nil:
			return outcomes(lists.Where(list, func(step steps.Step) bool { return done[step.ID].ID == step.ID }), p.job), ctx.Err()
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
	job := Job{Source: source, Policy: policy}.internal()
	nowhere, wishes := &observe.Nowhere{Source: job.Source}, wishesOf(job)
	for {
		list, question := steps.Scheduled(nowhere.Snapshot(), wishes, nil)
		if question == nil || ctx.Err() != nil {
			return outcomes(list, job)
		}
		nowhere.Answer(ctx, *question)
	}
}

func (j Job) internal() observe.Job {
	return observe.Job{Source: j.Source, Policy: j.Policy.internal(), Alongside: j.Alongside}
}

func wishesOf(job observe.Job) steps.Wishes {
	return steps.Wishes{Changes: job.Source.Changes(), Policy: job.Policy, Has: job.Source.Has, Known: job.Source}
}

// A pass joins the three parts: one observes, steps decides, and one applies.
type pass struct {
	job      observe.Job
	wishes   steps.Wishes
	observer *observe.Observer
	applier  *apply.Applier
}

func (r *Repo) start(ctx context.Context, job Job) (pass, error) {
	if r.listing == nil {
		if err := r.Observe(ctx); err != nil {
			return pass{}, err
		}
	}
	p := pass{job: job.internal()}
	p.wishes = wishesOf(p.job)
	p.wishes.Ticked = job.Ticked
	p.observer = observe.New(ctx, r.remote, r.listing, p.job)
	p.applier = apply.New(r.remote, p.observer, p.job, job.Dashboard)
	r.listing = nil
	return p, nil
}

// carryOut does the steps that are not done yet, and reports whether there were any.
// It stops after one that may have changed the ledger, since the rest were decided on a forecast.
func (p pass) carryOut(ctx context.Context, list []steps.Step, done map[steps.ID]steps.Step) (worked bool) {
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
