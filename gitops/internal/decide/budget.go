package decide

import (
	"github.com/imagebump/imagebump/gitops/internal/sweep"
	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
)

// overBudget says which limit one more pull request would pass.
func (l *Ledger) overBudget(c bump.Change, policy Limits) (Decision, bool) {
	if len(l.Open) >= policy.MaxOpen {
		return WaitFor(reason.Budget, ""), true
	}
	for _, t := range c.Targets {
		count := 0
		for _, p := range l.Open {
			if p.Has(func(theirs bump.Target) bool { return theirs.SKU == t.SKU }) || p.isNamedFor(t.SKU) {
				count++
			}
		}
		if t.SKU != "" && count >= policy.MaxPerSKU {
			return WaitFor(reason.SKULimit, t.SKU), true
		}
	}
	if !policy.opensDormant && l.isBusy(policy, 0) {
		return WaitFor(reason.SweepLimit, ""), true
	}
	return Decision{}, false
}

// isBusy reports whether the sweeps of all pull requests, but for one number, use up the budget.
func (l *Ledger) isBusy(limits Limits, but int) bool {
	sweeping := lists.Where(l.Open, func(p *Entry) bool { return p.sweeps() && (p.Number != but || but == 0) })
	return limits.MaxSweeps != nil && len(sweeping) >= *limits.MaxSweeps
}

// sweeps reports whether a sweep runs, is about to, or may.
func (p *Entry) sweeps() bool {
	if p.Sweep == sweep.Never {
		return !p.Dormant && p.holdsTurn() && !p.HumanCommits
	}
	return p.Sweep == sweep.Running || p.Sweep == sweep.Unreadable
}

// WithinBudget makes a retry wait while there are too many sweeps. A pull request
// that was never swept has had its place since it opened.
func (l *Ledger) WithinBudget(p *Entry, d Decision, limits Limits) Decision {
	if d.Action == Retry && l.isBusy(limits, p.Number) {
		return Because(None, reason.SweepLimit)
	}
	return d
}
