package main

import (
	"net/http"
	"testing"

	"github.com/imagebump/imagebump/internal/sandbox"
)

// before makes something happen just before the first request that holds all the parts.
func (w *world) before(act func(), parts ...string) {
	w.Inject(sandbox.Fault(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		act()
		next.ServeHTTP(rw, r)
	}).Times(1).On(parts...), sandbox.GitHubAPI, sandbox.GitServer)
}

func TestTheLabelWaitsForThePatchedHead(t *testing.T) {
	t.Parallel()
	w := simpleWorld(t)
	w.HeadLag = 4
	w.call(0, "run")
	w.wantFinished(w.pull(1))
}

func TestASweepThatStartsDuringTheRunIsLeftAlone(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*world){"a rebuild": (*world).appendEntry, "a replacement": func(w *world) { w.release("v0.22.0") }} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := simpleWorld(t)
			w.neverSwept("run")
			change(w)
			before := w.pull(1)
			w.before(func() { w.Rerun(1) }, "GET", "/events") // After the first look at the checks.
			same(t, []string{"a none overtaken"}, w.call(0, "run").actions())
			same(t, []any{before.Head, true}, []any{w.pull(1).Head, w.pull(1).Open})
		})
	}
}

func TestAPersonsBranchWithoutAPullRequestSurvives(t *testing.T) {
	t.Parallel()
	w := simpleWorld(t)
	theirs := w.Commit("imagebump/a-h200-v0.21.0", "Try something", sandbox.Files{"notes.md": "mine"})
	w.run("a hold human-commits")
	w.call(0, "bump vllm latest --yes")
	same(t, theirs+"\n", w.Git("rev-parse", "imagebump/a-h200-v0.21.0"))
}

func TestACommitThatAPersonRecommittedIsTheirs(t *testing.T) {
	t.Parallel()
	w := simpleWorld(t)
	w.neverSwept("run")
	w.checkOut(w.pull(1))
	w.SetLabels(1)
	w.inCheckout("-c", "user.name=Maintainer", "-c", "user.email=m@example.invalid", "commit", "--quiet", "--amend", "--no-edit")
	w.inCheckout("push", "--quiet", "--force", "origin", "HEAD:"+w.pull(1).Branch)
	w.release("v0.22.0")
	w.run("a hold human-commits")
}

func TestANewHoldStopsAnUnsweptPullRequest(t *testing.T) {
	t.Parallel()
	w := simpleWorld(t)
	w.neverSwept("run")
	w.appendEntry()
	w.Commit(sandbox.Main, "Hold it", sandbox.Files{settings: "holds: [{recipes: a}]"})
	w.run("a hold hold")
}

func TestEachRecipeShowsItsOwnTarget(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoImages+vllm+":v0.20.0-cu129 60\n"+vllm+":v0.21.0-cu129 30", recipe("a", "h200", "v0.20.0")+recipe("a-mtp", "h200", "v0.20.0-cu129"), "")
	w.call(0, "run")
	w.release("v0.22.0")
	w.release("v0.22.0-cu129")
	contains(t, w.execute(t.Context(), "run").stdout, "v0.20.0-cu129 → v0.21.0-cu129")
}
