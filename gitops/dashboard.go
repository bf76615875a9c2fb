package gitops

import (
	"context"

	"github.com/imagebump/imagebump/gitops/internal/apply"
	"github.com/imagebump/imagebump/gitops/internal/observe"
	"github.com/imagebump/imagebump/internal/dashboard"
)

// ReadBoard returns the dashboard's ticks, with those of the edit that has started this run, if one has.
func (r *Repo) ReadBoard(ctx context.Context, edit dashboard.Edit) (board dashboard.Board, err error) {
	r.dashboards, err = r.remote.FindDashboards(ctx)
	return observe.BoardOf(r.dashboards, edit), err
}

// WriteBoard makes the dashboard show a page, and returns its URL. draw is given the board
// as it is just before the write, and may be called several times.
func (r *Repo) WriteBoard(ctx context.Context, draw func(dashboard.Board) dashboard.Page) (string, error) {
	return apply.Publish(ctx, r.remote, r.dashboards, draw)
}
