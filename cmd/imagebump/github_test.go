package main

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/imagebump/imagebump/gitops"
	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

const compose = "services:\n  llm:\n    image: " + vllm + ":v0.20.0\n"

func TestARunWithoutJobsIsNoSweep(t *testing.T) {
	slow(t)
	w := simpleWorld(t)
	w.neverSwept("run")
	w.appendEntry()
	w.call(0, "run") // The rebuild's push starts the only run of its commit.
	w.EndSweep(1, sandbox.Jobless, "")
	w.Clock.Advance(2 * time.Hour)
	w.run("a relabel lost-race")
}

func TestATokenWithoutTheChecksAPI(t *testing.T) {
	slow(t)
	w := newWorld(t, twoImages, recipe("a", "h200", "v0.20.0"), oneRetry)
	w.NoChecksAPI = true
	opened(w).Clock.Advance(time.Hour)
	w.run("a none sweep-running")
	w.EndSweep(1, sandbox.Failed, clusterLog)
	w.run("a retry cluster-fault")
	w.EndSweep(1, sandbox.Green, "")
	w.run("a none sweep-green")
	contains(t, w.execute(t.Context(), "doctor").stdout, "may not read check runs")
}

func TestCommitStatusesCount(t *testing.T) {
	slow(t)
	for state, want := range map[string]string{"success": "green", "pending": "running", "failure": "failed", "error": "failed"} {
		w := worldOf(t, sandboxtest.New(t, twoImages), sandbox.Files{"compose.yaml": compose})
		w.NoWorkflow = true
		opened(w).SetChecks(1, map[string]string{"lint": "success"})
		w.SetStatuses(1, map[string]string{"other-ci": state})
		same(t, want, w.call(0, "run").PullRequests[0].Sweep)
		w.writesNothing("run")
	}
}

func TestAPinInAWorkflowStopsNoOther(t *testing.T) {
	slow(t)
	w := worldOf(t, sandboxtest.New(t, twoImages), sandbox.Files{".github/workflows/a.yml": compose, "compose.yaml": compose})
	must(t, w.RefuseWorkflows())
	for range 2 {
		o := w.call(1, "run")
		contains(t, o.stderr, "permission-workflows: write")
		same(t, 1, len(w.openPulls()))
		contains(t, w.Issues()[0].Body, "may not change workflow files")
	}
	writeFiles(t, w.dir, sandbox.Files{settings: "pull-request: {reviewers: [example/team]}\n"})
	w.execute(t.Context(), "init")
	contains(t, readFile(t, w.dir, ".github/workflows/imagebump.yml"), "\n          permission-workflows: write", "\n          permission-members: read")
}

func TestATeamThatCannotBeAskedCostsNoPersonsReview(t *testing.T) {
	slow(t)
	w := newWorld(t, twoImages, recipe("a", "h200", "v0.20.0"), "pull-request: {reviewers: [maintainer, example/team]}")
	w.NoTeams = true
	contains(t, w.call(0, "run").stderr, "permission-members: read")
	same(t, []string{"maintainer"}, w.pull(1).Reviewers)
}

func TestRunsAtOnceLeaveOneComment(t *testing.T) {
	slow(t)
	w := swept(sandbox.Green, simpleWorld(t))
	const runs = 3
	var posting, running sync.WaitGroup
	posting.Add(runs)
	w.Inject(sandbox.Fault(func(rw http.ResponseWriter, r *http.Request, github http.Handler) {
		posting.Done()
		posting.Wait() // Each has looked, and seen no comment.
		github.ServeHTTP(rw, r)
	}).On("POST", "/comments"), sandbox.GitHubAPI)
	for range runs {
		running.Go(func() { w.execute(t.Context(), "run") })
	}
	running.Wait()
	w.onlyComment(1)
}

func TestARefusedRetryIsNotAlwaysTheTokensFault(t *testing.T) {
	slow(t)
	w := failedWorld(t, oneRetry)
	w.Clock.Advance(31 * day)
	o := w.call(0, "run")
	contains(t, w.onlyComment(1), "over a month ago")
	lacks(t, o.stderr+w.onlyComment(1), "write access")

	w = failedWorld(t, oneRetry)
	w.Inject(sandbox.Fault(func(rw http.ResponseWriter, r *http.Request, github http.Handler) {
		w.Rerun(1)
		github.ServeHTTP(rw, r)
	}).On("POST", "rerun"), sandbox.GitHubAPI)
	o = w.call(0, "run")
	same(t, "a none overtaken", o.actions()[0])
	lacks(t, o.stderr+w.onlyComment(1), "write access")
}

func TestTheDoctorReadsTheRules(t *testing.T) {
	slow(t)
	pattern := func(p sandbox.Pattern) func(*world) { return func(w *world) { w.Patterns = []sandbox.Pattern{p} } }
	for name, c := range map[string]struct {
		prepare func(*world)
		code    int
		says    string
	}{
		"a ruleset wants signatures":  {func(w *world) { w.BaseRules = []string{"required_signatures"} }, 1, "signed commits"},
		"protection wants signatures": {func(w *world) { w.SignedBase = true }, 1, "signed commits"},
		"a branch's name":             {pattern(sandbox.Pattern{Type: "branch_name_pattern", Operator: "starts_with", Text: "feature/"}), 1, "branch_name_pattern"},
		"a message":                   {pattern(sandbox.Pattern{Type: "commit_message_pattern", Operator: "regex", Text: `^JIRA-\d+`}), 1, "commit_message_pattern"},
		"an address":                  {pattern(sandbox.Pattern{Type: "committer_email_pattern", Operator: "ends_with", Text: "@example.com"}), 1, "committer_email_pattern"},
		"a pattern that we fit":       {pattern(sandbox.Pattern{Type: "commit_message_pattern", Operator: "contains", Text: "WIP", Negate: true}), 0, "none forbids"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := simpleWorld(t)
			c.prepare(w)
			contains(t, w.call(c.code, "doctor").stdout, c.says)
		})
	}
}

func TestThousandsOfPinsFitOnePullRequest(t *testing.T) {
	slow(t)
	files := sandbox.Files{}
	for i := range 5000 {
		files[fmt.Sprintf("deploy/%d.yaml", i%50)] += fmt.Sprintf("%.12x:\n  image: %s:v0.20.0\n", sha256.Sum256(fmt.Append(nil, i)), vllm)
	}
	w := worldOf(t, sandboxtest.New(t, twoImages), files)
	w.NoWorkflow = true
	opened(w).Commit(sandbox.Main, "Tune", sandbox.Files{"deploy/0.yaml": files["deploy/0.yaml"] + "  tuned: true\n"})
	o := w.call(0, "run").PullRequests
	same(t, []any{1, gitops.ActionRebuild, 5000}, []any{len(o), o[0].Action, len(o[0].Keys)})
	same(t, 5000, strings.Count(w.Diff(1), "v0.21.0"))
	w.Decline(1)
	same(t, "declined", w.call(0, "run").PullRequests[0].Reason)
}
