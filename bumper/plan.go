package bumper

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/imagebump/imagebump/bumper/internal/recipe"
	"github.com/imagebump/imagebump/bumper/internal/tag"
	"github.com/imagebump/imagebump/internal/parallel"
)

// A Plan is the outcome for some recipes, and the changes that follow from it.
type Plan struct {
	Recipes []Result // In the order of their files.
	Changes []Change // Those with a dead pin first, then the stalest.

	survey   *survey
	subjects map[string]*subject
}

// Plan makes the scheduled choice for the recipes that match all terms of the
// filter. A failed look-up is no error: it makes its recipes [StatusUnknown].
func (t *Tree) Plan(ctx context.Context, reg Registry, now time.Time, terms ...string) (*Plan, error) {
	f := newFilter(terms, t.keys)
	recipes := where(t.recipes, func(r *recipe.Recipe) bool { return f.matches(r.Key) })
	if len(recipes) == 0 {
		return nil, noMatch("recipe", terms, t.keys)
	}
	return newSurvey(t, reg, now).plan(ctx, recipes, strategy{choose: chooseScheduled, named: f.named})
}

// A strategy is what differs between a scheduled plan and a bump. Every other
// check is the same for both.
type strategy struct {
	choose    func(context.Context, *subject) (verdict, error)
	named     []string // Keys that need no opting in.
	overrides bool     // Of holds.
	together  bool     // One change for all.
}

func chooseScheduled(ctx context.Context, s *subject) (verdict, error) {
	switch s.pin.Kind {
	case tag.Release:
		return s.chooseRelease(ctx)
	case tag.Floating:
		return s.chooseDigest(ctx)
	case tag.Custom:
		return held(reasonCustomBuild, "the pin is a custom build, and a generic one is no substitute; move it with imagebump bump --override-pins"), nil
	}
	return s.chooseNightly(ctx)
}

func (s *survey) plan(ctx context.Context, recipes []*recipe.Recipe, how strategy) (*Plan, error) {
	subjects := make([]*subject, len(recipes))
	parsers := make(chan struct{}, runtime.GOMAXPROCS(0)) // A parse takes many times its file's size.
	// The registry bounds its own requests.
	err := parallel.For(len(recipes), parallel.Unlimited, func(i int) error {
		r := recipes[i]
		subjects[i] = &subject{Recipe: r, survey: s, runner: s.tree.rules.runner(r.SKU), overrides: how.overrides}
		subjects[i].judge(ctx, how)
		parsers <- struct{}{}
		defer func() { <-parsers }()
		if ctx.Err() != nil {
			return nil
		}
		return subjects[i].checkFiles()
	})
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	plan := &Plan{survey: s, subjects: make(map[string]*subject, len(subjects))}
	for _, subject := range subjects {
		plan.subjects[subject.Key] = subject
	}
	for _, moving := range plan.group(subjects, how.together) {
		plan.Changes = append(plan.Changes, newChange(moving))
	}
	slices.SortStableFunc(plan.Changes, byUrgency)
	for _, subject := range subjects {
		plan.Recipes = append(plan.Recipes, subject.result())
	}
	return plan, nil
}

func (s *subject) judge(ctx context.Context, how strategy) {
	var err error
	if s.verdict, err = s.decide(ctx, how); err != nil {
		s.verdict = verdict{status: StatusUnknown, reason: reasonLookupFailed, message: err.Error()}
	}
}

func (s *subject) decide(ctx context.Context, how strategy) (verdict, error) {
	p := s.tree.product(s.Image.Repository())
	if p == nil {
		return verdict{status: StatusSkipped, reason: reasonUntracked, message: s.Image.Repository() + " is not tracked; add it to `images` in the config"}, nil
	}
	if err := s.locate(ctx, p); err != nil {
		return verdict{}, err
	}
	if !s.runner.known() {
		return held(reasonUnknownRunner, "the runner %q is unknown; teach it in the config with: runners: [{sku: %s, arch: amd64 or arm64, gpu: cuda or rocm}]", s.Runner, cmp.Or(s.SKU, "NAME")), nil
	}
	v, err := how.choose(ctx, s)
	if err != nil {
		return v, err
	}
	if v.target != nil {
		// The pin's age is only told; its record matters when it decides the kind of digest.
		if err := s.describePin(ctx); err != nil && s.Image.Digest != "" {
			return v, err
		}
	}
	if why := s.pinHold(); why != "" && !s.overrides {
		return held(reasonHold, "%s", why).waiting(v.target), nil
	}
	if kinds := s.kindsToInclude(); v.status == StatusUpdate && len(kinds) > 0 && !slices.Contains(how.named, s.Key) {
		return held(reasonOptIn, "%s recipes are opt-in; add --include %s, or `include` in the config",
			strings.Join(kinds, " and "), strings.Join(kinds, ",")).waiting(v.target), nil
	}
	return v, nil
}

func (s *subject) kindsToInclude() []string {
	var kinds []string
	if s.Agentic {
		kinds = append(kinds, "agentic")
	}
	if s.Multinode {
		kinds = append(kinds, "multinode")
	}
	return where(kinds, func(kind string) bool { return !slices.Contains(s.tree.rules.Include, kind) })
}

// checkFiles holds a moving recipe unless every place that spells its image can
// move with it. It fails on a companion that does not parse.
func (s *subject) checkFiles() error {
	if s.status != StatusUpdate {
		return nil
	}
	const inOnePiece = "%s:%d: the image cannot be edited in place; write it on one line, without escapes"
	obstacle := verdict{}
	if !s.File.Spelt(s.Node, s.Image.String()) {
		obstacle = held(reasonUneditable, inOnePiece, s.File.Path, s.Node.Line)
	}
	for _, link := range s.Companions {
		file := s.tree.companions[link.Path]
		if _, err := file.resolve(); err != nil {
			if !link.External {
				obstacle = cmp.Or(obstacle, held(reasonCompanionMissing, "its companion %s %v; if it lives in another repository and takes the recipe's image, list it under companions.external", link.Path, err))
			}
			continue
		}
		companion, err := file.read()
		if err != nil {
			obstacle = cmp.Or(obstacle, held(reasonCompanionInvalid, "its companion cannot be read: %v", err))
			continue
		}
		s.companions = append(s.companions, companion)
		if node := companion.Differing(s.Image, link.Selectors); node != nil {
			obstacle = cmp.Or(obstacle, held(reasonCompanionMismatch, "%s:%d has %s, not the recipe's image; make them agree first", companion.File.Path, node.Line, recipe.ImageAt(node)))
		}
		for _, spelling := range companion.Spelling(s.Image) {
			if !companion.File.Spelt(spelling.Node, spelling.Image.String()) {
				obstacle = cmp.Or(obstacle, held(reasonUneditable, inOnePiece, companion.File.Path, spelling.Node.Line))
			}
		}
	}
	if obstacle.reason != "" {
		s.verdict = obstacle.waiting(s.target)
	}
	return nil
}
