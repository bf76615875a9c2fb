package engine

import (
	"cmp"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
)

// Accepts is what one version accepts. It is cached as JSON.
type Accepts struct {
	Flags []Flag

	// Parts are the kinds of place where flags were found, and Missing those where some should have been.
	// Opaque are the places that add flags in a way that we cannot read.
	Parts, Missing, Opaque []string
	Home                   string // The file that has most of them.
	Underscores            bool   // They are read as dashes.

	byName map[string]*Flag
}

// A Flag is one option, under all its names.
type Flag struct {
	Names   []string
	Switch  bool     `json:",omitempty"` // It takes no value.
	Choices []string `json:",omitempty"` // Empty when any may do, or they cannot be known.
	Default string   `json:",omitempty"`
	Path    string   `json:",omitempty"` // Where its field is, if that is not at home.
	// Replaced has the choices that are still taken, and what is used in their place.
	Replaced map[string]string `json:",omitempty"`

	TakesPairs bool     `json:",omitempty"` // Its dictionary may be written as key=value.
	OnlyJSON   bool     `json:",omitempty"`
	Keys       []string `json:",omitempty"` // Of its JSON, with dots; empty when unknown.
	// Strict are the keys below which an unknown one is an error, and not ignored. "" is the top.
	Strict      []string            `json:",omitempty"`
	KeyChoices  map[string][]string `json:",omitempty"`
	KeyDefaults map[string]string   `json:",omitempty"`

	Deprecated bool   `json:",omitempty"`
	Raises     bool   `json:",omitempty"` // It is parsed only to stop the launch.
	Successor  string `json:",omitempty"` // As its deprecation names it.
	IsAlias    bool   `json:",omitempty"` // The successor does the same with the same value.
}

// Name is the flag's first long one.
func (f Flag) Name() string {
	long, _ := lists.Find(f.Names, func(name string) bool { return strings.HasPrefix(name, "--") })
	return cmp.Or(long, strings.Join(lists.First(f.Names, 1), ""))
}

// PathOf returns the file that defines a flag, or else the one that has most.
func (a *Accepts) PathOf(name string) string {
	if flag := a.Lookup(name); flag != nil && flag.Path != "" {
		return flag.Path
	}
	return a.Home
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
