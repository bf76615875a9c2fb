package engine

import (
	"slices"
	"strings"
)

// An Entry is the program that gets a launch's words.
type Entry string

// The entries.
const (
	// SomeServer is one of the engine's servers, started by something that we cannot see and that may add words.
	SomeServer Entry = ""
	Serve      Entry = "serve"  // vllm serve, sglang serve
	Module     Entry = "module" // The server's module, run by Python.
	// OfImage is whatever the image runs by itself. [Version.Entry] says what that is.
	OfImage  Entry = "image"
	NoServer Entry = "none"
)

// A Command is the words that follow an entry.
type Command struct {
	Entry Entry
	Words []Word
	// Config has the file that follows --config. It is nil if that was not read.
	Config *Config
}

// A Word is one argument.
type Word struct {
	Text    string   // Parts that are not known are [Unknown].
	Options []string // What it may be, if it is one of several.
	Origin  int      // Names it in what is parsed. The caller chooses it.
}

// A Config is a file of flags without their dashes.
type Config struct {
	Settings  []Setting
	IsMapping bool
}

// A Setting is one key of such a file.
type Setting struct {
	Key    Word
	Shape  Shape
	Values []Word // As Python prints them. A mapping has one, which is JSON.
}

// A Shape is the kind of a setting's value.
type Shape int

// The shapes.
const (
	Scalar Shape = iota
	True
	False
	Sequence
	Mapping
)

// Parsed is what a version makes of a command.
type Parsed struct {
	Uses   []Use
	Faults []Fault
	// Unplaced are the unknown words that are neither a flag's value nor the model, and so may be flags.
	Unplaced []Word
}

// A Use is a flag as it is passed.
type Use struct {
	Flag    *Flag
	Name    Word // With dashes, and without its keys or its value.
	Values  []Word
	Members []Member // Of its JSON, or its one key after a dot.
	Dotted  bool
}

// Passes reports whether the command has a flag, or with a dot a key of one.
func (p Parsed) Passes(setting string) bool {
	name, key, hasKey := strings.Cut(setting, ".")
	return slices.ContainsFunc(p.Uses, func(u Use) bool {
		return slices.Contains(u.Flag.Names, name) && (!hasKey || slices.ContainsFunc(u.Members, func(m Member) bool { return m.Key == key }))
	})
}

// Last returns the use of a flag that counts.
func (p Parsed) Last(name string) (Use, bool) {
	for _, use := range slices.Backward(p.Uses) {
		if slices.Contains(use.Flag.Names, name) {
			return use, true
		}
	}
	return Use{}, false
}

// A Fault is something of a command that the version refuses, or passes over.
type Fault struct {
	Kind    Kind
	Word    Word   // The flag's name, or a word that belongs to none.
	Key     string // Of the flag's JSON.
	Value   Word   // What is wrong, if it is not the flag itself.
	Wanted  string // What it must be, or the flag that it needs.
	Instead []string
	Path    string // Of the source that shows it.
}

// A Kind is one way in which words can be wrong.
type Kind int

// The kinds of fault.
const (
	NoFault Kind = iota
	NoSuchFlag
	Ambiguous
	ValueMissing
	ValueAfterSwitch
	WrongType
	NoSuchChoice
	OutOfBounds
	NoSuchKey
	NeedsAnother
	BelowAnother
	NotInConfig // The flag exists, and a config file may not have it.
	StrayWord
	ModelMissing
	ModelAsOption
	BadConfig // Wanted says how.

	// These start all the same.
	IgnoredKey
	IgnoredChoice
	IgnoredConfig
)

// Stops reports whether the engine refuses to start.
func (k Kind) Stops() bool { return k != NoFault && k < IgnoredKey }

// Subject spells what is wrong, as in "--flag", "--flag value" or "--flag.key".
func (f Fault) Subject() string {
	subject := strings.TrimSuffix(f.Word.Text+"."+f.Key, ".")
	if f.Value.Text == "" || subject == "-O" && f.Value.Text[0] == '.' {
		return subject + f.Value.Text
	}
	return subject + " " + f.Value.Text
}
