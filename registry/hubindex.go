package registry

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/memo"
)

const (
	hubPageSize = 100
	hubPages    = 10 // Anonymous paging ends at offset 1000.
)

type hubPage struct {
	Count   int      `json:"count"`
	Results []hubTag `json:"results"`
}

// A hubIndex holds the tags that paging reaches. Ten pages cost fewer requests
// than asking for each pinned and candidate tag.
type hubIndex struct {
	images   map[string]Image
	lastPush time.Time
	// horizon is the time before which every tag outside the index was pushed.
	// It is zero unless the Hub proved to sort newest first, which it does not promise.
	horizon time.Time
	err     error // Why the Hub counts as failing.
}

type hubIndexes struct {
	once memo.Map[string, hubIndex]
	done sync.Map
}

// loaded returns an empty index rather than load one.
func (i *hubIndexes) loaded(repository string) hubIndex {
	stored, _ := i.done.Load(repository)
	index, _ := stored.(hubIndex)
	return index
}

// preload reads a repository's index once, and returns its newest push.
func (h *hub) preload(ctx context.Context, repository string) time.Time {
	index, _ := h.indexes.once.Get(ctx, repository, func() (hubIndex, error) {
		tags, err := h.readPages(ctx, repository)
		index := newHubIndex(tags)
		if errors.Is(err, ErrNotFound) {
			err = errors.New("the Hub API does not know the repository")
		}
		if ctx.Err() != nil {
			return index, ctx.Err()
		}
		index.err = err
		if err != nil {
			h.options.Log.Warn("the Hub API is failing, so manifests are read instead", "repository", repository, "error", err)
		}
		h.indexes.done.Store(repository, index)
		return index, nil
	})
	return index.lastPush
}

// readPages builds each URL itself: no "next" link can lead it astray.
func (h *hub) readPages(ctx context.Context, repository string) ([]hubTag, error) {
	read := func(number int) (hubPage, error) {
		u := h.tagsURL(repository)
		u.RawQuery = fmt.Sprintf("ordering=last_updated&page=%d&page_size=%d", number, hubPageSize)
		return hubGet[hubPage](ctx, h, u)
	}
	first, err := read(1)
	if err != nil || len(first.Results) == 0 {
		return nil, err
	}
	pages := make([][]hubTag, min(hubPages, max(first.Count-1, 0)/len(first.Results)+1))
	pages[0] = first.Results
	err = lists.Parallel(len(pages)-1, lists.Unlimited, func(i int) error {
		page, err := read(i + 2)
		pages[i+1] = page.Results
		if errors.Is(err, errForbidden) || errors.Is(err, ErrNotFound) {
			return nil // The end came early.
		}
		return err
	})
	if gap := slices.IndexFunc(pages, func(page []hubTag) bool { return len(page) == 0 }); gap >= 0 {
		pages = pages[:gap]
	}
	return slices.Concat(pages...), err
}

func newHubIndex(tags []hubTag) hubIndex {
	index := hubIndex{images: make(map[string]Image, len(tags))}
	for _, tag := range tags {
		image := tag.image()
		index.images[tag.Name] = image
		if image.Pushed.After(index.lastPush) {
			index.lastPush = image.Pushed
		}
	}
	newestFirst := slices.IsSortedFunc(tags, func(a, b hubTag) int { return b.Updated.Compare(a.Updated) })
	if len(tags) == hubPages*hubPageSize && newestFirst && tags[0].Updated.After(tags[len(tags)-1].Updated) {
		index.horizon = tags[len(tags)-1].Updated
	}
	return index
}

// withinReach drops the tags outside the index, if one inside is surely newer.
func (h *hub) withinReach(repository string, tags []string) []string {
	index := h.indexes.loaded(repository)
	if index.horizon.IsZero() || !slices.ContainsFunc(tags, func(tag string) bool { return index.images[tag].Pushed.After(index.horizon) }) {
		return tags
	}
	return slices.DeleteFunc(slices.Clone(tags), func(tag string) bool { return index.images[tag].Tag == "" })
}
