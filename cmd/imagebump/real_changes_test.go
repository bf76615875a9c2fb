package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

// enginesWorld is an empty repository beside the engines' real clones.
func enginesWorld(t *testing.T) *world {
	engines := os.Getenv("IMAGEBUMP_ENGINES")
	if engines == "" {
		t.Skip("skipped: IMAGEBUMP_ENGINES names no folder with the engines' clones")
	}
	w := worldOf(t, sandboxtest.New(t, ""), sandbox.Files{"pod.yaml": "", settings: "preset: plain"})
	w.variables["IMAGEBUMP_SOURCE_URL"], w.variables["IMAGEBUMP_CACHE_DIR"] = engines, t.TempDir()
	return w
}

// A realCase is one thing in the launch of a pod, and the move that is tried on it.
type realCase struct{ engine, from, to, kind, name, value string }

// judge returns the pin's result and its notes.
func (c realCase) judge(w *world) (bumper.Result, []bumper.Note) {
	repository, command := map[string]string{"vllm": vllm, "sglang": sglang}[c.engine], "vllm serve org/m"
	if c.engine == "sglang" {
		command = "python3 -m sglang.launch_server --model-path org/m"
	}
	gpu := ""
	w.AddModel("org/m", "LlamaForCausalLM", false)
	switch {
	case c.kind == "default" && c.value != "":
		command += " " + c.name + " '{}'"
	case c.kind == "default":
	case c.kind == "architecture":
		command = strings.Replace(command, "org/m", "org/"+c.name, 1)
		w.AddModel("org/"+c.name, c.name, false)
	case c.kind == "gpu":
		gpu = c.name
	case c.kind == "package" && (c.name == "ray" || c.name == "git"):
		command = c.name + " --version; " + command
	case c.kind == "package":
		command = "python3 -c 'import " + strings.ReplaceAll(c.name, "-", "_") + "'; " + command
	case !strings.HasPrefix(c.name, "-"):
		command = c.name + "=" + c.value + " " + command
	case c.kind == "tool-parser" && c.engine == "vllm":
		command += " --enable-auto-tool-choice"
		fallthrough
	default:
		command += " " + c.name + " '" + c.value + "'"
	}
	writeFiles(w, w.dir, sandbox.Files{"pod.yaml": fmt.Sprintf("kind: Pod\nspec:\n  nodeSelector: {accelerator: %q}\n  containers:\n  - image: %s:%s\n    command: [sh, -c, %q]\n", gpu, repository, c.from, command)})
	w.Registry.Push(repository, c.from, sandboxtest.Today, "amd64")
	w.Registry.Push(repository, c.to, sandboxtest.Today, "amd64")
	var answer struct {
		Recipes []struct {
			bumper.Result
			bumper.Details
		}
	}
	o := w.execute(w.Context(), "bump", c.engine, c.to, "--exact", "--local", "--dry-run", "--format", "json")
	must(w, json.Unmarshal([]byte(o.stdout), &answer))
	return answer.Recipes[0].Result, answer.Recipes[0].Notes
}

func TestEachKnownChangeOfTheEnginesGetsItsWeight(t *testing.T) {
	w := enginesWorld(t)
	for _, row := range sandboxtest.Rows(t, "engine-changes.tsv") {
		c := realCase{engine: row[0], from: row[1], to: row[2], kind: row[3], name: row[4], value: row[5]}
		result, notes := c.judge(w)
		got := "fine"
		for _, note := range notes {
			switch {
			case result.Status != bumper.StatusUpdate:
				got = "breaks"
			case note.Kind == "default-changed" && c.kind == "default" && strings.Contains(note.Message, strings.TrimSuffix(c.name+"."+c.value, ".")+" changes"):
				got = "changed"
			case note.Kind == "variable-unread" || note.Kind == "setting-ignored":
				got = "ignored"
			case note.Kind != "default-changed" && note.Kind != "dependency-changed":
				got = note.Kind
			}
		}
		if got != row[6] {
			t.Errorf("%v is %s, want %s: %s", c, got, row[6], result.Message)
		}
	}
}

func TestFaultsThatTheRealSourceForetells(t *testing.T) {
	w := enginesWorld(t)
	for c, want := range map[realCase]string{
		{"vllm", "v0.17.1", "v0.18.0", "package", "ray", ""}:                                                      "package-missing",
		{"vllm", "v0.10.0", "v0.10.2", "connector", "--kv-transfer-config", `{"kv_connector":"PyNcclConnector"}`}: "flag-rejected",
		{"vllm", "v0.10.2", "v0.11.0", "architecture", "MllamaForConditionalGeneration", ""}:                      "model-unsupported.*v0.10.2 is the last",
		{"vllm", "v0.19.1", "v0.20.1", "gpu", "nvidia-tesla-v100", ""}:                                            "gpu-unsupported",
		{"vllm", "v0.19.1", "v0.20.1", "gpu", "nvidia-tesla-t4", ""}:                                              "^requested.*VLLM_MEMORY_PROFILER_ESTIMATE_CUDAGRAPHS=0 keeps",
		{"vllm", "v0.14.1", "v0.15.1", "env", "VLLM_ATTENTION_BACKEND", "FLASHINFER"}:                             "^requested.*variable-unread",
		{"vllm", "v0.8.5", "v0.10.0", "value", "--limit-mm-per-prompt", "image=4"}:                                "^flag-rejected.*JSON",
		{"vllm", "v0.8.5", "v0.9.2", "value", "--limit-mm-per-prompt", "image=4"}:                                 "^requested",
		{"vllm", "v0.8.5", "v0.20.1", "default", "", ""}:                                                          "CUDA changes from 12.4 to 13.0",
		{"vllm", "v0.5.0", "v0.20.1", "value", "--swap-space", "1"}:                                               "^flag-rejected",
		{"sglang", "v0.4.0", "v0.5.18", "value", "--chunked-prefill-sizes", "1"}:                                  "Neither the old",
	} {
		result, notes := c.judge(w)
		if got := fmt.Sprint(result.Reason, " ", result.Message, notes); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("%v: %s", c, got)
		}
	}
}

// A fact that moves to another file would show as a wave of things that vanish, or of new ones.
func TestChangesBetweenAllConsecutiveReleases(t *testing.T) {
	slow(t)
	w := enginesWorld(t)
	for repository, first := range map[string]string{"vllm-project/vllm": "v0.5.0", "sgl-project/sglang": "v0.4.0"} {
		tags := strings.Fields(w.Git("-C", filepath.Join(w.variables["IMAGEBUMP_SOURCE_URL"], repository), "tag", "--sort=version:refname"))
		tags = lists.Where(tags[slices.Index(tags, first):], regexp.MustCompile(`^v[\d.]+(post\d)?$`).MatchString)
		for i := range tags[1:] {
			var all bumper.Differences
			must(t, json.Unmarshal([]byte(w.call(0, fmt.Sprint("changes ", path.Base(repository), " ", tags[i], " ", tags[i+1])).stdout), &all))
			counts := map[string]int{}
			for _, d := range all.Changes {
				counts[d.Kind+" "+d.Weight]++
			}
			skipped := lists.Where(all.Facts, func(fact bumper.Analyzer) bool { return fact.Why != "" })
			t.Log(all.To, counts, lists.Map(skipped, func(fact bumper.Analyzer) string { return fact.Name }))
			if all.Facts[0].Why != "" || counts["flag breaks"] > 60 || counts["name breaks"] > 25 || counts["variable silent"] > 70 || counts["model breaks"] > 15 {
				t.Errorf("%s to %s: %v, %v", all.From, all.To, counts, skipped)
			}
		}
	}
}
