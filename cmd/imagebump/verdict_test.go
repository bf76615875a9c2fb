package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/imagebump/imagebump/internal/sandbox"
)

// measured spells the results of a model on a vLLM tag.
func measured(model, tag string, throughput float64) sandbox.Artifact {
	var rows []string
	for _, conc := range []int{4, 8} {
		rows = append(rows, fmt.Sprintf(`{"infmax_model_prefix":%q,"hw":"h200","image":"%s:%s","conc":%d,"tput_per_gpu":%f,"median_tpot":0.01}`, model, vllm, tag, conc, throughput))
	}
	return sandbox.Zipped("results_bmk", "agg_bmk.json", "["+strings.Join(rows, ",")+"]")
}

// withBaseline has pull request 1 sweep the key a-fp8, and pull request 2 bump it.
// a-int4 is of the same model, and b of another.
func withBaseline(t *testing.T, config string, artifacts ...sandbox.Artifact) *world {
	w := newWorld(t, twoImages, recipe("a-fp8", "h200", "v0.20.0")+strings.Replace(recipe("a-int4", "h200", "v0.20.0"), "  runner", "  precision: int4\n  runner", 1)+recipe("b", "h200", "v0.20.0"), config)
	w.sweepEarlier("a-f*", artifacts...)
	w.call(0, "run")
	return w
}

// sweepEarlier has pull request 1 sweep some keys, and merges it.
func (w *world) sweepEarlier(keys string, artifacts ...sandbox.Artifact) {
	entry := sandbox.Files{changelog: oldEntry + "\n- config-keys: [" + keys + "]\n  description: [x]\n  pr-link: " + w.PullURL(1) + "\n"}
	w.Propose("earlier", "", entry)
	w.SetLabels(1, sandbox.SweepLabel)
	w.EndSweep(1, sandbox.Green, "", artifacts...)
	w.Commit("earlier", "Merge the base in", sandbox.Files{"other": "x"})
	w.Merge(1)
}

func (w *world) onlyComment(number int) string {
	w.Helper()
	comments := w.pull(number).Comments
	if len(comments) != 1 {
		w.Fatalf("pull request %d has the comments %+v", number, comments)
	}
	return comments[0].Body
}

func (w *world) downloadsNothing() {
	w.Helper()
	w.Requests()
	w.call(0, "run")
	for _, r := range w.Requests() {
		if r.Write || strings.Contains(r.Path, "artifacts") || strings.HasSuffix(r.Path, "/logs") {
			w.Errorf("a run with nothing new asks for %s %s", r.Method, r.Path)
		}
	}
}

func TestAGreenSweepGetsItsVerdict(t *testing.T) {
	w := withBaseline(t, "", measured("a", "v0.20.0", 100))
	w.EndSweep(2, sandbox.Green, "", measured("a", "v0.21.0", 110))
	o := w.run("a-fp8 none sweep-green", "a-int4 open newer-image", "b open newer-image")
	same(t, "improved", o.PullRequests[0].Verdict)
	comment := w.onlyComment(2)
	contains(t, comment, "Improved: throughput +10.0% on `a-h200`", "性能提升", "measured in #1", fmt.Sprintf("`/use %d`", o.PullRequests[0].Comparison.Run), "```mermaid", "100.0 → 110.0")
	same(t, 1, strings.Count(comment, "`c4`"))
	same(t, false, regexp.MustCompile(`(?m)^\s*/`).MatchString(comment))
	contains(t, w.Issues()[0].Body, "## Ready to merge / 可以合并\n\n| PR")
	w.downloadsNothing()

	w.Registry.Prune(vllm, "v0.21.0")
	same(t, true, w.call(0, "run").PullRequests[0].ImageGone)
	for _, shown := range []string{w.onlyComment(2), w.Issues()[0].Body} {
		if contains(t, shown, "do not merge it"); strings.Contains(shown, "/use") || strings.Contains(shown, "Ready") {
			t.Errorf("a yanked image is ready:\n%s", shown)
		}
	}
}

func TestARegressedCanary(t *testing.T) {
	slow(t)
	w := withBaseline(t, "", measured("a", "v0.20.0", 100))
	w.EndSweep(2, sandbox.Green, "", measured("a", "v0.21.0", 90))
	w.run("a-fp8 none sweep-green", "a-int4 wait canary", "b open newer-image")
	contains(t, w.Issues()[0].Body, "## Regressed", "−10.0%")
	contains(t, w.execute(t.Context(), "run").stdout, "Regressed:")
	contains(t, w.onlyComment(2), "Merge it to accept this", "`/use ")

	w.release("v0.22.0")
	same(t, "a-fp8 replace newer-release", w.call(0, "run").actions()[0])
}

func TestTheThresholdIsASetting(t *testing.T) {
	slow(t)
	w := withBaseline(t, "regression: {throughput: 12%, point: 12%}", measured("a", "v0.20.0", 100))
	w.EndSweep(2, sandbox.Green, "", measured("a", "v0.21.0", 90))
	same(t, "same", w.call(0, "run").PullRequests[0].Verdict)
}

