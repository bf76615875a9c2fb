package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
	"github.com/imagebump/imagebump/internal/text"
)

// releasedWorld has a plain repository, and judges by the built-in table of real releases.
func releasedWorld(t *testing.T, config string, files sandbox.Files) *world {
	files[settings] = "preset: plain\n" + config
	w := worldOf(t, sandboxtest.New(t, vllm+":v0.16.0 60\n"+vllm+":v0.19.1 30\n"), files)
	w.variables["IMAGEBUMP_SOURCE_URL"] = "builtin"
	return w
}

func each(settings []string, format string) string {
	return strings.Join(lists.Map(settings, func(s string) string { return fmt.Sprintf(format, s) }), "")
}

func wordsIn(settings []string) []string { return strings.Fields(strings.Join(settings, " ")) }

func quoted(settings []string) string {
	return strings.Join(lists.Map(wordsIn(settings), strconv.Quote), ", ")
}

func joined(settings []string) []string {
	return lists.Map(settings, func(s string) string { return strings.Replace(s, " ", "=", 1) })
}

const podStart = "kind: Pod\nspec:\n  containers:\n  - image: IMAGE\n"

// launchWriters write one launch, each as people do.
var launchWriters = map[string]func(settings []string) string{
	"line.sh":      func(s []string) string { return "docker run IMAGE a/b" + each(s, " %s") + " > log\n" },
	"continued.sh": func(s []string) string { return "docker run IMAGE a/b" + each(s, " \\\n    %s") + "\necho done\n" },
	"array.sh": func(s []string) string {
		return "ARGS=(\n" + each(s, "  %s\n") + ")\ndocker run IMAGE a/b \"${ARGS[@]}\"\n"
	},
	"string.sh":  func(s []string) string { return "ARGS=\"" + strings.Join(s, " ") + "\"\ndocker run IMAGE a/b $ARGS\n" },
	"Dockerfile": func(s []string) string { return "FROM IMAGE\nCMD [\"a/b\", " + quoted(s) + "]\n" },
	"compose.yaml": func(s []string) string {
		return "services:\n  a:\n    image: IMAGE\n    command: >\n      a/b\n" + each(s, "      %s\n")
	},
	"words.yaml": func(s []string) string {
		return podStart + "    args:\n    - a/b\n" + each(lists.Map(wordsIn(s), strconv.Quote), "    - %s\n")
	},
	"joined.yaml": func(s []string) string {
		return podStart + "    args:\n    - a/b\n" + each(joined(s), "    - %s\n") + "    name: a\n"
	},
	"flow.yaml": func(s []string) string { return podStart + "    args: [\"a/b\", " + quoted(s) + "]\n" },
	"shell.yaml": func(s []string) string {
		return podStart + "    command: [sh, -c]\n    args:\n    - |\n      vllm serve a/b" + each(s, " \\\n        %s") + "\n"
	},
	"config.yaml": func(s []string) string {
		keys := lists.Map(s, func(s string) string { return strings.Join(strings.Fields(s[2:] + " true")[:2], ": ") })
		return podStart + "    args: [a/b, --config, /c/c.yaml]\n    volumeMounts: [{name: c, mountPath: /c}]\n  volumes: [{name: c, configMap: {name: c}}]\n" +
			"---\nkind: ConfigMap\nmetadata: {name: c}\ndata:\n  c.yaml: |\n" + each(keys, "    %s\n")
	},
	"a.container": func(s []string) string { return "[Container]\nImage=IMAGE\nExec=a/b" + each(s, " \\\n  %s") + "\n" },
	"a.tf": func(s []string) string {
		return "container {\n  image = \"IMAGE\"\n  args  = [\"a/b\", " + quoted(s) + "]\n}\n"
	},
}

