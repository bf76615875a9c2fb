package gitops

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/imagebump/imagebump/gitops/internal/sweep"
	"github.com/imagebump/imagebump/internal/forge"
	"github.com/imagebump/imagebump/internal/git"
	"github.com/imagebump/imagebump/internal/retry"
	"github.com/imagebump/imagebump/internal/text"
)

// A Job is one pass over a repository.
type Job struct {
	Source Source
	Policy Policy
	DryRun bool // Decide the same, and write nothing.
	// Alongside opens a pull request even where somebody else's changes the same image.
	Alongside bool
}

// A run is a Job at work.
type run struct {
	*Repo // Nil in a preview.
	ledger
	source Source
	policy Policy
	now    time.Time
	dry    bool

	heads    map[string]git.Commit // By branch.
	observed []*pull               // Ours that were open at the start.
	rivals   func() (map[string]int, error)
}

func newRun(ctx context.Context, repo *Repo, job Job) *run {
	r := &run{Repo: repo, source: job.Source, policy: job.Policy, now: retry.Now(ctx), dry: job.DryRun}
	r.rivals = sync.OnceValues(func() (map[string]int, error) {
		if job.Alongside {
			return nil, nil
		}
		return r.findRivals(ctx)
	})
	return r
}

// Preview says which changes would open and which would wait in a repository
// without pull requests. It needs no GitHub.
func Preview(ctx context.Context, source Source, policy Policy) []Outcome {
	return newRun(ctx, nil, Job{Source: source, Policy: policy, DryRun: true, Alongside: true}).openWanted(ctx)
}

// Reconcile is the scheduled job: it looks after our open pull requests, and then
// opens what the policy allows. One family's failure is in its outcome and stops
// no other; an error means that nothing could be decided, or that ctx ended.
func (r *Repo) Reconcile(ctx context.Context, job Job) ([]Outcome, error) {
	run := newRun(ctx, r, job)
	if err := run.survey(ctx); err != nil {
		return nil, err
	}
	// All are observed before any is diagnosed, so that siblings can name each other.
	failures := make([]error, len(run.observed))
	for i, p := range run.observed {
		failures[i] = run.observe(ctx, p)
	}
	var outcomes []Outcome
	for i, p := range run.observed {
		outcome := run.lookAfter(ctx, p, decide(p.facts))
		if failures[i] != nil {
			outcome.Error = failures[i].Error()
		}
		if !p.Filtered || slices.ContainsFunc(p.marker.Targets, func(t Target) bool { return !job.Source.Assess(ctx, t).Filtered }) {
			outcomes = append(outcomes, outcome)
		}
	}
	outcomes = append(outcomes, run.openWanted(ctx)...)
	run.warnOfToken()
	_ = run.write(func() error { run.tidy(ctx); return nil })
	return outcomes, ctx.Err()
}

// write is the one place that knows of dry runs.
func (r *run) write(step func() error) error {
	if r.dry {
		return nil
	}
	return step()
}

func (r *run) lookAfter(ctx context.Context, p *pull, d decision) Outcome {
	err := r.write(func() error { return r.apply(ctx, p, d) })
	if closes := d.action == ActionClose || d.action == ActionReplace; closes && (err == nil || p.marker.Closed != "") {
		p.Open, p.marker.Closed = false, d.reason
		r.open, r.closed = slices.DeleteFunc(r.open, func(other *pull) bool { return other == p }), append(r.closed, p)
	}
	return r.report(p, d, err)
}

func (r *run) report(p *pull, d decision, err error) Outcome {
	if errors.Is(err, errOvertaken) {
		d, err = because(ActionNone, "overtaken"), nil
	}
	outcome := p.outcome(d)
	switch {
	case err != nil:
		outcome.Error = err.Error()
	case !r.dry && d.action != ActionNone && d.action != ActionHold:
		r.log.Info(string(d.action), "family", p.marker.Family, "pr", p.URL)
	}
	return outcome
}

