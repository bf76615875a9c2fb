package sandbox

import (
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Run is one run of the sweep workflow.
type Run struct {
	ID          int
	Commit      string
	State       State
	Started     time.Time
	Log         string
	CancelledBy string
}

// A State is how a run stands.
type State string

// The states of a run.
const (
	Skipped   State = "skipped" // Green, without a GPU job: no sweep.
	Running   State = "running"
	Green     State = "green"
	Failed    State = "failed"
	Cancelled State = "cancelled"
)

// Sweeps returns the runs that used a GPU.
func (i Issue) Sweeps() []Run {
	return slices.DeleteFunc(slices.Clone(i.Runs), func(r Run) bool { return r.State == Skipped })
}

func (i *Issue) cancelSweep(actor string) {
	for n := range i.Runs {
		if run := &i.Runs[n]; run.State == Running {
			run.State, run.CancelledBy = Cancelled, actor
		}
	}
}

// startRun follows a push or a label. A conflicted pull request runs no workflow.
func (g *GitHub) startRun(p *Issue, actor string) {
	p.cancelSweep(actor)
	if m, _ := g.mergeOf(p); m.conflicts || !p.Open {
		return
	}
	g.runs++
	run := Run{ID: g.runs, Commit: p.Head, State: Skipped, Started: g.clock.Now()}
	if labels := slices.DeleteFunc(slices.Clone(p.Labels), func(l string) bool { return !strings.Contains(l, "sweep") }); len(labels) == 1 && !p.Draft {
		run.State = Running
	}
	p.Runs = append(p.Runs, run)
}

// EndSweep ends a pull request's running sweep, with the log of its failed job.
func (g *GitHub) EndSweep(number int, state State, log string) {
	defer g.as(Person)()
	for n := range g.issues[number-1].Runs {
		if run := &g.issues[number-1].Runs[n]; run.State == Running {
			run.State, run.Log = state, log
		}
	}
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
		Running:   {"success", "success", "success", ""},
		Green:     {"success", "success", "success", "success"},
		Failed:    {"success", "success", "failure", "cancelled"},
		Cancelled: {"success", "success", "success", "cancelled"},
	}
)

func (g *GitHub) checkRuns(wanted func(checkRun) bool) (checks []checkRun) {
	for _, p := range g.issues {
		for _, run := range p.Runs {
			for i, name := range jobNames {
				if check := (checkRun{run.ID*len(jobNames) + i, name, conclusions[run.State][i], run}); wanted(check) {
					checks = append(checks, check)
				}
			}
		}
	}
	return checks
}

func (g *GitHub) serveLog(w http.ResponseWriter, r *http.Request) {
	defer g.as(Bot)()
	id, _ := strconv.Atoi(path.Base(r.URL.Path))
	checks := g.checkRuns(func(c checkRun) bool { return c.ID == id })
	if len(checks) == 0 || checks[0].Log == "" {
		http.Error(w, "the log has expired", http.StatusGone)
		return
	}
	http.ServeContent(w, r, "job.txt", time.Time{}, strings.NewReader(checks[0].Log))
}
