package gate

import (
	"cmp"
	"context"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lint"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/repo"
	"github.com/imagebump/imagebump/internal/repo/launch"
)

// Lint judges the launches of a pin against one version: its own, or one that it might move to.
// The error is a failure of the engine's source.
func (p Preflight) Lint(ctx context.Context, of *repo.Pin, pinned, target engine.Version) ([]lint.Diagnostic, error) {
	result := lint.Judge(ctx, p.SubjectOn(of, cmp.Or(target.Tag.Name, of.Image.Tag)), pinned, target)
	found := result.Diagnostics
	if why := result.FlagsSkipped(); why != nil {
		found = append(found, lint.Found(reason.NotChecked, lint.Note, of.Sites[0], "its flags were not checked: %v", why))
	}
	for i, d := range found {
		found[i].Key = of.Key
		switch {
		case p.Required && (d.Rule == reason.NotChecked || d.Rule == reason.NotRead):
			found[i].Severity = lint.Error
		case d.Severity == lint.Note:
			found[i].Severity = lint.Warning
		}
	}
	return found, result.SourceFailure()
}

// VersionOf returns that of a pin's image, and false for an image that has no engine.
func (p Preflight) VersionOf(of *repo.Pin) (engine.Version, bool) {
	home := p.Products.Linted(of.Image)
	if home == nil {
		return engine.Version{}, false
	}
	t := home.Parse(of.Image.Tag)
	if of.IsPackage { // Nothing that is known of the image applies.
		home = engine.Unnamed(home.Engine)
	}
	return p.Library.Version(home, t), true
}

// EngineOf names the engine that a pin's launches start, whatever its image, or returns "".
func (p Preflight) EngineOf(of *repo.Pin) string {
	if known := p.Products.EngineOf(of.Image); known != "" || !of.Plain {
		return known
	}
	l, starts := lists.Find(of.Read(), func(l *launch.Launch) bool { return l.Engine != "" })
	if starts {
		return l.Engine
	}
	return ""
}

// Identify is VersionOf for a pin that has an engine, with what its image says if its tag does not.
func (p Preflight) Identify(ctx context.Context, of *repo.Pin) engine.Version {
	version, _ := p.VersionOf(of)
	if of.IsVague { // No registry has its stand-in.
		return version
	}
	return version.Asked(ctx, cmp.Or(of.Image.Digest, of.Image.Tag))
}

// Concerns reports whether a difference since some version of its engine bears on a pin.
func (p Preflight) Concerns(ctx context.Context, of *repo.Pin, since string, d engine.Difference) bool {
	own, _ := p.VersionOf(of)
	earlier, _ := own.Other(ctx, since) // It has been compared.
	return p.SubjectOf(of).Concerns(ctx, earlier, d)
}
