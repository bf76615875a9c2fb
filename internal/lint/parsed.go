package lint

import (
	"context"
	"slices"
	"strconv"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
)

// parsed is a launch as one version reads it.
type parsed struct {
	engine.Parsed
	accepts *engine.Accepts
	command engine.Command
	launch  *launch.Launch
	parts   []launch.Text
}

func parse(ctx context.Context, version engine.Version, l *launch.Launch) (parsed, error) {
	accepts, err := version.Flags(ctx)
	if err != nil {
		return parsed{}, err
	}
	entry := l.Entry
	if entry == engine.OfImage {
		entry = version.Entry(ctx)
	}
	if entry == engine.NoServer { // Another rule tells of that.
		entry = engine.SomeServer
	}
	p := parsed{accepts: accepts, command: l.AsCommand(entry), launch: l, parts: l.Parts()}
	p.Parsed = accepts.Parse(p.command)
	return p, nil
}

// siteOf returns where a word is written: for a flag its name, and for what is missing the command.
func (p parsed) siteOf(word engine.Word) site.Site {
	if flag, isFlag := p.launch.FlagAt(word.Origin); isFlag {
		return flag.Site
	}
	if word.Origin >= 0 && p.parts[word.Origin].Site().File != nil {
		return p.parts[word.Origin].Site()
	}
	return p.launch.Command
}

// doubtOf says why some words may not reach the engine as they are.
func (p parsed) doubtOf(words ...engine.Word) Doubt {
	isConditional := func(word engine.Word) bool {
		if flag, isFlag := p.launch.FlagAt(word.Origin); isFlag {
			return flag.Conditional
		}
		return len(word.Options) > 1 || word.Origin >= 0 && p.parts[word.Origin].IsConditional()
	}
	_, hasFlag := p.launch.FlagAt(words[0].Origin)
	switch {
	case p.launch.Wrapped:
		return Wrapped
	case slices.ContainsFunc(words, isConditional) || !hasFlag && p.launch.Conditional:
		return Conditional
	}
	return Certain
}

// isWhole reports whether no further words can reach the engine.
func (p parsed) isWhole() bool {
	return len(p.launch.Gaps) == 0 && len(p.Unplaced) == 0 && p.command.Entry != engine.SomeServer
}

// number returns a flag's value, 1 if it is not passed, and 0 if it is not known.
func (p parsed) number(names ...string) int {
	for _, name := range names {
		if use, isPassed := p.Last(name); isPassed && len(use.Values) == 1 {
			number, _ := strconv.Atoi(use.Values[0].Text)
			return number
		}
	}
	return 1
}

// faultsAt returns those of one word.
func (p parsed) faultsAt(origin int) []engine.Fault {
	return lists.Where(p.Faults, func(f engine.Fault) bool { return f.Word.Origin == origin })
}

// useAt returns the flag that begins at a word.
func (p parsed) useAt(origin int) (engine.Use, bool) {
	return lists.Find(p.Uses, func(u engine.Use) bool { return u.Name.Origin == origin })
}

// isNoWorseThan reports whether each thing that stops this launch stops another too.
func (p parsed) isNoWorseThan(other parsed) bool {
	return !slices.ContainsFunc(p.Faults, func(f engine.Fault) bool {
		return f.Kind.Stops() && !slices.ContainsFunc(other.faultsAt(f.Word.Origin), func(known engine.Fault) bool { return known.Kind.Stops() && known.Key == f.Key })
	})
}

// with parses the launch again, with its words changed.
func (p parsed) with(change func(engine.Command) engine.Command) parsed {
	p.command = change(p.command)
	p.Parsed = p.accepts.Parse(p.command)
	return p
}

// Unchecked returns the flags of a launch whose values the version reads in a way that we do not understand.
func Unchecked(ctx context.Context, version engine.Version, l *launch.Launch) []site.Site {
	read, _ := parse(ctx, version, l) // Without the version's flags, a note says that none was checked.
	unread := lists.Where(read.Uses, func(u engine.Use) bool { return u.Flag.Type == engine.Unread && len(u.Values) > 0 })
	return lists.Map(unread, func(u engine.Use) site.Site { return read.siteOf(u.Name) })
}
