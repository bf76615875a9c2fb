package gitops

import (
	"cmp"
	"context"
	"errors"

	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/internal/base/forge"
)

// Publish makes the dashboard issue show the sections, and returns its URL. It
// writes only when they differ from what it shows.
func (r *Repo) Publish(ctx context.Context, title string, sections []string) (string, error) {
	ours, err := r.dashboards(ctx)
	if err == nil && len(ours) == 0 { // One list without it is no proof.
		ours, err = r.dashboards(ctx)
	}
	if err != nil {
		return "", err
	}
	body := marker.Marker{Kind: marker.KindDashboard, Scope: r.scope()}.Below(sections)
	if len(ours) == 0 {
		created, err := r.forge.CreateIssue(ctx, title, body)
		if err != nil {
			return "", err
		}
		if ours, _ = r.dashboards(ctx); len(ours) < 2 { // Unless another first run made one too.
			return created.URL, nil
		}
	}
	if !sameText(ours[0].Body, body) {
		err = r.forge.EditIssue(ctx, ours[0].Number, body)
	}
	for _, twin := range ours[1:] {
		err = errors.Join(err, r.forge.CloseIssue(ctx, twin.Number))
	}
	return ours[0].URL, err
}

// dashboards returns the open ones, oldest first.
func (r *Repo) dashboards(ctx context.Context) ([]forge.Post, error) {
	return r.forge.FindIssues(ctx, func(issue forge.Post) bool {
		m, _ := marker.Read(issue.Body)
		return m.Kind == marker.KindDashboard && cmp.Or(m.Scope, r.scope()) == r.scope() && r.trusts(ctx, issue)
	})
}
