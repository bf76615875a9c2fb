package remote

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/internal/base/forge"
	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/steer"
)

// Dashboards returns the open ones, oldest first.
func (r *Repo) Dashboards(ctx context.Context) ([]forge.Post, error) {
	return r.Forge.FindIssues(ctx, func(issue forge.Post) bool { return r.isDashboard(ctx, issue) })
}

// FindDashboards returns the open ones, or failing that the one that was closed last.
func (r *Repo) FindDashboards(ctx context.Context) ([]forge.Post, error) {
	for range 2 { // One list without it is no proof.
		if open, err := r.Dashboards(ctx); err != nil || len(open) > 0 {
			return open, err
		}
	}
	closed, err := r.Forge.LatestClosedIssues(ctx)
	return lists.First(lists.Where(closed, func(issue forge.Post) bool { return r.isDashboard(ctx, issue) }), 1), err
}

func (r *Repo) isDashboard(ctx context.Context, issue forge.Post) bool {
	m, _ := marker.Read(issue.Body)
	return m.Kind == marker.KindDashboard && cmp.Or(m.Scope, r.Scope()) == r.Scope() && r.trusts(ctx, issue)
}

// BoardOf reads the first of the dashboards. GitHub cannot make a write depend on what
// was read, so a rewrite may have covered a tick; the edit that made it still has it.
func BoardOf(dashboards []forge.Post, edit steer.Edit) steer.Board {
	if len(dashboards) == 0 {
		return steer.Board{}
	}
	board := boardIn(dashboards[0].Body)
	board.Updated = dashboards[0].Updated
	if edit.Number != dashboards[0].Number || !isCovered(edit, dashboards[0].Body, board.Seen) {
		return board
	}
	earlier, later := boardIn(edit.Before).Ticks, boardIn(edit.After).Ticks
	if steer.Has(earlier, steer.Pause) && !steer.Has(later, steer.Pause) {
		board.Resumed = true
		board.Ticks = lists.Where(board.Ticks, func(t steer.Tick) bool { return t.Box != steer.Pause })
	}
	for _, tick := range later {
		if !steer.Has(earlier, tick.Box) && !steer.Has(board.Ticks, tick.Box) {
			tick.Covered = true
			board.Ticks = append(board.Ticks, tick)
		}
	}
	return board
}

func boardIn(body string) steer.Board {
	m, _ := marker.Read(body)
	return steer.Board{Ticks: steer.Ticks(body, m.Board.Offered), Memory: m.Board}
}

// isCovered reports whether the bot has written over an edit that it had not read.
// Otherwise the body has what a person did last, and that wins.
func isCovered(edit steer.Edit, body string, seen time.Time) bool {
	isRewritten := !marker.SameText(steer.WithoutTicks(body), steer.WithoutTicks(edit.After))
	return isRewritten && (edit.At.IsZero() || !seen.After(edit.At))
}

// IsPaused reads the dashboard's pause box afresh.
func (r *Repo) IsPaused(ctx context.Context, edit steer.Edit) (bool, error) {
	dashboards, err := r.FindDashboards(ctx)
	if err != nil {
		return false, fmt.Errorf("the dashboard may say to pause: %w", err)
	}
	return steer.Has(BoardOf(dashboards, edit).Ticks, steer.Pause), nil
}
