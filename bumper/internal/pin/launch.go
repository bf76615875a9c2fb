package pin

import (
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/base/lists"
)

// A Launch is what one file does to start the engine.
type Launch struct {
	File      *File
	Flags     []Flag
	Variables []Setting
	Patch     *Place   // Where it changes the engine's own files, if it does.
	Dynamo    *Place   // Where it pins a version of Dynamo.
	Runs      []string // Further scripts, as it names them.
	Problem   error    // Why its flags cannot be read.
}

// A Setting is a name in a launch file.
type Setting struct {
	Site
	Block string // Of a companion; "" elsewhere.
}

// A Flag is one that the engine is given.
type Flag struct {
	Setting // Its name as it is written, which in YAML has no dashes in front.
	Name    string
	Engine  string // Empty where only the image says.
	Command int    // The same for the flags of one command.
	Values  []string
	Keys    []string // Of its JSON, with dots.
}

// Renamed spells another name in the style of the flag's own.
func (f Flag) Renamed(name string) Edit {
	if !strings.HasPrefix(f.Text, "-") {
		name = strings.TrimLeft(name, "-")
	}
	if strings.Contains(f.Text, "_") {
		bare := strings.TrimLeft(name, "-")
		name = name[:len(name)-len(bare)] + strings.ReplaceAll(bare, "-", "_")
	}
	return Edit{f.Site, name}
}

// Selected returns the launch as the given blocks of a companion see it.
func (l Launch) Selected(selectors []string) *Launch {
	uses := func(block string) bool {
		return slices.ContainsFunc(selectors, func(selector string) bool { return Selects(selector, block) })
	}
	if !slices.Contains(selectors, "") {
		l.Flags = lists.Where(l.Flags, func(f Flag) bool { return uses(f.Block) })
		l.Variables = lists.Where(l.Variables, func(v Setting) bool { return uses(v.Block) })
	}
	return &l
}
