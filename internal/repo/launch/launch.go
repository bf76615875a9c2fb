// Package launch describes how a pin's image is started.
package launch

import (
	"fmt"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/secret"
	"github.com/imagebump/imagebump/internal/text"
)

// A Launch is one way in which an image is started.
type Launch struct {
	Name string // Its service, container, overlay or role. May be empty.
	// Engine is "vllm" or "sglang". It is empty if no engine starts, as in a
	// container that only joins a cluster, or one whose command is not known.
	Engine      string
	Wrapped     bool      // Another program, such as Dynamo, takes the flags first and has some of its own.
	Command     site.Site // Where the engine is started.
	Conditional bool      // It is not started always.

	Entry  engine.Entry
	Words  []Word  // Those after the entry.
	Config *Config // The file that follows --config; nil if there is none, or it was not read.
	// Intruder is a program that is named where the image's own entry point gets it as an argument.
	// The rest of the launch is what was meant.
	Intruder *Setting
	Machine  Machine
	TestsTag bool // What is passed may depend on the image's tag.
	// IsNetted marks one that no reader leads to from the pin. It only lies nearest to that.
	IsNetted bool

	Flags     []Flag     // The words as they look without an engine. See [Launch.Outline].
	Variables []Variable // Those with an engine's prefix.
	Model     Setting
	GPU       Setting
	Programs  []Program // The others that run in its container.

	Patches []site.Site // Where a script changes the engine's own files.
	Dynamo  *site.Site  // Where a version of Dynamo is pinned.
	Files   []*site.File
	Gaps    []Gap
}

// Passes reports whether the launch has a flag, or with a dot a key of one.
func (l *Launch) Passes(setting string) bool {
	name, key, hasKey := strings.Cut(setting, ".")
	return slices.ContainsFunc(l.Flags, func(f Flag) bool {
		return strings.ReplaceAll(f.Name, "_", "-") == name && (!hasKey || f.HasKey(key))
	})
}

// ValuesOf returns what a flag or a variable may be given.
func (l *Launch) ValuesOf(name string) (values []string) {
	for _, f := range l.Flags {
		if f.Name == name {
			values = append(values, f.Values...)
		}
	}
	for _, v := range l.Variables {
		if v.Name == name {
			values = append(values, v.Value)
		}
	}
	return values
}

// Sites returns where the engine is started, given something or changed.
func (l *Launch) Sites() []site.Site {
	flags := lists.Map(l.Flags, func(f Flag) site.Site { return f.Site })
	variables := lists.Map(l.Variables, func(v Variable) site.Site { return v.Site })
	return slices.Concat([]site.Site{l.Command}, flags, variables, l.Patches)
}

// A Setting is a value and where it is written. Its value is empty if it is not known.
type Setting struct {
	Value string
	Site  site.Site
}

// A Flag is one that the engine is given.
type Flag struct {
	site.Site // Its name as it is written, which in YAML has no dashes in front.

	Name        string
	Values      []string        // What it may be given. Parts that are not known are [Unknown].
	Members     []engine.Member // Of its JSON.
	Conditional bool            // It is not passed always.
	Shared      bool            // Its bytes reach another program too.

	origin int // Its place among the launch's parts.
}

// HasKey reports whether the flag's JSON has a key.
func (f Flag) HasKey(key string) bool {
	return slices.ContainsFunc(f.Members, func(m engine.Member) bool { return m.Key == key })
}

// Renamed spells another name in the style of the flag's own.
func (f Flag) Renamed(name string) site.Edit {
	bare := strings.TrimLeft(name, "-")
	dashes := name[:len(name)-len(bare)]
	if !strings.HasPrefix(f.Text, "-") {
		dashes = ""
	}
	if strings.Contains(f.Text, "_") {
		bare = strings.ReplaceAll(bare, "-", "_")
	}
	return site.Edit{Site: f.Site, New: dashes + bare, IsRename: true}
}

// A Variable is one of the engine's environment.
type Variable struct {
	site.Site // Its name.

	Name, Value string
	Conditional bool
}

