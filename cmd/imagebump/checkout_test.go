package main

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/imagebump/imagebump/internal/sandbox"
)

func TestCheckOfAnUntouchedTreeWithAutoCRLF(t *testing.T) {
	t.Parallel()
	w := simpleWorld(t)
	w.dir = filepath.Join(t.TempDir(), "windows")
	w.Git("clone", "--quiet", "--config", "core.autocrlf=true", w.Path(), w.dir)
	contains(t, readFile(t, w.dir, changelog), "\r\n")
	same(t, 0, len(w.call(0, "check --base HEAD").Findings))
}

func TestAConfigThatASparseCheckoutLeavesOutCounts(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoImages, recipe("a", "h200", "v0.20.0"), "holds: [{recipes: a}, {recipes: typo}]")
	w.inCheckout("sparse-checkout", "set", "--cone", "configs")
	o := w.call(0, "report")
	same(t, "hold", o.Recipes[0].Reason)
	contains(t, o.stderr, `no recipe matches "typo"`)
}

func TestARelativeTempDirAndAnIncludedSSHCommand(t *testing.T) {
	t.Parallel()
	w, dir := simpleWorld(t), t.TempDir()
	writeFiles(t, dir, sandbox.Files{"ssh.sh": `for last; do :; done; exec sh -c "$last"`, "included": "[core]\nsshCommand = sh " + dir + "/ssh.sh\n[ssh]\nvariant = ssh\n"})
	w.inCheckout("config", "include.path", filepath.Join(dir, "included"))
	w.inCheckout("remote", "set-url", "origin", "localhost:"+w.Path())
	must(t, os.Mkdir(filepath.Join(w.dir, "tmp"), 0o700))
	w.variables["TMPDIR"] = "tmp"
	if out, err := w.command("run").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	w.wantFinished(w.pull(1))
}

func TestDoctor(t *testing.T) {
	t.Parallel()
	w := simpleWorld(t)
	w.call(0, "run")
	w.EndSweep(1, sandbox.Green, "")
	w.Merge(1)
	contains(t, w.writesNothing("doctor").stdout, `sweep.jobs matches \"single-node`)
	same(t, 0, strings.Count(w.call(0, "doctor").stdout, `"warning"`))

	writeFiles(t, w.dir, sandbox.Files{settings: "sweep: {ignored-jobs: [single-node]}"})
	contains(t, w.call(0, "doctor").stdout, "sweep.jobs matches no job")

	w.Rules = []string{"required_signatures"}
	w.variables["IMAGEBUMP_TOKEN_KIND"] = "workflow"
	w.Commit("imagebump-other", "Unrelated", sandbox.Files{"notes.md": "mine"})
	writeFiles(t, w.dir, sandbox.Files{settings: "{sweep: {label: bench, jobs: [gpu]}, holds: [{recipes: typo}]}"})
	w.Inject(sandbox.Status(http.StatusForbidden).On("/actions/"), sandbox.GitHubAPI)
	w.Inject(sandbox.Status(http.StatusBadGateway), sandbox.RegistryAPI)
	o := w.execute(t.Context(), "doctor")
	same(t, 1, o.code)
	contains(t, strings.Join(strings.Fields(o.stdout), " "),
		"warning files", "failure registry", "failure token", "failure access", "failure rules", "failure label", "warning jobs")
}
