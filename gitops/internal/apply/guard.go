package apply

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/imagebump/imagebump/gitops/internal/decide"
	"github.com/imagebump/imagebump/gitops/internal/observe"
	"github.com/imagebump/imagebump/gitops/internal/sweep"
	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/dashboard"
	"github.com/imagebump/imagebump/internal/git"
	"github.com/imagebump/imagebump/internal/github"
)

// A guard takes the second look before a write, since the run may have begun minutes ago.
type guard struct {
	*observe.Repo
	source   bump.Source
	policy   decide.Policy
	observer *observe.Observer

	dashboard *dashboard.Edit // Nil where no pause applies.
	isPaused  bool            // Once seen, a pause lasts for the run.

	laterTip  string                 // Of the base, if it has moved during the run.
	overtaken func(bump.Target) bool // By that commit.
}

// errOvertaken means that the world changed between the look and the write. It
// is no failure: the next run decides afresh.
var errOvertaken = git.ErrMoved

// confirm looks at the pull request once more, just before a write that could
// cancel a sweep or close a person's work.
func (g *guard) confirm(ctx context.Context, p *pull) error {
	if err := g.Forge.Pace(ctx); err != nil {
		return err
	}
	fresh, err := g.Forge.Pull(ctx, p.Number)
	if err != nil {
		return err
	}
	if !fresh.Open || fresh.Head != p.Head || g.policy.IsLabelled(fresh.Labels) != g.policy.IsLabelled(p.Labels) {
		return errOvertaken
	}
	p.Entry.Pull = fresh
	if p.justOpened { // No sweep runs without a label, which it has never had.
		return nil
	}
	seen, err := g.observer.Sweeps.Read(ctx, p.Pull)
	switch {
	case err != nil:
		return err
	case seen.State != p.Sweep || len(seen.Events) != len(p.Events):
		return errOvertaken
	case len(seen.Events) == 0 && g.policy.IsLabelled(p.Labels):
		return errEventsLeftOut
	case seen.State == sweep.Never && g.policy.IsLabelled(p.Labels):
		return g.confirmNoRun(ctx, p)
	}
	return nil
}

var errEventsLeftOut = errors.New("GitHub lists no events for a pull request that has been labelled, so a person may have reopened it; run again later")

// confirmNoRun asks Actions itself, since a run shows before its checks do.
func (g *guard) confirmNoRun(ctx context.Context, p *pull) error {
	runs, err := g.Forge.Runs(ctx, p.Head)
	if github.IsLasting(err) { // The checks will have to do.
		return nil
	}
	if slices.ContainsFunc(runs, func(r github.Run) bool { return !r.Finished() }) {
		return errOvertaken
	}
	return err
}

// confirmWanted looks at the base and at other pull requests once more, just
// before a push or a label that leads to a sweep.
func (g *guard) confirmWanted(ctx context.Context, p *pull) error {
	if err := g.Forge.Pace(ctx); err != nil {
		return err
	}
	if err := g.confirmNoPause(ctx); err != nil {
		return err
	}
	overtaken, err := g.laterBase(ctx)
	if err != nil {
		return err
	}
	if p.Has(overtaken) {
		return errOvertaken
	}
	learnt, err := g.observer.Relist(ctx)
	if err != nil {
		return err
	}
	// Another run's pull request was not in the ledger when this one was admitted.
	if learnt && p.Number == 0 {
		return errOvertaken
	}
	if p.Marker.Manual && !p.justOpened { // Its maker has seen the others.
		return nil
	}
	if claimant, err := g.observer.Claimant(ctx, p.Marker.Targets); err != nil || claimant != "" {
		return cmp.Or(err, errOvertaken)
	}
	return nil
}

// laterBase says which targets the base branch has overtaken since the plan.
func (g *guard) laterBase(ctx context.Context) (func(bump.Target) bool, error) {
	ref := observe.Branches + g.BaseName
	tips, err := g.Git.List(ctx, ref)
	switch {
	case err != nil:
		return nil, err
	case tips[ref] == g.BaseTip:
		return func(bump.Target) bool { return false }, nil
	case tips[ref] == g.laterTip && g.overtaken != nil:
		return g.overtaken, nil
	}
	if err := g.Git.Fetch(ctx, ref); err != nil {
		return nil, err
	}
	tip, err := g.Git.Resolve(ctx, ref)
	if err != nil {
		return nil, err
	}
	tree, err := g.Git.Tree(ctx, tip)
	if err != nil {
		return nil, err
	}
	overtaken, err := g.source.Recheck(tree, tree.Root())
	if err == nil {
		g.laterTip, g.overtaken = tip, overtaken
	}
	return overtaken, err
}

var errPaused = errors.New("the dashboard says to pause")

// confirmNoPause reads the box again, since a person may tick it during a run.
func (g *guard) confirmNoPause(ctx context.Context) (err error) {
	if g.dashboard != nil && !g.isPaused {
		g.isPaused, err = g.IsPaused(ctx, *g.dashboard)
	}
	if g.isPaused {
		return errPaused
	}
	return err
}
