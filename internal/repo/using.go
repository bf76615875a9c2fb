package repo

import (
	"slices"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/repo/tree"
)

// Using returns the pins that one of some files has, or helps to start.
func Using(pins []*Pin, paths []string) []*Pin {
	// A file that recipes name is no helper of the others, whose launches need not be read then.
	rest := lists.Where(paths, func(name string) bool {
		return !slices.ContainsFunc(pins, func(p *Pin) bool { return !p.Plain && p.names(name) })
	})
	return lists.Where(pins, func(p *Pin) bool {
		if slices.ContainsFunc(paths, p.names) {
			return true
		}
		return len(rest) > 0 && slices.ContainsFunc(launch.Paths(p.Launches()), func(name string) bool { return slices.Contains(rest, name) })
	})
}

// names reports whether a file is the pin's own, its companion or its script.
func (p *Pin) names(path string) bool {
	return p.Place().Path == path ||
		slices.ContainsFunc(p.Links, func(link Link) bool { return link.Path == path }) ||
		p.Start != nil && slices.Contains(slices.Concat(p.Start.Scripts...), path)
}

// Sets reports whether one of the pin's launches gets the variable at a site.
func (p *Pin) Sets(variable site.Site) bool {
	return slices.ContainsFunc(p.Launches(), func(l *launch.Launch) bool {
		return slices.ContainsFunc(l.Variables, func(v launch.Variable) bool { return v.Overlaps(variable) })
	})
}

// NearestTo returns the pins that share the most folders with a path.
func NearestTo(pins []*Pin, path string) (nearest []*Pin) {
	best := -1
	for _, p := range pins {
		switch closeness := tree.Closeness(p.Place().Path, path); {
		case closeness > best:
			best, nearest = closeness, []*Pin{p}
		case closeness == best:
			nearest = append(nearest, p)
		}
	}
	return nearest
}
