// Package engine finds out facts about a version of an engine, from its source.
// Each fact is read and cached on its own, and only when it is asked for.
package engine

import (
	"context"

	"github.com/imagebump/imagebump/bumper/internal/product"
	"github.com/imagebump/imagebump/bumper/internal/tag"
)

// A Source reads the engines' repositories. It mirrors bumper.Source.
type Source interface {
	Tags(ctx context.Context, repository string) ([]string, error)
	Resolve(ctx context.Context, repository, revision string) (string, error)
	Contains(ctx context.Context, repository, commit, ancestor string) (bool, error)
	Extract(ctx context.Context, repository, commit, name string, folders []string, wants func(path string) bool, extract func(files map[string][]byte) []byte) ([]byte, error)
}

// A Library knows the facts of each version, and reads each once. It is safe for concurrent use.
type Library struct {
	source Source // Nil when off.

	flags     known[Accepts]
	variables known[Variables]
}

// NewLibrary takes a nil source for none.
func NewLibrary(source Source) *Library { return &Library{source: source} }

// Version returns the version that a tag of a product was built from.
func (l *Library) Version(p *product.Product, t tag.Tag) Version {
	return Version{Tag: t, Product: p, library: l}
}

// Contains reports whether a release is proven to have a nightly's commit.
func (l *Library) Contains(ctx context.Context, p *product.Product, release, nightly tag.Tag) bool {
	if l.source == nil || p.Upstream == "" || nightly.Hash == "" {
		return false
	}
	commit, err := l.source.Resolve(ctx, p.Upstream, l.Version(p, release).Revision())
	if err != nil {
		return false
	}
	ancestor, err := l.source.Resolve(ctx, p.Upstream, nightly.Hash)
	if err != nil {
		return false
	}
	contains, err := l.source.Contains(ctx, p.Upstream, commit, ancestor)
	return contains && err == nil
}

// HasSource reports whether anything can be read.
func (l *Library) HasSource() bool { return l.source != nil }
