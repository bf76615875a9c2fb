package pin

import (
	"path"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/bumper/internal/tag"
	"github.com/imagebump/imagebump/internal/base/lists"
)

// A Link is a pin's mention of a companion: a file that launches it, and that
// may repeat its image.
type Link struct {
	Path      string   // As named; it may not exist.
	Selectors []string // The blocks that the pin uses; "" is all.
	External  bool     // It may live in another repository.

	Resolve func() (string, error)     // The file's real path.
	Open    func() (*Companion, error) // Reads the file once, for all its links.
}

// A Companion is what such a file says of images.
type Companion struct {
	File     *File
	Images   []Site // Every value that could be one.
	Engines  []EngineSite
	Versions map[string][]Site // What identity.frameworks says, by engine.
	Launch   Launch
}

// An EngineSite is the image that one block of a companion runs the engine in.
type EngineSite struct {
	Site
	Block, Key string
}

// Spelling returns the sites that are the image, in any of its three spellings.
func Spelling(sites []Site, image tag.Reference) []Site {
	return lists.Where(sites, func(s Site) bool { return s.Image().Spells(image) })
}

// Differing returns the first image other than the given one that the selected
// blocks run the engine in.
func (c *Companion) Differing(image tag.Reference, selectors []string) (Site, bool) {
	for _, selector := range selectors {
		for _, e := range c.Engines {
			overridden := e.Block == "base" && selector != "" && slices.ContainsFunc(c.Engines, func(other EngineSite) bool {
				return other.Key == e.Key && IsOverride(other.Block) && Selects(selector, other.Block)
			})
			if Selects(selector, e.Block) && !overridden && !e.Image().Spells(image) {
				return e.Site, true
			}
		}
	}
	return Site{}, false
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

// Companions returns those of the pin's companions that can be read.
func (p *Pin) Companions() (all []*Companion) {
	for _, link := range p.Links {
		if companion, err := link.Open(); err == nil {
			all = lists.Add(all, companion)
		}
	}
	return all
}
