package gitops

import (
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/forge"
)

// A sweep is the state of a pull request's benchmarks.
type sweep string

const (
	sweepNever      sweep = "never"
	sweepRunning    sweep = "running"
	sweepGreen      sweep = "green"
	sweepFailed     sweep = "failed"
	sweepStopped    sweep = "stopped"
	sweepUnreadable sweep = "unreadable"
)

// classify reads a commit's check runs, and returns those that failed the sweep.
// A run in which every GPU job was skipped is green, but no sweep.
func (p Policy) classify(checks []forge.Check, labelled bool) (sweep, []forge.Check) {
	var failed []forge.Check
	var passed, cancelled bool
	for _, check := range latest(checks) {
		isJob := p.SweepLabel == "" || slices.ContainsFunc(p.SweepJobs, func(prefix string) bool { return strings.HasPrefix(check.Name, prefix) })
		if check.Pending && (labelled || isJob) { // Jobs appear in waves, so any pending check may bring more.
			return sweepRunning, nil
		}
		switch check.Conclusion {
		case "failure", "timed_out", "startup_failure":
			if isJob || slices.Contains(p.SweepGates, check.Name) {
				failed = append(failed, check)
			}
		case "cancelled", "stale":
			cancelled = cancelled || isJob
		case "success", "neutral":
			passed = passed || isJob
		}
	}
	switch {
	case len(failed) > 0: // Cancelled jobs beside it are the fail-fast at work.
		return sweepFailed, failed
	case cancelled:
		return sweepStopped, nil
	case passed:
		return sweepGreen, nil
	}
	return sweepNever, nil
}

// latest drops skipped checks, and finished ones that a later workflow run repeated.
func latest(checks []forge.Check) []forge.Check {
	checks = slices.DeleteFunc(slices.Clone(checks), func(c forge.Check) bool { return c.Conclusion == "skipped" })
	newest := map[string]int64{}
	for _, c := range checks {
		newest[c.Name] = max(newest[c.Name], c.Suite)
	}
	return slices.DeleteFunc(checks, func(c forge.Check) bool { return !c.Pending && c.Suite < newest[c.Name] })
}
