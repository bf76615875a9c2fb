package main

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

// point spells a row of the model a. Later fields replace earlier ones.
func point(tag string, conc int, throughput float64, more ...string) string {
	fields := strings.Join(append([]string{""}, more...), ",")
	return fmt.Sprintf(`{"infmax_model_prefix":"a","hw":"h200","image":"%s:%s","isl":8192,"osl":1024,"tp":8,"conc":%d,"tput_per_gpu":%v,"median_tpot":0.01%s}`, vllm, tag, conc, throughput, fields)
}

func benchmarks(rows ...string) sandbox.Artifact {
	return sandbox.Zipped("results_bmk", "agg_bmk.json", "["+strings.Join(rows, ",")+"]")
}

// curve has one point for each throughput, at the concurrencies 1, 2, 4 and so on.
func curve(tag string, throughputs ...float64) sandbox.Artifact {
	var rows []string
	for i, throughput := range throughputs {
		rows = append(rows, point(tag, 1<<i, throughput))
	}
	return benchmarks(rows...)
}

func scored(score, standardError string) sandbox.Artifact {
	return sandbox.Zipped("eval_results_all", "agg_eval_all.json", `[{"model_prefix":"a","hw":"H200","tp":8,"conc":1,"task":"gsm8k","score":`+score+`,"score_se":`+standardError+`}]`)
}

func TestNoVerdictGoesBeyondItsEvidence(t *testing.T) {
	slow(t)
	const old, now = "v0.20.0", "v0.21.0"
	const failing = `"request_accounting":{"records_total":110,"records_warmup_dropped":10,"records_profiled":60,"records_error_dropped":40}`
	type artifacts = []sandbox.Artifact
	seven, withEval := artifacts{curve(old, 9, 9, 9, 9, 9, 9, 9)}, artifacts{curve(old, 9), scored("0.95", "0.006")}
	for name, c := range map[string]struct {
		before, after artifacts
		says          string
	}{
		"a score of zero":     {withEval, artifacts{curve(now, 9), scored("0", "0")}, "Regressed: accuracy 95.0 → 0.0"},
		"no standard error":   {withEval, artifacts{curve(now, 9), scored("0.3", "null")}, "Regressed: accuracy 95.0 → 30.0"},
		"none on either side": {artifacts{curve(old, 9), scored("0.95", "null")}, artifacts{curve(now, 9), scored("0.3", "null")}, "Regressed: accuracy 95.0 → 30.0"},
		"evals alone":         {withEval, artifacts{scored("0.1", "0.006")}, "Regressed: accuracy 95.0 → 10.0"},
		"an eval is missing":  {withEval, artifacts{curve(now, 9)}, "Incomplete: no score for `gsm8k tp8 c1`"},
		"the top is halved":   {seven, artifacts{curve(now, 9, 9, 9, 9, 4.5, 4.5, 4.5)}, "Regressed: throughput fell at 3 of 7 points of `a-h200`, as far as −50.0%"},
		"tokens come slower":  {artifacts{curve(old, 9)}, artifacts{benchmarks(point(now, 1, 9, `"median_tpot":0.015`))}, "Regressed: time per output token +50.0%"},
		"points are missing":  {seven, artifacts{curve(now, 12)}, "Incomplete: results are missing for 6 of 7 points"},
		"no throughput":       {artifacts{curve(old, 9, 9)}, artifacts{curve(now, 0, 0)}, "Incomplete: no throughput at 2 of 2 points"},
		"requests fail":       {artifacts{curve(old, 9)}, artifacts{benchmarks(point(now, 1, 9, failing))}, "Incomplete: 40% of the requests failed"},
		"an artifact, no zip": {artifacts{curve(old, 9)}, artifacts{{Name: "results_bmk", Zip: []byte("[" + point(now, 1, 3) + "]")}}, "Regressed: throughput −66.7%"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := withBaseline(t, "", c.before...)
			w.EndSweep(2, sandbox.Green, "", c.after...)
			w.run("a-fp8 none sweep-green", "a-int4 wait canary", "b open newer-image")
			contains(t, w.onlyComment(2), c.says)
			lacks(t, w.onlyComment(2), "%!")
			lacks(t, w.Issues()[0].Body, "Ready to merge")
			w.downloadsNothing()
		})
	}
}

func TestAPointThatTheRecipeHasRetiredIsNotMissing(t *testing.T) {
	slow(t)
	for end, want := range map[int]string{2: "same", 4: "incomplete"} {
		space := fmt.Sprintf("  scenarios: {fixed-seq-len: [{isl: 8192, osl: 1024, search-space: [{tp: 8, conc-start: 1, conc-end: %d}]}]}\n", end)
		w := newWorld(t, twoImages, recipe("a", "h200", "v0.20.0")+space, "")
		w.sweepEarlier("a", curve("v0.20.0", 9, 9, 9))
		opened(w).EndSweep(2, sandbox.Green, "", curve("v0.21.0", 9, 9))
		same(t, want, w.call(0, "run").PullRequests[0].Verdict)
	}
}

