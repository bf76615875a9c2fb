package decide

import (
	"slices"

	"github.com/imagebump/imagebump/gitops/internal/sweep"
	"github.com/imagebump/imagebump/internal/bump"
)

// A Step is what is done about one pull request or one wanted change, and why.
type Step struct {
	ID ID
	Decision
	// Pull is the pull request that the step is about, or that it opens. It is nil for a change that waits.
	Pull   *Pull
	Change bump.Change

	Box      string // The dashboard's, that acts on it or has.
	CureBox  string // The one that would make another pull request's fix in it.
	Siblings []int  // Pull requests that have failed in the same way.
	Beside   string // A pull request of the same family that stays open.
	Err      error  // Why the step, or a look before it, failed.
}

// An ID is the same for a step in every list of one run.
type ID struct {
	Pull   int // Its number, for one that was open at the start.
	Change int // Its place among the wanted ones, from 1.
}

// IsWait reports whether the step only says why a change does not open yet.
func (s Step) IsWait() bool { return s.Pull == nil && s.Err == nil }

// Effect returns the pull request as it stands once the step has gone well, if that differs for the ledger.
func (s Step) Effect() (entry Entry, differs bool) {
	switch {
	case s.Pull == nil:
		return entry, false
	case s.Action.Closes():
		entry = s.Pull.Entry
		entry.Open, entry.Marker.Closed = false, s.Reason
	case s.Action == Retry:
		entry = s.Pull.Entry
		entry.Sweep = sweep.Running
	case s.Action == Open:
		entry = s.Pull.Entry
	default:
		return entry, false
	}
	return entry, true
}

// Scheduled returns the steps of a scheduled run: first for each open pull request,
// then for each change. Those that are done are given as they ended; the snapshot
// has their effects. With a question, the list ends where its answer is needed.
func Scheduled(s Snapshot, job Job, done map[ID]Step) ([]Step, *Question) {
	d := newDraft(s, job)
	for _, p := range s.Pulls {
		if step, isDone := done[ID{Pull: p.Number}]; isDone {
			d.steps = append(d.steps, step)
		} else if !p.Outside {
			step := d.inItsTime(d.cure(d.rerun(p, d.lookAfter(p))))
			if d.question != nil {
				return d.steps, d.question
			}
			d.add(step)
		}
	}
	if !s.ClosedRead && slices.ContainsFunc(d.changes, func(c bump.Change) bool { return d.ledger.Covering(c) == nil }) {
		return d.steps, &Question{Topic: ClosedPulls}
	}

	for _, i := range d.ledger.Turns(d.changes) {
		id, wanted := ID{Change: i + 1}, d.changes[i]
		if step, isDone := done[id]; isDone {
			d.steps = append(d.steps, step)
			continue
		}
		var step Step
		switch p := d.ledger.Covering(wanted); {
		case s.Refuted[id.Change] != nil: // The run has not seen everything, whatever else it has learnt.
			step = failure(wanted, s.Refuted[id.Change])
		case p != nil && p.Marker.Family == wanted.Family && !d.isOutside(p.Number): // Its own step tells of it.
			continue
		default:
			step = d.weigh(wanted)
		}
		if step.Action == Open && !s.Confirmed[Name(step.Change.Targets)] {
			d.ask(Question{Topic: Doubts, Change: step.Change, Place: id.Change})
		}
		if d.question != nil {
			return d.steps, d.question
		}
		step.ID = id
		d.add(step)
	}
	d.updateWaits()
	return d.steps, d.question
}

// A draft is a list of steps that is being made, and the ledger as they would leave it.
type draft struct {
	Snapshot
	Job
	changes  []bump.Change
	limits   Limits
	ledger   *Ledger
	steps    []Step
	question *Question // The first that the snapshot could not answer.
}

func newDraft(s Snapshot, job Job) *draft {
	return &draft{Snapshot: s, Job: job, changes: job.Source.Changes(), limits: job.Policy.limitsAt(s.Now), ledger: s.Ledger}
}

func (d *draft) add(step Step) {
	d.steps = append(d.steps, step)
	if entry, differs := step.Effect(); differs {
		d.ledger = d.ledger.With(entry)
	}
}

func (d *draft) isOutside(number int) bool {
	return slices.ContainsFunc(d.Pulls, func(p Pull) bool { return p.Number == number && (p.Outside || p.Filtered) })
}

// ask notes a question. What is decided without its answer is thrown away.
func (d *draft) ask(question Question) {
	if d.question == nil {
		d.question = &question
	}
}

func (d *draft) lookAfter(p Pull) Step {
	step := Step{ID: ID{Pull: p.Number}, Pull: &p, Err: p.Err}
	step.Decision = d.ledger.WithinBudget(&p.Entry, Fate(p.Facts), d.limits)
	for _, other := range d.Pulls {
		if other.Number != p.Number && p.Failure != nil && other.Failure != nil && p.Failure.IsLike(other.Failure.Diagnosis) {
			step.Siblings = append(step.Siblings, other.Number)
		}
	}
	return step
}

// updateWaits has each change say what it waits for after the later openings. That
// is what the next run would say, which so need not edit the dashboard.
func (d *draft) updateWaits() {
	for i, step := range d.steps {
		if !step.IsWait() {
			continue
		}
		if now := d.weigh(d.changes[step.ID.Change-1]); now.IsWait() {
			now.ID = step.ID
			d.steps[i] = now
		}
	}
}
