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
	"github.com/imagebump/imagebump/internal/secret"
	"github.com/imagebump/imagebump/internal/tag"
	"github.com/imagebump/imagebump/internal/text"
)

// flags parses a launch's words as the engine does.
var flags = Rule{Name: "flags", Judge: func(ctx context.Context, p *Pass) error {
	if len(p.Launch.Words) == 0 && (p.Launch.Entry == engine.OfImage || p.Launch.Entry == engine.SomeServer) {
		return nil
	}
	read, err := p.Parsed()
	if err != nil {
		return err
	}
	if doubt := read.accepts.Doubt(); doubt != nil && firstWithServerFlags.IsAfter(p.Version) && !read.accepts.Has("--port") {
		return doubt
	}
	for _, word := range read.Unplaced {
		if part := read.parts[word.Origin]; strings.Trim(part.Value, "-"+launch.Unknown) == "" && !part.IsKnown() {
			p.gaps = append(p.gaps, launch.UnknownGap(part))
		}
	}
	for _, refused := range read.Faults {
		isNameOnly := p.Launch.IsNetted && p.Launch.Wrapped // The net has no values.
		if (!isNameOnly || refused.Kind == engine.NoSuchFlag || refused.Kind == engine.Ambiguous) && isOurs(ctx, p, read, refused) {
			p.Report(faultOf(read, refused))
		}
	}
	for _, use := range read.Uses {
		reportDeprecated(p, read, use)
		reportCaptured(ctx, p, read, use)
	}
	return nil
}}

// firstWithServerFlags is the vLLM before which the server's own flags are defined where we do not look.
var firstWithServerFlags = engine.Version{Tag: tag.Parse("v0.4.0")}

// isOurs reports false for a word that may be meant for a program in front of the engine, or that only one branch of a script has.
func isOurs(ctx context.Context, p *Pass, read parsed, f engine.Fault) bool {
	switch {
	case f.Kind == engine.StrayWord:
		return read.command.Entry != engine.SomeServer && isSurelyStray(read, f) && !continuesFault(read, f.Word)
	case !p.Launch.Wrapped || f.Kind != engine.NoSuchFlag && f.Kind != engine.Ambiguous:
		return true
	}
	isFlagOf := func(v engine.Version) bool {
		accepts, err := v.Flags(ctx)
		return err == nil && accepts.Lookup(f.Word.Text) != nil
	}
	return isFlagOf(p.Since) || search(earlier(ctx, p.Version), isFlagOf) >= 0
}

// isSurelyStray reports whether a fault is a stray word that is known in full, and certainly passed.
func isSurelyStray(read parsed, f engine.Fault) bool {
	return f.Kind == engine.StrayWord && !strings.Contains(f.Word.Text, launch.Unknown) && read.doubtOf(f.Word) == Certain
}

// continuesFault reports whether a stray word has the same cause as the word before it:
// that is stray too, or it is a flag such as -O.mode, which has lost its value.
func continuesFault(read parsed, word engine.Word) bool {
	return word.Origin > 0 && slices.ContainsFunc(read.faultsAt(word.Origin-1), func(before engine.Fault) bool {
		return isSurelyStray(read, before) || before.Kind == engine.NoSuchChoice && before.Value.Origin == before.Word.Origin
	})
}

func faultOf(read parsed, refused engine.Fault) Fault {
	at := read.siteOf(refused.Word)
	f := Fault{
		Rule: reason.FlagRejected, Site: at, Subject: refused.Word.Text, Detail: text.Clip(refused.Subject(), longestDetail), Path: refused.Path,
		Stops: refused.Kind.Stops(), Doubt: read.doubtOf(refused.Word), refused: &refused,
	}
	if refused.Value.Text != "" {
		f.Doubt = read.doubtOf(refused.Word, refused.Value)
	}
	if secret.IsName(f.Subject) && refused.Value.Text != "" {
		f.Detail = f.Subject + " ***"
	}
	f.explain()
	f.Words = text.Rejected(f.Detail, at.Place().Path, at.Line)

	switch refused.Kind {
	case engine.IgnoredKey, engine.IgnoredChoice, engine.IgnoredConfig:
		f.Rule, f.Subject, f.Words, f.Doubt = reason.SettingIgnored, f.Detail, text.SettingIgnored(f.Detail, at.Place().Path, at.Line), Certain
	case engine.StrayWord, engine.ModelMissing, engine.ModelAsOption:
		f.Rule = reason.ArgumentsRejected
	}
	if refused.Kind == engine.ModelMissing {
		f.Subject, f.Detail, f.Words = "the model", "the model", text.ModelMissing(at.Place().Path, at.Line)
	}

	dependsOnTheRest := slices.Contains([]engine.Kind{engine.StrayWord, engine.ModelMissing, engine.NeedsAnother, engine.BelowAnother}, refused.Kind)
	if refused.Kind == engine.BelowAnother && slices.ContainsFunc(read.launch.Flags, func(flag launch.Flag) bool { return flag.Conditional }) {
		f.Doubt = Conditional // The two may come from different branches.
	}
	switch {
	case read.accepts.Doubt() != nil && (refused.Kind == engine.NoSuchFlag || dependsOnTheRest):
		f.Doubt = Unfamiliar
	case read.accepts.Grammar.IsUnfamiliar && (refused.Kind != engine.NoSuchFlag || !strings.HasPrefix(f.Subject, "--")):
		f.Doubt = Unfamiliar
	case dependsOnTheRest && !read.isWhole() && refused.Word.Text != " ": // No other word could give that a meaning.
		f.Doubt = Incomplete
	}
	return f
}

