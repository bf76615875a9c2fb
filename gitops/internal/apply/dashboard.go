package apply

import (
	"context"
	"errors"

	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/gitops/internal/remote"
)

// Publish makes the dashboard issue show the sections, and returns its URL. It
// writes only when they differ from what it shows.
func Publish(ctx context.Context, repo *remote.Repo, title string, sections []string) (string, error) {
	ours, err := repo.Dashboards(ctx)
	if err == nil && len(ours) == 0 { // One list without it is no proof.
		ours, err = repo.Dashboards(ctx)
	}
	if err != nil {
		return "", err
	}
	body := marker.Marker{Kind: marker.KindDashboard, Scope: repo.Scope()}.Below(sections)
	if len(ours) == 0 {
		created, err := repo.Forge.CreateIssue(ctx, title, body)
		if err != nil {
			return "", err
		}
		if ours, _ = repo.Dashboards(ctx); len(ours) < 2 { // Unless another first run made one too.
			return created.URL, nil
		}
	}
	if !marker.SameText(ours[0].Body, body) {
		err = repo.Forge.EditIssue(ctx, ours[0].Number, body)
	}
	for _, twin := range ours[1:] {
		err = errors.Join(err, repo.Forge.CloseIssue(ctx, twin.Number))
	}
	return ours[0].URL, err
}
