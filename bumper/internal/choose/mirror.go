package choose

import (
	"cmp"
	"context"
	"strings"

	"github.com/imagebump/imagebump/bumper/internal/product"
	"github.com/imagebump/imagebump/bumper/internal/tag"
	"github.com/imagebump/imagebump/registry"
)

// mirrored takes the tags of some repositories from their upstream, since a pull-through
// cache lists only what it has. The image that is chosen is still proven at the mirror.
type mirrored struct {
	Registry
	products product.Set
}

func (m mirrored) listedAt(repository string) string {
	if p := m.products.Of(tag.Reference{Name: repository}); p != nil && p.ListedAt != "" {
		return p.ListedAt
	}
	return repository
}

func (m mirrored) List(ctx context.Context, repository string) (registry.Listing, error) {
	return m.Registry.List(ctx, m.listedAt(repository))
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
