package repo

import (
	"slices"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/tag"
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
	File     *site.File
	Images   []site.Site // Every value that could be one.
	Engines  []EngineSite
	Versions map[string][]site.Site // What identity.frameworks says, by engine.
}

// An EngineSite is the image that one block of a companion runs the engine in.
type EngineSite struct {
	site.Site
	Block, Key string
}

// Spelling returns the sites that are the image, in any of its three spellings.
func Spelling(sites []site.Site, image tag.Reference) []site.Site {
	return lists.Where(sites, func(s site.Site) bool { return s.Image().Spells(image) })
}

// Differing returns the first image other than the given one that the selected
// blocks run the engine in.
func (c *Companion) Differing(image tag.Reference, selectors []string) (site.Site, bool) {
	for _, selector := range selectors {
		for _, e := range c.Engines {
			overridden := e.Block == "base" && selector != "" && slices.ContainsFunc(c.Engines, func(other EngineSite) bool {
				return other.Key == e.Key && launch.IsOverride(other.Block) && launch.Selects(selector, other.Block)
			})
			if launch.Selects(selector, e.Block) && !overridden && !e.Image().Spells(image) {
				return e.Site, true
			}
		}
	}
	return site.Site{}, false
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
