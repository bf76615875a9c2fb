package gitops

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/imagebump/imagebump/gitops/internal/admit"
	"github.com/imagebump/imagebump/gitops/internal/decide"
	"github.com/imagebump/imagebump/gitops/internal/sweep"
	"github.com/imagebump/imagebump/internal/base/bump"
	"github.com/imagebump/imagebump/internal/base/forge"
	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/reason"
)

// A Job is one pass over a repository.
type Job struct {
	Source Source
	Policy Policy
	DryRun bool // Decide the same, and write nothing.
	// Alongside opens a pull request even where somebody else's changes the same image.
	Alongside bool
	// Inspector is bumper's Plan.Inspector. Without one, every point of a baseline
	// counts as still asked for, and open pull requests get no findings.
	Inspector bump.Inspector
}

// Reconcile is the scheduled job: it looks after our open pull requests, and then
// opens what the policy allows. One family's failure is in its outcome and stops
// no other; an error means that nothing could be decided, or that ctx ended.
func (r *Repo) Reconcile(ctx context.Context, job Job) ([]Outcome, error) {
	run, err := r.start(ctx, job)
	if err != nil {
		return nil, err
	}
	// All are observed before any is diagnosed, so that siblings can name each other.
	failures := lists.Map(run.observed, func(p *pull) error { return run.observe(ctx, p) })
	var outcomes []Outcome
	for i, p := range run.observed {
		outcome := run.lookAfter(ctx, p, run.ledger.WithinBudget(p.Pull, decide.Fate(p.Facts), job.Policy.limits(run.now)))
		if failures[i] != nil {
			outcome.Error = failures[i].Error()
		}
		if !p.Filtered || p.Has(func(t bump.Target) bool { return !job.Source.Assess(ctx, Target(t)).Filtered }) {
			outcomes = append(outcomes, outcome)
		}
	}
	if slices.ContainsFunc(job.Source.Changes(), func(c Change) bool { return run.ledger.Covering(c.wanted()) == nil }) {
		_ = run.readLatestClosed(ctx) // It is tried again, and a failure told, before anything opens.
	}
	outcomes = append(outcomes, queue{run.ledger, job.Policy.limits(run.now), job.Source, run}.serve(ctx)...)
	run.warnOfToken()
	run.writes.tidy(ctx)
	return told(job.Source, run.inspector, job.Policy, outcomes), ctx.Err()
}

// A run carries decisions out, and keeps the ledger in step.
type run struct {
	*observer
	writes writes
}

// writes are all that changes the repository. A dry run has none.
type writes interface {
	apply(ctx context.Context, p *pull, d decide.Decision) error
	create(ctx context.Context, p *pull, change Change) error
	tidy(ctx context.Context)
}

type noWrites struct{}

func (noWrites) apply(context.Context, *pull, decide.Decision) error { return nil }
func (noWrites) create(context.Context, *pull, Change) error         { return nil }
func (noWrites) tidy(context.Context)                                {}

func (r *Repo) start(ctx context.Context, job Job) (run, error) {
	o := &observer{
		Repo: r, source: job.Source, known: benchmarksOf(job.Source), inspector: orNothing(job.Inspector), policy: job.Policy, alongside: job.Alongside, now: r.clock.Now(),
		ledger: &admit.Ledger{}, entered: map[int]bool{}, claims: map[string][]string{},
	}
	started := run{o, &writer{observer: o}}
	if job.DryRun {
		started.writes = noWrites{}
	}
	return started, o.survey(ctx)
}

func orNothing(inspector bump.Inspector) bump.Inspector {
	if inspector == nil {
		return bump.Nothing{}
	}
	return inspector
}

func (r run) lookAfter(ctx context.Context, p *pull, d decide.Decision) Outcome {
	err := r.writes.apply(ctx, p, d)
	if closes := d.Action == decide.Close || d.Action == decide.Replace; closes && (err == nil || p.Marker.Closed != "") {
		r.ledger.Close(p.Pull, d.Reason)
	}
	if errors.Is(err, errNoRetry) {
		d, err = decide.Because(decide.None, reason.SweepFailed), nil
	}
	if d.Action == decide.Retry && !errors.Is(err, errAfterRefusal) {
		p.Sweep = sweep.Running // Even after an error, it may be.
	}
	return p.result(d, err)
}

func (r run) clear(ctx context.Context, change Change, opening decide.Decision) (Change, decide.Decision, error) {
	change = r.scoped(change)
	claimed, err := r.claimedKeys(ctx)
	if d, blocked := r.ledger.InTheWay(change.wanted(), r.heads, claimed); blocked {
		return change, d, nil
	}
	return change, opening, err
}

func (r run) open(ctx context.Context, change Change, d decide.Decision) Outcome {
	p := newPull(change, r.policy)
	p.Marker.Manual, p.Marker.Scope = d.Reason == reason.Requested, r.scope()
	err := r.writes.create(ctx, p, change)
	// A failed opening keeps its slot and its turn only if a pull request may have come of it.
	refusal, asked := errors.AsType[*forge.Error](err)
	unanswered := asked && (refusal.Status == 0 || refusal.Status >= http.StatusInternalServerError)
	if err == nil || p.Number != 0 || unanswered || errors.Is(err, errOvertaken) {
		r.ledger.Open = append(r.ledger.Open, p.Pull)
	}
	return p.result(d, err)
}

func (r run) warnOfToken() {
	if open := r.ledger.Open; len(open) > 0 && open[len(open)-1].Author == "github-actions[bot]" {
		r.log.Warn("pull requests were opened with the workflow's own GITHUB_TOKEN, whose label starts no workflow and so no sweep; use a GitHub App's token or a personal access token")
	}
}
