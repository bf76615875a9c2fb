package analysis

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/bumper/internal/diagnostic"
	"github.com/imagebump/imagebump/bumper/internal/engine"
	"github.com/imagebump/imagebump/bumper/internal/launch"
	"github.com/imagebump/imagebump/bumper/internal/tag"
	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/reason"
	"github.com/imagebump/imagebump/internal/base/text"
)

// Flags is the name of the analyzer on which "checked" rests.
const Flags = "flags"

// flags compares what is passed with what both versions accept. Only a difference
// between the two counts, so a flag that we fail to find in both raises no alarm.
var flags = Analyzer{Name: Flags, Run: func(ctx context.Context, p *Pass) error {
	used := launch.FlagsOf(p.Launches, p.Target.Product.Engine)
	if len(used) == 0 || !p.changesVersion() {
		return nil
	}
	before, after, err := ofBoth(ctx, p, engine.Version.Flags)
	if err != nil {
		return err
	}
	c := flagComparison{Pass: p, before: before, after: after, used: used}
	if err := before.Comparable(after); err != nil && slices.ContainsFunc(used, c.isLost) {
		return text.InVersion(p.Target.Revision(), err)
	}
	seen := map[string]bool{}
	for _, flag := range used {
		switch accepted := after.Lookup(flag.Name); {
		case c.isLost(flag):
			p.Report(c.rejection(ctx, flag))
		case accepted != nil && accepted.Deprecated && !seen[flag.Name]:
			words := text.Deprecated(flag.Name, accepted.Successor, flag.File.Path, flag.Line)
			p.Report(diagnostic.Said(reason.FlagDeprecated, diagnostic.Note, flag.Site, words).About(flag.Name))
		}
		seen[flag.Name] = true
	}
	return nil
}}

// A flagComparison is a pass, with what its two versions accept.
type flagComparison struct {
	*Pass
	before, after *engine.Accepts
	used          []launch.Flag
}

func use(flag launch.Flag) engine.Use {
	return engine.Use{Name: flag.Name, Values: flag.Values, Keys: flag.Keys}
}

func (c flagComparison) isLost(flag launch.Flag) bool {
	return engine.Lost(c.before, c.after, use(flag)) != ""
}

func (c flagComparison) rejection(ctx context.Context, flag launch.Flag) diagnostic.Diagnostic {
	what := engine.Lost(c.before, c.after, use(flag))
	if c.Pinned.IsApproximate() || c.Target.IsApproximate() {
		return diagnostic.Said(reason.FlagRejected, diagnostic.Note, flag.Site, text.MayBeRejected(what, flag.File.Path, flag.Line)).About(flag.Name)
	}
	last, replacement := c.history(ctx, flag)
	cure := "change it there"
	if replacement != "" {
		cure = "rename it to " + replacement
	}
	if last != "" {
		cure += fmt.Sprintf(", or go to the last release that takes it: imagebump bump %s %s %s", c.Target.Product.Engine, last, c.Key)
	}
	d := diagnostic.New(reason.FlagRejected, diagnostic.Error, flag.Site, "%s rejects %s, which %s passes; %s", c.Target.Revision(), what, flag.Place(), cure)
	d.Words, d.Subject, d.Suggestion = text.Rejected(what, flag.File.Path, flag.Line), flag.Name, replacement
	if replacement != "" && c.canRename(flag, replacement) {
		d.Fix = &diagnostic.Fix{Edit: flag.Renamed(replacement), From: flag.Name, To: replacement}
	}
	return d
}

// history reads back from the target for the last release that takes a flag, and
// for the name that it, or else the pin's version, gives as the flag's alias.
func (c flagComparison) history(ctx context.Context, flag launch.Flag) (last, replacement string) {
	const mostRead = 12
	from, to := c.Pinned.Tag, c.Target.Tag
	between := lists.Where(c.Target.Releases(ctx), func(v engine.Version) bool {
		return (to.Kind != tag.Release || v.Tag.Compare(to) < 0) && (from.Kind != tag.Release || v.Tag.Compare(from) > 0)
	})
	for _, release := range lists.First(between, mostRead) {
		accepts, err := release.Flags(ctx)
		if err != nil || engine.Lost(c.before, accepts, use(flag)) != "" {
			continue
		}
		if from.Kind == tag.Release { // Nothing says that a release is newer than a nightly.
			last = release.Tag.Name
		}
		replacement = accepts.Replacement(c.after, flag.Name)
		break
	}
	return last, cmp.Or(replacement, c.before.Replacement(c.after, flag.Name))
}

// canRename wants the values to fit the new name, which the command must not have yet.
func (c flagComparison) canRename(flag launch.Flag, name string) bool {
	choices := c.after.Lookup(name).Choices
	return flag.Editable() &&
		!slices.ContainsFunc(flag.Values, func(value string) bool {
			return len(choices) > 0 && !slices.Contains(choices, value) && !strings.Contains(value, "\x00")
		}) &&
		!slices.ContainsFunc(c.used, func(other launch.Flag) bool {
			return other.Name == name && other.File == flag.File && other.Command == flag.Command
		})
}
