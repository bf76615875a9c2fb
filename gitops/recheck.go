package gitops

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/imagebump/imagebump/gitops/internal/sweep"
	"github.com/imagebump/imagebump/internal/base/bump"
	"github.com/imagebump/imagebump/internal/base/forge"
	"github.com/imagebump/imagebump/internal/base/git"
)

// errOvertaken means that the world changed between the look and the write. It
// is no failure: the next run decides afresh.
var errOvertaken = git.ErrMoved

// confirm looks at the pull request once more, just before a write that could
// cancel a sweep or close a person's work, since the run may have begun minutes ago.
func (w *writer) confirm(ctx context.Context, p *pull) error {
	if err := w.forge.Pace(ctx); err != nil {
		return err
	}
	fresh, err := w.forge.Pull(ctx, p.Number)
	if err != nil {
		return err
	}
	if !fresh.Open || fresh.Head != p.Head || w.policy.labelled(fresh.Labels) != w.policy.labelled(p.Labels) {
		return errOvertaken
	}
	p.Pull.Pull = fresh
	if p.justOpened { // No sweep runs without a label, which it has never had.
		return nil
	}
	reading, events, err := w.readSweep(ctx, p)
	switch {
	case err != nil:
		return err
	case reading.State != p.Sweep || len(events) != len(p.events):
		return errOvertaken
	case len(events) == 0 && w.policy.labelled(p.Labels):
		return errEventsLeftOut
	case reading.State == sweep.Never && w.policy.labelled(p.Labels):
		return w.confirmNoRun(ctx, p)
	}
	return nil
}

var errEventsLeftOut = errors.New("GitHub lists no events for a pull request that has been labelled, so a person may have reopened it; run again later")

// confirmNoRun asks Actions itself, since a run shows before its checks do.
func (w *writer) confirmNoRun(ctx context.Context, p *pull) error {
	runs, err := w.forge.Runs(ctx, p.Head)
	if isLasting(err) { // The checks will have to do.
		return nil
	}
	if slices.ContainsFunc(runs, func(r forge.Run) bool { return !r.Finished() }) {
		return errOvertaken
	}
	return err
}

// isLasting recognises a thing that is gone, or that the token may not read.
func isLasting(err error) bool {
	return slices.Contains([]int{http.StatusForbidden, http.StatusNotFound, http.StatusGone}, forge.Status(err))
}

// confirmWanted looks at the base and at other pull requests once more, just
// before a push or a label that leads to a sweep.
func (w *writer) confirmWanted(ctx context.Context, p *pull) error {
	if err := w.forge.Pace(ctx); err != nil {
		return err
	}
	overtaken, err := w.laterBase(ctx)
	if err != nil {
		return err
	}
	if p.Has(func(t bump.Target) bool { return overtaken(Target(t)) }) {
		return errOvertaken
	}
	latest, _, err := w.forge.Latest(ctx, "open", 1)
	if err != nil {
		return err
	}
	// Another run's pull request was not in the ledger when this one was admitted.
	if unknown := w.enterLate(ctx, latest); len(unknown) > 0 && p.Number == 0 {
		return errOvertaken
	}
	if claimant, err := w.claimant(ctx, p); err != nil || claimant != "" {
		return cmp.Or(err, errOvertaken)
	}
	return nil
}

// laterBase says which targets the base branch has overtaken since the plan.
func (w *writer) laterBase(ctx context.Context) (func(Target) bool, error) {
	ref := branches + w.baseName
	tips, err := w.scratch.List(ctx, ref)
	switch {
	case err != nil:
		return nil, err
	case tips[ref] == w.baseTip:
		return func(Target) bool { return false }, nil
	case tips[ref] == w.laterTip && w.overtaken != nil:
		return w.overtaken, nil
	}
	if err := w.scratch.Fetch(ctx, ref); err != nil {
		return nil, err
	}
	tip, err := w.scratch.Resolve(ctx, ref)
	if err != nil {
		return nil, err
	}
	overtaken, err := w.recheck(ctx, tip)
	if err == nil {
		w.laterTip, w.overtaken = tip, overtaken
	}
	return overtaken, err
}

func (w *writer) recheck(ctx context.Context, tip string) (func(Target) bool, error) {
	rechecker, ok := w.source.(Rechecker)
	if !ok {
		keys, err := w.movedBetween(ctx, w.baseTip, tip)
		return func(t Target) bool { return slices.Contains(keys, t.Key) }, err
	}
	tree, err := w.scratch.Tree(ctx, tip)
	if err != nil {
		return nil, err
	}
	return rechecker.Recheck(ctx, tree, tree.Root())
}
