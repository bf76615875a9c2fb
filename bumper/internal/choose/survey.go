// Package choose finds the image that a pin should move to, among those that a
// registry proves.
package choose

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/memo"
	"github.com/imagebump/imagebump/internal/tag"
	"github.com/imagebump/imagebump/registry"
)

// A Registry says what exists. [registry.Client] is one, and documents the methods.
// They are called concurrently, and often with the same arguments.
type Registry interface {
	List(ctx context.Context, repository string) (registry.Listing, error)
	Describe(ctx context.Context, repository, tag string) (registry.Image, error)
	Prove(ctx context.Context, repository, identifier string) (registry.Image, error)
	Serves(ctx context.Context, repository, identifier string) (bool, error)
	Chronology(ctx context.Context, repository string, tags []string) ([]registry.Image, error)
}

// A Survey is one look at the registries. It is safe for concurrent use.
type Survey struct {
	registry mirrored
	products engine.Products
	catalogs memo.Map[*engine.Product, *catalog]

	mu       sync.Mutex
	unlisted []Target // Tags that are served, though their list left them out.
}

// NewSurvey sends no request yet.
func NewSurvey(reg Registry, products engine.Products) *Survey {
	return &Survey{registry: mirrored{Registry: reg, products: products}, products: products}
}

// catalog lists a repository the first time that it is needed.
func (s *Survey) catalog(ctx context.Context, p *engine.Product) (*catalog, error) {
	return s.catalogs.Get(ctx, p, func() (*catalog, error) {
		listing, err := s.registry.List(ctx, p.Repository)
		return newCatalog(p, listing), err
	})
}

func (s *Survey) noteUnlisted(t Target) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unlisted = append(s.unlisted, t)
}

// Probe asks the registry for an image that its list may have left out, for [Survey.MissedLater] to know of.
func (s *Survey) Probe(ctx context.Context, image tag.Reference) {
	_, _ = s.Revisit(ctx, image) // A look-up that fails proves nothing.
}

// MissedLater reports whether a look-up so far has met a later release of a
// target's variant, which the list left out.
func (s *Survey) MissedLater(t *Target) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.unlisted, func(other Target) bool {
		return other.Product == t.Product && other.Comparable(t.Tag) && other.Variant == t.Variant && other.Compare(t.Tag) > 0 && !other.Version.IsRC()
	})
}

func isAbsent(err error) bool { return errors.Is(err, registry.ErrNotFound) }

// A catalog is the listed tags of one repository, parsed once for all pins.
type catalog struct {
	*engine.Product
	lastPush  time.Time
	tags      map[string]tag.Tag
	releases  [][]tag.Tag // The variants of each version, newest version first.
	nightlies []tag.Tag   // Newest date first.

	releaseStreams map[string][][]tag.Tag
	nightlyStreams map[stream][]tag.Tag
}

type stream struct {
	kind tag.Kind
	name string
}

func newCatalog(p *engine.Product, listing registry.Listing) *catalog {
	c := &catalog{Product: p, lastPush: listing.LastPush, tags: make(map[string]tag.Tag, len(listing.Tags))}
	var releases []tag.Tag
	for _, name := range lists.Where(listing.Tags, tag.Valid) { // A name ends up in a file.
		t := p.Parse(name)
		c.tags[name] = t
		if t.Kind == tag.Release {
			releases = append(releases, t)
		} else if t.Kind.IsNightly() {
			c.nightlies = append(c.nightlies, t)
		}
	}
	slices.SortStableFunc(c.nightlies, func(a, b tag.Tag) int { return b.Date.Compare(a.Date) })
	slices.SortStableFunc(releases, func(a, b tag.Tag) int { return b.Compare(a) })
	c.releases = lists.Runs(slices.Clone(releases), func(a, b tag.Tag) bool { return a.Compare(b) == 0 })
	c.releaseStreams, c.nightlyStreams = map[string][][]tag.Tag{}, map[stream][]tag.Tag{}
	slices.SortStableFunc(releases, func(a, b tag.Tag) int { return cmp.Compare(a.Stream, b.Stream) })
	for _, variants := range lists.Runs(releases, func(a, b tag.Tag) bool { return a.Stream == b.Stream && a.Compare(b) == 0 }) {
		c.releaseStreams[variants[0].Stream] = append(c.releaseStreams[variants[0].Stream], variants)
	}
	for _, t := range c.nightlies {
		c.nightlyStreams[stream{t.Kind, t.Stream}] = append(c.nightlyStreams[stream{t.Kind, t.Stream}], t)
	}
	return c
}

func (c *catalog) lists(name string) bool {
	_, listed := c.tags[name]
	return listed
}

// versions returns the variants of each release of a stream, newest first.
func (c *catalog) versions(stream string) [][]tag.Tag { return c.releaseStreams[stream] }

// streamOf returns the nightlies that are comparable with one, newest date first.
func (c *catalog) streamOf(like tag.Tag) []tag.Tag {
	return c.nightlyStreams[stream{like.Kind, like.Stream}]
}
