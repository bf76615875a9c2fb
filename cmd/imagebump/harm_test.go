package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

func TestNoSecretIsShown(t *testing.T) {
	t.Parallel()
	const image = vllm + ":v0.20.0"
	w := vllmWorld(t, "", sandbox.Files{
		".gitignore": ".env\n",
		"a.sh":       "K=hush01hush; docker run -e VLLM_API_KEY=hush02hush " + image + " --gone --api-key $K --hf-token=hush03hush $(get-args -t hush04hush)\n",
		"b.sh":       "export HF_TOKEN=hush05hush\ndocker run " + image + " --model https://me:hush06hush@host/m --share 1 ${MORE:+--token hush07hush} $REST\n",
		"compose.yaml": "services:\n  a:\n    image: " + image + "\n    env_file: .env\n    environment: {VLLM_API_KEY: hush08hush}\n" +
			"    command: --api-key hush09hush ${ARGS}\n",
		"pod.yaml": "kind: Pod\nspec:\n  containers:\n  - image: " + image + "\n    args: [--gone, --api-key, hush10hush]\n" +
			"    env: [{name: VLLM_API_KEY, value: hush11hush}]\n",
		"Dockerfile":            "FROM " + image + "\nENV VLLM_API_KEY hush12hush\nCMD [\"--api-key\", \"hush13hush\", \"--gone\"]\n",
		"a.service":             "[Service]\nExecStart=docker run " + image + " --gone --api-key hush14hush\n",
		"a.nomad":               "config {\n  image = \"" + image + "\"\n  args = [\"--gone\", \"--api-key\", \"hush15hush\"]\n}\n",
		"chart/Chart.yaml":      "name: c\n",
		"chart/values.yaml":     "image: " + image + "\napiKey: hush16hush\n",
		"chart/templates/a.yml": "kind: Pod\nspec:\n  containers:\n  - image: {{ .Values.image }}\n    args: [--gone, --api-key, {{ .Values.apiKey }}]\n",
		"ok.sh":                 "docker run " + vllm + ":v0.20.0-x86_64 --api-key hush17hush\n",
	})
	writeFiles(t, w.dir, sandbox.Files{".env": "ARGS=--gone # hush18hush\nVLLM_ODD=1 # hush19hush\n"})
	lines := []string{"lint", "lint --against v0.21.0", "report", "bump vllm v0.21.0 --dry-run --skip-preflight", "run --dry-run", "run"}
	for _, r := range w.call(0, "report").Recipes {
		lines = append(lines, "explain "+r.Key)
	}
	var all strings.Builder
	for _, line := range lines {
		for _, format := range []string{"table", "json", "markdown", "sarif", "github"} {
			o := w.execute(t.Context(), append(strings.Fields(line), "--format", format, "--verbose")...)
			all.WriteString(o.stdout + o.stderr)
		}
	}
	for _, post := range append(w.Pulls(), w.Issues()...) {
		all.WriteString(post.Body)
	}
	contains(t, all.String(), "--api-key", "$(get-args …)", "chart/templates/a.yml", "a.nomad", ".env")
	same(t, []string(nil), regexp.MustCompile(`.*hush\d+.*`).FindAllString(all.String(), 5))
}

func TestNoRepairOfBytesThatMayReachAnotherImage(t *testing.T) {
	t.Parallel()
	const (
		common   = "ARGS='--graph-size 4'\n"
		user     = "source common.sh\ndocker run " + sglang + ":v0.5.12 python3 -m sglang.launch_server $ARGS\n"
		template = "kind: Pod\nspec:\n  containers:\n  - image: {{ .Values.image.repository }}:{{ .Values.image.tag }}\n    command: [python3, -m, sglang.launch_server, --graph-size, '4']\n"
	)
	chart := sandbox.Files{"c/Chart.yaml": "name: c\n", "c/templates/a.yaml": template, "c/values.yaml": "image:\n  repository: " + sglang + "\n  tag: v0.5.12\n"}
	script := sandbox.Files{"common.sh": common, "a.sh": user}
	for name, c := range map[string]struct {
		files, more sandbox.Files
		want        string
	}{
		"a script alone":     {script, nil, "newer-release"},
		"an untracked image": {script, sandbox.Files{"b.sh": strings.Replace(user, sglang, "our/own", 1)}, "flag-rejected"},
		"an excluded script": {script, sandbox.Files{"old/b.sh": strings.Replace(user, "common", "../common", 1)}, "flag-rejected"},
		"a chart alone":      {chart, nil, "newer-release"},
		"another tag":        {chart, sandbox.Files{"c/values-prod.yaml": "image:\n  tag: v0.5.12\n"}, "flag-rejected"},
	} {
		files := sandbox.Files{master: "", changelog: ""}
		maps.Copy(files, c.files)
		maps.Copy(files, c.more)
		w := newEngineWorld(t, "preset: plain\nexclude: ['old/**', 'configs/**', 'benchmarks/**', c/values-prod.yaml]", files)
		same(t, name+" "+c.want, name+" "+w.call(0, "report").Recipes[0].Reason)
	}
}

