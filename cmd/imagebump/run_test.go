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

const (
	opens = "a open newer-image"
	week  = 7 * 24 * time.Hour
)

func nightly(n int) string { return fmt.Sprintf("nightly-%040x", 0xabc000+n) }

func TestAnOpeningTakesItsStepsInOrder(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoImages, recipe("a", "h200", "v0.20.0"), "pull-request: {labels: [images], reviewers: [octo]}").overHTTP()
	w.HeadLag = 3
	must(t, os.WriteFile(filepath.Join(w.dir, master), []byte("unsaved: work"), 0o600))
	checkout := func() string {
		return w.inCheckout("for-each-ref") + w.inCheckout("status", "--porcelain", "--branch") + readFile(t, w.dir, ".git/config")
	}
	before := checkout()
	w.call(0, "run")
	var order []string
	var last time.Time
	for _, r := range w.Requests() {
		if r.Write {
			order = append(order, filepath.Base(r.Path))
		}
		if r.Write && r.Service == sandbox.GitHubAPI {
			if r.At.Sub(last) < time.Second {
				t.Errorf("%s came %v after the last write", r.Path, r.At.Sub(last))
			}
			last = r.At
		}
	}
	same(t, "git-receive-pack pulls labels requested_reviewers git-receive-pack labels issues", strings.Join(order, " "))
	w.wantFinished(w.pull(1))
	same(t, []string{sandbox.SweepLabel, "images"}, w.pull(1).Labels)
	same(t, before, checkout())
	w.run("a none sweep-running")
}

func TestASweptPullRequestIsLeftAlone(t *testing.T) {
	slow(t)
	for state, reason := range map[sandbox.State]string{sandbox.Running: "sweep-running", sandbox.Green: "sweep-green", sandbox.Cancelled: "sweep-stopped"} {
		w := simpleWorld(t)
		w.run(opens)
		head := w.pull(1).Head
		w.EndSweep(1, state, "")
		w.appendEntry()
		w.release("v0.22.0")
		w.run("a none " + reason)
		same(t, head, w.pull(1).Head)
	}
}

func TestAnUnrelatedCommitCausesNoWrite(t *testing.T) {
	t.Parallel()
	w := simpleWorld(t)
	w.neverSwept("run")
	w.Commit(sandbox.Main, "Add notes", sandbox.Files{"notes.md": "unrelated"})
	same(t, []string{"a none never-swept"}, w.writesNothing("run").actions())
}

func TestAMergedBumpIsNotOfferedAgain(t *testing.T) {
	slow(t)
	w := simpleWorld(t)
	w.run(opens)
	w.Merge(1)
	w.run()
	w.Commit(sandbox.Main, "Revert the bump", sandbox.Files{master: recipe("a", "h200", "v0.20.0")})
	w.run("a wait declined")
	w.release("v0.22.0")
	w.run(opens)
}

func TestAClosedBumpIsNotOfferedAgain(t *testing.T) {
	slow(t)
	w := simpleWorld(t)
	w.run(opens)
	w.Decline(1)
	for range 101 {
		w.Decline(w.Propose("old", "", nil))
	}
	w.run("a wait declined")
	w.Rewrite(1, "Not this one.")
	w.run("a wait declined")
	w.release("v0.22.0")
	w.run(opens)
}

func TestANightlyFamilyRestsAfterADecline(t *testing.T) {
	slow(t)
	w := newWorld(t, vllm+":"+nightly(1)+" 2", recipe("a", "h200", nightly(0)), "")
	w.run(opens)
	w.Decline(1)
	w.Registry.Push(vllm, nightly(2), w.Clock.Now(), "amd64")
	w.run("a wait resting")
	w.Clock.Advance(week)
	w.run(opens)
}

