package sweep

import (
	"strings"
	"testing"

	"github.com/imagebump/imagebump/internal/github"
)

func TestRead(t *testing.T) {
	const link = "check-changelog=success,setup=cancelled,multi-node 1k1k /=cancelled"
	for _, c := range []struct {
		checks            string // name=conclusion, with ; between runs.
		unlabelled, plain bool
		want              State
	}{
		{checks: "", want: Never},
		{checks: "setup=success,single-node a=skipped,lint=failure", want: Never},
		{checks: "setup=", want: Running},
		{checks: "setup=", unlabelled: true, want: Never},
		{checks: "canary / a=success,collect=", want: Running},
		{checks: "agentic a=", unlabelled: true, want: Running},
		{checks: "multi-node a=failure,eval / b=cancelled", want: Failed},
		{checks: "check-changelog=failure", want: Failed},
		{checks: "single-node a=success,single-node b=cancelled", want: Stopped},
		{checks: "single-node a=success;single-node a=skipped", want: Green},
		{checks: "single-node a=failure;single-node a=success", want: Green},
		{checks: "single-node a=cancelled;single-node /=skipped", want: Stopped},
		{checks: "check-changelog=failure;check-changelog=success,single-node a=success", want: Green},
		{checks: "check-changelog=failure,single-node /=skipped;setup=success,single-node a=success", want: Green},
		{checks: link + ";setup=success,single-node 1k1k / a=success", want: Green},
		{checks: link + ";setup=success,single-node 1k1k / a=success;lint=failure", want: Green},
		{checks: "single-node ${{ matrix.name }}=cancelled;single-node a=success", want: Green},
		{checks: "single-node queued=cancelled;single-node a=success", want: Green},
		{checks: "single-node a=success;" + link, want: Green},
		{checks: link, want: Never},
		{checks: link + ";lint=success", want: Never},
		{checks: link + ";setup=success,single-node /=skipped", want: Never},
		{checks: link + ";" + link, want: Stopped},
		{checks: link + ";canary / a=success,single-node 1k1k /=cancelled", want: Stopped},
		{checks: "video / a=success", want: Green},
		{checks: "multi-node a=success,multi-node al-gate / a=failure", want: Green},
		{checks: "multi-node al-gate / a=success", want: Never},
		{checks: "lint=success", plain: true, want: Green},
		{checks: "lint=failure;test=success", plain: true, want: Failed},
	} {
		var checks []github.Check
		for suite, run := range strings.Split(c.checks, ";") {
			for check := range strings.SplitSeq(run, ",") {
				if name, conclusion, ok := strings.Cut(check, "="); ok {
					checks = append(checks, github.Check{Suite: int64(suite + 1), Name: name, Conclusion: conclusion, Pending: conclusion == ""})
				}
			}
		}
		label := "sweep"
		if c.plain {
			label = ""
		}
		rules := Rules{label, []string{"canary /", "single-node ", "multi-node ", "agentic ", "eval /", "video /"}, []string{"al-gate"}, []string{"check-changelog", "setup"}}
		labels := []string{"sweep"}
		if c.unlabelled {
			labels = nil
		}
		if got := rules.ReadChecks(checks, labels).State; got != c.want {
			t.Errorf("%+v is %s", c, got)
		}
	}
}

func TestAReadingNamesTheRunThatSwept(t *testing.T) {
	checks := []github.Check{
		{Suite: 1, Name: "gpu /", Conclusion: "cancelled"}, {Suite: 2, Name: "gpu / a", Conclusion: "failure"},
		{Suite: 2, Name: "gpu / b", Conclusion: "cancelled"}, {Suite: 3, Name: "lint", Conclusion: "failure"},
	}
	if got := (Rules{SweepLabel: "sweep", SweepJobs: []string{"gpu "}}).ReadChecks(checks, nil); got.Suite != 2 || !got.Cancelled || len(got.Failed) != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestWithoutChecks(t *testing.T) {
	ended := func(conclusion string) github.Run { return github.Run{Status: "completed", Conclusion: conclusion} }
	queued, label := github.Run{Status: "queued"}, []string{"sweep"}
	for _, c := range []struct {
		runs   []github.Run
		labels []string
		want   State
	}{
		{nil, label, Never},
		{[]github.Run{queued}, label, Running},
		{[]github.Run{queued, ended("cancelled")}, label, Running},
		{[]github.Run{queued}, nil, Never},
		{[]github.Run{ended("success")}, label, Unreadable},
		{[]github.Run{ended("failure")}, nil, Unreadable},
		{[]github.Run{ended("cancelled")}, label, Unreadable},
		{[]github.Run{ended("action_required"), ended("startup_failure")}, label, Never},
	} {
		if got := WithoutChecks(c.runs, c.labels); got != c.want {
			t.Errorf("%+v with the labels %q is %s, want %s", c.runs, c.labels, got, c.want)
		}
	}
}