func TestOneBadAnswerFreezesNoVerdict(t *testing.T) {
	slow(t)
	halfAZip := func(rw http.ResponseWriter, _ *http.Request, _ http.Handler) { _, _ = rw.Write(curve("", 1).Zip[:60]) }
	for name, c := range map[string]struct {
		fault   sandbox.Fault
		service sandbox.Service
	}{
		"empty":      {sandbox.Hollow(), sandbox.GitHubAPI},
		"forbidden":  {sandbox.Status(http.StatusForbidden), sandbox.GitHubAPI},
		"not found":  {sandbox.Status(http.StatusNotFound), sandbox.GitHubAPI},
		"half a zip": {halfAZip, sandbox.LogStore},
	} {
		for side, spared := range map[string]int64{"its own": 0, "the baseline's": 1} {
			t.Run(name+" for "+side, func(t *testing.T) {
				t.Parallel()
				w := withBaseline(t, "", measured("a", "v0.20.0", 100))
				w.EndSweep(2, sandbox.Green, "", measured("a", "v0.21.0", 50))
				heal := w.Inject(c.fault.After(spared).When(func(r *http.Request) bool {
					return c.service == sandbox.LogStore || strings.HasSuffix(r.URL.Path, "/artifacts")
				}), c.service)
				same(t, []string{"a-fp8 none sweep-green", "a-int4 wait canary", "b wait canary"}, w.call(0, "run").actions())
				contains(t, w.onlyComment(2), "looks again until")
				lacks(t, w.Issues()[0].Body, "Ready to merge")
				heal()
				w.Clock.Advance(6 * 24 * time.Hour)
				w.run("a-fp8 none sweep-green", "a-int4 wait canary", "b open newer-image")
				contains(t, w.onlyComment(2), "Regressed")
			})
		}
	}
}

func TestWithoutABaselineNothingIsReady(t *testing.T) {
	w := swept(sandbox.Green, simpleWorld(t))
	w.run("a none sweep-green")
	contains(t, w.Issues()[0].Body, "## Passed, not compared")
	lacks(t, w.Issues()[0].Body, "Ready to merge")
}

func TestTheNewestArtifactOfANameCounts(t *testing.T) {
	slow(t)
	w := withBaseline(t, "", measured("a", "v0.20.0", 100))
	w.EndSweep(2, sandbox.Failed, "", measured("a", "v0.21.0", 100))
	w.Rerun(2)
	w.EndSweep(2, sandbox.Green, "", measured("a", "v0.21.0", 50))
	same(t, "regressed", w.call(0, "run").PullRequests[0].Verdict)
}

func TestARunThatCannotBeReused(t *testing.T) {
	slow(t)
	const script = "benchmarks/single_node/a_fp8_h200.sh"
	recipes := recipe("a", "h200", "v0.20.0") + "  precision: fp8\n" + recipe("z", "b200", "v0.21.0")
	tune := func(path, content string) func(*world) {
		return func(w *world) { w.Commit(sandbox.Main, "Tune", sandbox.Files{path: content}) }
	}
	for name, c := range map[string]struct {
		change func(*world)
		says   string
	}{
		"a label":        {func(w *world) { w.SetLabels(1, sandbox.SweepLabel, "agentx-fast") }, "the label `agentx-fast` rules that out"},
		"the recipe":     {tune(master, strings.Replace(recipes, "fp8\n", "fp8\n  model: other\n", 1)), "changed the recipe or its launch, in `" + master},
		"its script":     {tune(script, "vllm serve m --tp 4\n"), "changed the recipe or its launch, in `" + script},
		"another recipe": {tune(master, recipes+"  model: other\n"), "`/use "},
		"a comment":      {tune(master, strings.Replace(recipes, "fp8\n", "fp8 # Why.\n", 1)), "`/use "},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := worldOf(t, sandboxtest.New(t, twoImages), sandbox.Files{master: recipes, changelog: oldEntry, script: "vllm serve m --tp 8\n"})
			opened(swept(sandbox.Green, w))
			c.change(w)
			w.EndSweep(1, sandbox.Green, "", measured("a", "v0.21.0", 100)) // A label starts another run.
			w.run("a none sweep-green")
			for _, said := range []string{w.onlyComment(1), w.execute(t.Context(), "compare", "1", "--format", "markdown").stdout} {
				contains(t, said, c.says)
				same(t, c.says == "`/use ", strings.Contains(said, "/use"))
			}
		})
	}
}
