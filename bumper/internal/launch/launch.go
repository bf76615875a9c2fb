// Package launch reads how a pin's image is started.
package launch

import (
	"path"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/bumper/internal/site"
	"github.com/imagebump/imagebump/internal/base/lists"
)

// A Launch is what one file does to start the engine.
type Launch struct {
	File      *site.File
	Flags     []Flag
	Variables []Setting
	Patch     *site.Site // Where it changes the engine's own files, if it does.
	Dynamo    *site.Site // Where it pins a version of Dynamo.
	Runs      []string   // Further scripts, as it names them.
	Problem   error      // Why its flags cannot be read.
}

// A Setting is a name in a launch file.
type Setting struct {
	site.Site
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
func (f Flag) Renamed(name string) site.Edit {
	if !strings.HasPrefix(f.Text, "-") {
		name = strings.TrimLeft(name, "-")
	}
	if strings.Contains(f.Text, "_") {
		bare := strings.TrimLeft(name, "-")
		name = name[:len(name)-len(bare)] + strings.ReplaceAll(bare, "-", "_")
	}
	return site.Edit{Site: f.Site, New: name}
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

// IsOverride reports whether a top-level key of a companion is a variant of its base.
func IsOverride(block string) bool {
	return strings.HasPrefix(strings.TrimPrefix(block, "zip_"), "override")
}

// Selects reports whether a selector such as "zip_override_a[0]" uses a block.
func Selects(selector, block string) bool {
	name, _, _ := strings.Cut(selector, "[")
	matched, _ := path.Match(name, block) // A malformed one selects nothing.
	return selector == "" || !IsOverride(block) || matched
}

// FlagsOf returns those that launches pass to an engine.
func FlagsOf(launches []*Launch, engine string) (flags []Flag) {
	for _, l := range launches {
		flags = append(flags, lists.Where(l.Flags, func(f Flag) bool { return f.Engine == "" || f.Engine == engine })...)
	}
	return flags
}