// inEachFormat writes launches with random settings, each in a folder of its own. Half have Windows' line endings.
func inEachFormat(tag string, change func(r *rand.Rand, settings []string) []string) sandbox.Files {
	files := sandbox.Files{}
	for i, name := range slices.Sorted(maps.Keys(launchWriters)) {
		for seed := range uint64(6) {
			r := rand.New(rand.NewPCG(seed, uint64(i)))
			settings := []string{"--max-model-len 4096", "--enforce-eager", "--dtype bfloat16", "--seed 7"}
			r.Shuffle(len(settings), func(a, b int) { settings[a], settings[b] = settings[b], settings[a] })
			content := strings.ReplaceAll(launchWriters[name](change(r, settings[:1+r.IntN(3)])), "IMAGE", vllm+":"+tag)
			if seed%2 == 1 && !strings.HasSuffix(name, ".sh") {
				content = strings.ReplaceAll(content, "\n", "\r\n")
			}
			files[fmt.Sprintf("%d-%d/%s", i, seed, name)] = content
		}
	}
	return files
}

func unchanged(_ *rand.Rand, settings []string) []string { return settings }

func TestADropLeavesTheFileAsIfTheFlagHadNeverBeenThere(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		option string
		gone   []string
	}{
		{"", []string{"--disable-log-requests"}},
		{"--drop-rejected", []string{"--swap-space 16", "--disable-log-requests"}},
	} {
		w := releasedWorld(t, "", inEachFormat("v0.16.0", func(r *rand.Rand, settings []string) []string {
			for _, gone := range c.gone {
				settings = slices.Insert(slices.Clone(settings), r.IntN(len(settings)+1), gone)
			}
			return settings
		}))
		w.call(0, "bump vllm v0.19.1 --local --yes "+c.option)
		for name, want := range inEachFormat("v0.19.1", unchanged) {
			if got := readFile(t, w.dir, name); got != want {
				t.Errorf("%s %s:\n got %q\nwant %q", c.option, name, got, want)
			}
		}
		same(t, 0, len(w.call(0, "lint").Findings))
	}
}

func TestATuningIsMadeInEachFormat(t *testing.T) {
	t.Parallel()
	w := releasedWorld(t, "", inEachFormat("v0.16.0", func(_ *rand.Rand, settings []string) []string {
		return slices.Concat([]string{"--block-size 16", "--max-num-seqs 8"}, settings)
	}))
	tree, err := bumper.Load(os.DirFS(w.dir), bumper.Rules{Conventions: text.Conventions{Plain: true}, Files: []string{"**"}})
	must(t, err)
	plan, err := tree.Plan(t.Context(), sandboxtest.Client(t, sandboxtest.Options(w.Sandbox)), w.Clock.Now())
	must(t, err)
	tuning := bump.TuningOf([]bump.Setting{{Name: "--block-size", IsRemoved: true}, {Name: "--max-num-seqs", Value: "64"}, {Name: "--kv-cache-dtype", Value: "fp8"}})
	change, err := plan.Retarget(t.Context(), lists.Map(plan.Changes[0].Targets, tuning.Of))
	must(t, err)
	files, err := change.Files()
	must(t, err)

	want := inEachFormat("v0.19.1", func(_ *rand.Rand, settings []string) []string {
		return slices.Insert(slices.Concat([]string{"--max-num-seqs 64"}, settings), len(settings), "--kv-cache-dtype fp8")
	})
	same(t, len(want), len(files))
	for _, file := range files {
		asWords := strings.NewReplacer(`=fp8", "`, `", "fp8", "`, "=fp8\"\r\n", "\"\r\n    - \"fp8\"\r\n", "=fp8\"\n", "\"\n    - \"fp8\"\n")
		if got := asWords.Replace(string(file.New)); got != want[file.Path] {
			t.Errorf("%s:\n got %q\nwant %q", file.Path, got, want[file.Path])
		}
	}
}

func TestATuningReachesNoOtherPin(t *testing.T) {
	t.Parallel()
	const service = "  %s:\n    image: " + vllm + ":%s\n    command: a/b --seed 1\n    environment: %s\n"
	for theirs, want := range map[string]string{"*shared": "would get it too", "{VLLM_A: '1'}": "<nil>"} {
		files := fstest.MapFS{"compose.yaml": {Data: []byte("services:\n" +
			fmt.Sprintf(service, "a", "v0.20.0", "&shared {VLLM_A: '1'}") + fmt.Sprintf(service, "b", "v0.21.0", theirs))}}
		tree, err := bumper.Load(files, bumper.Rules{Conventions: text.Conventions{Plain: true}, Files: []string{"**"}})
		must(t, err)
		plan, err := tree.Plan(t.Context(), sandboxtest.Client(t, sandboxtest.Options(sandboxtest.New(t, twoImages))), sandboxtest.Today)
		must(t, err)
		tuning := bump.TuningOf([]bump.Setting{{Name: "VLLM_A", Value: "2"}})
		_, err = plan.Retarget(t.Context(), lists.Map(plan.Changes[0].Targets, tuning.Of))
		contains(t, fmt.Sprint(err), want)
	}
}