func TestAPersonsWorkSurvives(t *testing.T) {
	slow(t)
	fix := sandbox.Files{"run.sh": "--new-flag"}
	for name, act := range map[string]func(w *world, branch string) string{
		"a commit":     func(w *world, branch string) string { return w.Commit(branch, "Fix a flag", fix) },
		"an amendment": func(w *world, branch string) string { return w.Amend(branch, fix) },
	} {
		t.Run(name, func(t *testing.T) {
			w := simpleWorld(t)
			w.neverSwept("run")
			w.SetLabels(1)
			theirs := act(w, w.pull(1).Branch)
			w.appendEntry()
			w.release("v0.22.0")
			w.run("a hold human-commits")
			w.Commit(sandbox.Main, "Bump by hand", sandbox.Files{master: recipe("a", "h200", "v0.22.0")})
			w.run("a hold human-commits")
			same(t, theirs, w.openPulls()[0].Head)
		})
	}
}

func TestACommitDuringTheRunSurvives(t *testing.T) {
	slow(t)
	for name, change := range map[string]func(*world){"a rebuild": (*world).appendEntry, "a replacement": func(w *world) { w.release("v0.22.0") }} {
		t.Run(name, func(t *testing.T) {
			w := simpleWorld(t).overHTTP()
			w.neverSwept("run")
			change(w)
			branch, theirs := w.pull(1).Branch, make(chan string, 1)
			w.Inject(sandbox.Fault(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
				theirs <- w.Commit(branch, "Fix a flag", sandbox.Files{"run.sh": "--new-flag"})
				next.ServeHTTP(rw, r)
			}).Times(1).When(sandbox.IsWrite), sandbox.GitServer, sandbox.GitHubAPI)
			w.call(0, "run")
			w.call(0, "run")
			w.run("a hold human-commits")
			same(t, <-theirs, w.openPulls()[0].Head)
		})
	}
}

func TestWhatTheBaseNoLongerNeedsIsClosed(t *testing.T) {
	slow(t)
	for reason, recipes := range map[string]string{"reached": recipe("a", "h200", "v0.21.0"), "recipe-gone": recipe("b", "h200", "v0.21.0")} {
		w := simpleWorld(t)
		w.run(opens)
		w.Commit(sandbox.Main, "Change by hand", sandbox.Files{master: recipes})
		w.run("a none sweep-running")
		w.EndSweep(1, sandbox.Green, "")
		w.run("a close " + reason)
		contains(t, w.pull(1).Comments[0].Body, "Closing this pull request", "关闭此 PR")
		same(t, "", w.Git("branch", "--list", "imagebump/*"))
	}
}

func TestAReopenedPullRequestIsAPersons(t *testing.T) {
	t.Parallel()
	w := simpleWorld(t)
	w.neverSwept("run")
	w.Commit(sandbox.Main, "Bump by hand", sandbox.Files{master: recipe("a", "h200", "v0.21.0")})
	w.run("a close reached")
	w.Reopen(1)
	w.run("a hold reopened")
}

func TestANeverSweptPullRequestIsMended(t *testing.T) {
	slow(t)
	for name, c := range map[string]struct {
		change func(*world)
		want   []string
	}{
		"a conflict":      {(*world).appendEntry, []string{"a rebuild conflict"}},
		"a newer release": {func(w *world) { w.release("v0.22.0") }, []string{"a replace newer-release", opens}},
		"a lost race":     {func(w *world) { w.Clock.Advance(time.Hour) }, []string{"a relabel lost-race"}},
		"a pruned tag":    {func(w *world) { w.release("v0.20.1"); w.Registry.Prune(vllm, "v0.21.0") }, []string{"a replace pruned", opens}},
	} {
		t.Run(name, func(t *testing.T) {
			w := simpleWorld(t)
			w.neverSwept("run")
			c.change(w)
			w.run(c.want...)
			same(t, 1, len(w.openPulls()))
			w.wantFinished(w.openPulls()[0])
		})
	}
}

func TestTheLabelIsPutBackOnlyOnce(t *testing.T) {
	slow(t)
	w := simpleWorld(t)
	w.LosesLabelRuns = true
	for _, want := range []string{opens, "a relabel lost-race", "a none never-swept"} {
		w.run(want)
		w.Clock.Advance(2 * time.Hour)
	}
}

