package main

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

// november builds a tree in November's layout from the reference data's table.
func november(t *testing.T) (*world, [][]string) {
	rows, box := sandboxtest.Rows(t, "november/recipes.tsv"), sandboxtest.New(t, "")
	box.Clock.Advance(time.Date(2026, 11, 21, 12, 0, 0, 0, time.UTC).Sub(sandboxtest.Today))
	digests := map[string]string{}
	for _, row := range sandboxtest.Rows(t, "november/tags.tsv") {
		pushed, err := time.Parse(time.DateOnly, row[2])
		must(t, err)
		box.Registry.Push(row[0], row[1], pushed, strings.Split(row[3], ",")...)
		digests[row[0]+":"+row[1]] = box.Registry.Digest(row[0], row[1], "")
		digests[row[0]] = digests[row[0]+":"+row[1]] // For a pin that is only a digest.
		if row[5] != "live" {
			box.Registry.Untag(row[0], row[1])
		}
	}
	files := sandbox.Files{e2e + changelog: oldEntry, settings: "include: [agentic, multinode]"}
	for _, row := range rows {
		image, parts := row[5], strings.Split(row[0], "-")
		if row[6] == "true" {
			image += "@" + cmp.Or(digests[image], "sha256:"+strings.Repeat("0", 64))
		}
		files[e2e+master] += fmt.Sprintf("%s:\n  image: %s\n  model-prefix: %s\n  precision: %s\n  runner: %s\n  framework: %s\n  multinode: %s\n"+
			"  srt-recipe-dir: %[3]s\n  scenarios:\n    %[8]s:\n    - search-space:\n      - {tp: 8, conc-list: [4, 8], srt-recipe: x.yaml}\n\n",
			row[0], image, parts[0], parts[1], row[1], row[2], row[3], row[4])
		for _, folder := range []string{singleNode, multiNode} {
			files[e2e+folder+parts[0]+"/x.yaml"] = "roles: {agg: {args: {max-num-seqs: 8}}}\n"
		}
	}
	w := worldOf(t, box, files)
	w.DraftsSweep = true
	return w, rows
}

func TestNovembersRecipes(t *testing.T) {
	slow(t)
	w, rows := november(t)
	results := map[string]string{}
	for _, r := range w.call(0, "report").Recipes {
		_, tag, _ := strings.Cut(strings.Split(r.Target, "@")[0], ":")
		if r.Status != bumper.StatusUpdate {
			tag = ""
		}
		results[r.Key] = fmt.Sprint([]string{string(r.Status), tag, fmt.Sprint(r.Missing)})
	}
	same(t, 197, len(results))
	for _, row := range rows {
		if want := fmt.Sprint(row[7:]); results[row[0]] != want {
			t.Errorf("%s on %s is %s, want %s", row[0], row[5], results[row[0]], want)
		}
	}
	w.call(0, "run")
	for _, p := range w.openPulls() {
		same(t, e2e+master+"\n"+e2e+changelog+"\n", w.Diff(p.Number, "--name-only"))
		same(t, 1, len(p.Sweeps()))
	}
	same(t, true, len(w.openPulls()) >= 5)
	w.writesNothing("run")
}
