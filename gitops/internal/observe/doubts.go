package observe

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/github"
	"github.com/imagebump/imagebump/internal/lists"
)

// investigate tests the lists on which an opening rests, and reports whether
// that has added to the ledger. An error means that one of them is false.
func (h *history) investigate(ctx context.Context, change bump.Change) (learnt bool, err error) {
	learnt, err = h.readRelated(ctx, change)
	if err == nil && !learnt && !h.probed && (h.noneListed || h.empty) {
		learnt, err = h.readNewestUnlisted(ctx)
		h.probed = err == nil
	}
	switch {
	case err != nil:
		return false, err
	case h.leftOut.Open, h.leftOut.Number != 0 && !learnt: // A closed one may settle the matter.
		return false, fmt.Errorf("GitHub's list left out pull request %d, and so perhaps others; run again later", h.leftOut.Number)
	case learnt:
		return true, nil
	}
	return false, h.confirmTargets(ctx, change)
}

// readNewestUnlisted asks for the last pull request that git knows and no list has shown.
func (h *history) readNewestUnlisted(ctx context.Context) (learnt bool, err error) {
	byHead, err := h.pullNumbers(ctx)
	unlisted := lists.Where(slices.Concat(slices.Collect(maps.Values(byHead))...), func(number int) bool { return !h.entered[number] })
	if len(unlisted) == 0 {
		return false, err
	}
	p, err := h.Forge.Pull(ctx, slices.Max(unlisted))
	if github.Status(err) == http.StatusNotFound { // The refs were copied from another repository.
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return h.enterLate(ctx, []github.Pull{p}), nil
}

// enterLate is enter for pull requests that a list should have shown already,
// unless they have just changed.
func (h *history) enterLate(ctx context.Context, pulls []github.Pull) (learnt bool) {
	const lag = 5 * time.Minute // Of GitHub's lists, and between its clock and ours.
	for _, p := range pulls {
		isOld := !p.Updated.IsZero() && h.now.Sub(p.Updated) > lag
		if isOld && !h.entered[p.Number] && !h.leftOut.Open && (p.Open || h.complete) {
			h.leftOut = p
		}
	}
	return h.enter(ctx, pulls)
}

var errTagLeftOut = errors.New("the registry's list left out a later image, or a look-up failed; run again later")

// confirmTargets sets each target against the last one that its key was offered.
func (h *history) confirmTargets(ctx context.Context, change bump.Change) error {
	for _, t := range change.Targets {
		var offered []bump.Target
		if earlier, found := h.ledger.LastOffer(t.Key); found {
			offered = append(offered, earlier)
		}
		if !h.job.Source.IsNewest(ctx, t, offered) {
			return errTagLeftOut
		}
	}
	return nil
}
