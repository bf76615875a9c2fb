package observe

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/imagebump/imagebump/gitops/internal/decide"
	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/gitops/internal/sweep"
	"github.com/imagebump/imagebump/internal/github"
	"github.com/imagebump/imagebump/internal/lists"
)

// A SweepReader reads how the sweep of a pull request stands.
type SweepReader struct {
	*Repo
	policy     decide.Policy
	noStatuses bool // The token may not read them.
}

// A Sighting is how a sweep stands, and what else was read to learn that.
type Sighting struct {
	sweep.Reading
	Events   []github.Event
	Comments marker.Comments
}

// Read reads the checks, and then the events that may announce more of them.
func (s *SweepReader) Read(ctx context.Context, p decide.Pull) (seen Sighting, err error) {
	reading, checks, err := s.readChecks(ctx, p)
	if seen.Reading = reading; err != nil || seen.State == sweep.Running {
		return seen, err
	}
	if seen.Events, err = s.Forge.Events(ctx, p.Number); err != nil {
		return seen, err
	}
	label := s.labelHistory(p, seen.Events)
	switch {
	case s.policy.IsLabelled(p.Labels) && !p.Dormant && label.Awaited(seen.State, checks, s.Clock.Now()):
		seen.Reading = sweep.Reading{State: sweep.Running}
	case seen.State == sweep.Never && (len(label.Added) > 0 || s.policy.SweepLabel == ""):
		seen.Comments, err = s.Comments(ctx, p.Pull)
		hasTrace := slices.ContainsFunc(checks, func(c github.Check) bool { return s.policy.Counts(c.Name) })
		seen.Reading = recall(p, seen.Comments, !hasTrace && !p.Dormant && label.MayHaveExpired(s.Clock.Now()))
	}
	return seen, err
}

func (s *SweepReader) labelHistory(p decide.Pull, events []github.Event) sweep.Label {
	label := sweep.Label{Pushed: p.Commit.Time}
	for _, e := range events {
		if e.Kind == github.Labelled && s.policy.IsLabelled([]string{e.Label}) {
			label.Added = append(label.Added, e.At)
		}
	}
	if s.policy.IsLabelled(p.Labels) && len(label.Added) == 0 { // The list is incomplete, and the label no younger than the last update.
		label.Added = []time.Time{p.Updated}
	}
	return label
}

// recall says whether a pull request that shows no sweep has had one all the same.
func recall(p decide.Pull, ours marker.Comments, mayHaveExpired bool) sweep.Reading {
	isOfHead := func(c marker.Comment) bool {
		return c.Exists() && (p.HumanCommits || c.Head == p.Head || c.Head == "" && !c.Updated.Before(p.Commit.Time))
	}
	verdict, diagnosis := ours[marker.KindVerdict], ours[marker.KindDiagnosis]
	switch {
	case isOfHead(diagnosis) && diagnosis.Stands() && diagnosis.Retried:
		return sweep.Reading{State: sweep.Expired}
	case isOfHead(diagnosis) && diagnosis.Stands():
		return sweep.Reading{State: sweep.Failed, Commit: cmp.Or(diagnosis.Head, p.Head), Remembered: true}
	case isOfHead(verdict) && verdict.Stands(), isOfHead(diagnosis): // A pass has superseded that.
		return sweep.Reading{State: sweep.Green, Commit: cmp.Or(verdict.Head, p.Head), Remembered: true}
	case mayHaveExpired:
		return sweep.Reading{State: sweep.Expired}
	}
	return sweep.Reading{State: sweep.Never}
}

// readChecks looks below the head too when people have added commits, since the
// swept commit need not be the head.
func (s *SweepReader) readChecks(ctx context.Context, p decide.Pull) (sweep.Reading, []github.Check, error) {
	const commitsRead = 10
	reading, checks, err := s.readCommit(ctx, p, p.Head)
	if err != nil || reading.State != sweep.Never || !p.HumanCommits {
		return reading, checks, err
	}
	commits, err := s.Forge.Commits(ctx, p.Number)
	slices.Reverse(commits)
	for _, commit := range lists.First(commits, commitsRead) {
		if err == nil && reading.State == sweep.Never && commit != p.Head {
			reading, checks, err = s.readCommit(ctx, p, commit)
		}
	}
	return reading, checks, err
}

