// Package apply carries steps out. It is the only part of gitops that writes,
// and before each write that could cost a sweep or a person's work it looks again.
package apply

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/imagebump/imagebump/gitops/internal/decide"
	"github.com/imagebump/imagebump/gitops/internal/observe"
	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/git"
	"github.com/imagebump/imagebump/internal/github"
	"github.com/imagebump/imagebump/internal/reason"
)

// An Applier makes the writes of one run.
type Applier struct {
	*observe.Repo
	source   bump.Source
	policy   decide.Policy
	observer *observe.Observer
	guard    *guard

	refused    bool   // GitHub has refused a write in a way that would repeat.
	rejections streak // Of openings.
}

// New makes an Applier that tells an observer what it does.
func New(repo *observe.Repo, observer *observe.Observer, job decide.Job) *Applier {
	return &Applier{
		Repo: repo, source: job.Source, policy: job.Policy, observer: observer,
		guard: &guard{Repo: repo, source: job.Source, policy: job.Policy, observer: observer, dashboard: job.Dashboard},
	}
}

// A pull is a step's own copy of a pull request, which follows the writes.
type pull struct {
	decide.Pull
	justOpened bool // This run is opening it.
	siblings   []int
}

// Do carries a step out, and returns it as it ended.
func (a *Applier) Do(ctx context.Context, step decide.Step) decide.Step {
	if step.Pull == nil {
		return step
	}
	p := &pull{Pull: *step.Pull, siblings: step.Siblings}
	err := a.write(ctx, p, step)
	step.Pull = &p.Pull
	if step.Action.UsesCluster() {
		a.observer.ForgetQueue()
	}
	if entry, differs := step.Effect(); differs && mayHaveHappened(step, err) {
		a.observer.Record(entry)
	}

	switch {
	case errors.Is(err, errOvertaken):
		step.Decision, err = decide.Because(decide.None, reason.Overtaken), nil
	case errors.Is(err, errPaused) && p.Number == 0:
		step.Decision, err = decide.Because(decide.Wait, reason.Paused), nil
	case errors.Is(err, errPaused):
		step.Decision, err = decide.Because(decide.None, reason.Paused), nil
	case errors.Is(err, errAfterRefusal):
		step.Decision, err = decide.Because(decide.Wait, reason.Refused), nil
	case errors.Is(err, errNoRetry):
		step.Decision, err = decide.Because(decide.None, reason.SweepFailed), nil
	case errors.Is(err, git.ErrWorkflows) && p.Number == 0:
		step.Decision = decide.Because(decide.Wait, reason.NoPermission)
	}
	step.Err = cmp.Or(step.Err, err)
	return step
}

// mayHaveHappened says whether a step keeps its place in the budget, and its turn as a canary.
func mayHaveHappened(step decide.Step, err error) bool {
	switch {
	case err == nil:
		return true
	case step.Action.Closes():
		return step.Pull.Marker.Closed != ""
	case step.Action == decide.Retry:
		return !errors.Is(err, errAfterRefusal) && !errors.Is(err, errNoRetry) && !errors.Is(err, errPaused)
	}
	refusal, asked := errors.AsType[*github.Error](err)
	unanswered := asked && (refusal.Status == 0 || refusal.Status >= http.StatusInternalServerError)
	return step.Pull.Number != 0 || unanswered || errors.Is(err, errOvertaken)
}

var errAfterRefusal = errors.New("an earlier write was refused")

// write makes the writes of one step, unless they would only be refused again.
func (a *Applier) write(ctx context.Context, p *pull, step decide.Step) error {
	writes := a.writesFor(ctx, p, step)
	switch {
	case a.refused && writes == nil:
		return nil
	case a.refused:
		return errAfterRefusal
	case writes == nil:
		err := a.keepCommentsInStep(ctx, p)
		a.refused = github.IsRefusal(err)
		return err
	}
	err := writes()
	if step.Action == decide.Open {
		a.rejections = a.rejections.after(err)
	}
	a.refused = isRefusal(err) || a.rejections.length == longestStreak
	if err == nil {
		a.Log.Info(string(step.Action), "family", p.Marker.Family, "pr", p.URL)
	}
	return err
}

// writesFor returns nil for a step that leaves its pull request alone.
func (a *Applier) writesFor(ctx context.Context, p *pull, step decide.Step) func() error {
	switch step.Action {
	case decide.Open:
		return func() error { return a.open(ctx, p, step.Change) }
	case decide.Finish, decide.Rebuild:
		return func() error { return a.finish(ctx, p) }
	case decide.Relabel:
		return func() error { return a.relabel(ctx, p) }
	case decide.Diagnose:
		return func() error { return cmp.Or(a.postDiagnosis(ctx, p), a.postFindings(ctx, p), a.postCure(ctx, p)) }
	case decide.Retry:
		return func() error { return a.retry(ctx, p) }
	case decide.Close, decide.Replace:
		return func() error { return a.close(ctx, p, step.Decision) }
	case decide.Hold:
		if p.Marker.Closed != "" {
			return func() error { return a.noteReopening(ctx, p) }
		}
	case decide.None, decide.Wait:
	}
	return nil
}

// Tidy deletes the branches that an interrupted run left behind. Nothing depends
// on that, so a failure is only logged.
func (a *Applier) Tidy(ctx context.Context) {
	if a.refused {
		return
	}
	for _, branch := range a.observer.Leftovers(ctx) {
		err := a.overwrite(ctx, branch, "", a.observer.Snapshot().Heads[branch].Hash)
		if err != nil && !errors.Is(err, errOvertaken) {
			a.Log.Warn("a leftover branch was not deleted", "branch", branch, "error", err)
		}
		if isRefusal(err) {
			return
		}
	}
}

// A streak is rejections in a row in the same words. No family is to blame for a
// long one, and each further opening would only leave another branch behind.
type streak struct {
	words  string
	length int
}

const longestStreak = 3

func (s streak) after(err error) streak {
	switch {
	case github.Status(err) == 0:
		return streak{}
	case err.Error() != s.words:
		return streak{words: err.Error(), length: 1}
	}
	return streak{words: s.words, length: s.length + 1}
}

func isRefusal(err error) bool { return github.IsRefusal(err) || errors.Is(err, git.ErrRefused) }
