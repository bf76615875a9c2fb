package choose

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/tag"
	"github.com/imagebump/imagebump/registry"
)

// mirrored takes the tags of some repositories from their upstream, since a pull-through
// cache lists only what it has. The image that is chosen is still proven at the mirror.
type mirrored struct {
	Registry
	products engine.Products
}

func (m mirrored) listedAt(repository string) string {
	if p := m.products.Of(tag.Reference{Name: repository}); p != nil && p.ListedAt != "" {
		return p.ListedAt
	}
	return repository
}

// List adds the engine's own releases to those of a mirror that names no upstream. It may be a cache too.
func (m mirrored) List(ctx context.Context, repository string) (registry.Listing, error) {
	listing, err := m.Registry.List(ctx, m.listedAt(repository))
	p := m.products.Of(tag.Reference{Name: repository})
	if err != nil || p == nil || p.ListedAt != "" || p.Mirrors == "" {
		return listing, err
	}
	original, _ := m.Registry.List(ctx, p.Mirrors) // A mirror is often there because that is out of reach.
	releases := lists.Where(original.Tags, func(name string) bool { return tag.Parse(name).Kind == tag.Release })
	listing.Tags = slices.Compact(slices.Sorted(slices.Values(slices.Concat(listing.Tags, releases))))
	return listing, nil
}

func (m mirrored) Chronology(ctx context.Context, repository string, tags []string) ([]registry.Image, error) {
	return m.Registry.Chronology(ctx, m.listedAt(repository), tags)
}

func (m mirrored) Describe(ctx context.Context, repository, name string) (registry.Image, error) {
	image, err := m.Registry.Describe(ctx, m.listedAt(repository), name)
	if isAbsent(err) && m.listedAt(repository) != repository { // The mirror may have kept it.
		return m.Registry.Describe(ctx, repository, name)
	}
	return image, err
}

func (m mirrored) Prove(ctx context.Context, repository, identifier string) (registry.Image, error) {
	image, err := m.Registry.Prove(ctx, repository, identifier)
	if err == nil && m.listedAt(repository) != repository && !strings.Contains(identifier, ":") {
		published, _ := m.Registry.Describe(ctx, m.listedAt(repository), identifier) // The image's own date will do.
		image.Pushed = cmp.Or(published.Pushed, image.Pushed)
	}
	return image, err
}
