package lint

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/text"
)

// defaults notes the declared ones that a move changes, and that a launch leaves unset.
var defaults = Analyzer{Name: "defaults", NeedsLaunch: true, NeedsMove: true, Run: func(ctx context.Context, p *Pass) error {
	launches := launch.Of(p.Launches(), p.engine())
	if len(launches) == 0 {
		return nil
	}
	before, after, err := ofBoth(ctx, p, engine.Version.Flags)
	if err != nil {
		return err
	}
	changed := after.DefaultsSince(before)
	if earlier, later, err := ofBoth(ctx, p, engine.Version.Variables); err == nil { // Early versions declare none.
		changed = append(changed, later.DefaultsSince(earlier)...)
	}
	for _, d := range changed {
		if l, found := lists.Find(launches, func(l *launch.Launch) bool { return RestsOn(l, d, after) }); found {
			words := text.DefaultChanged(d.Setting(), d.From, d.To, d.Keep)
			p.Report(Said(reason.DefaultChanged, Note, cmp.Or(l.Command, p.Sites[0]), words).Shown(p.Target.Evidence(d.Path)))
		}
	}
	return nil
}}

// RestsOn reports whether a launch leaves a setting to its default. That of a key counts only where its flag is passed.
func RestsOn(l *launch.Launch, d engine.Default, accepts *engine.Accepts) bool {
	if !strings.HasPrefix(d.Name, "-") {
		return !slices.ContainsFunc(l.Variables, func(v launch.Variable) bool { return v.Name == d.Name && !v.Conditional })
	}
	passed := lists.Where(l.Flags, func(f launch.Flag) bool {
		name := strings.Replace(f.Name, "--no-", "--", 1)
		return accepts.Lookup(name) == accepts.Lookup(d.Name) || accepts.Lookup(f.Name) == accepts.Lookup(d.Name)
	})
	if d.Key == "" {
		return !slices.ContainsFunc(passed, func(f launch.Flag) bool { return !f.Conditional })
	}
	return len(passed) > 0 && !slices.ContainsFunc(passed, func(f launch.Flag) bool { return slices.Contains(f.Keys, d.Key) })
}
