package job

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/gitops"
	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/reason"
	"github.com/imagebump/imagebump/internal/base/text"
)

// A Run says which pins the scheduled job is for.
type Run struct {
	Filter []string
	DryRun bool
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
		result := s.result(plan)
		result.Applied = !dry
		if result.PullRequests, err = repo.Reconcile(ctx, gitops.Job{Source: source{s, plan}, Inspector: plan.Inspector(), Policy: s.Policy, DryRun: dry}); err != nil {
			return result, Failure{err}
		}
		if s.Dashboard && !dry && len(filter) == 0 {
			result.Dashboard, err = publish(ctx, j, repo, result, text.Voice{Languages: s.Policy.Languages, Folded: s.Policy.FoldChinese, Checks: s.Policy.OrdinaryChecks})
		}
		return result, cmp.Or(result.failure(), failure(err))
	})
}

func publish(ctx context.Context, j Job, repo *gitops.Repo, result Result, voice text.Voice) (string, error) {
	overtaken := slices.ContainsFunc(result.PullRequests, func(o gitops.Outcome) bool { return o.Reason == gitops.ReasonOvertaken })
	seen := result // A missing permission hides nothing, and may last.
	seen.PullRequests = lists.Where(result.PullRequests, func(o gitops.Outcome) bool { return o.Reason != gitops.ReasonNoPermission })
	if overtaken || seen.failure() != nil {
		j.Log.Warn("the dashboard is left as it is, since this run did not see everything")
		return "", nil
	}
	d := dashboard(result, voice)
	url, err := repo.Publish(ctx, d.Title(), d.Sections())
	if err != nil {
		err = fmt.Errorf("the dashboard: %w, or set `dashboard: false` in the config", err)
	}
	return url, err
}

// dashboard sorts by what does not change from run to run.
func dashboard(result Result, voice text.Voice) text.Dashboard {
	d := text.Dashboard{Voice: voice}
	for _, o := range result.PullRequests {
		switch {
		case o.Action == gitops.ActionClose || o.Action == gitops.ActionReplace:
		case o.Number != 0:
			d.Open = append(d.Open, text.OpenPull{
				Number: o.Number, Family: o.Family, Images: o.Images, Opened: o.Opened, Sweep: o.Sweep, Reason: reason.Code(o.Reason),
				Comparison: o.Comparison, ImageGone: o.ImageGone, Cause: o.Cause, LogLine: o.LogLine,
			})
		default:
			d.Waiting = append(d.Waiting, text.Wait{Family: o.Family, Images: o.Images, Why: text.Reason(reason.Code(o.Reason), o.WaitsFor, o.Until)})
		}
	}
	var optIn []text.Pin // There are many, and a long body loses its end.
	for _, r := range result.Recipes {
		pin := text.Pin{Key: r.Key, Image: r.Current, Reason: reason.Code(r.Reason)}
		if r.Missing {
			d.Dead = append(d.Dead, pin)
		}
		if r.Reason == bumper.ReasonHold || r.Reason == bumper.ReasonFlagRejected {
			pin.Detail = r.Message
		}
		if r.Reason == bumper.ReasonOptIn {
			optIn = append(optIn, pin)
		} else if r.Status == bumper.StatusHeld {
			d.Held = append(d.Held, pin)
		}
	}
	d.Held = append(d.Held, optIn...)
	slices.SortFunc(d.Open, func(a, b text.OpenPull) int { return a.Number - b.Number })
	slices.SortStableFunc(d.Waiting, func(a, b text.Wait) int { return strings.Compare(a.Family, b.Family) })
	return d
}
