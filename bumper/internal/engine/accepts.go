package engine

import (
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/text"
)

// Accepts is what one version accepts. It is cached as JSON.
type Accepts struct {
	Flags []Flag

	// Parts are the kinds of place where flags were found. Opaque are the places
	// that add flags in a way that we cannot read.
	Parts, Opaque []string
	Underscores   bool // They are read as dashes.

	byName map[string]*Flag
}

// A Flag is one option, under all its names.
type Flag struct {
	Names   []string
	Switch  bool     `json:",omitempty"` // It takes no value.
	Choices []string `json:",omitempty"` // Empty when any may do, or they cannot be known.
	Keys    []string `json:",omitempty"` // Of its JSON, with dots; empty when unknown.

	Deprecated bool   `json:",omitempty"`
	Raises     bool   `json:",omitempty"` // It is parsed only to stop the launch.
	Successor  string `json:",omitempty"` // As its deprecation names it.
	IsAlias    bool   `json:",omitempty"` // The successor does the same with the same value.
}

func (a *Accepts) index() {
	a.byName = map[string]*Flag{}
	for i, flag := range a.Flags {
		for _, name := range flag.Names {
			a.byName[name] = &a.Flags[i]
		}
	}
}

// Lookup finds a flag as argparse would: by its name, or by a prefix that only it
// has. It returns nil for one that would stop the launch.
func (a *Accepts) Lookup(name string) *Flag {
	if a.Underscores {
		name = strings.ReplaceAll(name, "_", "-")
	}
	found := a.byName[name]
	if found == nil && strings.HasPrefix(name, "--") {
		for other, flag := range a.byName {
			switch {
			case !strings.HasPrefix(other, name):
			case found != nil && found != flag:
				return nil
			default:
				found = flag
			}
		}
	}
	if found != nil && found.Raises {
		return nil
	}
	return found
}

// Comparable says why a flag that target lacks may only have moved out of our
// sight, or returns nil.
func (a *Accepts) Comparable(target *Accepts) error {
	const fewLost = 5
	lost := len(lists.Where(a.Flags, func(f Flag) bool {
		return !slices.ContainsFunc(f.Names, func(name string) bool { return target.byName[name] != nil })
	}))
	if part, gone := lists.Find(a.Parts, func(part string) bool { return !slices.Contains(target.Parts, part) }); gone {
		return text.PartMoved(part)
	}
	if place, found := lists.Find(target.Opaque, func(place string) bool { return !slices.Contains(a.Opaque, place) }); found {
		return text.FlagsAddedUnseen(place)
	}
	if lost > fewLost && lost*3 > len(a.Flags) || lost == len(a.Flags) {
		return text.FlagsRearranged(lost, len(a.Flags))
	}
	return nil
}

// A Use is a flag as a launch file passes it.
type Use struct {
	Name   string
	Values []string // Those that can be known.
	Keys   []string // Of its JSON, with dots.
}

// Lost returns what of a use the earlier version accepts and the later does not,
// such as "--flag" or "--flag value", or "".
func Lost(earlier, later *Accepts, use Use) string {
	before, after := earlier.Lookup(use.Name), later.Lookup(use.Name)
	switch {
	case before == nil:
		return ""
	case after == nil:
		return use.Name
	}
	lost := func(was, is []string) func(string) bool {
		return func(item string) bool { return slices.Contains(was, item) && len(is) > 0 && !slices.Contains(is, item) }
	}
	if value, found := lists.Find(use.Values, lost(before.Choices, after.Choices)); found {
		return use.Name + " " + value
	}
	for _, key := range lists.Where(use.Keys, lost(before.Keys, after.Keys)) {
		// Below a key whose own keys are unknown, anything may do.
		parent, _, nested := strings.Cut(key, ".")
		if !nested || !slices.Contains(after.Keys, parent) || slices.ContainsFunc(after.Keys, func(other string) bool { return strings.HasPrefix(other, parent+".") }) {
			return use.Name + "." + key
		}
	}
	return ""
}

// Replacement returns the name by which target takes the flag that this version
// has under name, where this version says that the two are the same.
func (a *Accepts) Replacement(target *Accepts, name string) string {
	flag := a.Lookup(name)
	if flag == nil || target.Has(name) || !a.Has(name) {
		return ""
	}
	candidates := flag.Names
	if flag.IsAlias {
		candidates = append([]string{flag.Successor}, candidates...)
	}
	replacement, _ := lists.Find(candidates, func(other string) bool {
		return target.Has(other) && target.byName[other].Switch == flag.Switch && strings.HasPrefix(other, "--")
	})
	return replacement
}

// Has reports whether the version takes a flag by this very name.
func (a *Accepts) Has(name string) bool { return a.byName[name] != nil && !a.byName[name].Raises }
