package gitops

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/imagebump/imagebump/gitops/internal/marker"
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
	if err != nil {
		return reading, nil, err
	}
	label := sweep.Label{Pushed: p.head.Time}
	for _, e := range events {
		if e.Kind == forge.Labelled && o.policy.labelled([]string{e.Label}) {
			label.Added = append(label.Added, e.At)
		}
	}
	isLabelled := o.policy.labelled(p.Labels)
	if isLabelled && len(label.Added) == 0 { // The list is incomplete, and the label no younger than the last update.
		label.Added = []time.Time{p.Updated}
	}
	if isLabelled && !p.Dormant && label.Awaited(reading.State, checks, o.clock.Now()) {
		return sweep.Reading{State: sweep.Running}, events, nil
	}
	if reading.State == sweep.Never && (len(label.Added) > 0 || o.policy.SweepLabel == "") {
		reading, err = o.recall(ctx, p, label, checks)
	}
	return reading, events, err
}

// recall asks whether a pull request that shows no sweep has had one all the same.
func (o *observer) recall(ctx context.Context, p *pull, label sweep.Label, checks []forge.Check) (sweep.Reading, error) {
	ours, err := o.comments(ctx, p.Pull.Pull)
	p.comments = ours
	isOfHead := func(c comment) bool {
		return c.exists() && (p.HumanCommits || c.Head == p.Head || c.Head == "" && !c.Updated.Before(p.head.Time))
	}
	verdict, diagnosis := ours[marker.KindVerdict], ours[marker.KindDiagnosis]
	hasTrace := slices.ContainsFunc(checks, func(c forge.Check) bool { return o.policy.sweepRules().Counts(c.Name) })
	switch {
	case isOfHead(diagnosis) && !diagnosis.Superseded:
		return sweep.Reading{State: sweep.Failed, Commit: cmp.Or(diagnosis.Head, p.Head), Remembered: true}, err
	case isOfHead(verdict) && !verdict.Superseded, isOfHead(diagnosis):
		return sweep.Reading{State: sweep.Green, Commit: cmp.Or(verdict.Head, p.Head), Remembered: true}, err
	case !hasTrace && !p.Dormant && label.MayHaveExpired(o.clock.Now()):
		return sweep.Reading{State: sweep.Expired}, err
	}
	return sweep.Reading{State: sweep.Never}, err
}

// readChecks looks below the head too when people have added commits, since the
// swept commit need not be the head.
func (o *observer) readChecks(ctx context.Context, p *pull) (sweep.Reading, []forge.Check, error) {
	const commitsRead = 10
	reading, checks, err := o.readCommit(ctx, p, p.Head)
	if err != nil || reading.State != sweep.Never || !p.HumanCommits {
		return reading, checks, err
	}
	commits, err := o.forge.Commits(ctx, p.Number)
	slices.Reverse(commits)
	for _, commit := range lists.First(commits, commitsRead) {
		if err == nil && reading.State == sweep.Never && commit != p.Head {
			reading, checks, err = o.readCommit(ctx, p, commit)
		}
	}
	return reading, checks, err
}

func (o *observer) readCommit(ctx context.Context, p *pull, commit string) (sweep.Reading, []forge.Check, error) {
	rules, labels := o.policy.sweepRules(), o.policy.sweepLabels(p.Labels)
	checks, err := o.forge.Checks(ctx, commit)
	reading := rules.Read(checks, labels)
	if err == nil && len(checks) == 0 && commit == p.Head { // The next push can cancel an earlier commit's run before it has a job.
		reading.State, err = o.stateWithoutChecks(ctx, commit, labels)
	}
	if err == nil && (reading.State == sweep.Green || reading.State == sweep.Never) {
		var statuses []forge.Check
		statuses, err = o.statuses(ctx, commit)
		checks = append(checks, lists.Where(statuses, func(s forge.Check) bool { return rules.Counts(s.Name) })...)
		reading = rules.Read(checks, labels)
	}
	if p.linkPending && len(labels) == 0 && reading.State != sweep.Running { // CI only objects to the placeholder.
		reading = sweep.Reading{State: sweep.Never}
	}
	reading.Commit = commit
	return reading, checks, err
}

// statuses goes on without them if the token may not read them, as one that was made for an earlier release may not.
func (o *observer) statuses(ctx context.Context, commit string) ([]forge.Check, error) {
	if o.noStatuses {
		return nil, nil
	}
	statuses, err := o.forge.Statuses(ctx, commit)
	if o.noStatuses = isLasting(err); o.noStatuses {
		o.log.Warn("commit statuses are not read, so a failing one goes unseen; give the token read access to them, in a workflow with `permission-statuses: read`")
		return nil, nil
	}
	return statuses, err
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
	runs = lists.Where(runs, func(r forge.Run) bool { return r.Commit == commit })
	if state := sweep.WithoutChecks(runs, sweepLabels); state != sweep.Unreadable {
		return state, nil
	}
	for _, run := range lists.Where(runs, sweep.MayHaveJobs) { // A run can end before it has any.
		if jobs, err := o.forge.Jobs(ctx, run); err != nil || len(jobs) > 0 {
			return sweep.Unreadable, cmp.Or(err, errChecksLeftOut)
		}
	}
	return sweep.Never, nil
}

// sweepRun returns the workflow run that swept. It is zero if the token may not read Actions.
func (o *observer) sweepRun(ctx context.Context, reading sweep.Reading) (forge.Run, error) {
	if reading.Remembered {
		return forge.Run{}, nil
	}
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
