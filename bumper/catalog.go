package bumper

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/imagebump/imagebump/bumper/internal/tag"
	"github.com/imagebump/imagebump/registry"
)

// A Registry says what exists. [registry.Client] is one, and documents the
// methods. They are called concurrently, and often with the same arguments.
type Registry interface {
	List(ctx context.Context, repository string) (registry.Listing, error)
	Describe(ctx context.Context, repository, tag string) (registry.Image, error)
	Prove(ctx context.Context, repository, identifier string) (registry.Image, error)
	Chronology(ctx context.Context, repository string, tags []string) ([]registry.Image, error)
}

// A survey is one look at the registry, at one time, for one tree.
type survey struct {
	tree     *Tree
	registry Registry
	now      time.Time
	catalogs map[*product]*lazyCatalog
}

type lazyCatalog struct {
	once    sync.Once
	catalog *catalog
	err     error
}

func newSurvey(tree *Tree, reg Registry, now time.Time) *survey {
	s := &survey{tree, reg, now, map[*product]*lazyCatalog{}}
	for i := range tree.products {
		s.catalogs[&tree.products[i]] = &lazyCatalog{}
	}
	return s
}

// catalog lists a repository the first time that it is needed.
func (s *survey) catalog(ctx context.Context, p *product) (*catalog, error) {
	lazy := s.catalogs[p]
	lazy.once.Do(func() {
		var listing registry.Listing
		if listing, lazy.err = s.registry.List(ctx, p.repository); lazy.err == nil {
			lazy.catalog = newCatalog(p, listing)
		}
	})
	return lazy.catalog, lazy.err
}

// A catalog is the listed tags of one repository, parsed once for all recipes.
type catalog struct {
	*product
	lastPush  time.Time
	tags      map[string]tag.Tag
	releases  [][]tag.Tag // The variants of each version, newest version first.
	nightlies []tag.Tag   // Newest date first.
}

func newCatalog(p *product, listing registry.Listing) *catalog {
	c := &catalog{product: p, lastPush: listing.LastPush, tags: make(map[string]tag.Tag, len(listing.Tags))}
	var releases []tag.Tag
	for _, name := range listing.Tags {
		if !tag.Valid(name) { // It would end up in a file.
			continue
		}
		t := p.parse(name)
		if c.tags[name] = t; t.Kind == tag.Release {
			releases = append(releases, t)
		} else if t.Kind.IsNightly() {
			c.nightlies = append(c.nightlies, t)
		}
	}
	slices.SortStableFunc(c.nightlies, func(a, b tag.Tag) int { return b.Date.Compare(a.Date) })
	slices.SortStableFunc(releases, func(a, b tag.Tag) int { return b.Compare(a) })
	c.releases = runs(releases, func(a, b tag.Tag) bool { return a.Compare(b) == 0 })
	return c
}

func (c *catalog) lists(name string) bool {
	_, listed := c.tags[name]
	return listed
}

// runs cuts a sorted slice wherever two neighbours are not equal.
func runs[T any](sorted []T, equal func(a, b T) bool) [][]T {
	var all [][]T
	start := 0
	for i := range sorted {
		if i+1 == len(sorted) || !equal(sorted[i], sorted[i+1]) {
			all, start = append(all, sorted[start:i+1:i+1]), i+1
		}
	}
	return all
}

// where returns the items that pass, and leaves the slice alone.
func where[T any](items []T, passes func(T) bool) []T {
	var passed []T
	for _, item := range items {
		if passes(item) {
			passed = append(passed, item)
		}
	}
	return passed
}

func isAbsent(err error) bool { return errors.Is(err, registry.ErrNotFound) }

// platformDigest returns the digest of the image that a runner would pull.
func platformDigest(image registry.Image, runner Runner) (string, bool) {
	for _, p := range image.Platforms {
		if p.OS == "linux" && p.Arch == runner.Arch {
			return p.Digest, true
		}
	}
	return "", false
}

func isPlatformDigest(image registry.Image, digest string) bool {
	return digest != image.Digest && slices.ContainsFunc(image.Platforms, func(p registry.Platform) bool { return p.Digest == digest })
}

// serves reports whether digest is the image's own or one of its platforms'.
func serves(image registry.Image, digest string) bool {
	return digest == image.Digest || isPlatformDigest(image, digest)
}

// isServed asks for a tag or a digest in the cheapest way that the registry has.
func isServed(ctx context.Context, reg Registry, repository, identifier string) (bool, error) {
	if cheap, ok := reg.(interface {
		Serves(ctx context.Context, repository, identifier string) (bool, error)
	}); ok {
		return cheap.Serves(ctx, repository, identifier)
	}
	_, err := reg.Prove(ctx, repository, identifier)
	if isAbsent(err) {
		return false, nil
	}
	return err == nil, err
}