func TestAPauseDuringARunStopsTheNextSweep(t *testing.T) {
	t.Parallel()
	w := opened(newWorld(t, twoImages, twoFamilies, noCanary+"limits: {open: 1}"))
	w.Commit(sandbox.Main, "Allow more", sandbox.Files{settings: noCanary})
	var once sync.Once
	w.Inject(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		once.Do(func() { w.tick("Pause") })
		next.ServeHTTP(rw, r)
	}, sandbox.RegistryAPI)
	w.execute(t.Context(), "run")
	same(t, 1, w.sweepsStarted())
	contains(t, w.board().Body, "[x]")
}

func TestADashboardThatCannotBeReadPausesTheRun(t *testing.T) {
	t.Parallel()
	w := simpleWorld(t)
	w.Inject(sandbox.Status(http.StatusNotFound).On("GET", "/issues"), sandbox.GitHubAPI)
	contains(t, w.execute(t.Context(), "run").stderr, "may say to pause")
	same(t, 0, len(w.Pulls()))
}

func TestABoxThatWasClearedAgainIsNotTicked(t *testing.T) {
	t.Parallel()
	for _, words := range []string{"`b-", "Pause"} {
		w := opened(newWorld(t, twoImages, twoFamilies, ""))
		before := w.board()
		event, err := json.Marshal(map[string]any{
			"issue":   map[string]any{"number": before.Number, "body": w.tick(words).board().Body, "updated_at": w.board().Updated},
			"changes": map[string]any{"body": map[string]string{"from": before.Body}},
		})
		must(t, err)
		w.tick(words)
		dir := t.TempDir()
		writeFiles(t, dir, sandbox.Files{"event.json": string(event)})
		w.variables["GITHUB_EVENT_PATH"] = filepath.Join(dir, "event.json")
		same(t, "b wait canary", w.call(0, "run").actions()[1])
		lacks(t, w.board().Body, "[x]")
	}
}

func TestARefusingRegistryLeavesThePauseBox(t *testing.T) {
	t.Parallel()
	w := simpleWorld(t)
	w.Inject(sandbox.Status(http.StatusForbidden), sandbox.RegistryAPI)
	w.call(1, "run")
	contains(t, w.board().Body, "box:pause", "403")
}

func TestAHugeDashboardKeepsItsPause(t *testing.T) {
	slow(t)
	var recipes strings.Builder
	for i := range 800 {
		recipes.WriteString(recipe(fmt.Sprintf("model%dwithalongname", i), "h200", "v0.20.0"))
	}
	w := opened(opened(newWorld(t, twoImages, recipes.String(), "")).tick("Pause"))
	contains(t, w.board().Body, "- [x] <!--box:pause")
	same(t, true, utf8.RuneCountInString(w.board().Body) < 65536)
}

func TestRunsAtOnceAskForOneRerun(t *testing.T) {
	t.Parallel()
	w := ticked["a failed sweep"](t)
	w.Requests()
	// The sandbox's clock makes no run wait, so here each claim waits for the other two.
	var claims sync.WaitGroup
	claims.Add(3)
	w.Inject(sandbox.Fault(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(rw, r)
		claims.Done()
		claims.Wait()
	}).Times(3).On("PATCH", "/comments/"), sandbox.GitHubAPI)
	var runs sync.WaitGroup
	for range 3 {
		runs.Go(func() { w.execute(t.Context(), "run") })
	}
	runs.Wait()
	same(t, 1, sandboxtest.Count(w.Requests(), "rerun"))
}

func TestRunsThatStayQueuedForEverDoNotCount(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoImages, recipe("a", "h200", "v0.20.0"), "limits: {queue: 2}")
	w.Stuck = 50
	w.run("a open newer-image")
}

