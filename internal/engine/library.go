// Package engine finds out facts about a version of an engine, from its source.
// Each fact is read and cached on its own, and only when it is asked for.
package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/memo"
	"github.com/imagebump/imagebump/internal/tag"
	"github.com/imagebump/imagebump/internal/text"
)

// Engines are those whose launches are understood.
var Engines = []string{"vllm", "sglang"}

// A Source reads the engines' git repositories, which are named as owner/name.
// Its methods are called concurrently. An error means that nothing is known.
type Source interface {
	// Tags lists the names of the tags.
	Tags(ctx context.Context, repository string) ([]string, error)
	// Resolve returns the commit of a tag, of a hash that may be short, or of the
	// main branch on a day such as 2026-08-18.
	Resolve(ctx context.Context, repository, revision string) (string, error)
	// Contains reports whether a commit descends from another.
	Contains(ctx context.Context, repository, commit, ancestor string) (bool, error)
	// Extract answers a query about a commit. It may keep the answer under the commit and the query's name.
	Extract(ctx context.Context, repository, commit string, q Query) ([]byte, error)
}

// A Query says which files one fact needs, and what to make of them.
type Query struct {
	Name    string
	Folders []string
	Wants   func(path string) bool // Of the files there.
	// Digest stands in for a file, so that one which many versions share is read once. It may be nil.
	Digest func(path string, data []byte) []byte
	Answer func(files map[string][]byte) []byte
}

// A Library knows the facts of each version, and reads each once. It is safe for concurrent use.
type Library struct {
	source Source // Nil when off.
	images Images // Nil when none is asked.

	finals    memo.Map[string, []tag.Tag] // By repository.
	flags     known[Accepts]
	variables known[Variables]
	readers   known[Readers]
	names     known[Names]
	models    known[Models]
	builds    known[Builds]
	packages  known[Packages]
	idle      known[Idle]
}

// NewLibrary takes nil for no source, or for no images.
func NewLibrary(source Source, images Images) *Library {
	return &Library{source: source, images: images}
}

// Version returns the version that a tag of a product was built from.
func (l *Library) Version(p *Product, t tag.Tag) Version {
	return Version{Tag: t, Product: p, library: l}
}

// finalTags returns those of a repository's releases, newest first.
func (l *Library) finalTags(ctx context.Context, repository string) []tag.Tag {
	tags, _ := l.finals.Get(ctx, repository, func() ([]tag.Tag, error) {
		names, _ := l.source.Tags(ctx, repository) // After a failure, they are those that it last had.
		final := lists.Where(lists.Map(names, tag.Parse), IsFinal)
		slices.SortFunc(final, func(a, b tag.Tag) int { return b.Compare(a) })
		return final, nil
	})
	return tags
}

// Contains reports whether a release is proven to have a nightly's commit.
func (l *Library) Contains(ctx context.Context, p *Product, release, nightly tag.Tag) bool {
	if l.source == nil || p.Upstream == "" || nightly.Hash == "" {
		return false
	}
	contains, _ := l.Has(ctx, l.Version(p, release), l.Version(p, nightly)) // What is not known is not proven.
	return contains
}

// Has reports whether a release has another version's commit. It fails if upstream lacks that commit.
func (l *Library) Has(ctx context.Context, release, other Version) (bool, error) {
	if other.Revision() == "" {
		return false, text.NoVersion(other.Tag.Name, other.built.doubt)
	}
	commit, err := l.source.Resolve(ctx, release.Product.Upstream, release.Revision())
	ancestor, otherErr := l.source.Resolve(ctx, release.Product.Upstream, other.Revision())
	if err := cmp.Or(err, otherErr); err != nil {
		return false, err
	}
	contains, err := l.source.Contains(ctx, release.Product.Upstream, commit, ancestor)
	return contains && err == nil, err
}

// HasSource reports whether anything can be read.
func (l *Library) HasSource() bool { return l.source != nil }
