package lint

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/tag"
	"github.com/imagebump/imagebump/internal/text"
)

// flags compares what is passed with what the target accepts. In a move only what the pinned version
// took can hold the pin, so a flag that we fail to find in both raises no alarm.
var flags = Analyzer{Name: "flags", NeedsLaunch: true, CanHold: withSource, Run: func(ctx context.Context, p *Pass) error {
	if len(launch.FlagsOf(p.Launches(), p.engine())) == 0 {
		return nil
	}
	before, after, err := ofBoth(ctx, p, engine.Version.Flags)
	if err != nil {
		return err
	}
	j := flagJudge{Pass: p, before: before, after: after}
	var refused []refusedFlag
	for _, l := range launch.Of(p.Launches(), p.engine()) {
		for _, flag := range l.Flags {
			j.noteAccepted(flag)
			if refusal := after.Refuses(use(flag)); refusal.What != "" && strings.HasPrefix(flag.Name, "--") || j.isLost(flag) {
				refused = append(refused, refusedFlag{Flag: flag, launch: l, refusal: refusal})
			}
		}
	}
	if p.Lints {
		for _, flag := range refused {
			j.lint(ctx, flag)
		}
		return nil
	}
	return j.compare(ctx, refused)
}}

// A flagJudge is a pass, with what its two versions accept.
type flagJudge struct {
	*Pass
	before, after *engine.Accepts
}

// A refusedFlag is one that the target does not take as it is passed.
type refusedFlag struct {
	launch.Flag
	launch  *launch.Launch
	refusal engine.Refusal
}

func use(flag launch.Flag) engine.Use {
	return engine.Use{Name: flag.Name, Values: flag.Values, Keys: flag.Keys, Fields: flag.Fields}
}

func takes(accepts *engine.Accepts, flag launch.Flag) bool {
	return accepts.Refuses(use(flag)).What == ""
}

func (j flagJudge) isLost(flag launch.Flag) bool {
	return engine.Lost(j.before, j.after, use(flag)) != ""
}

// noteAccepted reports what is amiss with a flag that the target takes.
func (j flagJudge) noteAccepted(flag launch.Flag) {
	accepted := j.after.Lookup(flag.Name)
	if accepted == nil {
		return
	}
	if accepted.Switch && flag.Loose != nil {
		j.AddGap(launch.Gap{Site: *flag.Loose, Why: text.UnknownArguments(flag.Loose.Text)})
	}
	for _, what := range j.after.Ignores(use(flag)) {
		d := Said(reason.SettingIgnored, Note, flag.Site, text.SettingIgnored(what, flag.File.Path, flag.Line))
		if j.Lints {
			d.Message = j.Target.Name() + " silently ignores " + what + "; remove it, or look for the setting that has replaced it"
		} else if slices.Contains(j.before.Ignores(use(flag)), what) {
			continue
		}
		j.Report(d.About(what).Shown(j.Target.Evidence(j.after.PathOf(flag.Name))))
	}
	if accepted.Deprecated {
		words := text.Deprecated(flag.Name, accepted.Successor, flag.File.Path, flag.Line)
		d := Said(reason.FlagDeprecated, Note, flag.Site, words).About(flag.Name)
		if j.Lints {
			d.Message = j.Target.Name() + " has deprecated " + flag.Name + cure(accepted.Successor, "; use %s")
		}
		j.Report(d.Shown(j.Target.Evidence(j.after.PathOf(flag.Name))))
	}
}

// cure returns nothing for an empty value.
func cure(value, format string) string {
	if value == "" {
		return ""
	}
	return fmt.Sprintf(format, value)
}

// compare reports the flags that a move loses.
func (j flagJudge) compare(ctx context.Context, refused []refusedFlag) error {
	lost := lists.Where(refused, func(flag refusedFlag) bool { return j.isLost(flag.Flag) })
	if doubt := j.doubt(); doubt != nil && len(lost) > 0 {
		return text.InVersion(j.Target.Revision(), doubt)
	}
	last := j.lastTaking(ctx, lost)
	for _, flag := range refused {
		what, path := flag.refusal.What, flag.File.Path
		d := Said(reason.FlagRejected, Note, flag.Site, text.MayBeRejected(what, path, flag.Line))
		switch {
		case !j.isLost(flag.Flag) && (flag.launch.Wrapped || j.after.Doubt() != nil):
			continue
		case !j.isLost(flag.Flag):
			d = Said(reason.FlagRejected, Note, flag.Site, text.RejectedByBoth(what, path, flag.Line))
		case !j.Pinned.IsApproximate() && !j.Target.IsApproximate():
			d = j.rejection(ctx, flag, last)
		}
		j.Report(d.About(flag.Name).Shown(j.Target.Evidence(flag.refusal.Path)))
	}
	return nil
}

func (j flagJudge) doubt() error {
	if j.Pinned.IsAfter(j.Target) { // An older version has fewer flags, and has them in fewer places.
		return j.after.Doubt()
	}
	return j.after.DoubtAfter(j.before)
}

// lastTaking names the last release of a move that takes all of some flags, or returns "".
func (j flagJudge) lastTaking(ctx context.Context, lost []refusedFlag) string {
	if len(lost) == 0 || j.Pinned.Tag.Kind != tag.Release || j.Pinned.Tag.IsGeneric { // Nothing says that a release is newer than a nightly.
		return ""
	}
	between := lists.Where(earlier(ctx, j.Pass), func(v engine.Version) bool { return v.IsAfter(j.Pinned) })
	last, _ := firstTaking(ctx, between, lists.Map(lost, func(flag refusedFlag) launch.Flag { return flag.Flag })...)
	if last < 0 {
		return ""
	}
	return between[last].Tag.Name
}

func (j flagJudge) rejection(ctx context.Context, flag refusedFlag, last string) Diagnostic {
	replacement := j.before.Replacement(j.after, flag.Name)
	if flag.refusal.IsName {
		between := lists.Where(earlier(ctx, j.Pass), func(v engine.Version) bool { return !j.Pinned.IsAfter(v) })
		if _, accepts := firstTaking(ctx, between, flag.Flag); accepts != nil {
			replacement = cmp.Or(accepts.Replacement(j.after, flag.Name), replacement)
		}
	}
	advice := cmp.Or(cure(replacement, "rename it to %s"), "change it there")
	if flag.refusal.WantsJSON {
		advice = "write its value as JSON"
	}
	if last != "" {
		advice += fmt.Sprintf(", or go to the last release that takes it: imagebump bump %s %s %s", j.engine(), last, j.Key)
	}
	what := flag.refusal.What
	d := Found(reason.FlagRejected, Error, flag.Site, "%s rejects %s, which %s passes; %s", j.Target.Revision(), what, flag.Place(), advice)
	d.Words = text.Rejected(what, flag.File.Path, flag.Line)
	return j.withRename(d, flag, replacement)
}

// withRename adds a fix where that is safe: the bytes reach only this engine, the
// values fit the new name, and the launch does not have that name yet.
func (j flagJudge) withRename(d Diagnostic, flag refusedFlag, name string) Diagnostic {
	d.Suggestion = name
	renamed := flag.Flag
	renamed.Name = name
	hasName := slices.ContainsFunc(flag.launch.Flags, func(other launch.Flag) bool { return other.Name == name })
	// The engine rewrites a short flag's value before it parses it, so the long name does not mean the same.
	if name != "" && strings.HasPrefix(flag.Name, "--") && flag.IsWord() && !flag.Shared && !hasName && takes(j.after, renamed) {
		d.Fix = &Fix{Edit: flag.Renamed(name), From: flag.Name, To: name}
	}
	return d
}
