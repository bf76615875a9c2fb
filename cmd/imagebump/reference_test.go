package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

func inferenceX(t *testing.T, config string) *world {
	files, err := sandbox.ReadFiles(os.DirFS(sandboxtest.Reference(t, "inferencex")))
	must(t, err)
	box := sandboxtest.New(t, "")
	sandboxtest.PushReferenceTags(t, box, nil)
	files[settings] = config
	return worldOf(t, box, files)
}

var imageValue = regexp.MustCompile(`\b((image|container): *["']?(vllm|lmsysorg)/[\w-]+:|(vllm|sglang): ["']?)[\w.:@-]+`)

// wantOnlyImageLines wants a diff whose two sides are equal but for tags and versions.
func wantOnlyImageLines(t *testing.T, diff string) {
	t.Helper()
	sides := map[byte]string{}
	for line := range strings.Lines(diff) {
		if !strings.HasPrefix(line, "+++ ") && !strings.HasPrefix(line, "--- ") {
			sides[line[0]] += imageValue.ReplaceAllString(line[1:], "${1}TAG")
		}
	}
	same(t, sides['-'], sides['+'])
	contains(t, sides['+'], "image: ")
}

func TestInferenceXGetsTenPullRequestsByDefault(t *testing.T) {
	slow(t)
	w := inferenceX(t, "")
	planned := w.writesNothing("run --dry-run").actions()
	same(t, planned, w.call(0, "report").actions())
	w.run(planned...)
	same(t, 10, len(w.openPulls()))
}

func TestEveryPullRequestForInferenceXIsCleanAndPassesTheCheck(t *testing.T) {
	slow(t)
	w := inferenceX(t, noCanary+"include: [agentic, multinode]\nlimits: {open: 200, per-sku: 200}")
	keys := 0
	for _, o := range w.call(0, "run").PullRequests {
		keys += len(o.Keys)
	}
	same(t, 125, keys)
	w.writesNothing("run")
	w.inCheckout("fetch", "--quiet")
	body := filepath.Join(t.TempDir(), "body.md")
	for _, p := range w.openPulls() {
		w.wantFinished(p)
		wantOnlyImageLines(t, w.Git("diff", "--unified=0", sandbox.Main, p.Head, "--", ":!"+changelog))
		w.inCheckout("checkout", "--quiet", "--detach", p.Head)
		must(t, os.WriteFile(body, []byte(p.Body), 0o600))
		o := w.execute(t.Context(), "check", "--base", "origin/main", "--pr", fmt.Sprint(p.Number), "--title", p.Title, "--body-file", body, "--format", "json")
		if o.code != 0 || len(o.Findings) > 0 {
			t.Errorf("%s: %s%s", p.Title, o.stdout, o.stderr)
		}
	}
	t.Logf("%d pull requests", len(w.openPulls()))
}

func TestLocalBumpsOfInferenceXChangeOnlyImages(t *testing.T) {
	slow(t)
	w := inferenceX(t, "include: [agentic, multinode]")
	moved := map[string]string{}
	for _, request := range []string{"vllm latest", "vllm nightly", "sglang latest", "sglang nightly"} {
		for _, r := range w.call(0, "bump --local --yes "+request).Recipes {
			if r.Status == bumper.StatusUpdate {
				moved[r.Key] = r.Target
			}
		}
	}
	for _, r := range w.call(0, "report").Recipes {
		if target, ok := moved[r.Key]; ok && r.Current != target {
			t.Errorf("%s is on %s, want %s", r.Key, r.Current, target)
		}
	}
	same(t, 125, len(moved))
	wantOnlyImageLines(t, w.inCheckout("diff", "--unified=0", "--", ":!"+changelog))
	if !strings.HasPrefix(readFile(t, w.dir, changelog), w.Read(sandbox.Main, changelog)) {
		t.Error("old bytes of the changelog changed")
	}
	// The gate compares each moved recipe with its companions, and objects only to the placeholders.
	for _, f := range w.call(1, "check --base HEAD").Findings {
		same(t, "pr-link", f.Rule)
	}
}

func TestAugustsReportFits(t *testing.T) {
	w := localWorld(t, sandboxtest.Reference(t, "inferencex"))
	sandboxtest.PushReferenceTags(t, w.Sandbox, nil)
	w.variables["COLUMNS"] = "80"
	for _, line := range []string{"report", "report --include agentic,multinode"} {
		lines := strings.Split(strings.TrimSpace(w.execute(t.Context(), strings.Fields(line)...).stdout), "\n")
		if len(lines) > 100 || len(lines) < 40 {
			t.Errorf("%s takes %d lines", line, len(lines))
		}
		same(t, "", strings.Join(lists.Where(lines, func(line string) bool { return utf8.RuneCountInString(line) > 80 }), "\n"))
	}
}
