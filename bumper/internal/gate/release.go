package gate

import (
	"context"
	"slices"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lint"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/repo"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/tag"
	"github.com/imagebump/imagebump/internal/text"
)

// inRelease hints at the release that a nightly or a custom build could leave for.
func inRelease(ctx context.Context, env Env, m Move) Verdict {
	if m.Release == nil || m.Reason == reason.Graduated {
		return Verdict{}
	}
	words := text.InRelease(m.Release.Name)
	if !m.From.Kind.IsNightly() {
		words = text.LaunchInRelease(m.Release.Name)
		if has, _ := env.Preflight.hasCommit(ctx, m.Pin, m.Release.Product, m.Release.Tag); has {
			words = text.BuildInRelease(m.Release.Name)
		}
	}
	return found(lint.Said(reason.InRelease, lint.Note, m.Pin.Sites[0], words))
}

func (p Preflight) hasCommit(ctx context.Context, of *repo.Pin, home *engine.Product, release tag.Tag) (bool, error) {
	return p.Library.Has(ctx, p.Library.Version(home, release), p.Identify(ctx, of))
}

// IsWayBack reports whether a custom build could give way to a release: that has its commit,
// or where upstream has no such commit, it has the model's architecture and takes the launch.
func (p Preflight) IsWayBack(ctx context.Context, of *repo.Pin, home *engine.Product, release tag.Tag) bool {
	if p.Off || !p.Library.HasSource() || home.Upstream == "" {
		return false
	}
	if has, err := p.hasCommit(ctx, of, home, release); err == nil {
		return has
	}
	version, launches := p.Library.Version(home, release), launch.Of(of.Launches(), home.Engine)
	return len(launches) > 0 && !slices.ContainsFunc(launches, func(l *launch.Launch) bool { return !lint.Takes(ctx, version, p.Models, l) })
}
