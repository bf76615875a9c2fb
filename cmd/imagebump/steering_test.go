package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

var twoFamilies = recipe("a", "h200", "v0.20.0") + recipe("b", "h200", "v0.20.0")

func (w *world) board() sandbox.Issue { return w.Issues()[0] }

func (w *world) tick(words string) *world {
	w.Helper()
	if !w.Toggle(w.board().Number, words) {
		w.Fatalf("no box has %q in:\n%s", words, w.board().Body)
	}
	return w
}

// sweepsStarted counts the attempts too.
func (w *world) sweepsStarted() (n int) {
	for _, p := range w.Pulls() {
		for _, run := range p.Sweeps() {
			n += run.Attempt
		}
	}
	return n
}

// Each of these has one box ticked, which starts one more sweep.
var ticked = map[string]func(t *testing.T) *world{
	"past the canary and the budget": func(t *testing.T) *world {
		return opened(newWorld(t, twoImages, twoFamilies, "limits: {open: 1}")).tick("`b-")
	},
	"a failed sweep": func(t *testing.T) *world {
		return opened(swept(sandbox.Failed, simpleWorld(t))).tick("#1")
	},
	"a declined target": func(t *testing.T) *world {
		w := opened(simpleWorld(t))
		w.Decline(1)
		return opened(w).tick("`a-")
	},
	"an expired target": func(t *testing.T) *world {
		w := opened(simpleWorld(t))
		w.Expire(1)
		return opened(w).tick("`a-")
	},
	"a custom build to its release": func(t *testing.T) *world {
		w := newEngineWorld(t, "", sandbox.Files{master: sglangRecipe("a", "special"), script: "sglang serve --tp 8"})
		build := sandbox.Build{Labels: map[string]string{"ai.sglang.build.commit": w.commits[0]}}
		w.Registry.PushBuilt("lmsysorg/sglang", "special", sandboxtest.Today, build, "amd64")
		return opened(w.world).tick("v0.5.18")
	},
}

func TestATickIsDoneOnceAndCleared(t *testing.T) {
	t.Parallel()
	for name, prepare := range ticked {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := prepare(t)
			before := w.sweepsStarted()
			contains(t, fmt.Sprint(w.writesNothing("run --dry-run").actions()), " ticked")
			var runs sync.WaitGroup
			for range 2 {
				runs.Go(func() { w.execute(t.Context(), "run") })
			}
			runs.Wait()
			opened(w).writesNothing("run")
			same(t, before+1, w.sweepsStarted())
			lacks(t, w.board().Body, "[x]")
		})
	}
}

func TestATickOutlivesAKillAtAnyWrite(t *testing.T) {
	slow(t)
	for name, prepare := range ticked {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for n, killed := int64(2), true; killed && !t.Failed(); n++ {
				w := prepare(t).overHTTP()
				before := w.sweepsStarted()
				killed = w.killAt(n/2, n%2 == 1)
				opened(w)
				same(t, before+1, w.sweepsStarted())
				lacks(t, w.board().Body, "[x]")
			}
		})
	}
}

func TestATickThatWasDoneIsNotDoneForTheNextFailureOrClosure(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*world){
		"a failed sweep":    func(w *world) { w.EndSweep(1, sandbox.Failed, "") },
		"a declined target": func(w *world) { w.Decline(w.openPulls()[0].Number) },
	} {
		w := ticked[name](t)
		uncleared := w.board().Body
		end(opened(w))
		w.Rewrite(w.board().Number, uncleared)
		before := w.sweepsStarted()
		same(t, before, opened(w).sweepsStarted())
		lacks(t, w.board().Body, "[x]")
	}
}

func TestNoBoxOverridesAProof(t *testing.T) {
	t.Parallel()
	w := ticked["a failed sweep"](t)
	w.Registry.Prune(vllm, "v0.21.0")
	same(t, 1, opened(w).sweepsStarted())
	contains(t, w.board().Body, "Ticks that were not done", "its tag is gone from the registry")
	w.writesNothing("run")
	w.Clock.Advance(9 * 24 * time.Hour)
	lacks(t, opened(w).board().Body, "Ticks that were not done")
}

func TestNoBoxOverridesAHold(t *testing.T) {
	t.Parallel()
	w := ticked["a failed sweep"](t)
	w.Commit(sandbox.Main, "Hold", sandbox.Files{master: recipe("a", "h200", "v0.20.0 # imagebump: hold")})
	same(t, 1, opened(w).sweepsStarted())
	contains(t, w.board().Body, "Ticks that were not done")
}

func TestNoBoxRerunsWhatHasLostItsMarker(t *testing.T) {
	t.Parallel()
	w := ticked["a failed sweep"](t)
	w.Rewrite(1, "Somebody's own words.")
	same(t, 1, opened(w).sweepsStarted())
	lacks(t, w.board().Body, "-->#1")
}