// IsEngines reports whether a variable's name has an engine's prefix.
func IsEngines(name string) bool {
	return strings.HasPrefix(name, "VLLM_") || strings.HasPrefix(name, "SGLANG_") || strings.HasPrefix(name, "SGL_")
}

// A Program is a command beside the engine's.
type Program struct {
	Site        site.Site
	Words       []string // The first is its name, without a folder.
	AtBuild     bool     // It ran when the image was built.
	Conditional bool
}

// A Gap is a place where arguments could come from, and that could not be read.
type Gap struct {
	Site site.Site
	Why  text.Gap
}

// A Coverage is how much of a pin's launches was read.
type Coverage string

// The coverages.
const (
	Full    Coverage = "full"
	Partial Coverage = "partial"
	None    Coverage = "none"
)

// CoverageOf sums launches up.
func CoverageOf(launches []*Launch) Coverage {
	switch {
	case len(launches) > 0 && len(Gaps(launches)) == 0:
		return Full
	case slices.ContainsFunc(launches, func(l *Launch) bool { return l.Engine != "" }):
		return Partial
	}
	return None
}

// Gaps returns those of all launches, each once.
func Gaps(launches []*Launch) (gaps []Gap) {
	for _, l := range launches {
		gaps = lists.Add(gaps, l.Gaps...)
	}
	return gaps
}

// Unread is the launch of which nothing is known but why.
func Unread(at site.Site, why text.Gap) *Launch { return &Launch{Gaps: []Gap{{Site: at, Why: why}}} }

// Of returns the launches that start an engine.
func Of(launches []*Launch, engine string) []*Launch {
	return lists.Where(launches, func(l *Launch) bool { return l.Engine == engine })
}

// FlagsOf returns the flags that launches pass to an engine.
func FlagsOf(launches []*Launch, engine string) (flags []Flag) {
	for _, l := range Of(launches, engine) {
		flags = append(flags, l.Flags...)
	}
	return flags
}

// Paths returns those of the files that launches are made of.
func Paths(launches []*Launch) (paths []string) {
	for _, l := range launches {
		sites := append(l.Sites(), lists.Map(l.Gaps, func(g Gap) site.Site { return g.Site })...)
		paths = lists.Add(paths, lists.Map(l.Files, func(f *site.File) string { return f.Path })...)
		paths = lists.Add(paths, lists.Map(sites, func(s site.Site) string { return s.Place().Path })...)
	}
	return paths
}

// Summary is the same for launches that start the same thing, wherever it is written.
func Summary(launches []*Launch) string {
	var all strings.Builder
	for _, l := range launches {
		fmt.Fprintln(&all, l.Engine, l.Model.Value, l.GPU.Value, len(l.Patches))
		for _, flag := range l.Flags {
			fmt.Fprintln(&all, flag.Name, flag.Values, flag.Members, flag.Conditional)
		}
		fmt.Fprintln(&all, l.Entry, l.Intruder != nil, l.Machine.GPUs, l.Machine.HasDefaultMemory, len(l.Machine.Services))
		for _, part := range l.Parts() {
			fmt.Fprintln(&all, part.Value)
		}
		for _, variable := range l.Variables {
			fmt.Fprintln(&all, variable.Name, variable.Value)
		}
		for _, program := range l.Programs {
			fmt.Fprintln(&all, program.Words)
		}
		for _, gap := range l.Gaps {
			fmt.Fprintln(&all, gap.Why.EN)
		}
	}
	return all.String()
}

// Guard knows the secrets that some launches are given.
func Guard(launches []*Launch) (guard secret.Guard) {
	for _, l := range launches {
		for _, flag := range l.Flags {
			if secret.IsName(flag.Name) {
				guard.Values = append(guard.Values, flag.Values...)
			}
		}
		for _, gap := range l.Gaps {
			guard.Values = append(guard.Values, secret.ArgumentsOf(gap.Site.Text))
		}
		for _, variable := range l.Variables {
			if secret.IsName(variable.Name) {
				guard.Values = append(guard.Values, variable.Value)
			}
		}
	}
	return guard
}
