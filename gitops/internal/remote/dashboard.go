package remote

import (
	"cmp"
	"context"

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
	if edit.Number != dashboards[0].Number {
		return board
	}
	earlier := boardIn(edit.Before).Ticks
	for _, tick := range boardIn(edit.After).Ticks {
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
