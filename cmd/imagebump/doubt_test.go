package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

func TestATagThatAListOmitsIsNotGone(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoImages+vllm+":v0.20.1 40\n"+vllm+":"+nightly(1)+" 1\n"+vllm+":"+nightly(2)+" 10", recipe("a", "h200", "v0.20.0")+recipe("b", "b200", nightly(1)), "")
	heal := w.Inject(sandbox.Omit("v0.21.0"), sandbox.RegistryAPI) // The Hub knows better.
	w.neverSwept("run")
	heal()
	contains(t, w.pull(1).Title, "v0.21.0")
	w.Inject(sandbox.Omit("v0.21.0"), sandbox.RegistryAPI, sandbox.HubAPI)
	w.Inject(sandbox.Omit(nightly(1)), sandbox.RegistryAPI, sandbox.HubAPI)
	same(t, []string{"a none never-swept"}, w.writesNothing("run").actions())
}

func TestNothingOpensOnTheReleaseBeforeAnOmittedOne(t *testing.T) {
	slow(t)
	for witness, c := range map[string]struct {
		recipes string
		then    func(*world)
	}{
		"a canary":  {recipe("a", "h200", "v0.20.0") + recipe("b", "h200", "v0.20.0"), func(*world) {}},
		"a decline": {recipe("a", "h200", "v0.20.0"), func(w *world) { w.Decline(1) }},
		"a pin": {recipe("a", "h200", "v0.20.0"), func(w *world) {
			w.Merge(1)
			w.Commit(sandbox.Main, "Add a recipe", sandbox.Files{master: w.Read(sandbox.Main, master) + recipe("b", "h200", "v0.20.0")})
		}},
	} {
		w := opened(newWorld(t, twoImages+vllm+":v0.20.1 40", c.recipes, ""))
		c.then(w)
		w.Inject(sandbox.Omit("v0.21.0"), sandbox.RegistryAPI, sandbox.HubAPI)
		contains(t, w.call(1, "run").stderr, "left out a later image")
		if len(w.Pulls()) > 1 {
			t.Errorf("%s shows that v0.21.0 exists, and %q opened", witness, w.pull(3).Title)
		}
	}
}

func TestAFailedLookAtAnEarlierTargetIsAFailure(t *testing.T) {
	slow(t)
	w := outdated(opened(simpleWorld(t)))
	w.Inject(sandbox.Omit("v0.21.0"), sandbox.RegistryAPI, sandbox.HubAPI)
	w.Inject(sandbox.Status(http.StatusBadGateway).On("/v0.21.0"), sandbox.RegistryAPI)
	w.Requests()
	same(t, []string{"a none unknown"}, w.call(1, "run").actions())
	same(t, nil, w.writes())
}

func TestARunThatShowsBeforeItsChecksIsASweep(t *testing.T) {
	slow(t)
	w := simpleWorld(t)
	w.Inject(sandbox.Answer(`{"total_count": 1, "check_runs": [{"name": "lint", "status": "completed", "conclusion": "success"}]}`).On("check-runs"), sandbox.GitHubAPI)
	outdated(opened(w)).Clock.Advance(2 * time.Hour)
	same(t, []string{"a none overtaken"}, w.writesNothing("run").actions())
}

func TestAListOfChecksThatIsShorterThanItsCount(t *testing.T) {
	slow(t)
	w := outdated(swept(sandbox.Green, simpleWorld(t)))
	w.Clock.Advance(2 * time.Hour)
	w.Inject(sandbox.Answer(`{"total_count": 4, "check_runs": [{"name": "lint", "status": "completed", "conclusion": "success"}]}`).On("check-runs"), sandbox.GitHubAPI)
	same(t, []string{"a none sweep-unreadable"}, w.call(1, "run").actions())
}

func TestADeclineSurvivesEmptyLists(t *testing.T) {
	t.Parallel()
	empty := sandbox.Answer("[]").On("GET", "/pulls").When(func(r *http.Request) bool { return r.URL.RawQuery != "" })
	for _, branchStays := range []bool{true, false} {
		w := simpleWorld(t)
		w.call(0, "run")
		w.Decline(1)
		fault := empty
		if !branchStays {
			w.Git("branch", "--delete", "--force", w.pull(1).Branch)
			fault = empty.Times(4)
		}
		w.Inject(fault, sandbox.GitHubAPI)
		same(t, []string{"a wait declined"}, w.call(0, "run").actions())
	}
}