func TestAPersonsLabelsStand(t *testing.T) {
	slow(t)
	w := simpleWorld(t)
	w.neverSwept("run")
	w.SetLabels(1)
	w.Clock.Advance(2 * time.Hour)
	w.run("a hold label-removed")

	w = simpleWorld(t)
	heal := w.Inject(sandbox.Status(http.StatusForbidden).On("POST", "/labels"), sandbox.GitHubAPI)
	w.call(1, "run")
	heal()
	w.SetLabels(1, "sweep-enabled")
	w.run("a none sweep-running")
	same(t, []string{"sweep-enabled"}, w.pull(1).Labels)
}

func TestSomebodyElsesPullRequestGoesFirst(t *testing.T) {
	slow(t)
	w := newWorld(t, twoImages, recipe("a", "h200", "v0.20.0")+recipe("b", "b200", "v0.20.0"), "")
	w.Propose("broken", "", sandbox.Files{master: "a: ["})
	rival := w.Propose("bump", "", sandbox.Files{master: recipe("a", "h200", "v0.21.0") + recipe("b", "b200", "v0.20.0") + "# more\n"})
	same(t, fmt.Sprint("#", rival), w.run("a wait other-pr", "b open newer-image").PullRequests[0].WaitsFor)
	w.Clock.Advance(31 * 24 * time.Hour)
	w.run("b none sweep-running", opens)
}

func TestAForkCannotPoseAsTheBot(t *testing.T) {
	slow(t)
	genuine := simpleWorld(t)
	genuine.run(opens)
	w := simpleWorld(t)
	w.Decline(w.Propose(genuine.pull(1).Branch, genuine.pull(1).Body, nil))
	w.run(opens)
}

func TestTheBudget(t *testing.T) {
	slow(t)
	recipes := recipe("a", "h200", "v0.20.0") + recipe("b", "h200", "v0.20.0") + recipe("c", "b200", "v0.20.0") + recipe("d", "b300", "v0.20.0") + recipe("e", "h100", "v0.19.0")
	w := newWorld(t, twoImages, recipes, noCanary+"limits: {open: 3, per-sku: 1}")
	want := []string{"e open newer-image", opens, "b wait budget", "c open newer-image", "d wait budget"}
	same(t, want, w.call(0, "report").actions())
	w.run(want...)
	w.Merge(1)
	w.run("a none sweep-running", "c none sweep-running", "b wait budget", "d open newer-image")
	w.Merge(3)
	w.run("a none sweep-running", "d none sweep-running", "b wait sku-limit")
}

func TestTheCanary(t *testing.T) {
	slow(t)
	const waits, follows = "wait canary", "open newer-image"
	fail := func(log string) func(*world) { return func(w *world) { w.EndSweep(1, sandbox.Failed, log) } }
	for name, c := range map[string]struct {
		then func(*world)
		b, c string
	}{
		"green":               {func(w *world) { w.EndSweep(1, sandbox.Green, "") }, follows, follows},
		"merged":              {func(w *world) { w.Merge(1) }, follows, follows},
		"a cluster's failure": {fail(clusterLog), waits, waits},
		"an engine's failure": {fail(engineLog), follows, waits},
		"stopped":             {func(w *world) { w.EndSweep(1, sandbox.Cancelled, "") }, follows, waits},
		"closed":              {func(w *world) { w.Decline(1) }, follows, waits},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, twoImages, recipe("a", "h200", "v0.20.0")+recipe("b", "h200", "v0.20.0")+recipe("c", "h200", "v0.20.0"), "")
			w.run(opens, "b "+waits, "c "+waits)
			c.then(w)
			got := w.call(0, "run").actions()
			same(t, []string{"b " + c.b, "c " + c.c}, got[len(got)-2:])
			w.writesNothing("run")
		})
	}
}

