package gitops

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/imagebump/imagebump/gitops/internal/sweep"
	"github.com/imagebump/imagebump/internal/base/forge"
	"github.com/imagebump/imagebump/internal/base/lists"
)

// readSweep reads the checks, and then the events that may announce more of them.
func (o *observer) readSweep(ctx context.Context, p *pull) (sweep.Reading, []forge.Event, error) {
	reading, checks, err := o.readChecks(ctx, p)
	if err != nil || reading.State == sweep.Running {
		return reading, nil, err
	}
	events, err := o.forge.Events(ctx, p.Number)
	if err != nil || !o.policy.labelled(p.Labels) || p.Dormant {
		return reading, events, err
	}
	label := sweep.Label{Pushed: p.head.Time}
	for _, e := range events {
		if e.Kind == forge.Labelled && o.policy.labelled([]string{e.Label}) {
			label.Added = append(label.Added, e.At)
		}
	}
	if len(label.Added) == 0 { // The list is incomplete, and the label no younger than the last update.
		label.Added = []time.Time{p.Updated}
	}
	if label.Awaited(reading.State, checks, o.clock.Now()) {
		reading = sweep.Reading{State: sweep.Running}
	}
	return reading, events, nil
}

// readChecks looks below the head too when people have added commits, since the
// swept commit need not be the head.
func (o *observer) readChecks(ctx context.Context, p *pull) (reading sweep.Reading, checks []forge.Check, err error) {
	const commitsRead = 10
	labels, commits := o.policy.sweepLabels(p.Labels), []string{p.Head}
	if p.HumanCommits {
		all, err := o.forge.Commits(ctx, p.Number)
		if err != nil {
			return reading, nil, err
		}
		slices.Reverse(all)
		commits = slices.Compact(append(commits, lists.First(all, commitsRead)...))
	}
	for _, commit := range commits {
		if checks, err = o.forge.Checks(ctx, commit); err != nil {
			return reading, nil, err
		}
		reading = o.policy.sweepRules().Read(checks, labels)
		if len(checks) == 0 && commit == p.Head { // The next push can cancel an earlier commit's run before it has a job.
			if reading.State, err = o.stateWithoutChecks(ctx, commit, labels); err != nil {
				return reading, nil, err
			}
		}
		reading.Commit = commit
		if p.linkPending && len(labels) == 0 && reading.State != sweep.Running { // CI only objects to the placeholder.
			return sweep.Reading{State: sweep.Never}, checks, nil
		}
		if reading.State != sweep.Never {
			break
		}
	}
	return reading, checks, nil
}

var errChecksLeftOut = errors.New("GitHub lists no check runs for a commit on which a workflow has run; run again later, and if this stays, run that workflow again")

// stateWithoutChecks asks Actions itself, since an empty list of checks is no proof.
func (o *observer) stateWithoutChecks(ctx context.Context, commit string, sweepLabels []string) (sweep.State, error) {
	runs, err := o.forge.Runs(ctx, commit)
	switch {
	case isLasting(err): // The checks will have to do.
		return sweep.Never, nil
	case err != nil:
		return sweep.Unreadable, err
	}
	state := sweep.WithoutChecks(lists.Where(runs, func(r forge.Run) bool { return r.Commit == commit }), sweepLabels)
	if state == sweep.Unreadable {
		return state, errChecksLeftOut
	}
	return state, nil
}

// sweepRun returns the workflow run that swept. It is zero if the token may not read Actions.
func (o *observer) sweepRun(ctx context.Context, reading sweep.Reading) (forge.Run, error) {
	runs, err := o.forge.Runs(ctx, reading.Commit)
	if isLasting(err) {
		return forge.Run{}, nil
	}
	run, found := lists.Find(runs, func(r forge.Run) bool { return r.Suite == reading.Suite })
	if !found && len(runs) == 1 {
		run = runs[0]
	}
	return run, err
}
