package engine

import (
	"cmp"
	"maps"
	"slices"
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
	Grammar                Grammar
	// AtLeast has for a flag the one whose number it must not be below.
	AtLeast map[string]string `json:",omitempty"`
	// Needs has the flag or key without which the server refuses a flag, a key, or a key with a value as in "--flag.key value".
	Needs map[string]string `json:",omitempty"`

	// ChoosesRay means that it turns to Ray by itself when it has more ranks than GPUs.
	ChoosesRay bool `json:",omitempty"`

	byName map[string]*Flag
	names  []string // In order.
}

// A Flag is one option, under all its names.
type Flag struct {
	Names []string
	Field string `json:",omitempty"` // Where its value is stored, if not under its own name.
	Count Count  `json:",omitempty"`
	Value
	Default    string `json:",omitempty"`
	Path       string `json:",omitempty"` // Where its field is, if that is not at home.
	OnlyServe  bool   `json:",omitempty"` // `vllm serve` has it, and the server's module does not.
	IsRequired bool   `json:",omitempty"`
	HasAction  bool   `json:",omitempty"` // It does more than store its value, or stores it in a way of its own.
	// Replaced has the choices that are still taken, and what is used in their place.
	Replaced map[string]string `json:",omitempty"`

	Keys map[string]Key `json:",omitempty"` // Of its JSON, with dots; empty when unknown.
	// Strict are the keys below which an unknown one is an error, and not ignored. "" is the top.
	Strict []string `json:",omitempty"`

	Deprecated bool   `json:",omitempty"`
	Raises     bool   `json:",omitempty"` // It is parsed only to stop the launch.
	OnlyWarns  bool   `json:",omitempty"` // It is parsed only to print a warning.
	Successor  string `json:",omitempty"` // As its deprecation names it.
	IsAlias    bool   `json:",omitempty"` // The successor does the same with the same value.

	isNegatable bool // While it is read: it has a --no- form.
}

// A Count is how many values a flag takes, in argparse's spelling.
type Count string

// The counts.
const (
	One        Count = ""
	None       Count = "0"
	AtMostOne  Count = "?"
	AnyNumber  Count = "*" // Also where the source does not tell.
	AtLeastOne Count = "+"
)

// A Key is one of a flag's JSON.
type Key struct {
	Value
	Default string `json:",omitempty"`
}

// IsSwitch reports whether the flag takes no value.
func (f Flag) IsSwitch() bool { return f.Count == None }

// FieldName is the attribute in which the engine finds the flag's value.
func (f Flag) FieldName() string {
	return cmp.Or(f.Field, strings.ReplaceAll(strings.TrimLeft(f.Name(), "-"), "-", "_"))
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
	a.names = slices.Sorted(maps.Keys(a.byName))
}

// Lookup finds a long flag by its name, or by a prefix that only it has. It returns nil for one that would stop the launch.
func (a *Accepts) Lookup(name string) *Flag {
	if a.Grammar.Underscores {
		name = strings.ReplaceAll(name, "_", "-")
	}
	if names := a.startingWith(name); a.byName[name] == nil && strings.HasPrefix(name, "--") && len(names) > 0 && a.areOneFlag(names) {
		name = names[0]
	}
	if !a.Has(name) {
		return nil
	}
	return a.byName[name]
}

// areOneFlag is true of names that newer Pythons do not find ambiguous.
func (a *Accepts) areOneFlag(names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return a.byName[name] != a.byName[names[0]] })
}

func (a *Accepts) startingWith(prefix string) []string {
	first, _ := slices.BinarySearch(a.names, prefix)
	last := first
	for last < len(a.names) && strings.HasPrefix(a.names[last], prefix) {
		last++
	}
	return a.names[first:last:last]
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
		return target.Has(other) && target.byName[other].IsSwitch() == flag.IsSwitch() && strings.HasPrefix(other, "--")
	})
	return replacement
}

// Has reports whether the version takes a flag by this very name.
func (a *Accepts) Has(name string) bool { return a.byName[name] != nil && !a.byName[name].Raises }

// Opposite returns the switch that is off unless it is passed, and undoes one by another name:
// --enable-x for --disable-x. Without it, the version does what the other asked for.
func (a *Accepts) Opposite(name string) string {
	for _, pair := range [][2]string{{"--disable-", "--enable-"}, {"--no-enable-", "--enable-"}, {"--enable-", "--disable-"}} {
		rest, fits := strings.CutPrefix(name, pair[0])
		if other := a.byName[pair[1]+rest]; fits && other != nil && other.IsSwitch() && other.Default == "False" && !other.Deprecated {
			return pair[1] + rest
		}
	}
	return ""
}
