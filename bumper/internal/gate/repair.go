package gate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/bumper/internal/engine"
	"github.com/imagebump/imagebump/bumper/internal/launch"
	"github.com/imagebump/imagebump/bumper/internal/pin"
	"github.com/imagebump/imagebump/bumper/internal/site"
	"github.com/imagebump/imagebump/bumper/internal/tag"
	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/reason"
	"github.com/imagebump/imagebump/internal/base/text"
)

// rejection repairs a flag that the target rejects, or objects to it.
func (c comparison) rejection(ctx context.Context, flag launch.Flag) Verdict {
	what := c.before.Rejects(c.after, use(flag))
	doubt := note(Rejected, flag.Place(), text.MayBeRejected(what, flag.File.Path, flag.Line)).about(flag.Name)
	if c.isApproximate() {
		return doubt
	}
	last, replacement := c.history(ctx, flag)
	if replacement != "" && c.canRename(flag, replacement) && !c.env.Preflight.NoRepair {
		r := Repair{flag, replacement, c.dependants(ctx, flag, replacement)}
		if len(r.Needs) == 0 || !c.env.SkipPreflight {
			v := note(Renamed, flag.Place(), text.Renamed(flag.Name, replacement, flag.File.Path, flag.Line))
			v.Repairs, v.Edits = []Repair{r}, []site.Edit{flag.Renamed(replacement)}
			return v
		}
	}
	if c.env.SkipPreflight {
		return doubt
	}
	cure := "change it there"
	if replacement != "" {
		cure = "rename it to " + replacement
	}
	if last != "" {
		cure += fmt.Sprintf(", or go to the last release that takes it: imagebump bump %s %s %s", c.move.To.Product.Engine, last, c.move.Pin.Key)
	}
	v := object(reason.FlagRejected, flag.Site, "%s rejects %s, which %s passes; %s", engine.Revision(c.move.To.Tag), what, flag.Place(), cure)
	v.Objections[0].Suggestion = replacement
	v.Objections[0].Subject, v.Objections[0].Words = flag.Name, text.Rejected(what, flag.File.Path, flag.Line)
	return v
}

// history reads back from the target for the last release that takes a flag, and
// for the name that it, or else the pin's version, gives as the flag's alias.
func (c comparison) history(ctx context.Context, flag launch.Flag) (last, replacement string) {
	const mostRead = 12
	from, to, library := c.move.From.Tag, c.move.To.Tag, c.env.Preflight.Library
	between := lists.Where(library.Releases(ctx, c.move.To.Product), func(t tag.Tag) bool {
		return (to.Kind != tag.Release || t.Compare(to) < 0) && (from.Kind != tag.Release || t.Compare(from) > 0)
	})
	for _, release := range lists.First(between, mostRead) {
		accepts, err := library.Accepts(ctx, c.move.To.Product, release)
		if err != nil || c.before.Rejects(accepts, use(flag)) != "" {
			continue
		}
		if from.Kind == tag.Release { // Nothing says that a release is newer than a nightly.
			last = release.Name
		}
		replacement = accepts.Replacement(c.after, flag.Name)
		break
	}
	return last, cmp.Or(replacement, c.before.Replacement(c.after, flag.Name))
}

// canRename wants the values to fit the new name, which the command must not have yet.
func (c comparison) canRename(flag launch.Flag, name string) bool {
	choices := c.after.Lookup(name).Choices
	return flag.Editable() &&
		!slices.ContainsFunc(flag.Values, func(value string) bool {
			return len(choices) > 0 && !slices.Contains(choices, value) && !strings.Contains(value, "\x00")
		}) &&
		!slices.ContainsFunc(c.used, func(other launch.Flag) bool {
			return other.Name == name && other.File == flag.File && other.Command == flag.Command
		})
}

// dependants returns the other pins that pass this very flag, and whose version
// is not known to take the new name.
func (c comparison) dependants(ctx context.Context, flag launch.Flag, name string) []*pin.Pin {
	return lists.Where(c.env.Pins, func(other *pin.Pin) bool {
		if other == c.move.Pin || !passes(other, flag) {
			return false
		}
		home := c.env.Preflight.Products.Of(other.Image)
		if home == nil || home.Upstream != c.move.To.Product.Upstream {
			return true
		}
		version := home.Parse(other.Image.Tag)
		accepts, err := c.env.Preflight.Library.Accepts(ctx, home, version)
		return err != nil || engine.IsApproximate(version) || !accepts.Has(name)
	})
}

func passes(p *pin.Pin, flag launch.Flag) bool {
	linked := slices.ContainsFunc(p.Links, func(link pin.Link) bool {
		path, _ := link.Resolve()
		return path == flag.File.Path
	})
	if len(p.Links) > 0 && !linked { // Its companions need not be read.
		return false
	}
	return slices.ContainsFunc(p.Launches(), func(l *launch.Launch) bool {
		return l.File.Path == flag.File.Path && slices.ContainsFunc(l.Flags, func(f launch.Flag) bool { return f.Offset == flag.Offset })
	})
}

// unmet says why a move's repair would break a pin that it needs, or returns "".
func (m Move) unmet(moving map[*pin.Pin]*Move) string {
	for _, r := range m.Repairs {
		for _, other := range r.Needs {
			if theirs := moving[other]; theirs == nil || theirs.target == nil || !theirs.target.Has(r.To) {
				return fmt.Sprintf("%s rejects %s, which %s passes, and it cannot be renamed to %s: %s uses that file too, on a version without the new name; move both, or give each a file of its own",
					engine.Revision(m.To.Tag), r.Flag.Name, r.Flag.Place(), r.To, other.Key)
			}
		}
	}
	return ""
}