func TestTheUseCommandIsThatOfTheWorkflows(t *testing.T) {
	t.Parallel()
	w := simpleWorld(t)
	w.Commit(sandbox.Main, "Add a workflow", sandbox.Files{".github/workflows/reuse.yml": "if: contains(body, '/reuse-sweep-run')\n"})
	contains(t, fmt.Sprint(opened(swept(sandbox.Green, w)).pull(1).Comments), "/reuse-sweep-run")
}

func TestTheSourceGetsOnlyItsOwnServersToken(t *testing.T) {
	t.Parallel()
	for _, isOwn := range []bool{true, false} {
		w := newEngineWorld(t, "", nil)
		if isOwn {
			w.variables["GITHUB_SERVER_URL"] = w.URL(sandbox.Source)
		}
		var signedIn atomic.Bool
		w.Inject(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
			signedIn.CompareAndSwap(false, r.Header.Get("Authorization") != "")
			next.ServeHTTP(rw, r)
		}, sandbox.Source)
		w.call(0, "lint")
		same(t, isOwn, signedIn.Load())
	}
}

func TestTheOptimisationLevelIsNotRenamed(t *testing.T) {
	t.Parallel()
	const script = "docker run " + vllm + ":%s --model a/b -O 3\n"
	w := releasedWorld(t, "", sandbox.Files{"a.sh": fmt.Sprintf(script, "v0.11.0")})
	w.call(0, "lint --fix --against v0.19.1")
	w.call(0, "bump vllm v0.19.1 --local --yes")
	same(t, fmt.Sprintf(script, "v0.19.1"), readFile(t, w.dir, "a.sh"))
}

func TestAVariableThatAnotherPinReadsIsKept(t *testing.T) {
	t.Parallel()
	w := releasedWorld(t, "", sandbox.Files{
		"a.env": "VLLM_USE_V1=1\n",
		"compose.yaml": "services:\n  new: {image: '" + vllm + ":v0.19.1', env_file: a.env, command: a/b}\n" +
			"  old: {image: '" + vllm + ":v0.10.2', env_file: a.env, command: --model a/b}\n",
	})
	said := w.call(0, "lint").Findings[0].Message
	contains(t, said, "keep it, since compose.yaml:old")
	lacks(t, said, "remove it")
}

func TestOneTickTakesAWholeFamilyToItsRelease(t *testing.T) {
	t.Parallel()
	w := vllmWorld(t, "", sandbox.Files{master: recipe("a", "h200", "special") + recipe("a-mtp", "h200", "other"), changelog: oldEntry})
	for _, name := range []string{"special", "other"} {
		w.Registry.PushBuilt(vllm, name, sandboxtest.Today, sandbox.Build{Labels: map[string]string{"ai.vllm.build.commit": w.commits[1]}}, "amd64", "arm64")
	}
	same(t, 1, strings.Count(opened(w.world).board().Body, "v0.21.0"))
	same(t, []string{"a", "a-mtp"}, w.tick("v0.21.0").call(0, "run").PullRequests[0].Keys)
}

func TestARegistryIsAskedOnceHowToSignIn(t *testing.T) {
	t.Parallel()
	w := worldOf(t, sandboxtest.New(t, twoImages+sglang+":v0.5.12 60\n"), sandbox.Files{"a.yaml": pod(vllm + ":v0.20.0"), "b.yaml": pod(sglang + ":v0.5.12")})
	w.Requests()
	w.call(0, "report")
	same(t, 1, len(slices.DeleteFunc(w.Requests(), func(r sandbox.Request) bool { return r.Path != "/v2/" })))
}

func TestTwoStarsFindRecipesAtAnyDepth(t *testing.T) {
	t.Parallel()
	w := worldOf(t, sandboxtest.New(t, twoImages), sandbox.Files{
		settings: "files: ['recipes/**/*.yaml']", "recipes/x/y/a.yaml": recipe("a", "h200", "v0.20.0"), changelog: oldEntry,
	})
	same(t, "a", w.call(0, "report").Recipes[0].Key)
}

func TestAPauseBetweenTwoOpeningsStopsTheSecond(t *testing.T) {
	t.Parallel()
	w := opened(newWorld(t, twoImages, twoFamilies+recipe("c", "h100", "v0.20.0"), noCanary+"limits: {open: 1}"))
	w.Commit(sandbox.Main, "Allow more", sandbox.Files{settings: noCanary})
	var once sync.Once
	w.Inject(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(rw, r)
		if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/pulls") {
			once.Do(func() { w.tick("Pause") })
		}
	}, sandbox.GitHubAPI)
	w.execute(t.Context(), "run")
	same(t, 2, len(w.Pulls()))
	same(t, 1, w.sweepsStarted())
}