func TestFollowersTakeTheCanarysNightly(t *testing.T) {
	slow(t)
	w := newWorld(t, vllm+":"+nightly(1)+" 2", recipe("a", "h200", nightly(0))+recipe("b", "h200", nightly(0)), "")
	w.run(opens, "b wait canary")
	w.Registry.Push(vllm, nightly(2), w.Clock.Now(), "amd64")
	w.EndSweep(1, sandbox.Green, "")
	same(t, []string{vllm + ":" + nightly(1)}, w.run("a none sweep-green", "b open newer-image").PullRequests[1].Images)
}

func TestDraftsHoldNoTurn(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoImages, recipe("a", "h200", "v0.20.0")+recipe("b", "h200", "v0.20.0"), "pull-request: {draft: true}")
	w.run(opens, "b open newer-image")
	w.Clock.Advance(2 * time.Hour)
	w.run("a none never-swept", "b none never-swept")
}

func TestDiagnosis(t *testing.T) {
	slow(t)
	w := newWorld(t, twoImages, recipe("a", "h200", "v0.20.0")+recipe("b", "b200", "v0.20.0")+recipe("c", "b300", "v0.20.0")+recipe("d", "h100", "v0.20.0"),
		`sweep: {signatures: [{pattern: "NCCL.*timeout", cause: cluster, advice: Check the fabric.}]}`)
	w.call(0, "run")
	w.EndSweep(1, sandbox.Failed, strings.Repeat("noise\n", 2<<20)+"``` @alice /sweep "+sandbox.Token+" No space left on device\n")
	w.EndSweep(2, sandbox.Failed, clusterLog)
	w.EndSweep(3, sandbox.Failed, "something new\n")
	w.EndSweep(4, sandbox.Failed, "NCCL watchdog timeout\n")
	w.Comment(2, `<!-- imagebump:v1 {"kind":"diagnosis"} -->`)
	w.run("a diagnose sweep-failed", "b diagnose sweep-failed", "c diagnose sweep-failed", "d diagnose sweep-failed")
	comment := w.pull(1).Comments[0].Body
	contains(t, comment, "**the cluster**", "集群问题", "No space left on device", "Failed in the same way: #2.")
	for _, live := range []string{"@alice", " /sweep", "``` ", sandbox.Token} {
		if strings.Contains(comment, live) {
			t.Errorf("%q is live in:\n%s", live, comment)
		}
	}
	contains(t, w.pull(3).Comments[0].Body, "no known cause")
	contains(t, w.pull(4).Comments[0].Body, "Check the fabric.")
	w.release("v0.22.0")
	same(t, "a replace newer-release", w.call(0, "run").actions()[0])
	same(t, 4, len(w.openPulls()))
}

func TestAFailedNightlyIsReplacedAfterTheInterval(t *testing.T) {
	slow(t)
	w := newWorld(t, vllm+":"+nightly(1)+" 2", recipe("a", "h200", nightly(0)), "")
	w.run(opens)
	w.EndSweep(1, sandbox.Failed, "")
	w.Registry.Push(vllm, nightly(2), w.Clock.Now(), "amd64")
	w.run("a diagnose sweep-failed")
	contains(t, w.pull(1).Comments[0].Body, "its log is not available")
	w.Clock.Advance(week)
	w.run("a replace newer-nightly", opens)
}

func TestTheDashboardChangesOnlyWithItsContent(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoImages, recipe("a", "h200", "v0.19.0")+recipe("b", "h200", "v0.20.0")+recipe("c", "h200", "v0.20.0 # imagebump: hold ask @alice | now"), "")
	w.run(opens, "b wait canary")
	contains(t, w.Issues()[0].Body, "| #1 | `a-h200` |", "the canary #1 goes first", "金丝雀 #1", "- `a` · `vllm-openai:v0.19.0`", "ask @alice | now`")
	w.Clock.Advance(3 * week)
	w.writesNothing("run")
	w.EndSweep(1, sandbox.Failed, clusterLog)
	w.run("a diagnose sweep-failed", "b wait canary")
	same(t, 1, len(w.Issues()))
	contains(t, w.Issues()[0].Body, "## Failed / 失败")
	if strings.Contains(w.Issues()[0].Body, "%!") {
		t.Errorf("a phrase is garbled in:\n%s", w.Issues()[0].Body)
	}
}

