package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/retry"
)

// An Artifact is an archive that a workflow run has left.
type Artifact struct {
	ID, Size int64
	Name     string
	Expired  bool
	Created  time.Time
}

// Artifacts returns those of a run. Of several with one name, the newest counts:
// IDs are not in the order of time.
func (c *Actions) Artifacts(ctx context.Context, run int64) ([]Artifact, error) {
	what, total := fmt.Sprintf("listing the artifacts of run %d", run), int64(0)
	found, err := all(what, func(page int) ([]*github.Artifact, *github.Response, error) {
		answer, resp, err := c.api.Actions.ListWorkflowRunArtifacts(ctx, c.owner, c.name, run, &github.ListOptions{Page: page, PerPage: pageSize})
		if answer == nil {
			return nil, resp, err
		}
		total = answer.GetTotalCount()
		return answer.Artifacts, resp, err
	})
	if err == nil && int64(len(found)) < total {
		return nil, doubtful(what)
	}
	artifacts := lists.Map(found, func(a *github.Artifact) Artifact {
		return Artifact{ID: a.GetID(), Size: a.GetSizeInBytes(), Name: a.GetName(), Expired: a.GetExpired(), Created: a.GetCreatedAt().Time}
	})
	slices.SortFunc(artifacts, func(a, b Artifact) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), b.Created.Compare(a.Created), cmp.Compare(b.ID, a.ID))
	})
	return slices.CompactFunc(artifacts, func(a, b Artifact) bool { return a.Name == b.Name }), err
}

// ErrTooLarge means that an artifact passes the caller's limit.
var ErrTooLarge = errors.New("the artifact is too large")

// Download returns an artifact's archive. The store gets no token, and its signed URL stays out of errors.
func (c *Actions) Download(ctx context.Context, a Artifact, limit int64) ([]byte, error) {
	if a.Size > limit {
		return nil, ErrTooLarge
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	what := fmt.Sprintf("downloading artifact %d", a.ID)
	location, answer, err := c.api.Actions.DownloadArtifact(ctx, c.owner, c.name, a.ID, 0)
	if err != nil && answer != nil {
		return nil, &Error{answer.StatusCode, fmt.Sprintf("%s: GitHub answered %d", what, answer.StatusCode)}
	}
	if err != nil {
		return nil, explain(what, err)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, location.String(), nil)
	if err != nil {
		return nil, explain(what, err)
	}
	resp, err := retry.Download(req, limit+1, c.log, c.clock)
	if err != nil {
		return nil, explain(what, err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK { // Not as a status: a 403 of the store says nothing of the token.
		return nil, &Error{text: fmt.Sprintf("%s: the store answered %d", what, resp.StatusCode)}
	}
	archive, err := io.ReadAll(resp.Body)
	if int64(len(archive)) > limit {
		return nil, ErrTooLarge
	}
	return archive, explain(what, err)
}
