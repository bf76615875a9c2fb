package gitops

import (
	"context"

	"github.com/imagebump/imagebump/gitops/internal/apply"
	"github.com/imagebump/imagebump/gitops/internal/remote"
	"github.com/imagebump/imagebump/internal/base/steer"
)

// Publish makes the dashboard issue show the sections, and returns its URL. It
// writes only when they differ from what it shows.
func (r *Repo) Publish(ctx context.Context, title string, sections []string) (string, error) {
	return apply.Publish(ctx, r.remote, nil, func(steer.Board) steer.Page { return steer.Page{Title: title, Sections: sections} })
}

// ReadBoard returns the dashboard's ticks, with those of the edit that has started this run, if one has.
func (r *Repo) ReadBoard(ctx context.Context, edit steer.Edit) (board steer.Board, err error) {
	*r.dashboards, err = r.remote.FindDashboards(ctx)
	return remote.BoardOf(*r.dashboards, edit), err
}

// WriteBoard is [Repo.Publish] for a dashboard with boxes. draw is given the board
// as it is just before the write, and may be called several times.
func (r *Repo) WriteBoard(ctx context.Context, draw func(steer.Board) steer.Page) (string, error) {
	return apply.Publish(ctx, r.remote, *r.dashboards, draw)
}