func TestABumpsPullRequestIsNeverReplaced(t *testing.T) {
	slow(t)
	w := newWorld(t, twoImages, recipe("a", "h200", "v0.21.0"), "limits: {open: 0}")
	w.neverSwept("bump vllm v0.20.0 --allow-downgrade --yes")
	same(t, []string{"a none exists"}, w.writesNothing("bump vllm v0.20.0 --allow-downgrade --yes").actions())
	w.release("v0.22.0")
	w.appendEntry()
	w.run("a rebuild conflict")
	w.wantFinished(w.pull(1))
	w.EndSweep(1, sandbox.Failed, engineLog)
	w.run("a diagnose sweep-failed")
	w.Decline(1)
	same(t, []string{"a open requested"}, w.call(0, "bump vllm v0.20.0 --allow-downgrade --yes").actions())
}

func TestASiblingThatCameLateWaitsAndSaysSo(t *testing.T) {
	slow(t)
	w := simpleWorld(t)
	w.run(opens)
	w.Commit(sandbox.Main, "Add a sibling", sandbox.Files{master: recipe("a", "h200", "v0.20.0") + recipe("a-mtp", "h200", "v0.20.0")})
	contains(t, w.execute(t.Context(), "run").stdout, "was opened without it", "a-mtp  v0.20.0 → v0.21.0")
	w.Merge(1)
	w.run("a-mtp open newer-image")
}

func TestAPullRequestThatTheBaseHalfReachedIsRebuiltForTheRest(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoImages, recipe("a", "h200", "v0.20.0")+recipe("a-mtp", "h200", "v0.20.0"), "")
	w.neverSwept("run")
	w.Commit(sandbox.Main, "Bump one by hand", sandbox.Files{master: recipe("a", "h200", "v0.21.0") + recipe("a-mtp", "h200", "v0.20.0")})
	w.appendEntry()
	same(t, []string{"a-mtp rebuild conflict"}, w.call(0, "run").actions())
	w.wantFinished(w.pull(1))
	contains(t, w.Diff(1), "+- config-keys:\n+    - a-mtp\n+  description:")
}

func TestAFloatingTagsDigestMovesOnceInTheInterval(t *testing.T) {
	slow(t)
	w := newWorld(t, vllm+":nightly 1", recipe("a", "h200", "nightly@sha256:"+strings.Repeat("0", 64)), "")
	w.run(opens)
	w.Merge(1)
	w.Registry.Push(vllm, "nightly", w.Clock.Now(), "amd64")
	w.run("a wait resting")
	w.Clock.Advance(week)
	w.run(opens)
}

func TestWithoutALabelOrAChangelog(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoImages, recipe("a", "h200", "v0.20.0"), "{changelog: off, dashboard: false, sweep: {label: off}, pull-request: {languages: [en]}}").overHTTP()
	w.call(0, "run")
	same(t, []string{"POST git-receive-pack", "POST pulls"}, w.writes())
	same(t, master+"\n", w.Diff(1, "--name-only"))
	same(t, "[Klaud Cold] Update a vLLM image to v0.21.0", w.pull(1).Title)
	w.run("a none never-swept")
}

func TestRecipesInASubfolder(t *testing.T) {
	t.Parallel()
	w := worldOf(t, sandboxtest.New(t, twoImages), sandbox.Files{"sub/" + master: recipe("a", "h200", "v0.20.0"), "sub/" + changelog: oldEntry, "top.md": "stays"})
	w.dir = filepath.Join(w.dir, "sub")
	w.run(opens)
	same(t, "sub/"+master+"\nsub/"+changelog+"\n", w.Diff(1, "--name-only"))
}

func TestAFilterLeavesOtherPullRequestsAlone(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoImages, recipe("a", "h200", "v0.20.0")+recipe("b", "b200", "v0.20.0"), "")
	w.neverSwept("run")
	w.appendEntry()
	same(t, []string{"b rebuild conflict"}, w.call(0, "run b").actions())
	same(t, 2, len(w.openPulls()))
}
