// Package sweep reads the state of a pull request's benchmarks from the check
// runs of its commit.
package sweep

import (
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/github"
)

// A State is how a sweep stands.
type State string

// The states.
const (
	Never      State = "never"
	Running    State = "running"
	Green      State = "green"
	Failed     State = "failed"
	Stopped    State = "stopped"
	Expired    State = "expired" // There may have been one, whose checks GitHub has deleted.
	Unreadable State = "unreadable"
)

// Rules say which checks make up a sweep.
type Rules struct {
	SweepLabel  string   // Starts the sweep. Without one, every check counts.
	SweepJobs   []string // How the names of a sweep's jobs begin.
	IgnoredJobs []string // Parts of the names of jobs that only report.
	SweepGates  []string // Jobs that are no sweep, but whose failure fails one.
}

// A Reading is what the checks of one commit say.
type Reading struct {
	State     State
	Failed    []github.Check
	Suite     int64  // Of the workflow run that swept.
	Cancelled bool   // Some of its jobs were.
	Commit    string // Whose checks these were.
	// Remembered means that the checks are gone, and that a comment of ours tells the state.
	Remembered bool
}

// IsJob reports whether a check of this name is one of a sweep's jobs.
func (r Rules) IsJob(name string) bool {
	ignored := slices.ContainsFunc(r.IgnoredJobs, func(part string) bool { return strings.Contains(name, part) })
	return !ignored && (r.SweepLabel == "" || slices.ContainsFunc(r.SweepJobs, func(prefix string) bool { return strings.HasPrefix(name, prefix) }))
}

// Counts reports whether a check of this name bears on a sweep, as a job or as a gate.
func (r Rules) Counts(name string) bool { return r.IsJob(name) || slices.Contains(r.SweepGates, name) }

// ReadChecks classifies the checks of a pull request with the given labels, of which
// it gets only those that start a sweep.
func (r Rules) ReadChecks(checks []github.Check, sweepLabels []string) Reading {
	var reading Reading
	var passed bool
	for _, check := range latest(r.counted(checks)) {
		isJob := r.IsJob(check.Name)
		if check.Pending && (len(sweepLabels) > 0 || isJob) { // Jobs appear in waves, so any pending check may bring more.
			return Reading{State: Running}
		}
		if isJob {
			reading.Suite = max(reading.Suite, check.Suite)
		}
		switch check.Conclusion {
		case "failure", "timed_out", "startup_failure":
			if r.Counts(check.Name) {
				reading.Failed = append(reading.Failed, check)
			}
		case "cancelled", "stale", "action_required":
			reading.Cancelled = reading.Cancelled || isJob
		case "success", "neutral":
			passed = passed || isJob
		}
	}
	switch {
	case len(reading.Failed) > 0: // Cancelled jobs beside it are the fail-fast at work.
		reading.State, reading.Suite = Failed, reading.Failed[0].Suite
	case reading.Cancelled:
		reading.State = Stopped
	case passed:
		reading.State = Green
	default:
		reading.State = Never
	}
	return reading
}

// WithoutChecks classifies a commit whose list of checks is empty by its workflow runs.
func WithoutChecks(runs []github.Run, sweepLabels []string) State {
	switch {
	case slices.ContainsFunc(runs, func(r github.Run) bool { return !r.Finished() }):
		if len(sweepLabels) > 0 {
			return Running
		}
	case slices.ContainsFunc(runs, MayHaveJobs):
		return Unreadable
	}
	return Never
}

// MayHaveJobs reports whether a run has ended in a way that one with jobs could.
func MayHaveJobs(r github.Run) bool {
	return slices.Contains([]string{"success", "failure", "timed_out", "cancelled"}, r.Conclusion)
}

// counted drops the workflow runs that were no sweep, and the cancelled jobs of
// a run that a later sweep took the place of. Our label cancels the run that
// the push before it started, on the same commit as the sweep.
func (r Rules) counted(checks []github.Check) []github.Check {
	var runs []int64 // Of the sweep's workflow.
	started := map[int64]bool{}
	var lastSweep int64
	for _, c := range checks {
		if r.Counts(c.Name) {
			runs = append(runs, c.Suite)
		}
		if r.IsJob(c.Name) && c.Conclusion != "skipped" && !isUnexpanded(c.Name) {
			started[c.Suite], lastSweep = true, max(lastSweep, c.Suite)
		}
	}
	if r.SweepLabel == "" || len(runs) == 0 { // Ordinary checks come from many workflows, side by side.
		return checks
	}
	first, last := slices.Min(runs), slices.Max(runs)
	return slices.DeleteFunc(slices.Clone(checks), func(c github.Check) bool {
		cancelled := c.Conclusion == "cancelled"
		switch {
		case c.Pending || !slices.Contains(runs, c.Suite):
			return false
		case started[c.Suite]:
			return cancelled && c.Suite < lastSweep
		case c.Suite < last:
			return true
		}
		// The only run is the push's. A later one that never started was stopped by a person.
		return cancelled && (first == last || lastSweep != 0)
	})
}

// isUnexpanded recognises a job whose matrix was never filled in.
func isUnexpanded(name string) bool {
	return strings.HasSuffix(strings.TrimSpace(name), "/") || strings.Contains(name, "${{")
}

// latest drops skipped checks, and finished ones that a later workflow run repeated.
func latest(checks []github.Check) []github.Check {
	checks = slices.DeleteFunc(slices.Clone(checks), func(c github.Check) bool { return c.Conclusion == "skipped" })
	newest := map[string]int64{}
	for _, c := range checks {
		newest[c.Name] = max(newest[c.Name], c.Suite)
	}
	return slices.DeleteFunc(checks, func(c github.Check) bool { return !c.Pending && c.Suite < newest[c.Name] })
}
