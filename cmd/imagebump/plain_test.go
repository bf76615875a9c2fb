package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

const deployment = "metadata: {name: llm}\nspec:\n  containers:\n    - name: server\n      image: " + vllm + ":v0.20.0\n"

func plainWorld(t *testing.T) *world {
	return worldOf(t, sandboxtest.New(t, twoImages+vllm+":latest 30\n"), sandbox.Files{
		"k8s/llm.yaml": deployment, "Dockerfile": "FROM " + vllm + ":v0.20.0\n", "compose.yaml": "services:\n  a:\n    image: " + vllm + ":latest\n",
	})
}

func TestTheLifeOfAPlainPullRequest(t *testing.T) {
	w := plainWorld(t)
	w.NoWorkflow = true
	w.run("Dockerfile open newer-image")
	p := w.pull(1)
	same(t, "Update vLLM image to v0.21.0", p.Title)
	same(t, 0, len(p.Labels))
	body, _, _ := strings.Cut(p.Body, "<!--")
	contains(t, body, "Files:", "`k8s/llm.yaml`", "every platform of the old image")
	contains(t, w.Git("log", "-1", "--format=%s", p.Head), "chore(deps): update vLLM image to v0.21.0")

	w.Commit(sandbox.Main, "Add lines above", sandbox.Files{"k8s/llm.yaml": "kind: Service\n---\n# A comment.\n" + deployment})
	w.Clock.Advance(2 * time.Hour)
	shown := w.run("Dockerfile none never-swept").PullRequests[0].Message
	w.SetChecks(1, map[string]string{"lint": ""})
	shown += w.run("Dockerfile none sweep-running").PullRequests[0].Message
	w.SetChecks(1, map[string]string{"lint": "success"})
	shown += w.run("Dockerfile none sweep-green").PullRequests[0].Message
	same(t, 0, len(w.pull(1).Comments))
	dashboard, _, _ := strings.Cut(w.Issues()[0].Body, "<!--")
	same(t, "", regexp.MustCompile(`(?i).*(sweep|recipe|\p{Han}).*`).FindString(shown+body+dashboard+w.execute(t.Context(), "report").stdout))

	w.Commit(sandbox.Main, "Name the stage", sandbox.Files{"k8s/llm.yaml": strings.TrimSuffix(deployment, "\n") + " # Ours.\n"})
	same(t, []string{"Dockerfile rebuild conflict"}, w.call(0, "run").actions())
	contains(t, w.Read(w.pull(1).Head, "k8s/llm.yaml"), "v0.21.0 # Ours.")

	w.SetChecks(1, nil)
	w.release("v0.22.0")
	w.run("Dockerfile replace newer-release", "Dockerfile open newer-image")
}

func TestPinningAFloatingTag(t *testing.T) {
	w := plainWorld(t)
	contains(t, w.execute(t.Context(), "report").stdout, "Floating: 1 pin. To pin: imagebump bump vllm latest --override-pins")
	w.call(0, "bump vllm latest compose.yaml --override-pins --digest --local --yes")
	contains(t, readFile(t, w.dir, "compose.yaml"), vllm+":v0.21.0@"+w.Registry.Digest(vllm, "v0.21.0", ""))
	same(t, deployment, readFile(t, w.dir, "k8s/llm.yaml"))
}

func TestATargetNeedsEveryPlatformOfThePin(t *testing.T) {
	w := plainWorld(t)
	w.Registry.Push(vllm, "v0.20.0", w.Clock.Now().AddDate(0, 0, -60), "amd64", "arm64")
	w.Registry.Push(vllm, "v0.21.0", w.Clock.Now().AddDate(0, 0, -30), "amd64")
	same(t, "no-platform", w.call(0, "report Dockerfile").Recipes[0].Reason)
	writeFiles(t, w.dir, sandbox.Files{"Dockerfile": "FROM " + vllm + ":v0.21.0\n"})
	same(t, "wrong-platform", w.call(1, "check --base origin/main").Findings[0].Rule)
}

func TestWhichFilesArePlainlyRead(t *testing.T) {
	w, outside := plainWorld(t), t.TempDir()
	writeFiles(t, outside, sandbox.Files{"a.yaml": deployment})
	must(t, os.Symlink(filepath.Join(outside, "a.yaml"), filepath.Join(w.dir, "link.yaml")))
	writeFiles(t, w.dir, sandbox.Files{"huge.yaml": deployment + strings.Repeat("# More.\n", 1<<19), "tests/a/b.yaml": deployment, settings: "exclude: [tests, '**/compose.yaml']\n"})
	writeFiles(t, w.dir, sandbox.Files{"moved/a.yaml": deployment})
	w.inCheckout("add", ".")
	must(t, errors.Join(os.RemoveAll(filepath.Join(w.dir, "moved")), os.Symlink(outside, filepath.Join(w.dir, "moved"))))
	writeFiles(t, w.dir, sandbox.Files{"untracked.yaml": deployment})
	same(t, []string{"Dockerfile", "k8s/llm.yaml:llm.server"}, lists.Map(w.call(0, "report").Recipes, func(r bumper.Result) string { return r.Key }))
	writeFiles(t, w.dir, sandbox.Files{settings: "files: ['k8s/**']\n"})
	same(t, 1, len(w.call(0, "report").Recipes))
}

