package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"
)

// A Run is one run of a workflow.
type Run struct {
	ID         int64     `json:"id"`
	Suite      int64     `json:"check_suite_id"`
	Attempt    int       `json:"run_attempt"`
	URL        string    `json:"html_url"`
	Status     string    `json:"status"`
	Conclusion string    `json:"conclusion"`
	Commit     string    `json:"head_sha"`
	Created    time.Time `json:"created_at"`
	Updated    time.Time `json:"updated_at"`
}

// Finished reports whether the run's last attempt has ended.
func (r Run) Finished() bool { return r.Status == "completed" }

// Runs returns the workflow runs of a commit, newest first.
func (c *Actions) Runs(ctx context.Context, commit string) ([]Run, error) {
	return c.runs(ctx, "head_sha="+commit)
}

// BranchRuns returns the workflow runs of all branches of a name, newest first.
func (c *Actions) BranchRuns(ctx context.Context, branch string) ([]Run, error) {
	return c.runs(ctx, "branch="+url.QueryEscape(branch))
}

// Queued counts the workflow runs of the repository that wait for a runner.
// One that has waited for over a day is stuck, as some stay for ever.
func (c *Actions) Queued(ctx context.Context) (int, error) {
	var answer struct {
		Total int `json:"total_count"`
	}
	since := url.QueryEscape(">=" + c.clock.Now().UTC().Add(-24*time.Hour).Format(time.RFC3339))
	if _, err := c.do(ctx, http.MethodGet, "actions/runs?status=queued&per_page=1&created="+since, nil, &answer); err != nil {
		return 0, explain("counting the queued workflow runs for limits.queue", err)
	}
	return answer.Total, nil
}

// Why a run cannot be run again, whatever the token.
var (
	ErrRunning = errors.New("it is running again already")
	ErrTooOld  = errors.New("GitHub runs nothing again that began over a month ago")
)

// Rerun starts another attempt: of the failed jobs, or of all if the run was cancelled.
func (c *Actions) Rerun(ctx context.Context, run Run) error {
	rerun := c.api.Actions.RerunFailedJobsByID
	if run.Conclusion == "cancelled" {
		rerun = c.api.Actions.RerunWorkflowByID
	}
	err := c.write(ctx, fmt.Sprintf("running workflow run %d again", run.ID), func() error {
		_, err := rerun(ctx, c.owner, c.name, run.ID)
		return err
	}, func() (bool, error) {
		runs, err := c.Runs(ctx, run.Commit)
		return !slices.ContainsFunc(runs, func(now Run) bool { return now.ID == run.ID && now.Attempt == run.Attempt && now.Finished() }), err
	})
	switch { // GitHub answers these as it does a token without the permission.
	case Status(err) != http.StatusForbidden:
	case strings.Contains(err.Error(), "already running"):
		return ErrRunning
	case strings.Contains(err.Error(), "over a month ago"):
		return ErrTooOld
	}
	return err
}

func (c *Actions) runs(ctx context.Context, query string) ([]Run, error) {
	runs, err := all("listing workflow runs", func(page int) ([]Run, *github.Response, error) {
		var answer struct {
			Runs []Run `json:"workflow_runs"`
		}
		resp, err := c.do(ctx, http.MethodGet, pageOf("actions/runs?"+query, page), nil, &answer)
		return answer.Runs, resp, err
	})
	slices.SortStableFunc(runs, func(a, b Run) int { return cmp.Compare(b.ID, a.ID) })
	return runs, err
}
