package gitops

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/imagebump/imagebump/gitops/internal/admit"
	"github.com/imagebump/imagebump/internal/base/forge"
	"github.com/imagebump/imagebump/internal/base/lists"
)

// investigate tests the lists on which an opening rests, and reports whether
// that has added to the ledger. An error means that one of them is false.
func (o *observer) investigate(ctx context.Context, change Change) (learnt bool, err error) {
	learnt, err = o.readRelated(ctx, change)
	if err == nil && !learnt && !o.history.probed && (o.noneListed || o.history.empty) {
		learnt, err = o.readNewestUnlisted(ctx)
		o.history.probed = err == nil
	}
	switch {
	case err != nil:
		return false, err
	case o.leftOut.Open, o.leftOut.Number != 0 && !learnt: // A closed one may settle the matter.
		return false, fmt.Errorf("GitHub's list left out pull request %d, and so perhaps others; run again later", o.leftOut.Number)
	case learnt:
		return true, nil
	}
	return false, o.confirmTargets(ctx, change)
}

// readNewestUnlisted asks for the last pull request that git knows and no list has shown.
func (o *observer) readNewestUnlisted(ctx context.Context) (learnt bool, err error) {
	byHead, err := o.pullNumbers(ctx)
	unlisted := lists.Where(slices.Concat(slices.Collect(maps.Values(byHead))...), func(number int) bool { return !o.entered[number] })
	if len(unlisted) == 0 {
		return false, err
	}
	p, err := o.forge.Pull(ctx, slices.Max(unlisted))
	if forge.Status(err) == http.StatusNotFound { // The refs were copied from another repository.
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return len(o.enterLate(ctx, []forge.Pull{p})) > 0, nil
}

// enterLate is enter for pull requests that a list should have shown already,
// unless they have just changed.
func (o *observer) enterLate(ctx context.Context, pulls []forge.Pull) []*admit.Pull {
	const lag = 5 * time.Minute // Of GitHub's lists, and between its clock and ours.
	for _, p := range pulls {
		isOld := !p.Updated.IsZero() && o.now.Sub(p.Updated) > lag
		if isOld && !o.entered[p.Number] && !o.leftOut.Open && (p.Open || o.history.complete) {
			o.leftOut = p
		}
	}
	return o.enter(ctx, pulls)
}

var errTagLeftOut = errors.New("the registry's list left out a later image, or a look-up failed; run again later")

// confirmTargets has the source look at the last target that each key was
// offered, which can show that a later image exists than the list said.
func (o *observer) confirmTargets(ctx context.Context, change Change) error {
	for _, t := range change.Targets {
		if earlier, found := o.ledger.LastOffer(t.Key); found {
			o.source.Assess(ctx, Target(earlier))
		}
		if o.source.Assess(ctx, t).Unknown {
			return errTagLeftOut
		}
	}
	return nil
}