func TestOnlyAFixOfSettingsAloneIsATuning(t *testing.T) {
	t.Parallel()
	const before = "services:\n  a:\n    image: " + vllm + ":v0.20.0\n    command:\n    - a/b\n    - --seed\n    - '1'\n    cap_add:\n    - IPC_LOCK\n"
	state := func(content string) fstest.MapFS { return fstest.MapFS{"compose.yaml": {Data: []byte(content)}} }
	tree, err := bumper.Load(state(before), bumper.Rules{Conventions: text.Conventions{Plain: true}, Files: []string{"**"}})
	must(t, err)
	moved := strings.NewReplacer("v0.20.0", "v0.21.0", "'1'\n", "'2'\n    - --enforce-eager # It crashes otherwise.\n").Replace(before)
	for after, isTuning := range map[string]bool{
		moved:                       true,
		moved + "    - SYS_NICE\n":  false,
		moved + "    shm_size: 2\n": false,
		strings.Replace(moved, "IPC_LOCK", "SYS_NICE", 1): false,
	} {
		mend := tree.Inspector().Mend(state(before), state(after), []bump.Target{{Key: "compose.yaml:a", To: vllm + ":v0.21.0"}})
		contains(t, mend.Diff, "+    - --enforce-eager")
		same(t, isTuning, mend.Tuning != "")
	}
}

func TestACataloguesEntryCountsOnlyIfTheScriptLoadsIt(t *testing.T) {
	t.Parallel()
	const folder = "benchmarks/multi_node/amd_utils/"
	for printed, want := range map[string]string{"base_flags": "full", "other_flags": "partial"} {
		w := worldOf(t, sandboxtest.New(t, twoImages), sandbox.Files{
			master:                 "a:\n  image: " + sglang + ":v0.5.13\n  model: o/M\n  runner: h200\n  framework: sglang-disagg\n  multinode: true\n",
			folder + "models.yaml": "M:\n  base_flags: --random-seed 1\n",
			folder + "server_sglang.sh": "eval \"$(python3 -c \"m = yaml.safe_load(f)\nprint('MODEL_BASE_FLAGS=' + m['" + printed + "'])\")\"\n" +
				"python3 -m sglang.launch_server --model-path m $MODEL_BASE_FLAGS\n",
		})
		w.variables["IMAGEBUMP_SOURCE_URL"] = "builtin"
		contains(t, w.execute(t.Context(), "lint", "--format", "json").stdout, `"coverage": "`+want)
	}
}

func TestABoxDropsAFlagThatDidSomething(t *testing.T) {
	t.Parallel()
	const script = "docker run " + vllm + ":%s a/b%s --seed 1\n"
	w := releasedWorld(t, "pull-request: {languages: [en, zh]}\n", sandbox.Files{"a.sh": fmt.Sprintf(script, "v0.16.0", " --swap-space 16")})
	same(t, "flag-rejected", w.run().Recipes[0].Reason)
	w.tick("`--swap-space`").call(0, "run")
	contains(t, w.pull(2).Body, "**`--swap-space` is dropped**", "so the results may change", "已删除 `--swap-space`")
	same(t, fmt.Sprintf(script, "v0.19.1", ""), w.Read(w.pull(2).Head, "a.sh"))
	lacks(t, w.board().Body, "--swap-space", "not done")

	w.Commit(sandbox.Main, "Conflict", sandbox.Files{"a.sh": "set -e\n" + fmt.Sprintf(script, "v0.16.0", " --swap-space 32")})
	w.EndSweep(2, sandbox.Green, "")
	w.call(0, "run")
	same(t, "set -e\n"+fmt.Sprintf(script, "v0.19.1", ""), w.Read(w.pull(2).Head, "a.sh"))
}