func TestAnOpenPullRequestSurvivesEmptyLists(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoImages, recipe("a", "h200", "v0.20.0")+recipe("b", "b200", "v0.20.0"), "limits: {open: 1}")
	w.call(0, "run")
	w.Inject(sandbox.Answer("[]").When(func(r *http.Request) bool {
		return strings.HasSuffix(r.URL.Path, "/pulls") && r.Method == http.MethodGet
	}), sandbox.GitHubAPI)
	w.call(0, "run b")
	same(t, 1, len(w.Pulls()))
}

func TestSomebodysPullRequestCountsThoughGitHidesIt(t *testing.T) {
	t.Parallel()
	for name, hide := range map[string]func(*world){
		"its ref": func(w *world) { w.Git("config", "uploadpack.hideRefs", "refs/pull") },
		"its merge base": func(w *world) {
			orphan := w.Git("-c", "user.name=a", "-c", "user.email=a@example.invalid", "commit-tree", "-m", "Start anew", "refs/pull/1/head^{tree}")
			w.Git("update-ref", "refs/pull/1/head", strings.TrimSpace(orphan))
		},
	} {
		w := simpleWorld(t)
		w.Propose("bump", "", sandbox.Files{master: recipe("a", "h200", "v0.21.0")})
		hide(w)
		w.execute(t.Context(), "run")
		if len(w.Pulls()) > 1 {
			t.Errorf("without %s, ours opened beside it", name)
		}
	}
}

func TestAPullRequestWithoutItsMarkerStillCounts(t *testing.T) {
	t.Parallel()
	for config, waits := range map[string]string{noCanary + "limits: {open: 1}": "b wait budget", "": "b wait canary"} {
		w := newWorld(t, twoImages, recipe("a", "h200", "v0.20.0")+recipe("b", "h200", "v0.20.0"), config)
		w.call(0, "run")
		w.Rewrite(1, "My own words.")
		o := w.call(0, "run")
		same(t, []string{"a hold marker-lost", waits}, o.actions())
		contains(t, o.stderr, "lost its marker")
	}
}

func TestAPullRequestWithoutItsMarkerCountsThoughItIsNoLongerWanted(t *testing.T) {
	slow(t)
	const held = "holds: [{recipes: a}]\n"
	for config, waits := range map[string]string{noCanary + "limits: {per-sku: 1}": "b wait sku-limit", "": "b wait canary"} {
		w := opened(newWorld(t, twoImages, recipe("a", "h200", "v0.20.0")+recipe("b", "h200", "v0.20.0")+recipe("c", "b200", "v0.21.0"), config))
		w.Rewrite(1, "My own words.")
		w.Commit(sandbox.Main, "Hold a", sandbox.Files{settings: held + config, master: strings.ReplaceAll(w.Read(sandbox.Main, master), "v0.21.0", "v0.20.0")})
		same(t, []string{"imagebump/a-h200-v0.21.0 hold marker-lost", waits, "c open newer-image"}, w.call(0, "run").actions())
		contains(t, w.execute(t.Context(), "run").stdout, "a-h200-v0.21.0")
	}
}

func TestWhatHappensDuringAnOpeningIsSeen(t *testing.T) {
	slow(t)
	commit := func(files sandbox.Files) func(*world) {
		return func(w *world) { w.Commit(sandbox.Main, "Meanwhile", files) }
	}
	bumped := sandbox.Files{master: recipe("a", "h200", "v0.21.0")}
	for name, act := range map[string]func(*world){
		"a hold":                  commit(sandbox.Files{settings: "holds: [{recipes: a}]"}),
		"the same bump":           commit(bumped),
		"somebody's pull request": func(w *world) { w.Propose("bump", "", bumped) },
	} {
		for push := range int64(2) {
			t.Run(fmt.Sprint(name, " at push ", push+1), func(t *testing.T) {
				t.Parallel()
				w := simpleWorld(t).overHTTP()
				w.Inject(sandbox.Fault(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
					act(w)
					next.ServeHTTP(rw, r)
				}).Times(1).After(push).On("POST", "git-receive-pack"), sandbox.GitServer)
				same(t, []string{"a none overtaken"}, w.call(0, "run").actions())
				w.call(0, "run")
				for _, p := range w.Pulls() {
					same(t, 0, len(p.Labels))
				}
			})
		}
	}
}