func TestTheBaselineOutlastsItsArtifacts(t *testing.T) {
	slow(t)
	w := withBaseline(t, "")
	w.EndSweep(2, sandbox.Green, "", measured("a", "v0.21.0", 100))
	same(t, "no-baseline", w.call(0, "run a-fp8").PullRequests[0].Verdict)
	w.Merge(2)
	w.Clock.Advance(100 * 24 * time.Hour)
	w.release("v0.22.0")
	number := w.call(0, "run a-fp8").PullRequests[0].Number
	w.EndSweep(number, sandbox.Green, "", measured("a", "v0.22.0", 50))
	same(t, "regressed", w.call(0, "run a-fp8").PullRequests[0].Verdict)
}

func TestResultsThatCannotBeHad(t *testing.T) {
	slow(t)
	old, now := measured("a", "v0.20.0", 100), measured("a", "v0.21.0", 50)
	noise := make([]byte, 17<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	type artifacts = []sandbox.Artifact
	for name, c := range map[string]struct {
		before, after artifacts
		days          int
		want          string
	}{
		"absent":             {artifacts{old}, nil, 0, "unreadable absent"},
		"truncated":          {artifacts{old}, artifacts{{Name: now.Name, Zip: now.Zip[:90]}}, 0, "unreadable damaged"},
		"oversized":          {artifacts{old}, artifacts{{Name: now.Name, Zip: noise}}, 0, "unreadable too-large"},
		"expired":            {artifacts{old}, artifacts{now}, 91, "unreadable expired"},
		"no earlier results": {nil, artifacts{now}, 0, "no-baseline absent"},
		"an earlier image":   {artifacts{measured("a", "v0.19.0", 100)}, artifacts{now}, 0, "no-baseline other-image"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := withBaseline(t, "", c.before...)
			w.EndSweep(2, sandbox.Green, "", c.after...)
			w.Retention = 400 * 24 * time.Hour
			w.Clock.Advance(time.Duration(c.days) * 24 * time.Hour)
			got := w.call(0, "run").PullRequests[0].Comparison
			same(t, c.want, fmt.Sprint(got.Verdict, " ", got.Problem.Code))
			w.Clock.Advance(8 * 24 * time.Hour)
			w.call(0, "run")
			w.onlyComment(2)
			w.downloadsNothing()
		})
	}
}

func TestAStoreThatFailsIsTriedAgain(t *testing.T) {
	slow(t)
	w := withBaseline(t, "", measured("a", "v0.20.0", 100))
	w.EndSweep(2, sandbox.Green, "", measured("a", "v0.21.0", 50))
	heal := w.Inject(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		same(t, "", r.Header.Get("Authorization"))
		sandbox.CutShort()(rw, r, next)
	}, sandbox.LogStore)
	w.run("a-fp8 none sweep-green", "a-int4 wait canary", "b wait canary")
	contains(t, w.onlyComment(2), "the download failed")
	heal()
	w.call(0, "run")
	contains(t, w.onlyComment(2), "Regressed")
}

func TestWithoutAccessToActions(t *testing.T) {
	slow(t)
	w := withBaseline(t, "", measured("a", "v0.20.0", 100))
	w.EndSweep(2, sandbox.Green, "", measured("a", "v0.21.0", 50))
	heal := w.Inject(sandbox.Status(http.StatusForbidden).On("/actions/"), sandbox.GitHubAPI)
	w.call(0, "run a-fp8")
	contains(t, w.onlyComment(2), "may not read Actions")
	w.writesNothing("run a-fp8")
	heal()
	same(t, "regressed", w.call(0, "run a-fp8").PullRequests[0].Verdict)
}

func TestCompare(t *testing.T) {
	w := withBaseline(t, "", measured("a", "v0.20.0", 100))
	number := w.Propose("theirs", "", sandbox.Files{
		master: strings.Replace(w.Read(sandbox.Main, master), "v0.20.0", "v0.21.0", 1), changelog: w.Read(sandbox.Main, changelog) + "\n" + oldEntry,
	})
	w.SetLabels(number, sandbox.SweepLabel)
	w.EndSweep(number, sandbox.Green, "", measured("a", "v0.21.0", 80))
	line := fmt.Sprint("compare ", number)
	w.Requests()
	contains(t, w.call(3, line).stdout, `"verdict": "regressed"`, `"throughput_change": -20`)
	contains(t, w.execute(t.Context(), strings.Fields(line)...).stdout, "Regressed: throughput −20.0% on a-h200", "100.0 → 80.0")
	contains(t, w.execute(t.Context(), strings.Fields(line+" --format markdown")...).stdout, "```mermaid")
	same(t, nil, w.writes())
	w.Merge(number)
	w.call(3, line+" --post")
	w.call(3, line+" --post")
	contains(t, w.onlyComment(number), "−20.0%")
	w.call(1, "compare 99")
	w.call(2, "compare x")
}
