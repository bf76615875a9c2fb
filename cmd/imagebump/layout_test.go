package main

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

const (
	e2e        = "inferencex-e2e/"
	singleNode = "benchmarks/single_node/srt-slurm-recipes/"
	multiNode  = "benchmarks/multi_node/srt-slurm-recipes/"
)

func TestEachLayoutGetsTheRightFilesEdited(t *testing.T) {
	t.Parallel()
	const spelt, fragment = "model:\n  container: " + vllm + ":v0.20.0\n", "roles:\n  agg:\n    args: {max-num-seqs: 8}\n"
	for name, c := range map[string]struct{ project, field, row, companion, content string }{
		"August":            {"", "multinode: true", "additional-settings: [CONFIG_FILE=recipes/a/x.yaml]", multiNode + "a/x.yaml", spelt},
		"September":         {"", "multinode: false", "srt-recipe: " + singleNode + "a/x.yaml", singleNode + "a/x.yaml", spelt},
		"October":           {e2e, "multinode: false", "eval-srt-recipe: '" + singleNode + "a/x.yaml:base'", singleNode + "a/x.yaml", spelt},
		"November":          {e2e, "srt-recipe-dir: a", "srt-recipe: x.yaml:override_b", singleNode + "a/x.yaml", fragment},
		"November's router": {e2e, "srt-recipe-dir: a\n  multinode: true", "srt-recipe: x.yaml", multiNode + "a/x.yaml", fragment + "frontend: {container_image: '" + vllm + ":v0.20.0'}\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			recipes := recipe("a", "h200", "v0.20.0") + "  " + c.field + "\n  scenarios:\n    fixed-seq-len:\n    - search-space:\n      - " + c.row + "\n"
			w := worldOf(t, sandboxtest.New(t, twoImages), sandbox.Files{c.project + master: recipes, c.project + changelog: oldEntry, c.project + c.companion: c.content})
			w.call(0, "run --include multinode")
			want := []string{c.project + master, c.project + changelog}
			if c.content != fragment {
				want = slices.Insert(want, 0, c.project+c.companion)
			}
			same(t, want, strings.Fields(w.Diff(1, "--name-only")))
			w.checkOut(w.pull(1))
			same(t, 0, len(w.call(0, "check --base origin/main --pr 1").Findings))
			if c.content != fragment {
				w.inCheckout("checkout", "origin/main", "--", c.project+c.companion)
				same(t, "companion-mismatch", w.call(1, "check --base origin/main").Findings[0].Rule)
			}
		})
	}
}

func (w *world) checkOut(p sandbox.Issue) {
	w.inCheckout("fetch", "--quiet")
	w.inCheckout("checkout", "--quiet", "--detach", p.Head)
}

func todaysWorld(t testing.TB, recipes, config string) *world {
	w := worldOf(t, sandboxtest.New(t, twoImages), sandbox.Files{e2e + master: recipes, e2e + changelog: oldEntry, settings: config})
	w.DraftsSweep = true
	return w
}

func TestTodaysConventions(t *testing.T) {
	t.Parallel()
	const agentic = "  scenarios: {agentic-coding: []}\n"
	w := todaysWorld(t, recipe("a", "h200", "v0.20.0")+agentic+recipe("a-disagg", "h200", "v0.21.0")+agentic+"  multinode: true\n"+recipe("b", "h200", "v0.21.0")+agentic, "include: agentic")
	w.run(opens)
	p := w.pull(1)
	same(t, "[imagebump] Update a vLLM image to v0.21.0 / [imagebump] 将 a 的 vLLM 镜像升级至 v0.21.0", p.Title)
	same(t, true, strings.HasPrefix(p.Body, "Update the vLLM image"))
	same(t, 1, strings.Count(p.Body, "<details><summary>中文</summary>"))
	contains(t, p.Body, "<details><summary>Verification</summary>", "<details><summary>AI model disclosure</summary>", "also lists `a-disagg`")
	contains(t, w.Diff(1), "+    - a\n+    - a-disagg\n+  scenario-type:", "+  pr-link: "+w.PullURL(1))
	same(t, "chore(deps): update a vLLM image to v0.21.0\n", w.Git("log", "-1", "--format=%s", p.Head))
}

func TestLabelledDraftsWaitForTheCanary(t *testing.T) {
	t.Parallel()
	w := todaysWorld(t, recipe("a", "h200", "v0.20.0")+recipe("b", "h200", "v0.20.0")+recipe("c", "h200", "v0.20.0"), "pull-request: {draft: true}")
	w.run(opens, "b wait canary", "c wait canary")
	same(t, 1, len(w.pull(1).Sweeps()))
}

func TestTheRepositorysConfigCountsInASubfolder(t *testing.T) {
	t.Parallel()
	w := todaysWorld(t, recipe("a", "h200", "v0.20.0")+recipe("b", "b200", "v0.20.0"), "holds: [{recipes: b}]")
	root := w.dir
	w.dir = filepath.Join(root, e2e)
	same(t, "hold", w.call(0, "report").Recipes[1].Reason)
	w.run(opens)
	contains(t, w.pull(1).Title, "[imagebump]")

	w.call(0, "bump vllm latest a --local --yes")
	w.variables["GITHUB_ACTIONS"] = "true"
	contains(t, w.call(0, "check --base HEAD").stderr, "::warning file="+e2e+changelog)
	w.execute(t.Context(), "init")
	contains(t, readFile(t, root, ".github/workflows/imagebump.yml"), `dir: "inferencex-e2e"`)
}

func TestTwoFoldersAreTwoScopes(t *testing.T) {
	slow(t)
	w := worldOf(t, sandboxtest.New(t, twoImages), sandbox.Files{
		"x/" + master: recipe("a", "h200", "v0.20.0") + recipe("b", "b200", "v0.20.0"), "x/" + changelog: oldEntry,
		"y/" + master: recipe("a", "h200", "v0.20.0"), "y/" + changelog: oldEntry,
	})
	x, y := filepath.Join(w.dir, "x"), filepath.Join(w.dir, "y")
	w.dir = x
	w.run(opens, "b open newer-image")
	w.EndSweep(2, sandbox.Green, "")
	w.Rewrite(2, strings.Replace(w.pull(2).Body, `,"scope":"x"`, "", 1)) // As the first release wrote it.
	w.dir = y
	w.run(opens)
	w.dir = x
	same(t, 2, len(w.call(0, "run").PullRequests))
	same(t, []int{3, 2}, []int{len(w.openPulls()), len(w.Issues())})
}
