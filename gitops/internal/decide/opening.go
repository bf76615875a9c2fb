package decide

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/gitops/internal/sweep"
	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/github"
	"github.com/imagebump/imagebump/internal/reason"
)

// weigh decides whether a change may open now. The step may have another in its
// place: without the targets that were declined, or on the canary's image.
func (d *draft) weigh(change bump.Change) Step {
	if closed := d.ledger.Unexplained(change, d.limits); closed != nil {
		if err := d.Closers[closed.Number]; err != nil {
			return failure(change, err)
		}
		d.ask(Question{Topic: WhoClosed, Closed: *closed})
	}
	admission, box := d.admit(change)
	step := d.follow(change, admission)
	if step.Box = box; step.Pull != nil && d.isTicked(box) {
		step.Pull.Marker.Box = box
	}
	return d.inItsTime(step)
}

func (d *draft) follow(change bump.Change, admission Admission) Step {
	if !slices.Equal(admission.Targets, change.Targets) {
		adjusted, err := d.retarget(admission.Targets)
		switch {
		case err != nil && admission.Refusal.Reason != "": // The rest cannot move without the declined.
			return Step{Change: change, Decision: admission.Refusal}
		case err != nil:
			return failure(change, err)
		}
		change = adjusted
	}
	if admission.Action != Open {
		return Step{Change: change, Decision: admission.Decision}
	}
	return d.openUnlessInTheWay(change, admission.Decision)
}

func failure(change bump.Change, err error) Step {
	return Step{Change: change, Decision: Because(Wait, reason.Unknown), Err: err}
}

func (d *draft) isUsable(t bump.Target, image string) bool {
	t.To = image
	usable, known := d.Usable[t]
	if !known {
		d.ask(Question{Topic: Usable, Change: bump.Change{Targets: []bump.Target{t}}})
	}
	return usable
}

func (d *draft) retarget(targets []bump.Target) (bump.Change, error) {
	answer, known := d.Retargeted[Name(targets)]
	if !known {
		d.ask(Question{Topic: Retarget, Change: bump.Change{Targets: targets}})
	}
	return answer.Value, answer.Err
}

// openUnlessInTheWay yields to other people's work.
func (d *draft) openUnlessInTheWay(change bump.Change, opening Decision) Step {
	change.Branch = d.branchInScope(change.Branch)
	if d.Claims == nil {
		d.ask(Question{Topic: Claims})
		return Step{}
	}
	if yielding, blocked := d.ledger.InTheWay(change, d.Heads, d.Claims.Value); blocked {
		return Step{Change: change, Decision: yielding}
	}
	if d.Claims.Err != nil {
		return failure(change, d.Claims.Err)
	}
	entry := Entry{
		Pull:    github.Pull{Branch: change.Branch, Title: change.Title, Draft: d.Policy.Draft},
		Facts:   Facts{Sweep: sweep.Never},
		Marker:  marker.Marker{Family: change.Family, Targets: change.Targets, Manual: opening.Reason == reason.Requested, Scope: d.Scope},
		Dormant: d.limits.opensDormant,
	}
	return Step{Change: change, Decision: opening, Pull: &Pull{Entry: entry}}
}

// branchInScope gives a branch another name when a pull request for another
// folder, with the same family and tag, has this one.
func (d *draft) branchInScope(branch string) string {
	for _, p := range d.ledger.Others {
		if !p.Local || p.Branch != branch || p.Base != d.Base {
			continue
		}
		if m, _ := marker.Read(p.Body); len(m.Targets) > 0 {
			branch += fmt.Sprintf("-%.3x", sha256.Sum256([]byte(d.Scope)))
		}
	}
	return branch
}
