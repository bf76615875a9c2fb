package main

import (
	"net/http"
	"strings"
	"testing"

	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

const oneRetry = "sweep: {retries: 1}\n"

func failedWorld(t *testing.T, config string) *world {
	w := newWorld(t, twoImages, recipe("a", "h200", "v0.20.0")+recipe("b", "h200", "v0.20.0"), config)
	w.call(0, "run")
	w.EndSweep(1, sandbox.Failed, clusterLog)
	return w
}

func TestAClusterFaultIsRunAgainOnce(t *testing.T) {
	w := failedWorld(t, oneRetry)
	w.run("a retry cluster-fault", "b wait canary")
	contains(t, w.onlyComment(1), "runs the sweep again")
	w.EndSweep(1, sandbox.Failed, clusterLog)
	w.run("a diagnose sweep-failed", "b wait canary")
	same(t, false, strings.Contains(w.onlyComment(1), "runs the sweep again"))
	w.downloadsNothing()

	w.Rerun(1)
	w.EndSweep(1, sandbox.Failed, "starting\nValueError: @all /use 1\nbye\n")
	o := w.run("a diagnose sweep-failed", "b open newer-image")
	same(t, "unknown", o.PullRequests[0].Cause)
	contains(t, w.onlyComment(1), "the log ends with", "| ValueError: @\u200ball /\u200buse 1", "| bye")
	contains(t, w.Issues()[0].Body, "## Failed", "ValueError")
	same(t, false, strings.Contains(w.onlyComment(1)+w.Issues()[0].Body, "@all"))

	w.Rerun(1)
	w.EndSweep(1, sandbox.Green, "")
	w.call(0, "run")
	contains(t, w.pull(1).Comments[0].Body, "A later one has passed")
}

func TestARetryWithoutThePermission(t *testing.T) {
	w := failedWorld(t, oneRetry)
	w.Inject(sandbox.Status(http.StatusForbidden).On("POST", "rerun"), sandbox.GitHubAPI)
	w.Commit(sandbox.Main, "Add a recipe", sandbox.Files{master: w.Read(sandbox.Main, master) + recipe("c", "b200", "v0.20.0")})
	o := w.call(0, "run")
	same(t, []string{"a none sweep-failed", "b wait canary", "c open newer-image"}, o.actions())
	contains(t, o.stderr, "write access to Actions")
	contains(t, w.onlyComment(1), "write access to Actions")
	same(t, "", w.writesNothing("run").stderr)
}

func TestNoRetryOfAnImageThatIsGone(t *testing.T) {
	w := failedWorld(t, oneRetry)
	w.Registry.Prune(vllm, "v0.21.0")
	w.run("a diagnose sweep-failed")
}

func TestTheBudgetOfSweeps(t *testing.T) {
	slow(t)
	w := failedWorld(t, "limits: {sweeps: 1}\nsweep: {canary: false}")
	w.run("a diagnose sweep-failed", "b open newer-image")
	w.Commit(sandbox.Main, "Retry", sandbox.Files{settings: "limits: {sweeps: 1}\n" + oneRetry, master: w.Read(sandbox.Main, master) + recipe("c", "b200", "v0.20.0")})
	w.run("a none sweep-limit", "b none sweep-running", "c wait sweep-limit")
	w.EndSweep(3, sandbox.Green, "")
	w.run("a retry cluster-fault", "b none sweep-green", "c wait sweep-limit")
}

func TestKilledDuringARetryOrAVerdict(t *testing.T) {
	slow(t)
	for _, state := range []sandbox.State{sandbox.Failed, sandbox.Green} {
		for n, reached := int64(0), true; reached; n++ {
			w := newWorld(t, twoImages, recipe("a", "h200", "v0.20.0"), oneRetry)
			w.call(0, "run")
			w.EndSweep(1, state, clusterLog)
			reached = w.killAt(1+n/2, n%2 == 1)
			for range 3 {
				w.call(0, "run")
				w.EndSweep(1, state, clusterLog)
			}
			w.onlyComment(1)
			same(t, map[sandbox.State]int{sandbox.Failed: 2, sandbox.Green: 1}[state], w.pull(1).Sweeps()[0].Attempt)
		}
	}
}

func TestWhomAFailureHoldsUp(t *testing.T) {
	slow(t)
	recipes := recipe("a", "h200", "v0.20.0") + recipe("b", "h200", "v0.20.0") + "  additional-settings: [CONFIG_FILE=recipes/b.yaml]\n" + recipe("c", "h200", "v0.20.0")
	for log, want := range map[string][]string{
		"nvidia-container-cli: requirement error: unsatisfied condition: cuda>=13.0": {"image", "wait", "wait"},
		"error: ambiguous option: --graph-size could match --graph-size-a, --other":  {"engine", "wait", "open"},
		"error: unrecognized arguments: --x 1 --graph_size=4":                        {"engine", "wait", "open"},
		"error: unrecognized arguments: --unrelated":                                 {"engine", "open", "wait"},
	} {
		w := worldOf(t, sandboxtest.New(t, twoImages), sandbox.Files{
			master: recipes, changelog: oldEntry, "benchmarks/multi_node/srt-slurm-recipes/b.yaml": "roles: {agg: {args: {graph-size: 1}}}\n",
		})
		w.call(0, "run")
		w.EndSweep(1, sandbox.Failed, log+"\n")
		for range 2 { // From the log, and from the comment.
			got := w.call(0, "run --dry-run").PullRequests
			same(t, want, []string{got[0].Cause, string(got[1].Action), string(got[2].Action)})
			w.call(0, "run a")
		}
		contains(t, w.onlyComment(1), "| "+log)
	}
}

func TestTheCheapestGoesFirst(t *testing.T) {
	space := func(rows string) string { return "  scenarios: {fixed-seq-len: [{search-space: [" + rows + "]}]}\n" }
	w := newWorld(t, twoImages, recipe("a", "h200", "v0.20.0")+space("{conc-start: 4, conc-end: 48}, {conc-list: [1, 2]}")+recipe("b", "h200", "v0.20.0")+space("{conc-start: 4, conc-end: 8}"), "")
	o := w.call(0, "report")
	same(t, []string{"b open newer-image", "a wait canary"}, o.actions())
	same(t, []int{2, 7}, []int{o.PullRequests[0].Points, o.PullRequests[1].Points})
}
