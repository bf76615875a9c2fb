package bumper

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/imagebump/imagebump/bumper/internal/recipe"
	"github.com/imagebump/imagebump/bumper/internal/tag"
	"github.com/imagebump/imagebump/internal/lists"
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
		return len(t.rules.Together) > 0 || other.Node == r.Node || other.Image.Same(r.Image) && len(r.Companions) > 0
	})
	plan, err := newSurvey(t, reg, now).plan(ctx, fellows, strategy{choose: chooseScheduled})
	if err != nil {
		return Explanation{}, err
	}
	s := plan.subjects[r.Key]
	e := Explanation{GPU: s.runner.GPU, Companions: append([]string{}, lists.Map(r.Companions, func(l recipe.Link) string { return l.Path })...), Candidates: []Candidate{}}
	if s.runner.known() {
		e.Platform = s.runner.platform()
	}
	if s.home != nil {
		_ = s.describePin(ctx) // The age is a courtesy; the verdict stands without it.
		e.Kind, e.Stream, e.PinPushed = s.pin.Kind.String(), s.pin.Stream, s.pinTime()
		if s.pin.Kind == tag.Release && !s.home.generic {
			e.Stream = s.pin.Variant.String()
		}
		if s.pin.Kind == tag.Release || s.pin.Variant.Toolkit != "" { // A nightly's default is anybody's guess.
			e.Toolkit = s.home.line(s.pin.Variant, s.pin.Version)
		}
		e.Candidates = append(e.Candidates, s.leadingCandidates(ctx)...)
	}
	e.Recipe = s.result()
	return e, nil
}

// leadingCandidates adds the winner, and the tags that lost to it without being weighed.
func (s *subject) leadingCandidates(ctx context.Context) []Candidate {
	const olderShown = 3
	if s.target == nil {
		return s.candidates
	}
	weighed := func(name string) bool {
		return name == s.target.Name || slices.ContainsFunc(s.candidates, func(c Candidate) bool { return c.Tag == name })
	}
	var older []tag.Tag
	if s.pin.Kind == tag.Release {
		for _, t := range slices.Concat(s.versions(s.home)...) {
			if order := t.Compare(s.target.Tag); order == 0 && !weighed(t.Name) {
				if _, unfit := s.unfit(s.home, t, s.pin.Variant); !unfit {
					s.reject(t.Name, "", "is not the recipe's own variant")
				}
			} else if order < 0 && t.Variant == s.target.Variant && t.Compare(s.pin) > 0 {
				older = append(older, t)
			}
		}
	} else {
		older = s.nightliesAfterPin(ctx)
	}
	older = where(older, func(t tag.Tag) bool { return !weighed(t.Name) })
	for _, t := range older[:min(len(older), olderShown)] {
		s.reject(t.Name, "", "is not newer than the winner")
	}
	return slices.Insert(s.candidates, 0, Candidate{s.target.Name, true, "is the newest usable tag, and its manifest has " + s.runner.platform()})
}

// nightliesAfterPin returns those of the pin's stream, newest first.
func (s *subject) nightliesAfterPin(ctx context.Context) (later []tag.Tag) {
	stream := where(s.home.nightlies, s.pin.Comparable)
	if s.pin.Kind != tag.CommitNightly {
		return where(stream, func(t tag.Tag) bool { return t.Name != s.pin.Name && t.Compare(s.pin) >= 0 })
	}
	images, _ := s.byPushTime(ctx, s.home, stream) // The winner came from this answer.
	for _, image := range images {
		if t := s.home.tags[image.Tag]; s.isAfterPin(&target{t, s.home.product, image}) {
			later = append(later, t)
		}
	}
	return later
}