const longestDetail = 80

// explain words a fault of the parser.
func (f *Fault) explain() {
	refused := *f.refused
	f.Rejected = f.Detail
	switch refused.Kind {
	case engine.NoSuchFlag:
		f.Advice = spelling(refused)
	case engine.Ambiguous:
		f.Why, f.Advice = "it is short for several flags", "write one of "+strings.Join(lists.First(refused.Instead, 5), ", ")
	case engine.ValueMissing:
		f.Why, f.Advice = "it has no value", "give it "+cmp.Or(refused.Wanted, "one")
	case engine.ValueAfterSwitch:
		f.Why, f.Advice = "that flag takes no value", "pass it by itself, or leave it out"
	case engine.WrongType, engine.OutOfBounds:
		f.Advice = "write its value as " + refused.Wanted
	case engine.NoSuchChoice:
		f.Advice = alternatives(refused.Value.Text, refused.Instead)
		if key, isDotted := strings.CutPrefix(f.Detail, "-O."); isDotted && refused.Key == "" {
			f.Advice = "write -cc." + key
		}
	case engine.NoSuchKey:
		f.Advice = cmp.Or(cure(nearest(refused.Key, refused.Instead), "write %s, if you meant that"), "remove that key")
	case engine.NeedsAnother:
		f.Why, f.Advice = "it needs "+refused.Wanted, "add that"
	case engine.BelowAnother:
		f.Why, f.Advice = "it is below "+refused.Wanted, "raise the one, or lower the other"
	case engine.NotInConfig:
		f.Why, f.Advice = "a config file may not have it", "pass it on the command line"
	case engine.BadConfig:
		f.Advice = "it must be " + refused.Wanted
	case engine.StrayWord:
		f.Rejected = fmt.Sprintf("the word %q", f.Detail)
		f.Why, f.Advice = "it is no flag, no flag's value and not the model", strayAdvice(refused.Word.Text)
	case engine.ModelMissing:
		f.Rejected, f.Advice = "a launch without a model", cmp.Or(cure(refused.Wanted, "name it with %s"), "name it as the first word after serve")
	case engine.ModelAsOption:
		f.Rejected, f.Advice = "--model after vllm serve", "name the model as the first word, without --model"
	case engine.IgnoredConfig:
		f.Rejected, f.What, f.Advice = "", "does not load the file of --config=FILE", "write --config FILE, as two words"
	default:
		f.Rejected, f.What, f.Advice = "", "silently ignores "+f.Detail, "remove it, or look for the setting that has replaced it"
	}
}

// spelling guesses what was meant by a flag that does not exist.
func spelling(f engine.Fault) string {
	meant := "--" + strings.ReplaceAll(strings.TrimLeft(f.Word.Text, "-"), "_", "-")
	if !slices.Contains(f.Instead, meant) {
		meant = nearest(f.Word.Text, f.Instead)
	}
	if meant == "" || meant == f.Word.Text {
		return "remove it"
	}
	return "write " + meant + ", if you meant that"
}

func strayAdvice(word string) string {
	switch trimmed := strings.TrimSpace(word); {
	case strings.HasPrefix(word, "-") && strings.Contains(word, " "):
		return "make the flag and its value two items"
	case word == " ":
		return "remove the space after the backslash; or if no shell reads this command, the backslash"
	case trimmed != word || trimmed == `\`:
		return "remove the backslash before it, since no shell reads this command"
	}
	return "remove it, or put its flag in front"
}

func reportDeprecated(p *Pass, read parsed, use engine.Use) {
	if !use.Flag.Deprecated {
		return
	}
	at, name := read.siteOf(use.Name), use.Name.Text
	p.Report(Fault{
		Rule: reason.FlagDeprecated, Site: at, Subject: name, Path: read.accepts.PathOf(name),
		What: "has deprecated " + name, Advice: cure(use.Flag.Successor, "use %s"), Words: text.Deprecated(name, use.Flag.Successor, at.Place().Path, at.Line),
	})
}

// reportCaptured finds a flag that the version has lost, and that argparse now takes as short for another.
func reportCaptured(ctx context.Context, p *Pass, read parsed, use engine.Use) {
	const shortForm, releasesBack = len("--ep-size"), 12
	name, now := use.Name.Text, use.Flag.Name()
	if read.accepts.Has(name) || !strings.HasPrefix(name, "--") {
		return
	}
	wasAnother := func(v engine.Version) bool {
		accepts, err := v.Flags(ctx)
		return err == nil && accepts.Has(name) && accepts.Lookup(name).FieldName() != use.Flag.FieldName() && accepts.Replacement(read.accepts, name) != now
	}
	if wasAnother(p.Since) || len(name) > shortForm && search(lists.First(earlier(ctx, p.Version), releasesBack), wasAnother) >= 0 {
		at := read.siteOf(use.Name)
		p.Report(Fault{
			Rule: reason.FlagCaptured, Site: at, Subject: name, Path: read.accepts.PathOf(now), Stops: true, Doubt: Unproven,
			What: "no longer has " + name + ", and takes it as short for " + now, Advice: "remove it, or write that name if you mean it",
			Words: text.Captured(name, now, at.Place().Path, at.Line),
		})
	}
}