// openWanted gives each change without a pull request its turn.
func (r *run) openWanted(ctx context.Context) []Outcome {
	var outcomes []Outcome
	waiting := map[int]Change{}
	for _, wanted := range r.byTurn(r.source.Changes()) {
		if p := r.covering(wanted); ctx.Err() != nil || p != nil && p.marker.Family == wanted.Family {
			continue
		}
		switch change, d, err := r.admit(ctx, wanted); {
		case err != nil:
			outcomes = append(outcomes, change.failure(err))
		case d.action == ActionOpen:
			outcomes = append(outcomes, r.openNew(ctx, change, d))
		default:
			waiting[len(outcomes)] = wanted
			outcomes = append(outcomes, change.outcome(d))
		}
	}
	// Later openings can change what an earlier change waits for. Saying now what
	// the next run would say spares that run an edit of the dashboard.
	for i, wanted := range waiting {
		if change, d, err := r.admit(ctx, wanted); err == nil && d.action != ActionOpen {
			outcomes[i] = change.outcome(d)
		}
	}
	return outcomes
}

func (c Change) failure(err error) Outcome {
	outcome := c.outcome(because(ActionWait, "unknown"))
	outcome.Error = err.Error()
	return outcome
}

// admit decides whether a change may open now. It may return another in its
// place: without the targets that were declined, or on the canary's image.
func (r *run) admit(ctx context.Context, change Change) (Change, decision, error) {
	if p := r.covering(change); p != nil {
		return change, waitFor("open-pr", p.name()), nil
	}
	var targets []Target
	var refusal decision
	for _, t := range change.Targets {
		if d, declined := r.declined(change, t, r.policy.NightlyInterval, r.now); declined {
			refusal = d
			continue
		}
		if r.policy.Canary && (!r.policy.Draft || r.policy.DraftsSweep) {
			var blocker *pull
			if t.To, blocker = r.followCanary(ctx, t); blocker != nil {
				return change, waitFor("canary", blocker.name()), nil
			}
		}
		targets = append(targets, t)
	}
	if len(targets) == 0 {
		return change, refusal, nil
	}
	if !slices.Equal(targets, change.Targets) {
		adjusted, err := r.source.Retarget(ctx, targets)
		switch {
		case err != nil && refusal.reason != "": // The rest cannot move without the declined.
			return change, refusal, nil
		case err != nil:
			return change, decision{}, err
		}
		change = adjusted
	}
	if d, over := r.overBudget(change, r.policy); over {
		return change, d, nil
	}
	change = r.scoped(change)
	d, err := r.rightOfWay(change, because(ActionOpen, "newer-image"))
	return change, d, err
}

func (r *run) followCanary(ctx context.Context, t Target) (string, *pull) {
	return r.canary(t, func(image string) bool { return r.source.Has(image, t.SKU) }, func(image string) bool {
		other := t
		other.To = image
		s := r.source.Assess(ctx, other)
		return !s.Unknown && !s.Reached && !s.Pruned && !s.Held && !r.tried(t.Key, image)
	})
}

// rightOfWay returns opening unless other people's work is in the way.
func (r *run) rightOfWay(change Change, opening decision) (decision, error) {
	if name, used := r.user(change.Branch); used {
		return waitFor("other-pr", name), nil
	}
	if head, exists := r.heads[change.Branch]; exists && !head.Ours {
		return because(ActionHold, "human-commits"), nil
	}
	rivals, err := r.rivals()
	for _, t := range change.Targets {
		if number := rivals[t.Key]; number != 0 {
			return waitFor("other-pr", text.PullNumber(number)), nil
		}
	}
	return opening, err
}

func (r *run) openNew(ctx context.Context, change Change, d decision) Outcome {
	p := &pull{
		Pull:    forge.Pull{Branch: change.Branch, Title: change.Title, Draft: r.policy.Draft},
		marker:  marker{Family: change.Family, Targets: change.Targets, Manual: d.reason == "requested", Scope: r.scope()},
		dormant: r.policy.Draft && !r.policy.DraftsSweep,
		facts:   facts{sweep: sweep.Never},
	}
	err := r.write(func() error {
		if err := r.create(ctx, p, change); err != nil {
			return err
		}
		return r.finish(ctx, p)
	})
	// A failed opening keeps its slot and its turn only if a pull request may have come of it.
	refusal, asked := errors.AsType[*forge.Error](err)
	unanswered := asked && (refusal.Status == 0 || refusal.Status >= http.StatusInternalServerError)
	if err == nil || p.Number != 0 || unanswered || errors.Is(err, errOvertaken) {
		r.open = append(r.open, p)
	}
	return r.report(p, d, err)
}

func (r *run) warnOfToken() {
	if n := len(r.open); n > 0 && r.open[n-1].Author == "github-actions[bot]" {
		r.log.Warn("pull requests were opened with the workflow's own GITHUB_TOKEN, whose label starts no workflow and so no sweep; use a GitHub App's token or a personal access token")
	}
}
