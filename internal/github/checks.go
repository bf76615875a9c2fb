package github

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/retry"
)

// A Check is a check run. For a job of GitHub Actions, ID is the job's too.
type Check struct {
	ID, Suite  int64
	Name, URL  string
	Pending    bool
	Conclusion string
	Started    time.Time
}

// Checks returns the check runs of a commit. A fine-grained personal token may
// not read any, and gets the jobs of the commit's workflow runs instead.
func (c *Actions) Checks(ctx context.Context, commit string) (checks []Check, err error) {
	if !c.JobsOnly {
		checks, err = c.checks(ctx, "listing check runs", "commits/"+commit+"/check-runs")
		if Status(err) != http.StatusForbidden {
			return checks, err
		}
	}
	runs, runsErr := c.Runs(ctx, commit)
	if runsErr != nil {
		return nil, cmp.Or(err, runsErr)
	}
	c.JobsOnly = true
	for _, run := range runs {
		jobs, err := c.Jobs(ctx, run)
		if err != nil {
			return nil, err
		}
		if !run.Finished() { // More of its jobs may be to come.
			jobs = append(jobs, Check{Suite: run.Suite, Pending: true})
		}
		checks = append(checks, jobs...)
	}
	return checks, nil
}

// Jobs returns those of a run's last attempt.
func (c *Actions) Jobs(ctx context.Context, run Run) ([]Check, error) {
	jobs, err := c.checks(ctx, fmt.Sprintf("listing the jobs of run %d", run.ID), fmt.Sprintf("actions/runs/%d/jobs", run.ID))
	for i := range jobs {
		jobs[i].Suite = run.Suite
	}
	return jobs, err
}

// checks reads check runs or jobs, which have the same fields.
func (c *Actions) checks(ctx context.Context, what, path string) ([]Check, error) {
	total := 0
	checks, err := all(what, func(page int) ([]checkJSON, *github.Response, error) {
		var answer struct {
			Total  int         `json:"total_count"`
			Checks []checkJSON `json:"check_runs"`
			Jobs   []checkJSON `json:"jobs"`
		}
		resp, err := c.do(ctx, http.MethodGet, pageOf(path, page), nil, &answer)
		total = answer.Total
		if answer.Jobs != nil {
			return answer.Jobs, resp, err
		}
		return answer.Checks, resp, err
	})
	if err == nil && len(checks) < total {
		return nil, doubtful(what)
	}
	return lists.Map(checks, func(r checkJSON) Check {
		return Check{ID: r.ID, Suite: r.Suite.ID, Name: r.Name, URL: r.URL, Pending: r.Status != "completed", Conclusion: r.Conclusion, Started: r.Started}
	}), err
}

// Statuses returns the latest commit status of each context, as if it were a check run without an ID.
func (c *Actions) Statuses(ctx context.Context, commit string) ([]Check, error) {
	statuses, err := all("listing commit statuses", func(page int) ([]statusJSON, *github.Response, error) {
		var answer struct {
			Statuses []statusJSON `json:"statuses"`
		}
		resp, err := c.do(ctx, http.MethodGet, pageOf("commits/"+commit+"/status", page), nil, &answer)
		return answer.Statuses, resp, err
	})
	conclusions := map[string]string{"success": "success", "failure": "failure", "error": "failure"}
	return lists.Map(statuses, func(s statusJSON) Check {
		return Check{Name: s.Context, URL: s.URL, Pending: s.State == "pending", Conclusion: conclusions[s.State], Started: s.Created}
	}), err
}

// logTail is how much of a log is read: a job's last words are its telling ones.
const logTail = 4 << 20

// Log returns the end of a job's log.
func (c *Actions) Log(ctx context.Context, job int64) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	what := fmt.Sprintf("reading the log of job %d", job)
	req, err := c.api.NewRequest(http.MethodGet, fmt.Sprintf("repos/%s/%s/actions/jobs/%d/logs", c.owner, c.name, job), nil)
	if err != nil {
		return "", err
	}
	resp, err := c.http.Transport.RoundTrip(req.WithContext(ctx))
	if err != nil {
		return "", explain(what, err)
	}
	defer resp.Body.Close()
	if location, err := resp.Location(); err == nil {
		return c.download(ctx, what, location.String(), fmt.Sprintf("bytes=-%d", logTail))
	}
	if err := github.CheckResponse(resp); err != nil {
		return "", explain(what, err)
	}
	log, err := io.ReadAll(resp.Body) // The transport has bounded it.
	return string(log[max(len(log)-logTail, 0):]), err
}

// download sends no token, and keeps the signed URL out of errors.
func (c *connection) download(ctx context.Context, what, url, span string) (string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", explain(what, err)
	}
	req.Header.Set("Range", span)
	resp, err := retry.Download(req, 4*logTail, c.log, c.clock) // A store may ignore every range.
	if err != nil {
		return "", explain(what, err)
	}
	defer resp.Body.Close()
	// Some stores know no suffix ranges, but their answer tells where the end begins.
	if fromStart := fmt.Sprintf("bytes=%d-", resp.ContentLength-logTail); resp.ContentLength > logTail && !strings.HasSuffix(span, "-") {
		return c.download(ctx, what, url, fromStart)
	}
	if resp.StatusCode >= http.StatusBadRequest {
		return "", &Error{resp.StatusCode, fmt.Sprintf("%s: the log store answered %d; run again later", what, resp.StatusCode)}
	}
	log, err := io.ReadAll(resp.Body)
	return string(log), explain(what, err)
}
