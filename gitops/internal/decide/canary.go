package decide

import (
	"slices"
	"strings"

	"github.com/imagebump/imagebump/gitops/internal/sweep"
	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/verdict"
)

// canary returns the image that a target should take, or the pull request that
// it waits for. inBase says whether the base runs an image on the target's SKU,
// and usable whether the target could move to another nightly of its stream.
func (l *Ledger) canary(t bump.Target, inBase, usable func(image string) bool) (string, *Entry) {
	sameTrial := func(theirs bump.Target) bool { return theirs.Trial == t.Trial }
	follows := func(image string) bool { return !t.Nightly || bump.SameImage(image, t.To) || usable(image) }
	var blocker *Entry
	for _, p := range slices.Backward(l.Open) {
		theirs, found := p.target(sameTrial)
		if p.isNamedFor(t.SKU) && p.isNamedFor(tagOf(t.To)) {
			theirs, found = t, true
		}
		switch {
		case !found || p.Dormant:
		case p.Unjudged:
			blocker = p
		case p.Sweep == sweep.Green && !t.Nightly:
			return t.To, nil
		case p.Sweep == sweep.Green && follows(theirs.To):
			return theirs.To, nil
		case p.holdsTurn():
			blocker = p
		}
	}
	if inBase(t.To) {
		return t.To, nil
	}
	for _, p := range slices.Backward(l.Closed) {
		if theirs, found := p.target(sameTrial); found && p.Merged && t.Nightly && inBase(theirs.To) && follows(theirs.To) {
			return theirs.To, nil
		}
	}
	return t.To, blocker
}

func tagOf(image string) string {
	name, _, _ := strings.Cut(image, "@")
	return name[strings.LastIndex(name, ":")+1:]
}

// holdsTurn reports whether the followers of a canary must wait for it.
func (p *Entry) holdsTurn() bool {
	switch p.Sweep {
	case sweep.Failed:
		return p.Cause == verdict.Cluster || p.Cause == verdict.Image
	case sweep.Never: // Unless no sweep is going to start.
		return !p.LabelRemoved && !p.Pruned && !p.Held && p.ClaimedBy == ""
	case sweep.Green, sweep.Stopped, sweep.Expired:
		return false
	case sweep.Running, sweep.Unreadable:
	}
	return true
}

// warning returns a wait if a canary has shown that this very target would fare
// badly, however well the image does elsewhere.
func (l *Ledger) warning(t bump.Target, base Base) (Decision, bool) {
	if p := l.repeatedFailure(t); p != nil {
		return WaitFor(reason.Canary, p.Name()), true
	}
	for _, p := range l.Open {
		sameTrial := func(theirs bump.Target) bool { return theirs.Trial == t.Trial }
		switch {
		case (p.Regressed || p.Incomplete) && p.Has(func(theirs bump.Target) bool {
			return sameTrial(theirs) && base.Model(theirs.Key) == base.Model(t.Key)
		}):
			return WaitFor(reason.Canary, p.Name()), true
		case p.Has(sameTrial) && slices.ContainsFunc(p.RefusedFlags, func(flag string) bool { return base.Passes(t.Key, flag) }):
			return WaitFor(reason.Canary, p.Name()), true
		}
	}
	return Decision{}, false
}

// repeatedFailure returns the first of two pull requests that have failed on a
// target's image with one error. Whatever that is, a third would meet it too.
func (l *Ledger) repeatedFailure(t bump.Target) *Entry {
	first := map[string]*Entry{}
	for _, p := range l.Open {
		onImage := p.Has(func(theirs bump.Target) bool { return theirs.Trial == t.Trial || bump.SameImage(theirs.To, t.To) })
		switch {
		case !onImage || p.Sweep != sweep.Failed || p.Fingerprint == "":
		case first[p.Fingerprint] != nil:
			return first[p.Fingerprint]
		default:
			first[p.Fingerprint] = p
		}
	}
	return nil
}
