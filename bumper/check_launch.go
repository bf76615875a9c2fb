package bumper

import (
	"context"
	"slices"

	"github.com/imagebump/imagebump/internal/lint"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/repo"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/text"
)

// launches lints those of a pin if the change touches them, and returns what the base did not have.
func (c checker) launches(ctx context.Context, p *repo.Pin) []lint.Diagnostic {
	preflight, old := c.gates.Preflight, c.before[p.Key]
	version, hasEngine := preflight.VersionOf(p)
	if !hasEngine || preflight.Off || !preflight.Library.HasSource() && !preflight.Required {
		return nil
	}
	isTouched := old == nil || !old.Image.Same(p.Image) || launch.Summary(old.Launches()) != launch.Summary(p.Launches())
	if !isTouched {
		return nil
	}
	var known []lint.Diagnostic
	version = preflight.Identify(ctx, p)
	pinned := version
	if old != nil {
		if earlier, had := preflight.VersionOf(old); had && earlier.Product.Upstream == version.Product.Upstream {
			pinned = preflight.Identify(ctx, old)
			known, _ = preflight.Lint(ctx, old, pinned, pinned) // A failure shows below too.
		}
	}
	found, failure := preflight.Lint(ctx, p, pinned, version)
	if failure != nil {
		return []lint.Diagnostic{lint.Found(reason.LookupFailed, lint.Error, p.Sites[0], "%v; %s", failure, text.SourceAdvice)}
	}
	return lists.Where(found, func(d lint.Diagnostic) bool {
		if d.Rule == reason.NotRead || d.Rule == reason.NotChecked {
			if preflight.Required { // The change needs the proof, whatever the base had.
				return true
			}
			if d.Rule == reason.NotChecked || d.Site.Place() == p.Place() && old == nil { // A new pin need have no launch.
				return false
			}
		}
		i := slices.IndexFunc(known, func(k lint.Diagnostic) bool {
			return k.Rule == d.Rule && k.Subject == d.Subject && k.Severity >= d.Severity && k.Site.Place().Path == d.Site.Place().Path
		})
		if i >= 0 {
			known = slices.Delete(known, i, i+1)
		}
		return i < 0
	})
}

// notAmong returns the findings of lint that the gates have not made already.
func notAmong(findings, linted []lint.Diagnostic) []lint.Diagnostic {
	return lists.Where(linted, func(d lint.Diagnostic) bool {
		return !slices.ContainsFunc(findings, func(f lint.Diagnostic) bool { return f.Rule == d.Rule && f.Site.Overlaps(d.Site) })
	})
}
