package gitops

import (
	"time"

	"github.com/imagebump/imagebump/gitops/internal/sweep"
)

// facts are all that decides the fate of an open pull request of ours.
type facts struct {
	Standing // Of its targets together.
	sweep    sweep.State

	manual       bool // Made by a person's bump.
	reopened     bool
	humanCommits bool
	diagnosed    bool
	unfinished   bool // The link or the label is still to come.
	labelRemoved bool // By a person.
	conflicts    bool
	// idle is how long it has been labelled and mergeable, if it may still be relabelled.
	idle time.Duration
	// rested is true once it has been open for the nightly interval.
	rested bool
}

// decide is the table of "The life of a pull request". The first row that matches wins.
func decide(f facts) decision {
	failed, replaceable := f.sweep == sweep.Failed, !f.manual
	for _, row := range []struct {
		when   bool
		action Action
		reason string
	}{
		{f.Unknown, ActionNone, "unknown"},
		{f.Filtered, ActionNone, "filtered"},
		{f.reopened, ActionHold, "reopened"},
		{f.humanCommits, ActionHold, "human-commits"},

		{f.sweep == sweep.Running, ActionNone, "sweep-running"},
		{f.sweep == sweep.Unreadable, ActionNone, "sweep-unreadable"},

		{f.Gone, ActionClose, "recipe-gone"},
		{f.Reached, ActionClose, "reached"},

		{f.sweep == sweep.Green, ActionNone, "sweep-green"},
		{f.sweep == sweep.Stopped, ActionNone, "sweep-stopped"},

		{failed && replaceable && f.NewerRelease, ActionReplace, "newer-release"},
		{failed && replaceable && f.NewerNightly && f.rested, ActionReplace, "newer-nightly"},
		{failed && !f.diagnosed, ActionDiagnose, "sweep-failed"},
		{failed, ActionNone, "sweep-failed"},

		// From here on it was never swept. A sweep of a pruned tag or a held recipe
		// would be wasted, so these come before finishing.
		{f.Pruned && replaceable, ActionReplace, "pruned"},
		{f.Pruned, ActionNone, "pruned"},
		{f.Held && !f.manual, ActionHold, "hold"},
		{f.unfinished, ActionFinish, "unfinished"},
		{f.NewerRelease && replaceable, ActionReplace, "newer-release"},
		{f.conflicts, ActionRebuild, "conflict"},
		{f.idle >= time.Hour, ActionRelabel, "lost-race"},
		{f.labelRemoved, ActionHold, "label-removed"},
	} {
		if row.when {
			return because(row.action, row.reason)
		}
	}
	return because(ActionNone, "never-swept")
}

// combine gives the standing of a pull request from that of each target, and
// returns the targets that the base still lacks.
func combine(m marker, standings []Standing) (all Standing, remaining []Target) {
	all.Gone = true
	for i, s := range standings {
		all.Gone = all.Gone && s.Gone
		all.Unknown, all.Filtered = all.Unknown || s.Unknown, all.Filtered || s.Filtered
		// A bump may go backwards, so for it "reached" means equal.
		if s.Gone || s.Equal || s.Reached && !m.Manual {
			continue
		}
		remaining = append(remaining, m.Targets[i])
		all.Held, all.Pruned = all.Held || s.Held, all.Pruned || s.Pruned
		all.NewerRelease, all.NewerNightly = all.NewerRelease || s.NewerRelease, all.NewerNightly || s.NewerNightly
	}
	all.Reached = len(remaining) == 0
	return all, remaining
}