func TestPreflightBesideAPin(t *testing.T) {
	slow(t)
	const image = sglang + ":v0.5.12"
	for name, text := range map[string]string{
		"pod.yaml":     "containers:\n- image: " + image + "\n  command: [python3, -m, sglang.launch_server]\n  args: [--tp, '8', '§=4']\n- image: other\n  args: [--graph-size]\n",
		"shell.yaml":   "containers:\n- image: " + image + "\n  command: [sh, -c]\n  args:\n  - |\n    sglang serve \\\n      § 4\n    client --graph-size 1\n",
		"compose.yaml": "services:\n  a:\n    image: " + image + "\n    command: >\n      python3 -m sglang.launch_server\n      § 4\n",
		"Dockerfile":   "FROM " + image + "\nCMD [\"sglang\", \"serve\", \\\n  \"§\", \"4\"]\nFROM other\nCMD sglang serve --graph-size 1\n",
		"run.sh":       "docker run --rm " + image + " python3 -m sglang.launch_server § 4\n",
		"recipe.yaml":  "model: {container: '" + image + "'}\nidentity: {container: {image: '" + image + "'}}\nbackend:\n  sglang_config:\n    decode:\n      ¤: 4\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newEngineWorld(t, "preset: plain\nfiles: ["+name+"]", sandbox.Files{name: strings.NewReplacer("§", "--graph-size", "¤", "graph-size").Replace(text)})
			w.call(0, "bump sglang latest --local --yes")
			same(t, strings.NewReplacer("§", "--graph-size-decode", "¤", "graph-size-decode", "v0.5.12", "v0.5.18").Replace(text), readFile(t, w.dir, name))
		})
	}
}

func TestInitLooksFirst(t *testing.T) {
	contains(t, plainWorld(t).execute(t.Context(), "init").stdout, "Found 3 pins in 3 files. The preset is plain.")
	w := worldOf(t, sandboxtest.New(t, ""), sandbox.Files{"README.md": vllm + ":v0.20.0"})
	contains(t, w.call(2, "init").stderr, "nothing was written: no pins", "`images`")
	same(t, "", w.inCheckout("status", "--porcelain"))
}

// TestRealPlainRepositories reads clones that variables name, and compares with git grep.
func TestRealPlainRepositories(t *testing.T) {
	for _, variable := range []string{"IMAGEBUMP_SRT_SLURM", "IMAGEBUMP_PRODUCTION_STACK"} {
		t.Run(variable, func(t *testing.T) {
			w := localWorld(t, clone(t, variable))
			sandboxtest.PushReferenceTags(t, w.Sandbox, nil)
			want, got := map[string]int{}, map[string]int{}
			named := `^[^#]*(lmsysorg/sglang|vllm/vllm-openai)`
			for file := range strings.Lines(runGit(t, w.dir, "grep", "--count", "-E", named, "--", ":!*.md", ":!*.rst", ":!*.py")) {
				name, count, _ := strings.Cut(strings.TrimSpace(file), ":")
				want[name], _ = strconv.Atoi(count)
			}
			pins := lists.Where(w.call(0, "report").Recipes, func(r bumper.Result) bool { return r.Status != bumper.StatusSkipped })
			for _, r := range pins {
				got[r.File]++
			}
			same(t, want, got)

			for _, engine := range []string{"vllm", "sglang"} {
				w.execute(t.Context(), "bump", engine, "latest", "--override-pins", "--local", "--yes")
			}
			changed := strings.Fields(runGit(t, w.dir, "diff", "--name-only"))
			tags := regexp.MustCompile(`(?m)((?:lmsysorg/sglang|vllm/vllm-openai):|^ *tag: "?)[\w.@:-]+`)
			for _, name := range changed {
				same(t, tags.ReplaceAllString(strings.TrimSpace(runGit(t, w.dir, "show", "HEAD:"+name)), "$1"), tags.ReplaceAllString(strings.TrimSpace(readFile(t, w.dir, name)), "$1"))
			}
			moved := len(lists.Where(w.call(0, "report").Recipes, func(r bumper.Result) bool { return r.Status == bumper.StatusCurrent }))
			if t.Logf("%d pins in %d files; the bumps edit %d files, and leave %d pins current", len(pins), len(got), len(changed), moved); moved == 0 {
				t.Error("nothing moved")
			}
		})
	}
}

// BenchmarkLargeRepository reports on 50,000 files of kinds that must be read, 50 of which have a pin.
func BenchmarkLargeRepository(b *testing.B) {
	gnuTime, err := exec.LookPath("time")
	if err != nil {
		b.Skip("skipped: GNU time is not installed")
	}
	binary, w := buildBinary(b), worldOf(b, sandboxtest.New(b, twoImages), sandbox.Files{"README.md": "x"})
	for i := range 50_000 {
		name, content := fmt.Sprintf("d%d/f%d%s", i/100, i, []string{".yaml", ".sh", ".json", ".toml"}[i%4]), strings.Repeat("key: some value\n", 128)
		if i%1000 == 0 {
			content = deployment + content
		}
		writeFiles(b, w.dir, sandbox.Files{name: content})
	}
	w.inCheckout("add", ".")
	for b.Loop() {
		var measured strings.Builder
		cmd := exec.CommandContext(b.Context(), gnuTime, "--format=%M", binary, "report", "--dir", w.dir, "--source-url", "off",
			"--hub-url", w.URL(sandbox.HubAPI), "--registry-url", w.URL(sandbox.RegistryAPI))
		cmd.Stderr = &measured
		out, err := cmd.Output()
		must(b, err)
		contains(b, string(out), "50 pins: 50 to update")
		kiB, err := strconv.ParseFloat(strings.TrimSpace(measured.String()), 64)
		must(b, err)
		b.ReportMetric(kiB/1024, "peak-MiB")
	}
}
