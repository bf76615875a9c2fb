package bumper

import (
	"context"
	"fmt"

	"github.com/imagebump/imagebump/bumper/internal/recipe"
	"github.com/imagebump/imagebump/bumper/internal/tag"
)

// A Standing is how a target that was proposed earlier stands today.
type Standing struct {
	Filtered bool // The recipe is outside the plan's filter. Nothing else is known.
	Gone     bool // The recipe no longer exists.
	Unknown  bool // A look-up failed.
	Held     bool // By the config or a comment.
	Equal    bool // The recipe is on the target.
	Reached  bool // It is on the target or past it, or has left for another kind of image.
	Pruned   bool // The registry no longer has the target.

	NewerRelease, NewerNightly bool // The plan has a later target.
}

// Assess compares an earlier target with the plan.
func (p *Plan) Assess(ctx context.Context, earlier Target) Standing {
	s := p.subjects[earlier.Key]
	switch {
	case s == nil:
		return Standing{Filtered: !p.whole(), Gone: p.whole()}
	case s.status == StatusUnknown:
		return Standing{Unknown: true}
	}
	to := tag.ParseReference(earlier.To)
	standing := Standing{Equal: sameImage(s.Image, to)}
	product := p.survey.tree.product(to.Repository())
	if standing.Equal || s.home == nil || product == nil {
		standing.Reached = standing.Equal || !s.Image.Same(tag.ParseReference(earlier.From))
		return standing
	}
	old, pruned, err := s.lookUp(ctx, product, to)
	if err != nil || s.describePin(ctx) != nil {
		return Standing{Unknown: true}
	}
	standing.Pruned, standing.Held = pruned, s.pinHold() != "" || s.tagHold(to.Tag) != ""
	if order, known := s.order(old); known && old.Comparable(s.pin) && old.Name != s.pin.Name {
		standing.Reached = order <= 0
	} else {
		standing.Reached = !s.Image.Same(tag.ParseReference(earlier.From))
	}
	if s.status == StatusUpdate && !sameImage(s.reference(s.target), to) {
		standing.NewerRelease = old.Kind == tag.Release && s.target.Comparable(old.Tag) && s.target.Compare(old.Tag) > 0
		standing.NewerNightly = s.reason == reasonNewerDigest || s.reason == reasonNewerNightly && s.target.Comparable(old.Tag)
	}
	return standing
}

// whole reports whether the plan covers every recipe. A run with a filter leaves
// other pull requests alone, those of vanished recipes too.
func (p *Plan) whole() bool { return len(p.subjects) == len(p.survey.tree.recipes) }

// lookUp describes an image that may have been pruned, or whose tag may have moved on.
func (s *subject) lookUp(ctx context.Context, p *product, ref tag.Reference) (t *target, pruned bool, err error) {
	t = &target{Tag: p.parse(ref.Tag), product: p}
	c, err := s.catalog(ctx, p)
	if err != nil {
		return t, false, err
	}
	pruned = !c.lists(ref.Tag)
	if !pruned {
		t.image, err = s.registry.Describe(ctx, p.repository, ref.Tag)
		if isAbsent(err) {
			pruned, err = true, nil
		}
	}
	if err == nil && ref.Digest != "" { // The digest is what runs.
		var served bool
		served, err = isServed(ctx, s.registry, p.repository, ref.Digest)
		pruned = !served
	}
	return t, pruned, err
}

// Retarget makes the one change that takes each target's Key to its To, with
// every proof made again. It serves to rebuild a pull request on a new base.
func (p *Plan) Retarget(ctx context.Context, targets []Target) (Change, error) {
	wanted := map[string]tag.Reference{}
	how := strategy{overrides: true, together: true}
	for _, t := range targets {
		wanted[t.Key], how.named = tag.ParseReference(t.To), append(how.named, t.Key)
	}
	how.choose = func(ctx context.Context, s *subject) (verdict, error) {
		to := wanted[s.Key]
		if planned := p.subjects[s.Key]; planned != nil && planned.target != nil && planned.status == StatusUpdate && planned.reference(planned.target).Same(to) {
			return planned.verdict, nil
		}
		return bump{Request: Request{Target: to.Tag, Exact: true, OverridePins: true, AllowDowngrade: true}}.choose(ctx, s)
	}
	recipes := where(p.survey.tree.recipes, func(r *recipe.Recipe) bool { return wanted[r.Key].Name != "" })
	plan, err := p.survey.plan(ctx, recipes, how)
	if err != nil {
		return Change{}, err
	}
	for _, r := range plan.Recipes {
		if r.Status != StatusUpdate {
			return Change{}, fmt.Errorf("%s cannot move: %s", r.Key, r.Message)
		}
	}
	if len(plan.Changes) == 0 {
		return Change{}, fmt.Errorf("none of the recipes %v exists", how.named)
	}
	return plan.Changes[0], nil
}
