package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

func TestEachSpellingOfAnImageMovesInItsOwnForm(t *testing.T) {
	slow(t)
	const companion = "benchmarks/multi_node/srt-slurm-recipes/a.yaml"
	box := sandboxtest.New(t, twoImages)
	recipes := func(tag string) string {
		return recipe("a", "h200", tag+"@"+box.Registry.Digest(vllm, tag, "")) + "  additional-settings: [CONFIG_FILE=recipes/a.yaml]\n"
	}
	spelt := func(tag string) string {
		digest := box.Registry.Digest(vllm, tag, "")
		return fmt.Sprintf("roles:\n  a: {container: %[1]s@%[3]s}\n  b: {container: %[1]s:%[2]s}\n  c: {container: %[1]s:%[2]s@%[3]s}\n", vllm, tag, digest)
	}
	w := worldOf(t, box, sandbox.Files{master: recipes("v0.20.0"), companion: spelt("v0.20.0"), settings: "changelog: off"})
	w.run("a open newer-image")
	same(t, spelt("v0.21.0"), w.Read(w.pull(1).Head, companion))

	writeFiles(t, w.dir, sandbox.Files{master: recipes("v0.21.0"), companion: spelt("v0.21.0")})
	w.call(0, "check --base origin/main")
	old, now := strings.Split(spelt("v0.20.0"), "\n"), strings.Split(spelt("v0.21.0"), "\n")
	old[3] = strings.Replace(old[3], "v0.20.0", "v0.21.0", 1) // The digest decides what runs.
	for line := 1; line <= 3; line++ {
		writeFiles(t, w.dir, sandbox.Files{companion: strings.Replace(spelt("v0.21.0"), now[line], old[line], 1)})
		found := w.call(1, "check --base origin/main").Findings[0]
		same(t, fmt.Sprint("companion-mismatch ", line+1), fmt.Sprint(found.Rule, " ", found.Line))
	}
}

func TestADeadSiblingOnTheCurve(t *testing.T) {
	slow(t)
	const config = "include: [agentic, multinode]\nchangelog-entry: {whole-curves: true}\n"
	const space = "  scenarios: {agentic-coding: [{search-space: [{conc-list: [1, 2]}]}]}\n"
	curveWith := func(siblingsTag, more string) *world {
		return newWorld(t, twoImages, recipe("a", "h200", "v0.20.0")+space+recipe("a-b", "h200", siblingsTag)+space+"  multinode: true\n", config+more)
	}
	const held = "holds: [{recipes: [a-b], reason: x}]\n"
	for _, line := range []string{"report", "report a"} {
		contains(t, curveWith("v0.19.0", held).call(0, line).stdout, "dead-sibling", "would also run a-b")
	}
	same(t, []string{"a", "a-b"}, curveWith("v0.19.0", "").call(0, "report").PullRequests[0].Keys)
	for _, line := range []string{"report", "run"} {
		same(t, 4, curveWith("v0.20.0", held).call(0, line).PullRequests[0].Points)
	}
}
