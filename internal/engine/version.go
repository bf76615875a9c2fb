package engine

import (
	"cmp"
	"context"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/tag"
	"github.com/imagebump/imagebump/internal/text"
)

// A Version is the source of one image. An error of its methods means that the fact is not known.
type Version struct {
	Tag      tag.Tag
	Product  *Product
	library  *Library
	built    built // What is known from elsewhere than the tag.
	isDigest bool  // It has no tag, and so says nothing of its age.
	standsIn bool  // For a floating tag, which may mean another by now.
}

// namedVersion matches the engine's in a vendor's tag, as in rocm7.0.0_vllm_0.11.2_20251210.
var namedVersion = regexp.MustCompile(`(?:vllm|sglang)[_-]?v?(\d+\.\d+\.\d+(?:\.post\d+)?)(?:$|[_-])`)

// Revision names the source: a git tag, a hash, or a day of the main branch. It
// is "" for a tag that does not say.
func (v Version) Revision() string {
	switch t := v.Tag; {
	case v.built.commit != "":
		return v.built.commit
	case t.IsGeneric:
		if version := firstGroup(namedVersion, t.Name); version != "" {
			return "v" + version
		}
	case t.Kind == tag.Release:
		return t.Version.Text
	case t.Kind.IsNightly() && t.Hash != "":
		return t.Hash
	case t.Kind == tag.DatedNightly:
		return t.Date.Format(time.DateOnly)
	}
	return ""
}

// IsApproximate reports whether the revision is only near what was built.
func (v Version) IsApproximate() bool {
	return v.standsIn || v.Revision() == v.Tag.Date.Format(time.DateOnly)
}

// Name is such as "vLLM v0.20.1".
func (v Version) Name() string { return v.Product.Name + " " + text.ShortRevision(v.Revision()) }

// Evidence points at a file of the version's source.
func (v Version) Evidence(path string) text.Evidence {
	return text.Evidence{Repository: v.Product.Upstream, Revision: v.Revision(), Path: path}
}

// IsAfter reports whether both are releases, and v the later.
func (v Version) IsAfter(other Version) bool {
	return v.Tag.Kind == tag.Release && other.Tag.Kind == tag.Release && v.Tag.IsGeneric == other.Tag.IsGeneric && v.Tag.Version.Compare(other.Tag.Version) > 0
}

// OrNewest lets the newest release stand in for the tag "latest".
func (v Version) OrNewest(ctx context.Context) Version {
	if v.Revision() != "" || v.Tag.IsGeneric || v.isDigest || v.Tag.Name != "" && !strings.HasPrefix(v.Tag.Name, "latest") {
		return v
	}
	newest, err := v.Other(ctx, "latest")
	if err != nil {
		return v
	}
	newest.standsIn, newest.Tag.Variant = true, v.Tag.Variant
	return newest
}

var isHash = regexp.MustCompile(`^[0-9a-f]{7,40}$`).MatchString

// Other returns the version of the same engine that a person names: a tag, a commit, or "latest".
func (v Version) Other(ctx context.Context, name string) (Version, error) {
	if !v.HasSource() {
		return v, text.ErrSourceOff
	}
	if name == "latest" {
		if _, err := v.library.source.Tags(ctx, v.Product.Upstream); err != nil {
			return v, err
		}
		if known := v.Releases(ctx); len(known) > 0 {
			name = known[0].Tag.Name
		}
	}
	other := v.library.Version(v.Product, tag.Parse(name))
	switch {
	case isHash(name):
		other.built.commit = name
	case other.Revision() == "":
		other.Tag = tag.Parse("v" + name)
	}
	other.Tag.Variant = cmp.Or(other.Tag.Variant, v.Tag.Variant)
	_, err := v.library.source.Resolve(ctx, v.Product.Upstream, cmp.Or(other.Revision(), name))
	return other, err
}

// HasSource reports whether anything can be read.
func (v Version) HasSource() bool { return v.library.HasSource() }

// Flags returns what the version accepts on its command line.
func (v Version) Flags(ctx context.Context) (*Accepts, error) {
	return flagsFact.of(ctx, v, &v.library.flags)
}

// Variables returns the environment variables that the version lists.
func (v Version) Variables(ctx context.Context) (*Variables, error) {
	return variablesFact.of(ctx, v, &v.library.variables)
}

// Readers returns the variables that the version's whole source reads.
func (v Version) Readers(ctx context.Context) (*Readers, error) {
	return readersFact.of(ctx, v, &v.library.readers)
}

// Names returns those in the version's registries.
func (v Version) Names(ctx context.Context) (*Names, error) {
	return namesFact.of(ctx, v, &v.library.names)
}

// Models returns the architectures that the version implements.
func (v Version) Models(ctx context.Context) (*Models, error) {
	return modelsFact.of(ctx, v, &v.library.models)
}

// Builds returns what the version's images are built for.
func (v Version) Builds(ctx context.Context) (*Builds, error) {
	return buildsFact.of(ctx, v, &v.library.builds)
}

// Packages returns what the version's images have installed.
func (v Version) Packages(ctx context.Context) (*Packages, error) {
	return packagesFact.of(ctx, v, &v.library.packages)
}

// Idle returns the flags that the version takes and does not act on.
func (v Version) Idle(ctx context.Context) (*Idle, error) {
	return idleFact.of(ctx, v, &v.library.idle)
}

// IsBuiltIn reports whether a look at the version costs next to nothing.
func (v Version) IsBuiltIn() bool {
	if v.library == nil {
		return false
	}
	_, hasTable := v.library.source.(Builtin)
	return hasTable && releases()[v.Product.Upstream][v.Revision()] != ""
}

// Releases returns the final releases of the version's engine, newest first. After
// a failure they are those that its source last had, or none.
func (v Version) Releases(ctx context.Context) []Version {
	if !v.HasSource() {
		return nil
	}
	return lists.Map(v.library.finalTags(ctx, v.Product.Upstream), func(t tag.Tag) Version {
		t.Variant = v.Tag.Variant
		return v.library.Version(v.Product, t)
	})
}

// IsFinal reports whether a git tag is that of a release, and of no candidate for one.
func IsFinal(t tag.Tag) bool {
	return t.Kind == tag.Release && t.Name == t.Version.Text && !t.Version.IsRC()
}

// Follows reports whether both are releases, and no whole minor version lies between them.
func (v Version) Follows(earlier Version) bool {
	minor := func(t tag.Tag) int {
		number, _ := strconv.Atoi(append(strings.Split(t.Version.Text, "."), "", "")[1])
		return number
	}
	return v.IsAfter(earlier) && minor(v.Tag)-minor(earlier.Tag) <= 1
}
