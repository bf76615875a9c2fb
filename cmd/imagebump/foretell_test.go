package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

// vllmWorld has two releases of a made-up vLLM. The second drops an architecture and a flag, and changes a default and torch.
func vllmWorld(t *testing.T, config string, files sandbox.Files) engineWorld {
	const flags, models, requirements = "vllm/engine/arg_utils.py", "vllm/model_executor/models/registry.py", "requirements/cuda.txt"
	files[settings] = config
	w := engineWorld{world: worldOf(t, sandboxtest.New(t, twoImages), files), source: t.TempDir()}
	var err error
	w.commits, err = sandbox.Publish(w.source, "vllm-project/vllm",
		sandbox.Version{Tag: "v0.20.0", At: w.Clock.Now(), Files: sandbox.Files{
			flags: "p.add_argument('--gone', action='store_true')\np.add_argument('--share', default=0.9)\n", "vllm/entrypoints/cli_args.py": "pass",
			models: `_MODELS = {"Old": 1, "Kept": 1}`, requirements: "torch==2.10.0", "docker/Dockerfile": "ARG CUDA_VERSION=12.4.1",
		}},
		sandbox.Version{At: w.Clock.Now(), Files: sandbox.Files{"between": "1"}},
		sandbox.Version{Tag: "v0.21.0", At: w.Clock.Now(), Files: sandbox.Files{
			flags: "p.add_argument('--new')\np.add_argument('--share', default=0.92)\n", requirements: "torch==2.11.0", "docker/Dockerfile": "ARG CUDA_VERSION=13.0.2",
			models: "_MODELS = {'Kept': 1}\n_PREVIOUSLY_SUPPORTED_MODELS = {'Old': '0.20.0'}",
		}})
	must(t, err)
	w.variables["IMAGEBUMP_SOURCE_URL"], w.variables["IMAGEBUMP_CACHE_DIR"] = w.source, t.TempDir()
	return w
}

func started(tag, arguments string) sandbox.Files {
	return sandbox.Files{"a.sh": "docker run " + vllm + ":" + tag + " " + arguments + "\n"}
}

func TestTheModelsArchitecture(t *testing.T) {
	t.Parallel()
	w := vllmWorld(t, "", started("v0.20.0", "org/gated"))
	w.AddModel("org/gated", "Old", true)
	o := w.call(0, "report")
	contains(t, o.Recipes[0].Reason+o.stdout, "newer-release", `"status": "skipped"`, "set HF_TOKEN")

	w.variables["HF_TOKEN"] = sandbox.HubToken
	restore := w.Inject(func(rw http.ResponseWriter, _ *http.Request, _ http.Handler) {
		rw.WriteHeader(http.StatusServiceUnavailable)
	}, sandbox.ModelHub)
	same(t, "newer-release", w.call(0, "report").Recipes[0].Reason)
	restore()

	// The hub sends us on to another server, which must not see the token.
	restore = w.Inject(func(rw http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.Redirect(rw, r, w.URL(sandbox.HubAPI), http.StatusFound)
	}, sandbox.ModelHub)
	w.call(0, "report")
	restore()

	same(t, "model-unsupported", w.call(0, "report").Recipes[0].Reason)
	for _, r := range w.Requests() {
		if r.Service != sandbox.ModelHub && strings.Contains(fmt.Sprint(r.Authorization), sandbox.HubToken) {
			t.Errorf("%s got the hub's token", r.Service)
		}
	}
	same(t, "model-unsupported", w.call(0, "report").Recipes[0].Reason)
	same(t, 0, sandboxtest.Count(w.Requests(), "models "))
	contains(t, w.call(0, "report --model-url off").stdout, "the model hub is off")
}

func TestHardwareInTheConfig(t *testing.T) {
	t.Parallel()
	w := vllmWorld(t, `hardware: [{pins: a.sh, driver: "570.86", gpu: abacus}]`, started("v0.20.0", "m"))
	o := w.call(0, "report")
	contains(t, o.Recipes[0].Reason+o.stderr, "driver-too-old", "the GPU abacus is not known")
}

