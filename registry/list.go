package registry

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/imagebump/imagebump/internal/lists"
)

const (
	maxListPages = 500
	maxTags      = 100_000
)

// A Listing is the content of a repository.
type Listing struct {
	Tags     []string  // In lexical order.
	LastPush time.Time // Zero without the Hub API.
}

// List returns every tag of a repository. On Docker Hub it also reads the facts
// of the newest tags, so that describing them costs no further request.
func (c *Client) List(ctx context.Context, repository string) (Listing, error) {
	return c.listings.Get(ctx, repository, func() (listing Listing, err error) {
		err = lists.Parallel(2, lists.Unlimited, func(i int) (err error) {
			if i == 0 {
				listing.Tags, err = c.listNames(ctx, repository)
			} else if c.usesHub(repository) {
				listing.LastPush = c.hub.preload(ctx, repository)
			}
			return err
		})
		if err == nil && c.usesHub(repository) {
			listing.Tags, err = c.withOmitted(ctx, repository, listing.Tags)
		}
		return listing, err
	})
}

func (c *Client) usesHub(repository string) bool { return c.hub != nil && onDockerHub(repository) }

func (c *Client) listNames(ctx context.Context, repository string) ([]string, error) {
	what := "listing " + repository
	repo, err := c.repository(ctx, repository)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", what, err)
	}
	var names []string
	for pages, last := 0, ""; ; {
		lister, err := c.puller.Lister(context.WithValue(ctx, listAfter{}, last), repo)
		if err != nil {
			return nil, explain(ctx, repository, what, err)
		}
		var page []string
		for ; lister.HasNext(); pages++ {
			if pages == maxListPages || len(names) > maxTags {
				return nil, fmt.Errorf("%s: the list goes beyond the limit of %d pages or %d tags; check the registry's paging", what, maxListPages, maxTags)
			}
			next, err := lister.Next(ctx)
			if err != nil {
				return nil, explain(ctx, repository, what, err)
			}
			page, names = next.Tags, append(names, next.Tags...)
		}
		if !looksFull(page) || page[len(page)-1] == last { // A registry that ignores `last` repeats itself.
			break
		}
		last = page[len(page)-1]
	}
	if len(names) == 0 { // Believing it would declare every pin dead.
		return nil, fmt.Errorf("%s: the registry lists no tags at all; check the repository's name and the registry's URL", what)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// withOmitted adds the newest tags that the Hub knows and the registry serves,
// though its list left them out.
func (c *Client) withOmitted(ctx context.Context, repository string, names []string) ([]string, error) {
	const mostAsked = 20
	omitted := lists.Where(slices.Collect(maps.Values(c.hub.indexes.loaded(repository).images)), func(image Image) bool {
		_, listed := slices.BinarySearch(names, image.Tag)
		return !listed
	})
	slices.SortFunc(omitted, func(a, b Image) int { return cmp.Or(b.Pushed.Compare(a.Pushed), cmp.Compare(a.Tag, b.Tag)) })
	if len(omitted) > mostAsked { // It is a cache, which lists what it holds and serves the rest on demand.
		names = append(names, lists.Map(omitted, func(image Image) string { return image.Tag })...)
		omitted = nil
	}
	for _, image := range omitted {
		switch served, err := c.Serves(ctx, repository, image.Tag); {
		case err != nil:
			return nil, err
		case served:
			names = append(names, image.Tag)
		}
	}
	slices.Sort(names)
	return names, nil
}

// listAfter is the key under which a context names the tag after which a list begins.
type listAfter struct{}

// looksFull recognises a last page that may have been cut without a Link: registries cap pages at round sizes.
func looksFull(page []string) bool { return len(page) > 0 && len(page)%50 == 0 }
