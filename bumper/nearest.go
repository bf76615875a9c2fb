package bumper

import (
	"context"
	"maps"
	"slices"

	"github.com/imagebump/imagebump/bumper/internal/tag"
	"github.com/imagebump/imagebump/internal/suggest"
)

const (
	suggestions     = 3
	suggestionTries = 6
)

// nearest returns proven tags to offer in place of one that will not do.
func (s *subject) nearest(ctx context.Context, c *catalog, wanted tag.Tag, own tag.Variant) ([]string, error) {
	var attempts []func() (*target, rejection, error)
	if wanted.Kind == tag.Release {
		for _, variants := range around(s.versions(c), wanted) {
			attempts = append(attempts, func() (*target, rejection, error) { return s.bestVariant(ctx, c, variants, own) })
		}
	} else {
		names := where(slices.Collect(maps.Keys(c.tags)), func(name string) bool {
			return c.tags[name].Kind != tag.Floating && c.misfit(c.tags[name], s.runner) == ""
		})
		for _, name := range suggest.Nearest(wanted.Name, names, suggestionTries) {
			attempts = append(attempts, func() (*target, rejection, error) { return s.try(ctx, s.registry.Prove, c, c.tags[name]) })
		}
	}
	var near []string
	for _, attempt := range attempts[:min(len(attempts), suggestionTries)] {
		found, _, err := attempt()
		if err != nil {
			return nil, err
		}
		if found != nil {
			near = append(near, found.Name)
		}
		if len(near) == suggestions {
			break
		}
	}
	return near, nil
}

// around orders versions, which come newest first, by their distance from wanted.
func around(versions [][]tag.Tag, wanted tag.Tag) [][]tag.Tag {
	newer := len(where(versions, func(variants []tag.Tag) bool { return variants[0].Compare(wanted) > 0 }))
	var ordered [][]tag.Tag
	for step := range versions {
		for _, i := range []int{newer + step, newer - step - 1} {
			if i >= 0 && i < len(versions) {
				ordered = append(ordered, versions[i])
			}
		}
	}
	return ordered
}