func (s *SweepReader) readCommit(ctx context.Context, p decide.Pull, commit string) (sweep.Reading, []github.Check, error) {
	rules, labels := s.policy.Rules, s.policy.SweepLabels(p.Labels)
	checks, err := s.Forge.Checks(ctx, commit)
	reading := rules.ReadChecks(checks, labels)
	if err == nil && len(checks) == 0 && commit == p.Head { // The next push can cancel an earlier commit's run before it has a job.
		reading.State, err = s.stateWithoutChecks(ctx, commit, labels)
	}
	if err == nil && (reading.State == sweep.Green || reading.State == sweep.Never) {
		var statuses []github.Check
		statuses, err = s.statuses(ctx, commit)
		checks = append(checks, lists.Where(statuses, func(status github.Check) bool { return rules.Counts(status.Name) })...)
		reading = rules.ReadChecks(checks, labels)
	}
	if p.LinkPending && len(labels) == 0 && reading.State != sweep.Running { // CI only objects to the placeholder.
		reading = sweep.Reading{State: sweep.Never}
	}
	reading.Commit = commit
	return reading, checks, err
}

// statuses goes on without them if the token may not read them, as one that was made for an earlier release may not.
func (s *SweepReader) statuses(ctx context.Context, commit string) ([]github.Check, error) {
	if s.noStatuses {
		return nil, nil
	}
	statuses, err := s.Forge.Statuses(ctx, commit)
	if s.noStatuses = github.IsLasting(err); s.noStatuses {
		s.Log.Warn("commit statuses are not read, so a failing one goes unseen; give the token read access to them, in a workflow with `permission-statuses: read`")
		return nil, nil
	}
	return statuses, err
}

var errChecksLeftOut = errors.New("GitHub lists no check runs for a commit on which a workflow has run; run again later, and if this stays, run that workflow again")

// stateWithoutChecks asks Actions itself, since an empty list of checks is no proof.
func (s *SweepReader) stateWithoutChecks(ctx context.Context, commit string, sweepLabels []string) (sweep.State, error) {
	runs, err := s.Forge.Runs(ctx, commit)
	switch {
	case github.IsLasting(err): // The checks will have to do.
		return sweep.Never, nil
	case err != nil:
		return sweep.Unreadable, err
	}
	runs = lists.Where(runs, func(r github.Run) bool { return r.Commit == commit })
	if state := sweep.WithoutChecks(runs, sweepLabels); state != sweep.Unreadable {
		return state, nil
	}
	for _, run := range lists.Where(runs, sweep.MayHaveJobs) { // A run can end before it has any.
		if jobs, err := s.Forge.Jobs(ctx, run); err != nil || len(jobs) > 0 {
			return sweep.Unreadable, cmp.Or(err, errChecksLeftOut)
		}
	}
	return sweep.Never, nil
}

var errRunsLeftOut = errors.New("GitHub lists no workflow run for a commit on which a job has failed; run again later")

// Run returns the workflow run that swept. It is zero if the token may not read Actions.
func (s *SweepReader) Run(ctx context.Context, reading sweep.Reading) (github.Run, error) {
	if reading.Remembered {
		return github.Run{}, nil
	}
	runs, err := s.Forge.Runs(ctx, reading.Commit)
	if github.IsLasting(err) {
		return github.Run{}, nil
	}
	isJob := func(c github.Check) bool { return strings.Contains(c.URL, "/actions/runs/") }
	if err == nil && len(runs) == 0 && slices.ContainsFunc(reading.Failed, isJob) {
		return github.Run{}, errRunsLeftOut
	}
	run, found := lists.Find(runs, func(r github.Run) bool { return r.Suite == reading.Suite })
	if !found && len(runs) == 1 {
		run = runs[0]
	}
	return run, err
}
