package sweep

import (
	"slices"
	"time"

	"github.com/imagebump/imagebump/internal/github"
)

// Grace is how long a sweep counts as running after what starts it, though no check shows.
const Grace = 10 * time.Minute

// A Label is the history of the labels that start a sweep.
type Label struct {
	Added  []time.Time // Oldest first.
	Pushed time.Time   // The head commit, which starts a sweep of a labelled pull request too.
}

// Awaited reports whether a labelled pull request's sweep may have begun without
// showing: the first, or one that a new label has started after an earlier one.
func (l Label) Awaited(state State, checks []github.Check, now time.Time) bool {
	last := l.Added[len(l.Added)-1]
	if state == Never {
		return now.Sub(last) < Grace || now.Sub(l.Pushed) < Grace
	}
	shown := slices.ContainsFunc(checks, func(c github.Check) bool { return !c.Started.Before(last) })
	return len(l.Added) > 1 && now.Sub(last) < Grace && !shown
}

// MayHaveExpired reports whether a sweep could have come and gone without a trace.
// GitHub deletes checks after a repository's retention period, which we cannot read.
func (l Label) MayHaveExpired(now time.Time) bool {
	const week = 7 * 24 * time.Hour
	return len(l.Added) > 0 && now.Sub(l.Added[len(l.Added)-1]) > week && now.Sub(l.Pushed) > week
}
