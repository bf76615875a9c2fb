package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/git"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

// clone returns a scratch checkout of a real repository that a variable names, or skips the test.
func clone(t testing.TB, variable string) string {
	source, dir := os.Getenv(variable), filepath.Join(t.TempDir(), "clone")
	if source == "" {
		t.Skipf("skipped: %s names no clone", variable)
	}
	runGit(t, ".", "clone", "--quiet", "--shared", source, dir)
	return dir
}

func runGit(t testing.TB, dir string, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "git", append([]string{"-C", dir}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("git %s: %v: %s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// localWorld has a registry and a folder, and no GitHub.
func localWorld(t testing.TB, dir string) *world {
	box := sandboxtest.New(t, "")
	return &world{TB: t, Sandbox: box, dir: dir, variables: box.Env()}
}

func TestTheGateOnInferenceXsHistory(t *testing.T) {
	w := localWorld(t, clone(t, "IMAGEBUMP_INFERENCEX"))
	sandboxtest.PushReferenceTags(t, w.Sandbox, nil)
	for _, row := range sandboxtest.Rows(t, "gate-history.tsv") {
		runGit(t, w.dir, "checkout", "--quiet", "--force", "--detach", row[1])
		o := w.execute(t.Context(), "check", "--base", row[1]+"^", "--pr", row[0], "--title", runGit(t, w.dir, "log", "-1", "--format=%s"), "--format", "json")
		errs := lists.Where(o.Findings, func(f bumper.Finding) bool { return f.Severity == bumper.SeverityError && f.Rule != "tag-not-found" })
		if (len(errs) > 0) != (row[2] == "error") || o.code == 2 {
			t.Errorf("%s should be %s: %.700v %s", row[0], row[2], errs, o.stderr)
		}
	}
}

func TestModifiedAgreesWithGit(t *testing.T) {
	dir := clone(t, "IMAGEBUMP_INFERENCEX")
	for _, folder := range []string{"", "benchmarks"} {
		checkout, err := git.OpenCheckout(t.Context(), filepath.Join(dir, folder))
		must(t, err)
		for back := 1; back < 1000; back *= 2 {
			from := fmt.Sprint("HEAD~", back)
			got, err := checkout.Modified(t.Context(), from, "HEAD")
			must(t, err)
			var want []string
			for line := range strings.Lines(runGit(t, filepath.Join(dir, folder), "diff", "--raw", "--no-renames", "--relative", "--diff-filter=MT", from, "HEAD")) {
				if fields := strings.Fields(line); fields[2] != fields[3] && fields[1] != "160000" { // Not only the mode, and no submodule.
					want = append(want, fields[5])
				}
			}
			same(t, slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got)))
		}
		checkout.Close()
	}
}
