package apply

import (
	"context"
	"errors"
	"time"

	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/gitops/internal/observe"
	"github.com/imagebump/imagebump/internal/dashboard"
	"github.com/imagebump/imagebump/internal/github"
)

// Publish makes the dashboard issue show a page, and returns its URL. seen are the
// dashboards as the run has read them, if it has. Unless they show the page already
// they are read again just before the write, so that draw can keep a newer tick.
func Publish(ctx context.Context, repo *observe.Repo, seen []github.Post, draw func(dashboard.Board) dashboard.Page) (string, error) {
	render := func(dashboards []github.Post) (title, body string) {
		board := observe.BoardOf(dashboards, dashboard.Edit{})
		page := draw(board)
		spell := func(seen time.Time) string {
			page.Seen = seen
			return marker.Marker{Kind: marker.KindDashboard, Scope: repo.Scope(), Board: page.Memory}.Below(page.Sections)
		}
		if unchanged := spell(board.Seen); len(dashboards) > 0 && marker.SameText(unchanged, dashboards[0].Body) {
			return page.Title, unchanged
		}
		return page.Title, spell(board.Updated)
	}
	if _, body := render(seen); len(seen) == 1 && !seen[0].Closed && marker.SameText(seen[0].Body, body) {
		return seen[0].URL, nil
	}
	if err := repo.Forge.Pace(ctx); err != nil {
		return "", err
	}
	ours, err := repo.FindDashboards(ctx)
	if err != nil {
		return "", err
	}
	if len(ours) == 0 {
		title, body := render(nil)
		created, err := repo.Forge.CreateIssue(ctx, title, body)
		if err != nil {
			return "", err
		}
		if ours, _ = repo.Dashboards(ctx); len(ours) < 2 { // Unless another first run made one too.
			return created.URL, nil
		}
	}
	if _, body := render(ours); ours[0].Closed {
		err = repo.Forge.ReopenIssue(ctx, ours[0].Number, body)
	} else if !marker.SameText(ours[0].Body, body) {
		err = repo.Forge.EditIssue(ctx, ours[0].Number, body)
	}
	for _, twin := range ours[1:] {
		err = errors.Join(err, repo.Forge.CloseIssue(ctx, twin.Number))
	}
	return ours[0].URL, err
}
