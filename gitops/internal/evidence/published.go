package evidence

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/imagebump/imagebump/gitops/internal/results"
	"github.com/imagebump/imagebump/internal/base/bump"
	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/verdict"
)

// addPublished takes the recipes that no earlier sweep serves from the published results.
func (r Reader) addPublished(ctx context.Context, e *results.Evidence, moves []results.Move) {
	if r.Policy.Published == "" || e.Problem.Code == verdict.Unreachable {
		return
	}
	var models []string
	for _, row := range results.Missing(e.After, e.Before) {
		if !row.IsEval() && !row.Agentic {
			models = lists.Add(models, results.DisplayName(row.Model))
		}
	}
	for _, model := range models {
		rows, err := readPublished(ctx, r.Policy.Published, model)
		if err != nil {
			r.Log.Warn("the published results were not read", "model", model, "error", err)
			e.Problem = verdict.Problem{Code: verdict.PublishedUnread}
			return
		}
		measured := lists.Where(rows, func(row results.Row) bool {
			return slices.ContainsFunc(e.After, func(after results.Row) bool { return after.Recipe == row.Recipe })
		})
		oldImages := results.Side{Image: func(m results.Move) string { return m.From }}
		rows = results.Baseline(results.Select(measured, moves, oldImages, bump.SameImage), e.After, moves)
		if rows = results.Missing(rows, e.Before); len(rows) > 0 {
			e.Before, e.Published = append(e.Before, rows...), r.Policy.Published
		}
	}
	if e.Published != "" { // The API asks not to be polled, so this is the last look.
		e.Problem = verdict.Problem{}
	}
}

// readPublished sends no token. A model that the API does not know has no rows.
func readPublished(ctx context.Context, address, model string) ([]results.Row, error) {
	const patience, largest = time.Minute, 64 << 20
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address+"?model="+url.QueryEscape(model), nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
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
	return results.ReadPublished(data)
}
