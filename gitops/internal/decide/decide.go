package decide

import (
	"time"

	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/gitops/internal/sweep"
	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/reason"
)

// Facts are all that decides the fate of an open pull request of ours.
type Facts struct {
	bump.Standing // Of its targets together.
	Sweep         sweep.State

	Manual       bool // Made by a person's bump.
	Reopened     bool
	MarkerLost   bool   // A person has rewritten its body.
	ClaimedBy    string // Somebody else's pull request that changes the same image.
	HumanCommits bool
	Diagnosed    bool
	MayRetry     bool // The cluster made it fail, and it has attempts left.
	Regressed    bool
	CheapChecks  bool // A green result is worth less than a merge without conflicts.
	Unfinished   bool // The link or the label is still to come.
	LabelRemoved bool // By a person.
	Conflicts    bool
	LacksRepair  bool // The preflight has since found a flag to rename.
	RisksRepair  bool // It has a repair, which the preflight cannot make again for now.
	// Idle is how long it has been labelled and mergeable, if it may still be relabelled.
	Idle time.Duration
	// Rested is true once it has been open for the nightly interval.
	Rested bool
}

// Fate is the table of "The life of a pull request". The first row that matches wins.
func Fate(f Facts) Decision {
	failed, replaceable := f.Sweep == sweep.Failed, !f.Manual
	for _, row := range []struct {
		when   bool
		Action Action
		Reason reason.Code
	}{
		{f.MarkerLost, Hold, reason.MarkerLost},
		{f.Unknown, None, reason.Unknown},
		{f.Filtered, None, reason.Filtered},
		{f.Reopened, Hold, reason.Reopened},
		{f.HumanCommits, Hold, reason.HumanCommits},

		{f.Sweep == sweep.Running, None, reason.SweepRunning},
		{f.Sweep == sweep.Unreadable, None, reason.SweepUnreadable},

		{f.Gone, Close, reason.RecipeGone},
		{f.Reached, Close, reason.Reached},

		{f.Sweep == sweep.Green && f.Regressed && replaceable && f.NewerRelease, Replace, reason.NewerRelease},
		{f.Sweep == sweep.Green && f.Conflicts && f.CheapChecks && !f.Pruned && !f.Held && !f.RisksRepair, Rebuild, reason.Conflict},
		{f.Sweep == sweep.Green, None, reason.SweepGreen},
		{f.Sweep == sweep.Stopped, None, reason.SweepStopped},

		{f.Sweep == sweep.Expired, Hold, reason.SweepExpired},
		{failed && replaceable && f.NewerRelease, Replace, reason.NewerRelease},
		{failed && replaceable && f.NewerNightly && f.Rested, Replace, reason.NewerNightly},
		{failed && f.MayRetry && !f.Pruned && (!f.Held || f.Manual) && f.ClaimedBy == "", Retry, reason.ClusterFault},
		{failed && !f.Diagnosed, Diagnose, reason.SweepFailed},
		{failed, None, reason.SweepFailed},

		// From here on it was never swept. A sweep of a pruned tag or a held recipe
		// would be wasted, so these come before finishing.
		{f.Pruned && replaceable, Replace, reason.Pruned},
		{f.Pruned, None, reason.Pruned},
		{f.Held && !f.Manual, Hold, reason.Hold},
		{f.ClaimedBy != "", Hold, reason.OtherPR},
		{f.Conflicts && f.RisksRepair && (!f.NewerRelease || f.Unfinished || f.Manual), Wait, reason.NotChecked},
		{f.Unfinished, Finish, reason.Unfinished},
		{f.NewerRelease && replaceable, Replace, reason.NewerRelease},
		{f.Conflicts, Rebuild, reason.Conflict},
		{f.LacksRepair && !f.LabelRemoved, Rebuild, reason.FlagRejected},
		{f.Idle >= time.Hour, Relabel, reason.LostRace},
		{f.LabelRemoved, Hold, reason.LabelRemoved},
	} {
		if row.when {
			return Decision{Action: row.Action, Reason: row.Reason, WaitsFor: f.ClaimedBy}
		}
	}
	return Because(None, reason.NeverSwept)
}

// Combine gives the standing of a pull request from that of each target, and
// returns the targets that the base still lacks.
func Combine(m marker.Marker, standings []bump.Standing) (all bump.Standing, remaining []bump.Target) {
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
