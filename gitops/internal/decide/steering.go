package decide

import (
	"slices"

	"github.com/imagebump/imagebump/gitops/internal/sweep"
	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/clock"
	"github.com/imagebump/imagebump/internal/dashboard"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
)

func (d *draft) isTicked(box string) bool { return slices.Contains(d.Ticked, box) }

// admit weighs a change under the boxes that are ticked for it, and returns the box that it has.
func (d *draft) admit(change bump.Change) (admission Admission, box string) {
	base := Base{Has: d.Source.Has, Model: d.Source.Model, Passes: d.Source.Passes, Usable: d.isUsable}
	admission = d.ledger.Admit(change, d.limits, base)
	ledger := d.ledger
	box = dashboard.OpenBox(change.Family, lists.Map(change.Targets, func(t bump.Target) string { return t.From }))
	switch admission.Reason {
	case reason.Declined, reason.Expired, reason.Resting:
		box, ledger = dashboard.AgainBox(admission.WaitsFor+" "+change.Family), d.ledger.WithoutClosed()
	default:
	}
	if !d.isTicked(box) {
		return admission, box
	}
	if admission = ledger.Admit(change, d.limits.Lifted(), base); admission.Action == Open {
		admission.Reason = reason.Ticked
	}
	return admission, box
}

// rerun follows the box of a failed sweep. What would waste the sweep still keeps it back.
func (d *draft) rerun(p Pull, step Step) Step {
	if p.Sweep != sweep.Failed || p.Run.ID == 0 || p.MarkerLost { // Without its marker, nothing proves its image.
		return step
	}
	step.Box = dashboard.RerunBox(p.Run.ID, p.Run.Attempt)
	switch {
	case !d.isTicked(step.Box) || step.Action.Closes() || p.Unknown || p.Filtered:
	case p.Pruned:
		step.Decision = Because(None, reason.Pruned)
	case p.Held && !p.Manual:
		step.Decision = Because(Hold, reason.Hold)
	case step.Action == Hold: // It stays a person's, and the reason says why.
		step.Action = Retry
	default:
		step.Decision = Because(Retry, reason.Ticked)
	}
	return step
}

// cure follows the box that makes another pull request's fix in a failed one.
func (d *draft) cure(step Step) Step {
	p := step.Pull
	if p.Cure == nil || p.Cure.Tuning == "" || step.Reason != reason.SweepFailed && step.Reason != reason.Ticked || p.HumanCommits || p.Pruned || p.Held && !p.Manual {
		return step
	}
	if step.CureBox = dashboard.CureBox(p.Number); d.isTicked(step.CureBox) {
		p.Remaining, p.LacksRepair = lists.Map(p.Remaining, p.Cure.Tuning.Of), true
		step.Box, step.Decision = step.CureBox, Because(Rebuild, reason.Ticked)
	}
	return step
}

// inItsTime puts a step off during a pause, and one that starts a sweep until
// the schedule and the cluster allow. A ticked box waits only for the pause.
func (d *draft) inItsTime(step Step) Step {
	isOpening := step.Action == Open
	startsSweep := step.Action.UsesCluster()
	isDormant := isOpening && d.limits.opensDormant || !isOpening && step.Pull != nil && step.Pull.Dormant
	later := func(why reason.Code) Step {
		step.Decision = Because(None, why)
		if isOpening {
			step.Action, step.Pull = Wait, nil
		}
		return step
	}
	switch {
	case d.isTicked(dashboard.PauseBox) && (startsSweep || step.Action.Closes()):
		return later(reason.Paused)
	case !startsSweep || isDormant || d.isTicked(step.Box) || d.Now.IsZero(): // A preview has no time.
	case !clock.Schedule(d.limits.Schedule).Allows(d.Now):
		return later(reason.Schedule)
	case d.limits.MaxQueue == nil:
	case d.Queued == nil:
		d.ask(Question{Topic: Queue})
	case d.Queued.Err != nil:
		step.Err = d.Queued.Err
		return later(reason.ClusterBusy)
	case d.Queued.Value > *d.limits.MaxQueue:
		return later(reason.ClusterBusy)
	}
	return step
}
