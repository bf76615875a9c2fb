package engine

import (
	"context"
	"slices"
	"time"

	"github.com/imagebump/imagebump/bumper/internal/product"
	"github.com/imagebump/imagebump/bumper/internal/tag"
	"github.com/imagebump/imagebump/internal/base/lists"
)

// A Version is the source of one image. An error of its methods means that the fact is not known.
type Version struct {
	Tag     tag.Tag
	Product *product.Product
	library *Library
}

// Revision names the source: a git tag, a hash, or a day of the main branch. It
// is "" for a tag that does not say.
func (v Version) Revision() string {
	switch t := v.Tag; {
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
func (v Version) IsApproximate() bool { return v.Tag.Kind == tag.DatedNightly && v.Tag.Hash == "" }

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

// Releases returns the final releases of the version's engine, newest first. After
// a failure they are those that its source last had, or none.
func (v Version) Releases(ctx context.Context) []Version {
	names, _ := v.library.source.Tags(ctx, v.Product.Upstream)
	releases := lists.Where(lists.Map(names, tag.Parse), func(t tag.Tag) bool {
		return t.Kind == tag.Release && t.Name == t.Version.Text && !t.Version.IsRC()
	})
	slices.SortFunc(releases, func(a, b tag.Tag) int { return b.Compare(a) })
	return lists.Map(releases, func(t tag.Tag) Version { return v.library.Version(v.Product, t) })
}
