package sandbox

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// A Run is one run of the sweep workflow.
type Run struct {
	ID, Attempt int
	Commit      string
	State       State
	Started     time.Time
	Log         string
	CancelledBy string
	Artifacts   []Artifact // Of all attempts.
}

// A State is how a run stands.
type State string

// The states of a run.
const (
	Skipped   State = "skipped"   // Green, without a GPU job: no sweep.
	Preempted State = "preempted" // Cancelled before its jobs had names: no sweep.
	Running   State = "running"
	Green     State = "green"
	Failed    State = "failed"
	Cancelled State = "cancelled"
	Jobless   State = "jobless" // Failed without a job or a check: no sweep.
)

// Sweeps returns the runs that used a GPU.
func (i Issue) Sweeps() []Run {
	return slices.DeleteFunc(slices.Clone(i.Runs), func(r Run) bool { return r.State == Skipped || r.State == Preempted || r.State == Jobless })
}

func (i *Issue) cancelSweep(actor string) {
	for n := range i.Runs {
		if run := &i.Runs[n]; run.State == Running {
			run.State, run.CancelledBy = Cancelled, actor
		}
	}
}

// startLabelRun cancels the run of a push just before, since the two share a
// concurrency group. While the head lags, it is the old one that is swept.
func (g *GitHub) startLabelRun(p *Issue, actor string) {
	const setupTime = 30 * time.Second
	for n := range p.Runs {
		if run := &p.Runs[n]; run.State == Skipped && g.clock.Now().Sub(run.Started) < setupTime {
			run.State = Preempted
		}
	}
	switch {
	case g.LosesLabelRuns:
	case p.lag > 0:
		g.startRun(p, p.shownHead, actor)
	default:
		g.startRun(p, p.Head, actor)
	}
}

// startRun follows a push or a label. A conflicted pull request runs no workflow.
func (g *GitHub) startRun(p *Issue, commit, actor string) {
	p.cancelSweep(actor)
	if conflicts, _ := g.conflicts(p); conflicts || !p.Open || g.NoWorkflow {
		return
	}
	g.runs++
	run := Run{ID: g.runs, Attempt: 1, Commit: commit, State: Skipped, Started: g.clock.Now()}
	labels := slices.DeleteFunc(slices.Clone(p.Labels), func(l string) bool { return !strings.Contains(l, "sweep") })
	if len(labels) == 1 && (!p.Draft || g.DraftsSweep) {
		run.State = Running
	}
	p.Runs = append(p.Runs, run)
}

// EndSweep ends a pull request's running sweep, with the log of its failed job.
func (g *GitHub) EndSweep(number int, state State, log string, artifacts ...Artifact) {
	defer g.as(Person)()
	for n := range g.issues[number-1].Runs {
		if run := &g.issues[number-1].Runs[n]; run.State == Running {
			run.State, run.Log = state, log
			for _, artifact := range artifacts {
				artifact.created = g.clock.Now().Add(time.Duration(run.Attempt) * time.Second)
				run.Artifacts = append(slices.Clone(run.Artifacts), artifact)
			}
		}
	}
}

// Rerun starts another attempt of a pull request's last run.
func (g *GitHub) Rerun(number int) {
	defer g.as(Person)()
	runs := g.issues[number-1].Runs
	runs[len(runs)-1].rerun()
}

func (r *Run) rerun() { r.State, r.Attempt = Running, r.Attempt+1 }

// SetChecks gives a pull request ordinary checks. An empty conclusion is pending.
func (g *GitHub) SetChecks(number int, conclusions map[string]string) {
	defer g.as(Person)()
	g.issues[number-1].Checks = conclusions
}

// SetStatuses gives a pull request the commit statuses of some other CI.
func (g *GitHub) SetStatuses(number int, states map[string]string) {
	defer g.as(Person)()
	g.issues[number-1].Statuses = states
}

// keeps reports whether the retention period still covers what began at a time.
func (g *GitHub) keeps(began time.Time) bool { return g.clock.Now().Sub(began) <= g.Retention }

func (g *GitHub) findRun(id int) *Run {
	for _, p := range g.issues {
		if i := slices.IndexFunc(p.Runs, func(r Run) bool { return r.ID == id && g.keeps(r.Started) }); i >= 0 {
			return &p.Runs[i]
		}
	}
	return nil
}

// A checkRun is one job of a run. Without a conclusion it is pending.
type checkRun struct {
	ID               int
	Name, Conclusion string
	Run
}

var (
	jobNames = [...]string{"check-changelog", "setup", "single-node 1k1k / conc-4", "single-node 8k1k / conc-64"}
	// The job beside a failed one is cancelled: that is the fail-fast.
	conclusions = map[State][len(jobNames)]string{
		Skipped:   {"success", "success", "skipped", "skipped"},
		Preempted: {"success", "cancelled", "cancelled", "cancelled"},
		Running:   {"success", "success", "success", ""},
		Green:     {"success", "success", "success", "success"},
		Failed:    {"success", "success", "failure", "cancelled"},
		Cancelled: {"success", "success", "success", "cancelled"},
	}
)

// jobs are those of the latest attempt, which each have a new ID.
func (r Run) jobs() (checks []checkRun) {
	if r.State == Jobless {
		return nil
	}
	for i, name := range jobNames {
		if r.State == Skipped || r.State == Preempted { // The matrix was never expanded.
			name = strings.TrimSpace(strings.SplitAfter(name, "/")[0])
		}
		checks = append(checks, checkRun{r.ID*1000 + r.Attempt*10 + i, name, conclusions[r.State][i], r})
	}
	return checks
}

func (g *GitHub) checkRuns(commit string) (checks []checkRun) {
	for _, p := range g.issues {
		for _, run := range p.Runs {
			if run.Commit == commit && g.keeps(run.Started) {
				checks = append(checks, run.jobs()...)
			}
		}
		for i, name := range slices.Sorted(maps.Keys(p.Checks)) {
			if p.Head == commit {
				checks = append(checks, checkRun{i + 1, name, p.Checks[name], Run{Commit: commit, Started: p.Created}})
			}
		}
	}
	return checks
}
