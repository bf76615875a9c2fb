package repo

import (
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/tree"
)

// Using returns the pins that one of some files has, or helps to start.
func Using(pins []*Pin, paths []string) []*Pin {
	// A file that recipes name is no helper of the others, whose launches need not be read then.
	rest := lists.Where(paths, func(name string) bool {
		return !slices.ContainsFunc(pins, func(p *Pin) bool { return !p.Plain && p.Names(name) })
	})
	return lists.Where(pins, func(p *Pin) bool {
		if slices.ContainsFunc(paths, p.Names) {
			return true
		}
		return len(rest) > 0 && slices.ContainsFunc(launch.Paths(p.Launches()), func(name string) bool { return slices.Contains(rest, name) })
	})
}

// Names reports whether a file is the pin's own, its companion or its script.
func (p *Pin) Names(path string) bool {
	return p.Place().Path == path ||
		slices.ContainsFunc(p.Links, func(link Link) bool { return link.Path == path }) ||
		p.Start != nil && slices.Contains(slices.Concat(p.Start.Scripts...), path)
}

// Neighbours finds the pins that lie nearest to a file. It has one pin for each image in a file, and in a folder at any depth.
type Neighbours map[string][]*Pin

// NewNeighbours indexes some pins.
func NewNeighbours(pins []*Pin) Neighbours {
	const mostImages = 5
	n := Neighbours{}
	depth := func(p *Pin) int { return strings.Count(p.Place().Path, "/") }
	for _, p := range slices.SortedStableFunc(slices.Values(pins), func(a, b *Pin) int { return depth(a) - depth(b) }) {
		for _, place := range tree.AtOrAbove(p.Place().Path, ".") {
			if len(n[place]) < mostImages && !slices.ContainsFunc(n[place], func(other *Pin) bool { return other.Image.Same(p.Image) }) {
				n[place] = append(n[place], p)
			}
		}
	}
	return n
}

func (n Neighbours) has(path string) bool { return len(n[path]) > 0 }

// NearestTo returns those in a file, or else in the innermost of its folders that has any.
func (n Neighbours) NearestTo(path string) []*Pin {
	place, _ := lists.Find(tree.AtOrAbove(path, "."), n.has)
	return n[place]
}