func TestACustomBuildIsAskedAndGetsAWayBack(t *testing.T) {
	t.Parallel()
	w := vllmWorld(t, "nightlies: graduate", started("special", "org/m --share 1"))
	w.AddModel("org/m", "Kept", false)
	push := func(commit string) {
		labels := map[string]string{"ai.vllm.build.commit": commit, "org.opencontainers.image.revision": w.commits[0]}
		w.Registry.PushBuilt(vllm, "special", sandboxtest.Today, sandbox.Build{Labels: labels, Env: []string{"CUDA_VERSION=13.0.1"}}, "amd64", "arm64")
	}
	for commit, says := range map[string]string{w.commits[1]: "has the commit", "unknown": "weaker evidence", strings.Repeat("a", 40): "weaker evidence", "`@all`": "weaker evidence"} {
		push(commit)
		o := w.call(0, "report")
		contains(t, o.Recipes[0].Reason+o.stdout, "custom-build", `"release": "vllm/vllm-openai:v0.21.0"`, says)
	}

	push(w.commits[1])
	writeFiles(t, w.dir, started("special", "org/m --gone"))
	w.Requests()
	same(t, "flag-rejected", w.call(2, "bump vllm v0.21.0 --override-pins --local --dry-run").Recipes[0].Reason)
	same(t, 0, sandboxtest.Count(w.Requests(), "/blobs/")) // It was read before.

	push("unknown")
	contains(t, w.call(0, "report").stdout, `"release": "vllm/vllm-openai:v0.20.0"`) // The newest does not take the launch.
	contains(t, w.call(0, "lint").stdout, "no label with the engine's commit")
}

func TestARunAsksOnlyAFewImages(t *testing.T) {
	t.Parallel()
	w, script := vllmWorld(t, "", started("v0.20.0", "m")), ""
	for i := range 23 {
		tag := fmt.Sprint("special", i)
		w.Registry.PushBuilt(vllm, tag, sandboxtest.Today, sandbox.Build{Env: []string{"VLLM_BUILD_COMMIT=" + w.commits[1]}}, "amd64")
		script += started(tag, "m --gone")["a.sh"]
	}
	writeFiles(t, w.dir, sandbox.Files{"a.sh": script})
	for _, c := range []struct {
		flags string
		pulls int
	}{{"--source-url off", 0}, {"", 20}, {"", 3}, {"", 0}} {
		w.call(0, "report "+c.flags)
		same(t, c.pulls, sandboxtest.Count(w.Requests(), "/blobs/"))
	}
}

func TestWhatChangesIsFoldedAndThenSuspected(t *testing.T) {
	t.Parallel()
	w := vllmWorld(t, "", sandbox.Files{master: recipe("a", "h200", "v0.20.0"), changelog: oldEntry, "benchmarks/a__h200.sh": "vllm serve m"})
	w.call(0, "run")
	lead, folded, _ := strings.Cut(w.pull(1).Body, "<details>")
	contains(t, lead, "CUDA 12.4", "CUDA 13.0")
	contains(t, folded, "`--share 0.9` keeps", "torch changes from `2.10.0` to `2.11.0`", "默认值由")

	w.EndSweep(1, sandbox.Failed, "Something new went wrong")
	w.call(0, "run")
	contains(t, fmt.Sprint(w.pull(1).Comments), "Suspects", "torch changes")
}

func TestChanges(t *testing.T) {
	t.Parallel()
	w := vllmWorld(t, "", started("v0.20.0", "m --gone --share 1"))
	named := func(line string) (all []string) {
		var found bumper.Differences
		must(t, json.Unmarshal([]byte(w.call(0, line).stdout), &found))
		return lists.Map(found.Changes, func(d bumper.Difference) string { return d.Weight + " " + d.Name })
	}
	same(t, []string{"breaks --gone", "breaks CUDA", "silent torch"}, named("changes vllm 0.20.0 latest a.sh"))
	w.dir = t.TempDir()
	same(t, []string{"breaks --gone", "breaks Old", "breaks CUDA", "silent --share", "silent torch", "other --new"}, named("changes vllm v0.20.0 v0.21.0"))
	contains(t, w.execute(t.Context(), "changes", "vllm", "v0.20.0", "v0.21.0").stdout, "What breaks", "--verbose lists it", "Not known: names")
	contains(t, w.execute(t.Context(), "changes", "vllm", "v0.20.0", "v0.21.0", "--format", "markdown").stdout, "<details>", "`--new`")
	for _, line := range []string{"vlm v0.20.0 v0.21.0", "vllm v0.20.0 v9", "vllm v0.20.0 v0.21.0 --source-url off", "vllm v0.20.0"} {
		same(t, 2, w.execute(t.Context(), strings.Fields("changes "+line)...).code)
	}
}

func TestDoctorSaysWhichFactsItCanRead(t *testing.T) {
	t.Parallel()
	contains(t, vllmWorld(t, "", started("v0.20.0", "m")).execute(t.Context(), "doctor", "--format", "json").stdout, "in vllm v0.21.0 these can be read: flags, ", "these cannot: names")
}
