package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

// These tests read clones of InferenceX and of the engines, which variables name.

func realWorld(t testing.TB) *world {
	w := localWorld(t, clone(t, "IMAGEBUMP_INFERENCEX"))
	if w.variables["IMAGEBUMP_SOURCE_URL"] = os.Getenv("IMAGEBUMP_ENGINES"); w.variables["IMAGEBUMP_SOURCE_URL"] == "" {
		t.Skip("skipped: IMAGEBUMP_ENGINES names no folder with the engines' clones")
	}
	w.variables["IMAGEBUMP_CACHE_DIR"] = t.TempDir()
	runGit(t, w.dir, "checkout", "--quiet", "--detach", "843c6254")
	return w
}

func TestPreflightOnInferenceXsHistory(t *testing.T) {
	w, checked := realWorld(t), 0
	rows := sandboxtest.Rows(t, "flag-history.tsv")
	for _, row := range rows {
		runGit(t, w.dir, "checkout", "--quiet", "--force", "--detach", row[1])
		w.Registry.Push(row[3], row[5], sandboxtest.Today, "amd64", "arm64")
		engine := map[bool]string{true: "vllm", false: "sglang"}[strings.HasPrefix(row[3], "vllm")]
		o := w.execute(t.Context(), "bump", engine, row[5], row[2], "--exact", "--allow-downgrade", "--local", "--dry-run", "--format", "json")
		if len(o.Recipes) != 1 {
			t.Fatalf("%s: %s", row, o.stderr)
		}
		r := o.Recipes[0]
		isRepaired := strings.Contains(o.stdout, `"flag-re`) || strings.Contains(o.stdout, `"flag-dropped`)
		if rejected := row[6]; r.Status != bumper.StatusUpdate || isRepaired != (rejected != "") || isRepaired && !strings.Contains(o.stdout, rejected+" is dropped") {
			t.Errorf("%s is %s: %s", row, r.Reason, r.Message)
		}
		if strings.Contains(o.stdout, `"preflight": "Checked`) {
			checked++
		}
	}
	t.Logf("the flags of %d of %d rows were checked", checked, len(rows))
}

func TestARealRepair(t *testing.T) {
	w, source := realWorld(t), t.TempDir()
	engine := filepath.Join(source, "sgl-project", "sglang")
	runGit(t, ".", "clone", "--quiet", "--shared", "--sparse", "--branch", "v0.5.18", filepath.Join(w.variables["IMAGEBUMP_SOURCE_URL"], "sgl-project", "sglang"), engine)
	runGit(t, engine, "sparse-checkout", "set", "python/sglang/srt")
	const file, script = "python/sglang/srt/server_args.py", "benchmarks/single_node/fixed_seq_len/dsr1_fp8_h200.sh"
	alias := regexp.MustCompile(`(?s) +parser.add_argument\(\n +"--cuda-graph-max-bs",.*?\n +\)\n`)
	writeFiles(t, engine, sandbox.Files{file: alias.ReplaceAllString(readFile(t, engine, file), "")})
	runGit(t, engine, "-c", "user.name=a", "-c", "user.email=a@example.invalid", "commit", "--quiet", "--all", "--message", "Drop the alias")
	runGit(t, engine, "tag", "v0.5.20")
	w.variables["IMAGEBUMP_SOURCE_URL"] = source
	w.Registry.Push("lmsysorg/sglang", "v0.5.20-cu130", sandboxtest.Today, "amd64")

	const line, master = "bump sglang v0.5.20 dsr1-fp8-h200-sglang --local --yes", "configs/nvidia-master.yaml"
	before, recipes := readFile(t, w.dir, script), readFile(t, w.dir, master)
	writeFiles(t, w.dir, sandbox.Files{master: recipes + "\nother: {image: 'lmsysorg/sglang:v0.5.9', model-prefix: dsr1, precision: fp8, runner: h200, framework: sglang}\n"})
	same(t, "flag-rejected", w.call(2, line).Recipes[0].Reason)
	same(t, before, readFile(t, w.dir, script))
	writeFiles(t, w.dir, sandbox.Files{master: recipes})
	w.call(0, line)
	same(t, strings.Replace(before, "--cuda-graph-max-bs ", "--cuda-graph-max-bs-decode ", 2), readFile(t, w.dir, script))
}

// Each of the recipes whose coverage is not full names a file that InferenceX lacks.
func TestLintOnInferenceX(t *testing.T) {
	w := realWorld(t)
	for _, f := range w.call(0, "lint").Findings {
		if f.Rule == "not-read" && !strings.HasSuffix(f.File, "-master.yaml") {
			t.Errorf("%s:%d: %s", f.File, f.Line, f.Message)
		}
	}
}

// everythingOfInferenceX has a newer image for its ATOM and TensorRT-LLM recipes too. Docker Hub stands in for NVIDIA's registry.
func everythingOfInferenceX(t *testing.T) *world {
	clones := realWorld(t)
	w := worldOf(t, clones.Sandbox, sandbox.Files{"README.md": "x"})
	sandboxtest.PushReferenceTags(t, w.Sandbox, nil)
	w.Git("fetch", "--quiet", "--update-shallow", clones.dir, "+HEAD:refs/heads/"+sandbox.Main)
	w.variables["IMAGEBUMP_SOURCE_URL"] = clones.variables["IMAGEBUMP_SOURCE_URL"]

	const release, runtime = "nvidia/release", "nvidia/tensorrtllm-runtime"
	moved := regexp.MustCompile(`nvcr\.io[#/]nvidia/(tensorrt-llm|ai-dynamo)/`)
	pinned := regexp.MustCompile(`image: ((?:nvidia|rocm/atom)[^:]*):(\S+)`)
	files := sandbox.Files{settings: "include: [agentic, multinode, atom]\nimages: [{repository: " + release + "}, {repository: " + runtime + "}]"}
	for name := range strings.FieldsSeq(w.Git("grep", "--name-only", "nvcr.io", sandbox.Main, "--", "*.yaml")) {
		name = strings.TrimPrefix(name, sandbox.Main+":")
		files[name] = moved.ReplaceAllString(w.Read(sandbox.Main, name), "nvidia/")
	}
	for _, image := range pinned.FindAllStringSubmatch(files["configs/nvidia-master.yaml"]+w.Read(sandbox.Main, "configs/amd-master.yaml"), -1) {
		w.Registry.Push(image[1], image[2], sandboxtest.Today.AddDate(0, 0, -60), "amd64", "arm64")
	}
	for repository, tag := range map[string]string{
		release: "1.3.0rc30", runtime: "0.9.0", "rocm/atom-dev": "nightly_202609011032",
		"rocm/atom": "rocm7.2.4_ubuntu24.04_py3.12_pytorch_release_2.10.0_atom0.1.9",
	} {
		w.Registry.Push(repository, tag, sandboxtest.Today.AddDate(0, 0, -4), "amd64", "arm64")
	}
	w.Commit(sandbox.Main, "Include everything", files)
	return w
}

func TestInferenceXsDashboardIsShort(t *testing.T) {
	w := everythingOfInferenceX(t)
	w.call(0, "run")
	w.EndSweep(1, sandbox.Failed, engineLog)
	w.call(0, "run")
	body := w.board().Body
	contains(t, body, "1.3.0rc30", "atom0.1.9")
	same(t, 1, strings.Count(body, "companions.external"))
	if t.Logf("the dashboard has %d bytes", len(body)); len(body) > 25_000 {
		t.Fail()
	}
}
