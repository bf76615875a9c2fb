package observe

import (
	"context"
	"maps"
	"slices"

	"github.com/imagebump/imagebump/gitops/internal/decide"
	"github.com/imagebump/imagebump/internal/bump"
)

// What those who write ask of an observer: a second look, and to note what they did.

// Record notes how a pull request of ours stands now.
func (o *Observer) Record(entry decide.Entry) {
	o.index.ledger = o.index.ledger.With(entry)
	o.index.entered[entry.Number] = true
}

// ForgetQueue has the queue counted again, since a write may have added to it.
func (o *Observer) ForgetQueue() { o.known.Queued = nil }

// RecordDeletion notes that a branch is gone.
func (o *Observer) RecordDeletion(branch string) {
	o.index.heads = maps.Clone(o.index.heads)
	delete(o.index.heads, branch)
}

// Relist reads the latest open pull requests again, and reports whether one of ours is new.
func (o *Observer) Relist(ctx context.Context) (learnt bool, err error) {
	latest, _, err := o.index.Forge.Latest(ctx, "open", 1)
	if err != nil {
		return false, err
	}
	return o.history.enterLate(ctx, latest), nil
}

// Claimant names somebody else's pull request that changes one of the targets, or returns "".
func (o *Observer) Claimant(ctx context.Context, targets []bump.Target) (string, error) {
	return o.claims.claimant(ctx, targets)
}

// Leftovers returns the branches that an interrupted run has left behind, or none
// if that cannot be told. They hold only a commit of ours.
func (o *Observer) Leftovers(ctx context.Context) (branches []string) {
	h := o.history
	if len(h.orphans()) > 0 && h.readLatestClosed(ctx) != nil {
		return nil
	}
	h.pullRefs = nil // The run may have opened some since.
	unexplained := h.orphans()
	for branch, head := range h.heads {
		if h.ledger.IsLeftover(branch, head, h.now) && (!slices.Contains(unexplained, branch) || h.neverHadPull(ctx, branch)) {
			branches = append(branches, branch)
		}
	}
	return branches
}
