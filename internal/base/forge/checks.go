package forge

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/imagebump/imagebump/internal/base/lists"
)

// A Check is a check run. For a job of GitHub Actions, ID is the job's too.
type Check struct {
	ID, Suite  int64
	Name, URL  string
	Pending    bool
	Conclusion string
	Started    time.Time
}

// Checks returns the check runs of a commit.
func (c *Client) Checks(ctx context.Context, commit string) ([]Check, error) {
	const what = "listing check runs"
	total := 0
	checks, err := all(what, func(page int) ([]checkJSON, *github.Response, error) {
		var answer struct {
			Total  int         `json:"total_count"`
			Checks []checkJSON `json:"check_runs"`
		}
		resp, err := c.do(ctx, http.MethodGet, pageOf("commits/"+commit+"/check-runs", page), nil, &answer)
		total = answer.Total
		return answer.Checks, resp, err
	})
	if err == nil && len(checks) < total {
		return nil, doubtful(what)
	}
	return lists.Map(checks, func(r checkJSON) Check {
		return Check{r.ID, r.Suite.ID, r.Name, r.URL, r.Status != "completed", r.Conclusion, r.Started}
	}), err
}

// logTail is how much of a log is read: a job's last words are its telling ones.
const logTail = 4 << 20

// Log returns the end of a job's log.
func (c *Client) Log(ctx context.Context, job int64) (string, error) {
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
		return download(ctx, what, location.String(), fmt.Sprintf("bytes=-%d", logTail))
	}
	if err := github.CheckResponse(resp); err != nil {
		return "", explain(what, err)
	}
	log, err := io.ReadAll(resp.Body) // The transport has bounded it.
	return string(log[max(len(log)-logTail, 0):]), err
}

// download sends no token, and keeps the signed URL out of errors.
func download(ctx context.Context, what, url, span string) (string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", explain(what, err)
	}
	req.Header.Set("Range", span)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return "", explain(what, err)
	}
	defer resp.Body.Close()
	// Some stores know no suffix ranges, but their answer tells where the end begins.
	if fromStart := fmt.Sprintf("bytes=%d-", resp.ContentLength-logTail); resp.ContentLength > logTail && !strings.HasSuffix(span, "-") {
		return download(ctx, what, url, fromStart)
	}
	if resp.StatusCode >= http.StatusBadRequest {
		return "", &Error{resp.StatusCode, fmt.Sprintf("%s: the log store answered %d; run again later", what, resp.StatusCode)}
	}
	log, err := io.ReadAll(io.LimitReader(resp.Body, 4*logTail)) // A store may ignore every range.
	return string(log), explain(what, err)
}