func TestAPauseThatCannotBeReadStillHolds(t *testing.T) {
	t.Parallel()
	w := opened(newWorld(t, twoImages, twoFamilies, "")).tick("Pause")
	w.EndSweep(1, sandbox.Green, "")
	listsIssues := func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/issues") }
	w.Inject(sandbox.Status(http.StatusBadGateway).When(listsIssues), sandbox.GitHubAPI)
	contains(t, w.call(1, "run").stderr, "may say to pause")
	same(t, 1, len(w.Pulls()))
}

func TestATypedBoxAsksForNothing(t *testing.T) {
	t.Parallel()
	w := opened(newWorld(t, twoImages, twoFamilies, ""))
	w.Rewrite(w.board().Number, "- [x] `b`\n- [x] <!--box:0123abcd-->`b`\n- [x] Pause everything\n"+w.board().Body)
	w.run("a none sweep-running", "b wait canary")
	lacks(t, w.board().Body, "[x]", "0123abcd", "Ticks that were not done")
}

func TestATickDuringARunIsKept(t *testing.T) {
	t.Parallel()
	w := opened(newWorld(t, twoImages, twoFamilies, "limits: {open: 1}"))
	w.EndSweep(1, sandbox.Failed, "")
	var once sync.Once
	restore := w.Inject(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if sandbox.IsWrite(r) {
			once.Do(func() { w.tick("`b-") })
		}
		next.ServeHTTP(rw, r)
	}, sandbox.GitHubAPI)
	contains(t, opened(w).board().Body, "## Failed", "[x]")
	restore()
	w.run("a none sweep-failed", "b open ticked")
}

func TestATickThatARewriteCoveredComesFromTheEvent(t *testing.T) {
	t.Parallel()
	for words, want := range map[string]string{"`b-": "b open ticked", "Pause": "b wait canary"} {
		w := opened(newWorld(t, twoImages, twoFamilies, ""))
		before := w.board()
		event, err := json.Marshal(map[string]any{
			"issue":   map[string]any{"number": before.Number, "body": w.tick(words).board().Body, "updated_at": w.board().Updated},
			"changes": map[string]any{"body": map[string]string{"from": before.Body}},
		})
		must(t, err)
		w.Rewrite(before.Number, "What another run wrote.\n"+before.Body)
		dir := t.TempDir()
		writeFiles(t, dir, sandbox.Files{"event.json": string(event)})
		w.variables["GITHUB_EVENT_PATH"] = filepath.Join(dir, "event.json")
		same(t, want, w.call(0, "run").actions()[1])
		same(t, words == "Pause", strings.Contains(w.board().Body, "**Paused.**"))
	}
}

func TestThePauseStaysAndOutlivesAStaleBot(t *testing.T) {
	t.Parallel()
	w := outdated(swept(sandbox.Failed, simpleWorld(t)).tick("Pause"))
	w.Expire(w.board().Number)
	w.run("a none paused")
	same(t, []any{1, true}, []any{len(w.Issues()), w.board().Open})
	w.Decline(1)
	w.run("a wait paused")
	same(t, []string{"a wait paused"}, w.call(0, "run a").actions())
	w.tick("Pause").run("a open newer-image")
}

func TestPriorityRanksAfterDeadPins(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoImages, twoFamilies+recipe("c", "h200", "v0.20.0")+recipe("d", "h200", "v0.1.0"), noCanary+"priority: [c, b]\nlimits: {open: 3}")
	w.run("d open newer-image", "c open newer-image", "b open newer-image", "a wait budget")
}

func TestSweepsStartOnlyWithinTheSchedule(t *testing.T) {
	t.Parallel()
	later := sandboxtest.Today.Add(2 * time.Hour).UTC().Hour()
	w := newWorld(t, twoImages, twoFamilies, fmt.Sprintf("%sschedule: ['* %d * * *']", noCanary, later))
	w.run("a wait schedule", "b wait schedule")
	w.tick("`b-").run("a wait schedule", "b open ticked")
	w.Clock.Advance(2 * time.Hour)
	w.run("b none sweep-running", "a open newer-image")

	for _, pattern := range []string{"@every 1h", "TZ=UTC", "* 25 * * *"} {
		writeFiles(t, w.dir, sandbox.Files{settings: "schedule: '" + pattern + "'"})
		contains(t, w.execute(t.Context(), "report").stderr, "must be a cron pattern")
	}
}