func TestAPersonsFixIsPassedOn(t *testing.T) {
	t.Parallel()
	const crash = "RuntimeError: the kernel flash_fwd has no image for this device\n"
	script := func(name string) string { return "benchmarks/single_node/fixed_seq_len/" + name + "_fp8_h200.sh" }
	const before = "export VLLM_A=1\nvllm serve m \\\n  --seed 1 \\\n  --api-key hush\n"
	for fix, want := range map[string]string{
		"export VLLM_B=2\nexport VLLM_A=1\nvllm serve m \\\n  --seed 2 \\\n  --api-key hush \\\n  --enforce-eager\n": "export VLLM_B=2\nexport VLLM_A=1\nvllm serve m \\\n  --seed 2 \\\n  --enforce-eager \\\n  --api-key hush\n",
		"pip install flash\n" + strings.Replace(before, "seed 1", "seed 2", 1):                                       "",
	} {
		var recipes string
		files := sandbox.Files{changelog: oldEntry, settings: noCanary + "limits: {per-sku: 9}\n"}
		for _, name := range []string{"a", "b", "c"} {
			recipes += strings.TrimSuffix(recipe(name, "h200", "v0.20.0"), "\n") + "  precision: fp8\n  framework: vllm\n\n"
			files[master], files[script(name)] = recipes, before
		}
		w := opened(worldOf(t, sandboxtest.New(t, twoImages), files))
		w.EndSweep(1, sandbox.Failed, crash)
		w.EndSweep(2, sandbox.Failed, crash)
		w.EndSweep(3, sandbox.Failed, "ValueError: the tokenizer has no chat template\n")
		w.call(0, "run")
		w.Commit(w.pull(1).Branch, "Mend it", sandbox.Files{script("a"): fix})
		w.call(0, "run")
		w.EndSweep(1, sandbox.Green, "", measured("a", "v0.21.0", 100))
		w.call(0, "run")
		w.writesNothing("run")

		told := fmt.Sprint(w.pull(2).Comments)
		contains(t, told, "#1 failed in the same way, and passed after this change", "+  --seed 2")
		lacks(t, told, "hush")
		lacks(t, fmt.Sprint(w.pull(3).Comments), "passed after this change")
		if want == "" {
			lacks(t, w.board().Body+told, "Make the fix", "A box on the dashboard")
			continue
		}
		w.Merge(1)
		w.call(0, "run")
		contains(t, fmt.Sprint(w.tick("Make the fix of #1 in #2").call(0, "run").actions()), "b rebuild ticked")
		same(t, want, w.Read(w.pull(2).Head, script("b")))
		contains(t, w.Diff(2), "Set --enforce-eager in "+script("b"), "中设置 VLLM_B=2")
		lacks(t, w.board().Body, "Make the fix", "not done")
		w.writesNothing("run")
	}
}

func TestWhatIsLeftOutIsCounted(t *testing.T) {
	t.Parallel()
	const multinode = "  multinode: true\n"
	w := newWorld(t, twoImages, recipe("a", "h200", "v0.20.0")+multinode+recipe("b", "h200", "v0.21.0")+multinode+recipe("c", "h200", "v0.20.0"), "")
	for _, said := range []string{w.execute(t.Context(), "report").stdout, w.execute(t.Context(), "init", "--force").stdout, opened(w).board().Body} {
		contains(t, strings.Join(strings.Fields(said), " "), "1 recipe with a newer image", "include: [multinode]")
	}
}

func TestSuspectsAreOfWhatTheLaunchUses(t *testing.T) {
	t.Parallel()
	for flags, isSuspect := range map[string]bool{"": false, "--enable-hierarchical-cache": true} {
		w := worldOf(t, sandboxtest.New(t, sglang+":v0.5.13 60\n"+sglang+":v0.5.14 30\n"), sandbox.Files{
			settings: "sweep: {label: sweep}\n",
			"a.sh":   "docker run " + sglang + ":v0.5.13 sglang serve --model-path a/b " + flags + "\n",
		})
		w.variables["IMAGEBUMP_SOURCE_URL"] = "builtin"
		opened(w).EndSweep(1, sandbox.Failed, "RuntimeError: it broke\n")
		w.call(0, "run")
		same(t, isSuspect, strings.Contains(fmt.Sprint(w.pull(1).Comments), "--hicache-mem-layout"))
	}
}

