package bumper

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/imagebump/imagebump/bumper/internal/recipe"
	"github.com/imagebump/imagebump/bumper/internal/tag"
)

// An Explanation is how the scheduled choice for one recipe came about.
type Explanation struct {
	Recipe     Result      `json:"recipe"`
	Platform   string      `json:"platform"` // Empty for an unknown runner.
	GPU        string      `json:"gpu"`
	Kind       string      `json:"kind"`
	Stream     string      `json:"stream"` // A nightly's stream, or a release's variant.
	Toolkit    string      `json:"toolkit"`
	PinPushed  time.Time   `json:"pin_pushed,omitzero"`
	Companions []string    `json:"companions"`
	Candidates []Candidate `json:"candidates"`
}

// A Candidate is a tag that was weighed.
type Candidate struct {
	Tag    string `json:"tag"`
	Chosen bool   `json:"chosen"`
	Why    string `json:"why"`
}

// Explain makes the choice of [Tree.Plan] for one recipe, and keeps the reasons.
func (t *Tree) Explain(ctx context.Context, reg Registry, now time.Time, key string) (Explanation, error) {
	i := slices.IndexFunc(t.recipes, func(r *recipe.Recipe) bool { return strings.EqualFold(r.Key, key) })
	if i < 0 {
		return Explanation{}, noMatch("whole key", []string{key}, t.keys)
	}
	r := t.recipes[i]
	// Recipes on the same image may be tied to this one, and then decide with it.
	fellows := where(t.recipes, func(other *recipe.Recipe) bool {
		return other.Node == r.Node || other.Image.Same(r.Image) && len(r.Companions) > 0
	})
	plan, err := newSurvey(t, reg, now).plan(ctx, fellows, strategy{choose: chooseScheduled})
	if err != nil {
		return Explanation{}, err
	}
	s := plan.subjects[r.Key]
	e := Explanation{GPU: s.runner.GPU, Companions: append([]string{}, r.Companions...), Candidates: []Candidate{}}
	if s.runner.known() {
		e.Platform = s.runner.platform()
	}
	if s.home != nil {
		_ = s.describePin(ctx) // The age is a courtesy; the verdict stands without it.
		e.Kind, e.Stream, e.PinPushed = s.pin.Kind.String(), s.pin.Stream, s.pinTime()
		if s.pin.Kind == tag.Release && !s.home.generic {
			e.Stream = s.pin.Variant.String()
		}
		if s.pin.Kind != tag.Custom {
			e.Toolkit = s.home.line(s.pin.Variant, s.pin.Version)
		}
		e.Candidates = append(e.Candidates, s.leadingCandidates()...)
	}
	e.Recipe = s.result()
	return e, nil
}

// leadingCandidates adds the winner, and the tags that lost to it without a look-up.
func (s *subject) leadingCandidates() []Candidate {
	const olderShown = 3
	if s.target == nil {
		return s.candidates
	}
	winner := Candidate{Tag: s.target.Name, Chosen: true, Why: "is the newest usable tag, and its manifest has " + s.runner.platform()}
	var older []tag.Tag
	if s.pin.Kind == tag.Release {
		for _, variants := range s.versions(s.home) {
			for _, t := range variants {
				weighed := slices.ContainsFunc(s.candidates, func(c Candidate) bool { return c.Tag == t.Name })
				if order := t.Compare(s.target.Tag); order == 0 && t.Name != winner.Tag && !weighed {
					if _, unfit := s.unfit(s.home, t, s.pin.Variant); !unfit {
						s.reject(t.Name, "", "is not the recipe's own variant")
					}
				} else if order < 0 && t.Variant == s.target.Variant && t.Compare(s.pin) > 0 {
					older = append(older, t)
				}
			}
		}
	} else {
		older = where(s.home.nightlies, func(t tag.Tag) bool {
			weighed := slices.ContainsFunc(s.candidates, func(c Candidate) bool { return c.Tag == t.Name })
			return t.Comparable(s.pin) && t.Name != winner.Tag && t.Name != s.pin.Name && t.Compare(s.pin) >= 0 && !weighed
		})
	}
	for _, t := range older[:min(len(older), olderShown)] {
		s.reject(t.Name, "", "is not newer than "+winner.Tag)
	}
	return slices.Insert(s.candidates, 0, winner)
}
