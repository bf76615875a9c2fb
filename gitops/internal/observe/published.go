package observe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"

	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/retry"
	"github.com/imagebump/imagebump/internal/verdict"
)

// addPublished takes the recipes that no earlier sweep serves from the published results.
func (r EvidenceReader) addPublished(ctx context.Context, e *verdict.Evidence, moves []verdict.Move) {
	if r.Policy.Published == "" || e.Problem.Code == verdict.Unreachable {
		return
	}
	var models []string
	for _, row := range verdict.MissingRows(e.After, e.Before) {
		if !row.IsEval() && !row.Agentic {
			models = lists.Add(models, verdict.DisplayName(row.Model))
		}
	}
	for _, model := range models {
		rows, err := readPublished(ctx, r.Repo, r.Policy.Published, model)
		if err != nil {
			r.Log.Warn("the published results were not read", "model", model, "error", err)
			e.Problem = verdict.Problem{Code: verdict.PublishedUnread}
			return
		}
		measured := lists.Where(rows, func(row verdict.Row) bool {
			return slices.ContainsFunc(e.After, func(after verdict.Row) bool { return after.RecipeID == row.RecipeID })
		})
		oldImages := verdict.Side{Image: func(m verdict.Move) string { return m.From }}
		rows = verdict.Baseline(verdict.Select(measured, moves, oldImages, bump.SameImage), e.After, moves)
		if rows = verdict.MissingRows(rows, e.Before); len(rows) > 0 {
			e.Before, e.Published = append(e.Before, rows...), r.Policy.Published
		}
	}
	if e.Published != "" { // The API asks not to be polled, so this is the last look.
		e.Problem = verdict.Problem{}
	}
}

// readPublished sends no token. A model that the API does not know has no rows.
func readPublished(ctx context.Context, repo *Repo, address, model string) ([]verdict.Row, error) {
	const largest = 64 << 20
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address+"?model="+url.QueryEscape(model), nil)
	if err != nil {
		return nil, err
	}
	response, err := retry.Download(request, largest, repo.Log, repo.Clock)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
	case http.StatusBadRequest:
		return nil, nil
	default:
		return nil, errors.New("the answer was " + response.Status)
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, largest))
	if err != nil {
		return nil, fmt.Errorf("reading the answer: %w", err)
	}
	return verdict.ReadPublished(data)
}
