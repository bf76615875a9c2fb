package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/imagebump/imagebump/bumper/internal/product"
	"github.com/imagebump/imagebump/bumper/internal/tag"
	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/memo"
	"github.com/imagebump/imagebump/internal/base/text"
)

// A Source reads the engines' repositories. It mirrors bumper.Source.
type Source interface {
	Tags(ctx context.Context, repository string) ([]string, error)
	Resolve(ctx context.Context, repository, revision string) (string, error)
	Contains(ctx context.Context, repository, commit, ancestor string) (bool, error)
	Extract(ctx context.Context, repository, commit, name string, folders []string, wants func(path string) bool, extract func(files map[string][]byte) []byte) ([]byte, error)
}

// A layout says where an engine defines its flags, and how.
type layout struct {
	folders []string
	wants   func(path string) bool // Of the Python files in them.
	read    func(*reader, map[string][]byte)
}

var layouts = map[string]layout{"sglang": sglang, "vllm": vllm}

// format names what is cached. It changes whenever the readers would find something else.
const format = "flags-2"

// Read finds what the files of a version accept.
func Read(engine string, files map[string][]byte) *Accepts {
	var r reader
	if err := r.load(files); err != nil {
		return &Accepts{Problem: text.Why(err)}
	}
	layouts[engine].read(&r, files)
	if len(r.Flags) == 0 || len(r.Parts) == 0 {
		return &Accepts{Problem: text.Why(text.ErrNoFlags)}
	}
	r.index()
	return &r.Accepts
}

// A Library knows what each version accepts, and reads each once. It is safe for concurrent use.
type Library struct {
	source   Source // Nil when off.
	versions memo.Map[[2]string, *Accepts]
}

// NewLibrary takes a nil source for none.
func NewLibrary(source Source) *Library { return &Library{source: source} }

// Revision names the source of a tag: a git tag, a hash, or a day of the main
// branch. It is "" for a tag that does not say.
func Revision(t tag.Tag) string {
	switch {
	case t.Kind == tag.Release:
		return t.Version.Text
	case t.Kind.IsNightly() && t.Hash != "":
		return t.Hash
	case t.Kind == tag.DatedNightly:
		return t.Date.Format(time.DateOnly)
	}
	return ""
}

// IsApproximate reports whether a tag's revision is only near what was built.
func IsApproximate(t tag.Tag) bool { return t.Kind == tag.DatedNightly && t.Hash == "" }

// Accepts reads the version of a tag. An error means that nothing is known.
func (l *Library) Accepts(ctx context.Context, p *product.Product, t tag.Tag) (*Accepts, error) {
	revision := Revision(t)
	switch {
	case l.source == nil:
		return nil, text.ErrSourceOff
	case revision == "":
		return nil, text.NoVersion(t.Name)
	}
	return l.versions.Get(ctx, [2]string{p.Upstream, revision}, func() (*Accepts, error) {
		commit, err := l.source.Resolve(ctx, p.Upstream, revision)
		if err != nil {
			return nil, err
		}
		wants := func(path string) bool { return strings.HasSuffix(path, ".py") && layouts[p.Engine].wants(path) }
		data, err := l.source.Extract(ctx, p.Upstream, commit, format, layouts[p.Engine].folders, wants, func(files map[string][]byte) []byte {
			data, _ := json.Marshal(Read(p.Engine, files)) // Strings and booleans cannot fail.
			return data
		})
		var accepts Accepts
		if err := cmp.Or(err, json.Unmarshal(data, &accepts)); err != nil {
			return nil, err
		}
		if accepts.Problem.EN != "" {
			return nil, text.InVersion(revision, &text.Doubt{Phrase: accepts.Problem})
		}
		accepts.index()
		return &accepts, nil
	})
}

// Releases returns the final releases that the source has, newest first. After
// a failure they are those that it last had, or none.
func (l *Library) Releases(ctx context.Context, p *product.Product) []tag.Tag {
	names, _ := l.source.Tags(ctx, p.Upstream)
	releases := lists.Where(lists.Map(names, tag.Parse), func(t tag.Tag) bool {
		return t.Kind == tag.Release && t.Name == t.Version.Text && !t.Version.IsRC()
	})
	slices.SortFunc(releases, func(a, b tag.Tag) int { return b.Compare(a) })
	return releases
}

// Contains reports whether a release is proven to have a nightly's commit.
func (l *Library) Contains(ctx context.Context, p *product.Product, release, nightly tag.Tag) bool {
	if l.source == nil || p.Upstream == "" || nightly.Hash == "" {
		return false
	}
	commit, err := l.source.Resolve(ctx, p.Upstream, Revision(release))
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