func TestNoSweepStartsWhileTheClusterIsBusy(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoImages, recipe("a", "h200", "v0.20.0"), "limits: {queue: 2}\nsweep: {retries: 1}")
	w.Queued = 3
	w.run("a wait cluster-busy")
	w.Queued = 2
	w.run("a open newer-image")
	w.EndSweep(w.openPulls()[0].Number, sandbox.Failed, clusterLog)
	w.Queued = 3
	w.run("a none cluster-busy")
	w.Queued = 0
	w.run("a retry cluster-fault")
}

func TestTheDashboardRemembersSinceWhenAPinIsBehind(t *testing.T) {
	t.Parallel()
	w := opened(newWorld(t, twoImages, recipe("a", "h200", "v0.20.0"), "limits: {open: 0}"))
	w.release("v0.22.0")
	contains(t, opened(w).board().Body, "v0.22.0` · "+sandboxtest.Today.AddDate(0, 0, -30).Format(time.DateOnly))
}

func TestATOMAndTensorRTAreTrackedWhenIncluded(t *testing.T) {
	t.Parallel()
	const old, newer = "rocm/atom:rocm7.2.2_ubuntu24.04_py3.12_pytorch_release_2.10.0_atom0.1.2.post", "rocm/atom:rocm7.2.4_ubuntu24.04_py3.12_pytorch_release_2.10.0_atom0.1.3"
	w := newWorld(t, old+" 60\n"+newer+" 30\n", "a:\n  image: "+old+"\n  runner: mi355x\n", "")
	same(t, "untracked", w.call(0, "report").Recipes[0].Reason)
	same(t, newer, w.call(0, "run --include atom").Recipes[0].Target)
	contains(t, w.pull(1).Body, "there is no preflight for this engine", "该引擎不支持预检")
}

func TestThePublishedResultsAreTheLastBaseline(t *testing.T) {
	t.Parallel()
	row := func(tag string, conc int, throughput float64) string {
		return fmt.Sprintf(`{"id":1,"hardware":"h200","framework":"vllm","model":"dsr1","precision":"fp8","spec_method":"none","disagg":false,"is_multinode":false,
			"prefill_tp":8,"prefill_ep":1,"prefill_num_workers":0,"decode_tp":8,"decode_ep":1,"decode_dp_attention":false,"benchmark_type":"single_turn",
			"isl":1024,"osl":1024,"conc":%d,"offload_mode":"off","image":"%s:%s","metrics":{"tput_per_gpu":%g,"median_tpot":0.01}}`, conc, vllm, tag, throughput)
	}
	swept := sandbox.Zipped("results_bmk", "agg_bmk.json", `[{"infmax_model_prefix":"dsr1","hw":"h200","framework":"vllm","precision":"fp8","tp":8,"ep":1,
		"isl":1024,"osl":1024,"conc":4,"image":"`+vllm+`:v0.21.0","tput_per_gpu":80}]`)
	for answer, want := range map[string][]string{
		"[" + row("v0.20.0", 4, 100) + "]": {"Regressed: throughput −20.0%", "come from the [published results]"},
		"[" + row("v0.19.0", 4, 100) + "]": {"No baseline"},
		"<html>":                           {"No baseline", "the published results could not be read"},
	} {
		api := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
			same(t, "model=DeepSeek-R1-0528", r.URL.RawQuery+r.Header.Get("Authorization"))
			fmt.Fprint(rw, answer)
		}))
		t.Cleanup(api.Close)
		w := opened(newWorld(t, twoImages, recipe("dsr1-fp8", "h200", "v0.20.0"), "sweep: {published: '"+api.URL+"'}"))
		w.EndSweep(1, sandbox.Green, "", swept)
		contains(t, opened(w).onlyComment(1), want...)
	}
}

func TestABoxTakesACustomBuildToItsRelease(t *testing.T) {
	t.Parallel()
	w := vllmWorld(t, "", started("special", "org/m --share 1"))
	w.AddModel("org/m", "Kept", false)
	w.Registry.PushBuilt(vllm, "special", sandboxtest.Today, sandbox.Build{Labels: map[string]string{"ai.vllm.build.commit": w.commits[1]}}, "amd64", "arm64")
	opened(w.world).tick("v0.21.0")
	contains(t, fmt.Sprint(w.call(0, "run").actions()), "open ticked")
	contains(t, w.Diff(w.openPulls()[0].Number), "v0.21.0")
	w.writesNothing("run")
	lacks(t, w.board().Body, "[x]", "not done", "Could go to a release")
}

func TestAFilteredRunLeavesATickAlone(t *testing.T) {
	t.Parallel()
	w := opened(newWorld(t, twoImages, recipe("a", "h200", "v0.20.0")+recipe("b", "h200", "v0.20.0"), ""))
	w.tick("`b").writesNothing("run b")
	contains(t, fmt.Sprint(w.call(0, "run").actions()), "b open ticked")
}