func TestCheckWarnsOnlyOfWhatAChangeBrings(t *testing.T) {
	t.Parallel()
	const script = "docker run -e VLLM_NEVER_READ=1 " + vllm + ":%s a/b -tp 2 $MORE%s\n"
	w := releasedWorld(t, "", sandbox.Files{"a.sh": fmt.Sprintf(script, "v0.16.0", "")})
	writeFiles(t, w.dir, sandbox.Files{"a.sh": fmt.Sprintf(script, "v0.19.1", "")})
	same(t, []bumper.Finding{}, w.call(0, "check --base origin/main").Findings)
	writeFiles(t, w.dir, sandbox.Files{"a.sh": fmt.Sprintf(script, "v0.19.1", " --swap-space 1")})
	same(t, 1, len(w.call(1, "check --base origin/main").Findings))
}

func TestEachBuiltInReleaseJudgesALaunchWithNoNetwork(t *testing.T) {
	t.Parallel()
	files := sandbox.Files{}
	for line := range strings.Lines(readFile(t, sandboxtest.Root(), "internal/engine/table/releases.tsv")) {
		switch row := strings.Fields(line); {
		case strings.HasPrefix(row[0], "vllm") && !regexp.MustCompile(`^v0\.[1-3]\.`).MatchString(row[1]): // Until then, the server's own flags are not read.
			files["vllm-"+row[1]+".sh"] = "docker run --entrypoint python3 " + vllm + ":" + row[1] + " -m vllm.entrypoints.openai.api_server --model a/b --port 1 --seed x\n"
		case strings.HasPrefix(row[0], "sgl"):
			files["sglang-"+row[1]+".sh"] = "docker run " + sglang + ":" + row[1] + " python3 -m sglang.launch_server --model-path a/b --port 1 --random-seed x\n"
		}
	}
	w := localWorld(t, t.TempDir())
	writeFiles(t, w.dir, files)
	w.variables["IMAGEBUMP_SOURCE_URL"] = "builtin"
	for _, f := range w.call(1, "lint").Findings {
		if f.Severity != bumper.SeverityError || !strings.Contains(f.Message, "seed x") {
			t.Errorf("%s: %s", f.File, f.Message)
		}
		delete(files, f.File)
	}
	same(t, sandbox.Files{}, files)
}

func TestTheNewestReleaseIsNotGuessedWhileTheSourceIsDown(t *testing.T) {
	t.Parallel()
	w := releasedWorld(t, "", sandbox.Files{"a.sh": "docker run " + vllm + ":v0.16.0 a/b\n"})
	w.variables["IMAGEBUMP_SOURCE_URL"] = "http://127.0.0.1:9"
	o := w.execute(t.Context(), "lint", "--against", "latest")
	same(t, "1 ", fmt.Sprint(o.code, " ", o.stdout))
	contains(t, o.stderr, "--source-url builtin")
}

func TestAValueThatLooksLikeOurPunctuationStaysWhole(t *testing.T) {
	t.Parallel()
	w := releasedWorld(t, "", sandbox.Files{"a.sh": "docker run " + vllm + ":v0.16.0 a/b --seed 'x: y; z'\n"})
	contains(t, w.execute(t.Context(), "lint").stdout, "rejects --seed x: y; z [flag-rejected]", "write its value as")
}

func TestExplainSaysWhichValueIsNotChecked(t *testing.T) {
	t.Parallel()
	w := vllmWorld(t, "", sandbox.Files{"a.sh": "docker run " + vllm + ":v0.22.0 m --odd 1 --seed 1\n"})
	_, err := sandbox.Publish(w.source, "vllm-project/vllm", sandbox.Version{Tag: "v0.22.0", At: w.Clock.Now(), Files: sandbox.Files{
		"vllm/engine/arg_utils.py": "p.add_argument('--odd', type=our_own)\np.add_argument('--seed', type=int)\n", "vllm/entrypoints/cli_args.py": "pass",
	}})
	must(t, err)
	same(t, []string{"--odd"}, regexp.MustCompile(`--odd|--seed`).FindAllString(
		regexp.MustCompile(`.*its value is not checked`).FindString(w.execute(t.Context(), "explain", "a.sh").stdout), -1))
}
