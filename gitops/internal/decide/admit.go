package decide

import (
	"math"
	"time"

	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/git"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/text"
)

// Limits are the rules of admission.
type Limits struct {
	MaxOpen, MaxPerSKU int
	MaxSweeps          *int     // That run or are about to; nil for any number.
	MaxQueue           *int     // No sweep starts while more workflow runs are queued; nil for any number.
	Schedule           []string // Cron patterns of the minutes in which sweeps may start; empty for all.
	Canary             bool
	NightlyInterval    time.Duration // How long a family rests after its nightly was declined.

	now          time.Time
	opensDormant bool // A new pull request starts no sweep.
}

// Lifted returns the limits without the budget and the canary.
func (l Limits) Lifted() Limits {
	l.MaxOpen, l.MaxPerSKU, l.MaxSweeps, l.Canary = math.MaxInt, math.MaxInt, nil, false
	return l
}

// A Base answers for the base branch.
type Base struct {
	Has    func(image, sku string) bool
	Model  func(key string) string
	Passes func(key, flag string) bool
	// Usable reports whether a target could move to another nightly of its stream.
	Usable func(t bump.Target, image string) bool
}

// An Admission says whether a change may open, and with which targets: without
// those that were declined, and on the canary's image.
type Admission struct {
	Decision
	Targets []bump.Target
	Refusal Decision // Why some were left out.
}

// Admit weighs a change against our own pull requests.
func (l *Ledger) Admit(c bump.Change, limits Limits, base Base) Admission {
	if p := l.Covering(c); p != nil {
		return Admission{Decision: WaitFor(reason.OpenPR, p.Name()), Targets: c.Targets}
	}
	var a Admission
	for _, t := range c.Targets {
		if d, declined := l.declined(c, t, limits.NightlyInterval, limits.now); declined {
			a.Refusal = d
			continue
		}
		if limits.Canary {
			if d, warned := l.warning(t, base); warned {
				return Admission{Decision: d, Targets: c.Targets}
			}
			image, blocker := l.canary(t,
				func(image string) bool { return base.Has(image, t.SKU) },
				func(image string) bool { return base.Usable(t, image) && !l.tried(c, t.Key, image) })
			if blocker != nil {
				return Admission{Decision: WaitFor(reason.Canary, blocker.Name()), Targets: c.Targets}
			}
			t.To = image
		}
		a.Targets = append(a.Targets, t)
	}
	if len(a.Targets) == 0 {
		return Admission{Decision: a.Refusal, Targets: c.Targets}
	}
	c.Targets, a.Decision = a.Targets, Because(Open, reason.NewerImage)
	if d, over := l.overBudget(c, limits); over {
		a.Decision = d
	}
	return a
}

// Turns returns the order in which changes are weighed: as given, but with
// replacements first.
func (l *Ledger) Turns(changes []bump.Change) []int {
	var first, rest []int
	for i, c := range changes {
		if l.WasReplaced(c) {
			first = append(first, i)
		} else {
			rest = append(rest, i)
		}
	}
	return append(first, rest...)
}

// InTheWay says whose work keeps a change from opening, if anybody's. heads are
// the branches, and claimed the keys that other people's pull requests change.
func (l *Ledger) InTheWay(c bump.Change, heads map[string]git.Commit, claimed map[string]int) (Decision, bool) {
	if name, used := l.User(c.Branch); used {
		return WaitFor(reason.OtherPR, name), true
	}
	if head, exists := heads[c.Branch]; exists && !head.Ours {
		return Because(Hold, reason.HumanCommits), true
	}
	for _, t := range c.Targets {
		if number := claimed[t.Key]; number != 0 {
			return WaitFor(reason.OtherPR, text.PullNumber(number)), true
		}
	}
	return Decision{}, false
}
