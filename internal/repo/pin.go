// Package repo turns a repository's files into pins, and each pin into the launches
// that start its image. Beneath it is a reader for each format.
package repo

import (
	"slices"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/tag"
)

// A Pin is one image that is chosen as a whole, such as a recipe's.
type Pin struct {
	Key   string
	Image tag.Reference
	Sites []site.Site // In its own file. The first is where people look for it.

	Settings            []site.Site // Its further images, given as NAME=image.
	KeyLine             int
	FirstLine, LastLine int   // Of its entry there, with the comments above.
	Hold                *Hold // Nil without a hold comment.

	Arch         string // The CPU that its file asks for; may be empty.
	Group        string // Its name in the config; may be empty.
	Runner, SKU  string
	Plain        bool     // It is no recipe, and so has no runner and no family.
	Family       string   // Pins of one family share a pull request.
	Curve        string   // Results of one curve are published together.
	Kinds        []string // The opt-in kinds that it is of.
	Scenarios    []string
	Model        string
	Points, Jobs int // Of its sweep.
	Links        []Link
	Start        *launch.Recipe          // Nil outside recipes.
	Launches     func() []*launch.Launch // Read on demand.
	// Read returns those that a reader leads to, without what the net has caught.
	Read func() []*launch.Launch
	// IsPackage marks a version that is pinned for pip. Its image only stands for that version.
	IsPackage bool
	// IsVague marks an image of which a part comes from outside the repository. That part is a stand-in.
	IsVague bool
	// LaunchesAfter reads them as they would be after a file has been rewritten.
	LaunchesAfter func(site.Rewrite) []*launch.Launch
}

// The opt-in kinds.
const (
	Agentic   = "agentic"
	Multinode = "multinode"
)

// Is reports whether the pin is of an opt-in kind.
func (p *Pin) Is(kind string) bool { return slices.Contains(p.Kinds, kind) }

// Place is where the pin's image is written.
func (p *Pin) Place() site.Place { return p.Sites[0].Place() }

// ByKey indexes pins.
func ByKey(pins []*Pin) map[string]*Pin {
	index := make(map[string]*Pin, len(pins))
	for _, p := range pins {
		index[p.Key] = p
	}
	return index
}

// Keys lists the keys of pins.
func Keys(pins []*Pin) []string { return lists.Map(pins, func(p *Pin) string { return p.Key }) }

// Changed returns the keys whose image differs among other pins.
func Changed(pins []*Pin, others map[string]*Pin) []string {
	return Keys(lists.Where(pins, func(p *Pin) bool { return others[p.Key] != nil && !others[p.Key].Image.Same(p.Image) }))
}

// A Hold is a comment that keeps a pin where it is.
type Hold struct {
	Line   int
	Reason string
	Lines  []int // All that say so.
}

// Inputs returns the files that shape the pin's results: its own, and those that
// start or change the engine. A library of helpers is none.
func (p *Pin) Inputs() []*site.File {
	files := []*site.File{p.Sites[0].File}
	add := func(file *site.File) {
		if file != nil && !slices.ContainsFunc(files, func(known *site.File) bool { return known.Path == file.Path }) {
			files = append(files, file)
		}
	}
	for _, companion := range p.Companions() {
		add(companion.File)
	}
	for _, l := range p.Launches() {
		for _, file := range lists.First(l.Files, 1) {
			add(file)
		}
		for _, at := range l.Sites() {
			add(at.File)
		}
	}
	return files
}

// RestOfCurves returns the agentic pins that stay, but whose results a sweep of
// the moving ones would replace.
func RestOfCurves(all, moving []*Pin) []*Pin {
	curves := map[string]bool{}
	for _, p := range moving {
		if p.Is(Agentic) && p.Curve != "" {
			curves[p.Curve] = true
		}
	}
	if len(curves) == 0 {
		return nil
	}
	return lists.Where(all, func(p *Pin) bool { return p.Is(Agentic) && curves[p.Curve] && !slices.Contains(moving, p) })
}
