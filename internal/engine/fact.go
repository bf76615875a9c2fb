package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/engine/python"
	"github.com/imagebump/imagebump/internal/memo"
	"github.com/imagebump/imagebump/internal/text"
)

// A fact is one kind of thing that an engine's source tells of a version.
type fact[T any] struct {
	// format names it in the cache. It changes whenever its readers would find something else.
	format  string
	readers map[string]factReader[T] // By engine.
	prepare func(*T)                 // Makes it ready for use after the cache. May be nil.
}

// A factReader says where one engine keeps a fact, and how.
type factReader[T any] struct {
	paths  []string                              // Files and folders.
	wants  func(path string) bool                // Of the files there.
	digest func(path string, data []byte) []byte // See [Query].
	read   func(files map[string][]byte) (T, error)
}

// known are the values of a fact that a run has read, by repository and revision.
type known[T any] = memo.Map[[2]string, *T]

// A stored is a fact as the cache has it: its value, or why that version does not tell.
type stored[T any] struct {
	Value   T           `json:",omitzero"`
	Problem text.Phrase `json:",omitzero"`
}

func (f fact[T]) of(ctx context.Context, v Version, memory *known[T]) (*T, error) {
	source, revision := v.library.source, v.Revision()
	switch {
	case source == nil:
		return nil, text.ErrSourceOff
	case revision == "":
		return nil, text.NoVersion(v.Tag.Name, v.built.doubt)
	}
	return memory.Get(ctx, [2]string{v.Product.Upstream, revision}, func() (*T, error) {
		commit, err := source.Resolve(ctx, v.Product.Upstream, revision)
		if err != nil {
			return nil, err
		}
		_, data, err := f.stored(ctx, source, *v.Product, commit)
		var found stored[T]
		if err := cmp.Or(err, json.Unmarshal(data, &found)); err != nil {
			return nil, err
		}
		if found.Problem.EN != "" {
			return nil, text.InVersion(revision, &text.Doubt{Phrase: found.Problem})
		}
		if f.prepare != nil {
			f.prepare(&found.Value)
		}
		return &found.Value, nil
	})
}

func (f fact[T]) stored(ctx context.Context, source Source, p Product, commit string) (format string, data []byte, err error) {
	r := f.readers[p.Engine]
	data, err = source.Extract(ctx, p.Upstream, commit, Query{Name: f.format, Folders: r.paths, Wants: r.wants, Digest: r.digest, Answer: r.encode})
	return f.format, data, err
}

func (r factReader[T]) encode(files map[string][]byte) []byte {
	value, err := r.read(files)
	found := stored[T]{Value: value}
	if err != nil {
		found = stored[T]{Problem: text.Why(err)}
	}
	data, _ := json.Marshal(found) // Strings and booleans cannot fail.
	return data
}

func isPython(path string) bool { return strings.HasSuffix(path, ".py") }

// parse reads Python files as one module.
func parse(files map[string][]byte, except ...string) (module python.Module, err error) {
	const mostFiles, mostBytes = 500, 16 << 20 // Tokens take many times that.
	size := 0
	for _, path := range without(slices.Sorted(maps.Keys(files)), except) {
		if size += len(files[path]); size > mostBytes || len(files) > mostFiles {
			return module, text.FileUnreadable(path, errors.New("it passes the limit of 500 files, or 16 MiB in all"))
		}
		if err := module.Add(path, string(files[path])); err != nil {
			return module, text.FileUnreadable(path, err)
		}
	}
	return module, nil
}

// parseOnly reads those of some files that are there.
func parseOnly(files map[string][]byte, paths ...string) (python.Module, error) {
	return parse(files, without(slices.Collect(maps.Keys(files)), paths)...)
}