func TestNoPushFollowsALabel(t *testing.T) {
	slow(t)
	w := simpleWorld(t)
	w.before(func() { w.SetLabels(1, sandbox.SweepLabel) }, "GET", "/pulls/1")
	same(t, []string{"a none overtaken"}, w.call(0, "run").actions())
	same(t, sandbox.Running, w.pull(1).Sweeps()[0].State)

	w = simpleWorld(t)
	w.LosesLabelRuns = true // As if its checks were slow to show.
	w.call(0, "run")
	w.appendEntry()
	w.Clock.Advance(9 * time.Minute)
	w.run("a none sweep-running")
	w.Clock.Advance(time.Minute)
	same(t, []string{"a rebuild conflict"}, w.call(0, "run").actions())
}

func TestARefusalEndsTheWrites(t *testing.T) {
	t.Parallel()
	for place, service := range map[string]sandbox.Service{"/pulls": sandbox.GitHubAPI, "git-receive-pack": sandbox.GitServer} {
		w := newWorld(t, twoImages, recipe("a", "h200", "v0.20.0")+recipe("b", "b200", "v0.20.0"), "").overHTTP()
		w.Inject(sandbox.Status(http.StatusForbidden).On("POST", place), service)
		same(t, []string{opens, "b wait refused"}, w.call(1, "run").actions())
	}
}

func TestTheSameRejectionThreeTimesEndsTheWrites(t *testing.T) {
	slow(t)
	var recipes string
	for _, key := range []string{"a", "b", "c", "d"} {
		recipes += recipe(key, "h200", "v0.20.0")
	}
	w := newWorld(t, twoImages, recipes, "")
	w.Inject(sandbox.Status(http.StatusUnprocessableEntity).On("POST", "/pulls"), sandbox.GitHubAPI)
	same(t, "d wait refused", w.call(1, "run").actions()[3])
	same(t, 3, strings.Count(w.Git("branch", "--list", "imagebump/*"), "\n"))
}

func TestARefusalEndsTheTidying(t *testing.T) {
	slow(t)
	w := newWorld(t, twoImages, recipe("a", "h200", "v0.20.0")+recipe("b", "b200", "v0.20.0"), "").overHTTP()
	w.Inject(sandbox.Status(http.StatusUnprocessableEntity).On("POST", "/pulls"), sandbox.GitHubAPI)
	w.call(1, "run")
	w.Clock.Advance(25 * time.Hour)
	w.Commit(sandbox.Main, "Hold all", sandbox.Files{settings: "holds: [{recipes: '*'}]"})
	w.Inject(sandbox.Status(http.StatusForbidden).On("POST", "git-receive-pack"), sandbox.GitServer)
	same(t, 1, strings.Count(w.call(0, "run").stderr, "was not deleted"))
}

func TestEachRefusedPushGetsItsOwnAdvice(t *testing.T) {
	slow(t)
	reject := func(script string) *world {
		w := simpleWorld(t)
		must(t, os.MkdirAll(filepath.Join(w.Path(), "hooks"), 0o700))
		must(t, os.WriteFile(filepath.Join(w.Path(), "hooks", "pre-receive"), []byte("#!/bin/sh\n"+script), 0o700))
		return w.overHTTP()
	}
	w := reject("test -e seen && exit 0; touch seen; echo 'Unable to determine if workflow can be created or updated due to timeout'; exit 1")
	w.call(0, "run")
	w.wantFinished(w.pull(1))
	contains(t, reject("echo 'refusing to allow a GitHub App to create or update workflow'; exit 1").call(1, "run").stderr, "write access to workflows")
	contains(t, reject("echo GH013; exit 1").call(1, "run").stderr, "the repository's rules")
	w = simpleWorld(t)
	w.Commit("imagebump", "Try the bot", sandbox.Files{"notes.md": "mine"})
	contains(t, w.call(1, "run").stderr, "a branch named imagebump exists")
}

