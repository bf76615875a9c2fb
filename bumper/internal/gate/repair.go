package gate

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/imagebump/imagebump/internal/lint"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
)

// A Repair gives a flag the name that the target knows it by.
type Repair struct {
	lint.Fix
	// Needs are the other pins that pass this very flag, on a version without the new name.
	Needs []*repo.Pin
}

// dependants returns the other pins that pass this very flag, and whose version
// is not known to take the new name.
func (env Env) dependants(ctx context.Context, of *repo.Pin, fix lint.Fix) []*repo.Pin {
	own, _ := env.Preflight.VersionOf(of)
	return lists.Where(env.Pins, func(other *repo.Pin) bool {
		if other == of || !passes(other, fix.Edit.Site) {
			return false
		}
		version, hasEngine := env.Preflight.VersionOf(other)
		if !hasEngine || version.Product.Upstream != own.Product.Upstream {
			return true
		}
		accepts, err := version.Flags(ctx)
		return err != nil || version.IsApproximate() || !accepts.Has(fix.To)
	})
}

func passes(p *repo.Pin, flag site.Site) bool {
	linked := slices.ContainsFunc(p.Links, func(link repo.Link) bool {
		path, _ := link.Resolve()
		return path == flag.File.Path
	})
	if len(p.Links) > 0 && !linked { // Its companions need not be read.
		return false
	}
	return slices.ContainsFunc(p.Launches(), func(l *launch.Launch) bool {
		return slices.ContainsFunc(l.Flags, func(f launch.Flag) bool { return f.Overlaps(flag) })
	})
}

// unmet says why a move's repair would break a pin that it needs, or returns "".
func (m Move) unmet(moving map[*repo.Pin]*Move) string {
	for _, r := range m.Repairs {
		for _, other := range r.Needs {
			if theirs := moving[other]; theirs == nil || theirs.target == nil || !theirs.target.Has(r.To) {
				return fmt.Sprintf("%s rejects %s, which %s passes, and it cannot be renamed to %s: %s uses that file too, on a version without the new name; move both, or give each a file of its own",
					cmp.Or(m.To.Version.Text, m.To.Name), r.From, r.Edit.Place(), r.To, other.Key)
			}
		}
	}
	return ""
}

// stranger names a file that may reach the flag of a fix, and is part of no launch that
// we know to pass it. Nothing shows that its image takes the new name. It returns "" if there is none.
func (env Env) stranger(fix lint.Fix) string {
	users := env.Preflight.Users(fix.Edit.File)
	if len(users) == 0 {
		return ""
	}
	known := map[string]bool{}
	for _, p := range lists.Where(env.Pins, func(p *repo.Pin) bool { return passes(p, fix.Edit.Site) }) {
		for _, path := range append(launch.Paths(p.Launches()), p.Place().Path) {
			known[path] = true
		}
	}
	user, _ := lists.Find(users, func(path string) bool { return !known[path] })
	return user
}
