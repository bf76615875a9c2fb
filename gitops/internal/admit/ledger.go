package gitops

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/imagebump/imagebump/gitops/internal/sweep"
	"github.com/imagebump/imagebump/internal/forge"
	"github.com/imagebump/imagebump/internal/git"
	"github.com/imagebump/imagebump/internal/text"
)

// A ledger is the pull requests of a repository, as the run has left them so
// far. Its methods decide what may open, and have no effects.
type ledger struct {
	open, closed []*pull      // Ours, oldest first.
	others       []forge.Pull // Open.
}

// name is how a reason refers to a pull request, which in a dry run has no number.
func (p *pull) name() string {
	if p.Number == 0 {
		return p.marker.Family
	}
	return text.PullNumber(p.Number)
}

func (p *pull) target(matches func(Target) bool) (Target, bool) {
	if i := slices.IndexFunc(p.marker.Targets, matches); i >= 0 {
		return p.marker.Targets[i], true
	}
	return Target{}, false
}

func (p *pull) has(matches func(Target) bool) bool {
	return slices.ContainsFunc(p.marker.Targets, matches)
}

func (p *pull) concerns(c Change) bool {
	return p.marker.Family == c.Family || p.has(func(ours Target) bool {
		return slices.ContainsFunc(c.Targets, func(t Target) bool { return t.Key == ours.Key })
	})
}

// covering returns the open pull request of a change's family or keys, or nil.
func (l *ledger) covering(c Change) *pull {
	if i := slices.IndexFunc(l.open, func(p *pull) bool { return p.concerns(c) }); i >= 0 {
		return l.open[i]
	}
	return nil
}

// wasReplaced reports whether the bot closed the family's last pull request to
// make way for this change, which then inherits its place in the budget.
func (l *ledger) wasReplaced(c Change) bool {
	for _, p := range slices.Backward(l.closed) {
		if p.concerns(c) {
			return slices.Contains([]string{"pruned", "newer-release", "newer-nightly"}, p.marker.Closed)
		}
	}
	return false
}

// declined says why a person's earlier verdict rules out a target. A merged
// target that is wanted again was reverted.
func (l *ledger) declined(c Change, t Target, interval time.Duration, now time.Time) (decision, bool) {
	for _, p := range slices.Backward(l.closed) {
		if p.marker.Closed != "" && !p.Merged {
			continue
		}
		ours := func(old Target) bool { return old.Key == t.Key || p.marker.Family == c.Family }
		sameTarget := func(old Target) bool { return ours(old) && (old.To == t.To || !t.Nightly && old.Trial == t.Trial) }
		if p.Merged { // A sibling that it left out is new work, and no revert.
			ours = func(old Target) bool { return old.Key == t.Key }
		}
		if p.has(sameTarget) || len(p.marker.Targets) == 0 && p.Branch == c.Branch {
			return waitFor("declined", p.name()), true
		}
		rests := p.has(func(old Target) bool {
			return ours(old) && old.Nightly && (!p.Merged || old.Rolling || old.From == t.From)
		})
		if until := p.Closed.Add(interval); t.Nightly && rests && now.Before(until) {
			return decision{ActionWait, "resting", p.name(), until}, true
		}
	}
	return decision{}, false
}

// tried reports whether a key has had a pull request for an image before.
func (l *ledger) tried(key, image string) bool {
	return slices.ContainsFunc(l.closed, func(p *pull) bool {
		return p.has(func(old Target) bool { return old.Key == key && old.To == image })
	})
}

// overBudget says which limit one more pull request would pass.
func (l *ledger) overBudget(c Change, policy Policy) (decision, bool) {
	if len(l.open) >= policy.MaxOpen {
		return waitFor("budget", ""), true
	}
	for _, t := range c.Targets {
		count := 0
		for _, p := range l.open {
			if p.has(func(theirs Target) bool { return theirs.SKU == t.SKU }) {
				count++
			}
		}
		if count >= policy.MaxPerSKU {
			return waitFor("sku-limit", t.SKU), true
		}
	}
	return decision{}, false
}

// canary returns the image that a target should take, or the pull request that
// it waits for. inBase says whether the base runs an image on the target's SKU,
// and usable whether the target could move to another nightly of its stream.
func (l *ledger) canary(t Target, inBase, usable func(image string) bool) (string, *pull) {
	sameTrial := func(theirs Target) bool { return theirs.Trial == t.Trial }
	follows := func(image string) bool { return !t.Nightly || image == t.To || usable(image) }
	var blocker *pull
	for _, p := range slices.Backward(l.open) {
		theirs, found := p.target(sameTrial)
		switch {
		case !found || p.dormant:
		case p.sweep == sweep.Green && !t.Nightly:
			return t.To, nil
		case p.sweep == sweep.Green && follows(theirs.To):
			return theirs.To, nil
		case p.holdsTurn():
			blocker = p
		}
	}
	if inBase(t.To) {
		return t.To, nil
	}
	for _, p := range slices.Backward(l.closed) {
		if theirs, found := p.target(sameTrial); found && p.Merged && t.Nightly && inBase(theirs.To) && follows(theirs.To) {
			return theirs.To, nil
		}
	}
	return t.To, blocker
}

// holdsTurn reports whether the followers of a canary must wait for it.
func (p *pull) holdsTurn() bool {
	switch p.sweep {
	case sweep.Failed:
		return p.diagnosis.Cause == causeCluster || p.diagnosis.Cause == causeImage
	case sweep.Never: // Unless no sweep is going to start.
		return !p.labelRemoved && !p.Pruned && !p.Held
	case sweep.Green, sweep.Stopped:
		return false
	case sweep.Running, sweep.Unreadable:
	}
	return true
}

// user returns the open pull request, ours or not, whose branch this is.
func (l *ledger) user(branch string) (string, bool) {
	for _, p := range l.open {
		if p.Branch == branch {
			return p.name(), true
		}
	}
	for _, p := range l.others {
		if p.Local && p.Branch == branch {
			return text.PullNumber(p.Number), true
		}
	}
	return "", false
}

// isLeftover recognises the branch of a pull request that the bot closed, and
// one that never got its pull request. A person's closure keeps its branch.
func (l *ledger) isLeftover(branch string, head git.Commit, now time.Time) bool {
	if _, used := l.user(branch); used || !head.Ours || !strings.HasPrefix(branch, branchPrefix) {
		return false
	}
	for _, p := range slices.Backward(l.closed) {
		if p.Branch == branch && p.Head == head.Hash {
			return p.marker.Closed != ""
		}
	}
	return now.Sub(head.Time) > 24*time.Hour
}

// byTurn keeps the source's order, but lets replacements go first.
func (l *ledger) byTurn(changes []Change) []Change {
	rank := func(c Change) int {
		if l.wasReplaced(c) {
			return 0
		}
		return 1
	}
	return slices.SortedStableFunc(slices.Values(changes), func(a, b Change) int { return cmp.Compare(rank(a), rank(b)) })
}
