package bumper

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo"
)

func warningsOf(t *Tree) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, place := range repo.IdleHolds(t.pins) {
			if !yield(place.String() + `: this comment holds nothing; write "# imagebump: hold" on the line of an image or its key, or on the line above`) {
				return
			}
		}
		for _, p := range t.products {
			if engine := engine.Named(p.Repository); p.Generic && engine != "" &&
				!yield(fmt.Sprintf("in the config's images, %s has no engine, and so no preflight and no variants; add `engine: %s`", p.Repository, engine)) {
				return
			}
		}
		for _, h := range t.rules.Hardware {
			if _, isKnown := engine.GPUNamed(h.GPU); h.GPU != "" && !isKnown && !yield("in the config's hardware, the GPU "+h.GPU+" is not known; name its architecture, as in sm_90 or gfx942") {
				return
			}
		}
		type use struct{ setting, terms string }
		uses := slices.Concat(
			lists.Map(t.rules.Holds, func(h Hold) use { return use{"holds", h.Recipes} }),
			lists.Map(t.rules.Launches, func(l Listing) use { return use{"launches", l.Pins} }),
			lists.Map(t.rules.Hardware, func(h Hardware) use { return use{"hardware", h.Pins} }),
			lists.Map(t.rules.Groups, func(g Group) use { return use{"groups", g.Pins} }),
			lists.Map(t.rules.Together, func(terms string) use { return use{"together", terms} }),
		)
		for _, u := range slices.Compact(uses) {
			if err := idle(t, u.terms); err != nil && !yield(fmt.Sprintf("in the config's %s, %v", u.setting, err)) {
				return
			}
		}
		for _, doubt := range t.doubts {
			if !yield(doubt) {
				return
			}
		}
	}
}

// idle names the first part of a filter that matches no pin, or the whole if that matches none.
func idle(t *Tree, terms string) error {
	for _, part := range append(strings.FieldsFunc(terms, func(r rune) bool { return r == ',' || r == ' ' }), terms) {
		if !slices.ContainsFunc(t.keys, t.filter(part).Matches) {
			return repo.NoMatch(t.rules.noun(), strings.Fields(part), t.keys)
		}
	}
	return nil
}
