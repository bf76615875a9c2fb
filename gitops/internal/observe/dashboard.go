package observe

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/internal/dashboard"
	"github.com/imagebump/imagebump/internal/github"
	"github.com/imagebump/imagebump/internal/lists"
)

// Dashboards returns the open ones, oldest first.
func (r *Repo) Dashboards(ctx context.Context) ([]github.Post, error) {
	return r.Forge.FindIssues(ctx, func(issue github.Post) bool { return r.isDashboard(ctx, issue) })
}

// FindDashboards returns the open ones, or failing that the one that was closed last.
func (r *Repo) FindDashboards(ctx context.Context) ([]github.Post, error) {
	for range 2 { // One list without it is no proof.
		if open, err := r.Dashboards(ctx); err != nil || len(open) > 0 {
			return open, err
		}
	}
	closed, err := r.Forge.LatestClosedIssues(ctx)
	return lists.First(lists.Where(closed, func(issue github.Post) bool { return r.isDashboard(ctx, issue) }), 1), err
}

func (r *Repo) isDashboard(ctx context.Context, issue github.Post) bool {
	m, _ := marker.Read(issue.Body)
	return m.Kind == marker.KindDashboard && cmp.Or(m.Scope, r.Scope()) == r.Scope() && r.trusts(ctx, issue)
}

// BoardOf reads the first of the dashboards. GitHub cannot make a write depend on what
// was read, so a rewrite may have covered a tick; the edit that made it still has it.
func BoardOf(dashboards []github.Post, edit dashboard.Edit) dashboard.Board {
	if len(dashboards) == 0 {
		return dashboard.Board{}
	}
	board := boardIn(dashboards[0].Body)
	board.Updated = dashboards[0].Updated
	if edit.Number != dashboards[0].Number || !isCovered(edit, dashboards[0].Body, board.Seen) {
		return board
	}
	earlier, later := boardIn(edit.Before).Ticks, boardIn(edit.After).Ticks
	if dashboard.Has(earlier, dashboard.PauseBox) && !dashboard.Has(later, dashboard.PauseBox) {
		board.Resumed = true
		board.Ticks = lists.Where(board.Ticks, func(t dashboard.Tick) bool { return t.Box != dashboard.PauseBox })
	}
	for _, tick := range later {
		if !dashboard.Has(earlier, tick.Box) && !dashboard.Has(board.Ticks, tick.Box) {
			tick.Covered = true
			board.Ticks = append(board.Ticks, tick)
		}
	}
	return board
}

func boardIn(body string) dashboard.Board {
	m, _ := marker.Read(body)
	return dashboard.Board{Ticks: dashboard.Ticks(body, m.Board.Offered), Memory: m.Board}
}

// isCovered reports whether the bot has written over an edit that it had not read.
// Otherwise the body has what a person did last, and that wins.
func isCovered(edit dashboard.Edit, body string, seen time.Time) bool {
	isRewritten := !marker.SameText(dashboard.WithoutTicks(body), dashboard.WithoutTicks(edit.After))
	return isRewritten && (edit.At.IsZero() || !seen.After(edit.At))
}

// IsPaused reads the dashboard's pause box afresh.
func (r *Repo) IsPaused(ctx context.Context, edit dashboard.Edit) (bool, error) {
	dashboards, err := r.FindDashboards(ctx)
	if err != nil {
		return false, fmt.Errorf("the dashboard may say to pause: %w", err)
	}
	return dashboard.Has(BoardOf(dashboards, edit).Ticks, dashboard.PauseBox), nil
}