func TestRelabellingTouchesOnlyOurLabel(t *testing.T) {
	t.Parallel()
	w := simpleWorld(t)
	procedures["relabelling"](w)
	w.before(func() { w.SetLabels(1, sandbox.SweepLabel, "do-not-merge") }, "/labels")
	w.call(0, "run")
	same(t, []string{"do-not-merge", sandbox.SweepLabel}, w.pull(1).Labels)
}

func TestAPullRequestThatAPersonClosedAndReopenedIsTheirs(t *testing.T) {
	t.Parallel()
	w := simpleWorld(t)
	w.neverSwept("run")
	w.Decline(1)
	w.Reopen(1)
	w.release("v0.22.0")
	w.run("a hold reopened")
}

// busyWorld has other people's pull requests: 100 open, and 5,000 closed after ours.
func busyWorld(t testing.TB) *world {
	w := newWorld(t, twoImages, recipe("a", "h200", "v0.20.0")+recipe("b", "b200", "v0.20.0"), "")
	w.call(0, "run")
	w.Decline(2)
	w.Git("branch", "--delete", "--force", w.pull(2).Branch)
	w.Clock.Advance(time.Hour)
	for i := range 5100 {
		if number := w.Propose(fmt.Sprint("topic", i), "", nil); i < 5000 {
			w.Decline(number)
		}
	}
	return w
}

func TestAQuietRunInABusyRepositoryIsCheap(t *testing.T) {
	slow(t)
	w := busyWorld(t)
	quiet := func(want string) {
		t.Helper()
		w.Clock.Advance(time.Hour)
		w.call(0, "run")
		w.Requests()
		same(t, []string{want, "b wait declined"}, w.call(0, "run").actions())
		requests := w.Requests()
		n := sandboxtest.Count(requests, "github ")
		if t.Logf("%s: %d API requests", want, n); n > 12 || n != sandboxtest.Count(requests, "github GET") {
			t.Error("want at most 12 and no write")
		}
	}
	quiet("a none sweep-running")
	for _, end := range []struct {
		state sandbox.State
		want  string
	}{{sandbox.Failed, "a none sweep-failed"}, {sandbox.Cancelled, "a none sweep-stopped"}, {sandbox.Green, "a none sweep-green"}} {
		w.EndSweep(1, end.state, engineLog, measured("a", "v0.21.0", 100))
		quiet(end.want)
		w.Rerun(1)
	}
	w.EndSweep(1, sandbox.Green, "")
	w.Commit(w.pull(1).Branch, "Fix a flag", sandbox.Files{"fix": "x"})
	w.EndSweep(1, sandbox.Green, "", measured("a", "v0.21.0", 100))
	quiet("a hold human-commits")
}

func TestANullListOfCommentsBringsNoSecondOne(t *testing.T) {
	slow(t)
	w := failedWorld(t, "")
	w.call(0, "run")
	w.Inject(sandbox.Answer("null").On("GET", "/comments"), sandbox.GitHubAPI)
	w.call(1, "run")
	w.onlyComment(1)
}

func TestOurLabelIsNotAddedBesideAPersonsSweepLabel(t *testing.T) {
	slow(t)
	w := simpleWorld(t)
	w.LosesLabelRuns = true
	heal := w.Inject(sandbox.Status(http.StatusUnprocessableEntity).On("POST", "/labels"), sandbox.GitHubAPI)
	w.call(1, "run")
	heal()
	w.SetLabels(1, "sweep-enabled")
	w.Clock.Advance(2 * time.Hour)
	w.run("a none never-swept")
}

func TestTheBranchOfARefusedOpeningIsDeleted(t *testing.T) {
	slow(t)
	w := simpleWorld(t)
	heal := w.Inject(sandbox.Status(http.StatusForbidden).On("POST", "/pulls"), sandbox.GitHubAPI)
	w.call(1, "run")
	heal()
	w.Clock.Advance(25 * time.Hour)
	w.release("v0.22.0")
	w.run(opens)
	w.wantOneFinished()
}

func TestAnEarlierCommitMayHaveARunWithoutChecks(t *testing.T) {
	slow(t)
	w := simpleWorld(t)
	w.neverSwept("run")
	w.Inject(sandbox.Hollow().On(w.pull(1).Head+"/check-runs"), sandbox.GitHubAPI)
	w.SetLabels(1)
	w.Commit(w.pull(1).Branch, "Fix a flag", sandbox.Files{"fix": "x"})
	w.run("a hold human-commits")
}
