package decide

import (
	"fmt"
	"slices"

	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
)

// Requested returns the steps for changes that a person has asked for. It knows no
// budget, canary or earlier decline, but never opens the same pull request twice.
func Requested(s Snapshot, job Job) ([]Step, *Question) {
	d := newDraft(s, job)
	for i, change := range d.changes {
		var fresh []bump.Target
		for _, t := range change.Targets {
			existing, exists := lists.Find(s.Pulls, func(p Pull) bool { return p.Offers(t) })
			switch {
			case !exists:
				fresh = append(fresh, t)
			case !slices.ContainsFunc(d.steps, func(step Step) bool { return step.ID.Pull == existing.Number }):
				d.steps = append(d.steps, resume(existing))
			}
		}
		if len(fresh) > 0 {
			step := d.request(change, fresh)
			step.ID = ID{Change: i + 1}
			d.steps = append(d.steps, step)
		}
	}
	return d.steps, d.question
}

// resume finishes a pull request that an interrupted bump left, and else only names it.
func resume(p Pull) Step {
	step := Step{ID: ID{Pull: p.Number}, Pull: &p, Decision: Fate(p.Facts), Err: p.Err}
	if p.Err != nil || step.Action != Finish {
		step.Decision = Because(None, reason.Exists)
	}
	return step
}

func (d *draft) request(change bump.Change, targets []bump.Target) Step {
	if len(targets) < len(change.Targets) {
		rest, err := d.retarget(targets)
		if err != nil {
			return failure(change, err)
		}
		change = rest
	}
	if d.question != nil {
		return Step{}
	}
	for n, name := 2, change.Branch; d.isTaken(change.Branch); n++ {
		change.Branch = fmt.Sprintf("%s-%d", name, n)
	}
	step := d.openUnlessInTheWay(change, Because(Open, reason.Requested))
	if earlier := d.ledger.Covering(change); earlier != nil && step.Action == Open {
		step.Beside = earlier.Name()
	}
	return step
}

// isTaken recognises the branch of a pull request for other keys, or of a person's work.
func (d *draft) isTaken(branch string) bool {
	head, exists := d.Heads[branch]
	return exists && !head.Ours ||
		slices.ContainsFunc(d.ledger.Open, func(ours *Entry) bool { return ours.Branch == branch }) ||
		slices.ContainsFunc(d.steps, func(step Step) bool { return step.Change.Branch == branch })
}
