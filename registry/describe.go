package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/imagebump/imagebump/internal/lists"
)

// Describe returns the facts of a tag from the cheapest source that has them.
func (c *Client) Describe(ctx context.Context, repository, tag string) (Image, error) {
	var known Image
	if c.usesHub(repository) {
		var err error
		if known, err = c.hub.describe(ctx, repository, tag); err == nil && known.complete() {
			return known, nil
		}
		if errors.Is(err, ErrNotFound) { // The Hub may lag: a free HEAD settles it.
			if _, err := c.head(ctx, repository, tag); err != nil {
				return Image{}, err
			}
		}
	}
	image, err := c.readManifest(ctx, repository, tag)
	if err == nil && !known.Pushed.IsZero() {
		image.Pushed = known.Pushed
	}
	return image, err
}

func (i Image) complete() bool {
	return i.Digest != "" && !i.Pushed.IsZero() && len(i.Platforms) > 0 &&
		!slices.ContainsFunc(i.Platforms, func(p Platform) bool { return p.Digest == "" })
}

// Prove is Describe for an image that is about to be used: the registry itself
// must serve that very digest. The identifier is a tag or a digest.
func (c *Client) Prove(ctx context.Context, repository, identifier string) (Image, error) {
	if !c.usesHub(repository) {
		return c.readManifest(ctx, repository, identifier)
	}
	served, err := c.head(ctx, repository, identifier)
	if err != nil {
		return Image{}, err
	}
	if served != identifier {
		if image, err := c.Describe(ctx, repository, identifier); err != nil || image.Digest == served || served == "" {
			return image, err
		}
	}
	return c.readManifest(ctx, repository, identifier)
}

// maxChronology bounds the tags that are looked up one by one to order them.
const maxChronology = 500

// Chronology describes tags and sorts them by push time, newest first. It leaves
// out tags that have vanished, and may leave out old ones that lie beyond the
// Hub's paging limit. While the Hub is failing it fails too, since reading so
// many manifests would use up the pull quota.
func (c *Client) Chronology(ctx context.Context, repository string, tags []string) ([]Image, error) {
	if c.usesHub(repository) {
		c.hub.preload(ctx, repository)
		tags = c.hub.withinReach(repository, tags)
	}
	if len(tags) > maxChronology {
		return nil, fmt.Errorf("ordering %d tags of %s by push time is beyond the limit of %d; pin a release or a dated nightly", len(tags), repository, maxChronology)
	}
	images := make([]Image, len(tags))
	if err := lists.Parallel(len(tags), parallelism, func(i int) (err error) {
		if c.usesHub(repository) {
			if _, err := c.hub.describe(ctx, repository, tags[i]); err != nil && !errors.Is(err, ErrNotFound) {
				return fmt.Errorf("ordering the tags of %s: %w; try again later, or use --hub-url off", repository, err)
			}
		}
		if images[i], err = c.Describe(ctx, repository, tags[i]); errors.Is(err, ErrNotFound) {
			return nil
		}
		return err
	}); err != nil {
		return nil, err
	}
	images = slices.DeleteFunc(images, func(i Image) bool { return i.Tag == "" })
	slices.SortFunc(images, func(a, b Image) int { return cmp.Or(b.Pushed.Compare(a.Pushed), cmp.Compare(a.Tag, b.Tag)) })
	return images, nil
}

// Serves reports whether the registry has a tag or a digest. It costs no pull.
func (c *Client) Serves(ctx context.Context, repository, identifier string) (bool, error) {
	_, err := c.head(ctx, repository, identifier)
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}
