package job

import (
	"cmp"
	"context"

	"github.com/imagebump/imagebump/gitops"
	"github.com/imagebump/imagebump/internal/text"
)

// A Run says which pins the scheduled job is for.
type Run struct {
	Filter    []string
	DryRun    bool
	EventPath string // Of the workflow's event; may be empty.
}

// Do is the scheduled job. With a Failure, the result has the rest of the work.
func (r Run) Do(ctx context.Context, j Job) (Result, error) {
	filter, dry := r.Filter, r.DryRun
	return j.onBase(ctx, func(repo *gitops.Repo, s session) (Result, error) {
		_ = repo.Observe(ctx) // After a failure Reconcile tries again, and says why.
		plan, err := s.tree.Plan(ctx, s.registry, j.Now(), filter...)
		if err == nil {
			err = j.tryChangelog(plan)
		}
		if err != nil {
			return Result{}, err
		}
		var steered steering
		if s.Dashboard { // As late as can be, since the plan may have taken minutes.
			if steered, err = r.readSteering(ctx, repo); err != nil {
				return s.result(plan), Failure{err}
			}
			steered = steered.withDetours(ctx, plan)
		}
		result := s.result(plan)
		result.Applied = !dry
		job := gitops.Job{Source: s.source(plan), Policy: s.Policy, DryRun: dry, Ticked: steered.boxes()}
		if s.Dashboard {
			job.Dashboard = &steered.edit
		}
		if result.PullRequests, err = repo.Reconcile(ctx, job); err != nil {
			return result, Failure{err}
		}
		if s.Dashboard && !dry && len(filter) == 0 {
			voice := text.Voice{Languages: s.Policy.Voice.Languages, Checks: s.Policy.Voice.Checks}
			result.Dashboard, err = publish(ctx, j, repo, result, steered, dashboardOf(result, detoursOf(plan), voice))
		}
		return result, cmp.Or(result.failure(), failure(err))
	})
}
