package bumper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/imagebump/imagebump/bumper/internal/recipe"
	"github.com/imagebump/imagebump/bumper/internal/tag"
	"github.com/imagebump/imagebump/internal/suggest"
)

// A Request is a person's choice of image.
type Request struct {
	Engine string // "vllm", "sglang", or the name of a configured image.
	Target string // A version, a full tag, "latest" or "nightly".
	Filter []string

	Exact          bool   // Target is a full tag, whatever it looks like.
	Variant        string // A toolkit token to switch to, such as "cu130".
	OverridePins   bool   // Move held recipes, and those on another kind of tag.
	AllowDowngrade bool
	OnePR          bool
}

// Bump plans a request for the recipes on its engine. It replaces only the
// choice of version: every proof of [Tree.Plan] still applies, and a recipe that
// cannot move is [StatusHeld] with the reason.
func (t *Tree) Bump(ctx context.Context, reg Registry, now time.Time, request Request) (*Plan, error) {
	b, err := t.newBump(request)
	if err != nil {
		return nil, err
	}
	f := newFilter(request.Filter, t.keys)
	var keys []string
	var recipes []*recipe.Recipe
	for _, r := range t.recipes {
		if p := t.product(r.Image.Repository()); p != nil && p.engine == b.Engine {
			if keys = append(keys, r.Key); f.matches(r.Key) {
				recipes = append(recipes, r)
			}
		}
	}
	switch {
	case len(keys) == 0:
		return nil, fmt.Errorf("no recipe uses a %s image; imagebump report lists the images in use", b.Engine)
	case len(recipes) == 0:
		return nil, noMatch(b.Engine+" recipe", request.Filter, keys)
	}
	return newSurvey(t, reg, now).plan(ctx, recipes, strategy{b.choose, f.named, b.OverridePins, b.OnePR})
}

// A bump is a checked Request.
type bump struct {
	Request
	version tag.Version // Empty unless the target is one.
}

func (t *Tree) newBump(request Request) (bump, error) {
	b := bump{Request: request}
	b.Engine = strings.ToLower(b.Engine)
	var engines []string
	for _, p := range t.products {
		engines = appendNew(engines, p.engine)
	}
	if !slices.Contains(engines, b.Engine) {
		return b, fmt.Errorf("unknown engine %q; %s", request.Engine, suggest.Hint(b.Engine, engines))
	}
	if !tag.Valid(b.Target) {
		return b, fmt.Errorf("%q is no target; give a version such as v0.25.0, a tag without its repository, latest or nightly", b.Target)
	}
	if !b.Exact {
		b.version, _ = tag.ParseVersion(b.Target)
		b.Exact = b.version.Text == "" && b.Target != "latest" && b.Target != "nightly"
	}
	var variant tag.Variant
	switch variant.Add(b.Variant); {
	case b.Variant != variant.Toolkit:
		return b, fmt.Errorf("the variant %q is no toolkit token; give one such as cu130 or rocm720", b.Variant)
	case b.Variant != "" && b.Exact:
		return b, errors.New("a full tag is used as written; drop --variant, or give a version")
	}
	return b, nil
}

func (b bump) choose(ctx context.Context, s *subject) (verdict, error) {
	kind := tag.Release
	switch {
	case b.Exact && b.Target == s.pin.Name && !s.missing && s.Image.Digest == "" && !s.tree.rules.AlwaysDigest:
		return s.current("it is already on " + b.Target), nil
	case b.Exact:
		kind = s.home.parse(b.Target).Kind
	case b.Target == "nightly":
		kind = tag.DatedNightly
	}
	if refusal := s.pinnedAgainst(kind); refusal.reason != "" && !b.OverridePins {
		return refusal, nil
	}
	if b.Exact && s.hasUnknownTokens() && s.home.parse(b.Target).Stream != s.pin.Stream && !b.OverridePins {
		return held(reasonCustomBuild, "%s lacks the pin's suffix %s; add --override-pins to drop it", b.Target, s.pin.Stream), nil
	}
	if err := s.describePin(ctx); err != nil {
		return verdict{}, err
	}
	found, refusal, err := b.find(ctx, s)
	if found == nil && err == nil && s.hasUnknownTokens() && !b.Exact {
		if !b.OverridePins {
			return held(reasonCustomBuild, "%s has no image with the pin's suffix %s; add --override-pins to drop it", b.Target, s.pin.Stream), nil
		}
		s.dropsTokens = true
		found, refusal, err = b.find(ctx, s)
	}
	switch {
	case found == nil:
		return refusal, err
	case s.reference(found).Same(s.Image):
		return s.current("it is already on " + found.Name), nil
	case s.goesBack(found) && !b.AllowDowngrade:
		return held(reasonDowngrade, "%s is older than %s; add --allow-downgrade to go back", found.Name, s.pin.Name).waiting(found), nil
	}
	return verdict{StatusUpdate, reasonRequested, found.Name + " was requested, and runs on " + s.SKU, found}, nil
}

// pinnedAgainst guards pins that somebody chose for a reason.
func (s *subject) pinnedAgainst(kind tag.Kind) verdict {
	const cure = "; add --override-pins to move it"
	switch {
	case s.pin.Kind == tag.Custom:
		return held(reasonCustomBuild, "%s is a custom build"+cure, s.pin.Name)
	case s.pin.Kind == tag.Floating:
		return held(reasonFloatingTag, "%s is a floating tag"+cure, cmp.Or(s.pin.Name, "latest"))
	case s.pin.Kind != kind && (!s.pin.Kind.IsNightly() || !kind.IsNightly()):
		return held(reasonOtherKind, "it is on a %s, and the target is not"+cure, s.pin.Kind)
	}
	return verdict{}
}

// find returns the requested image, or the refusal of the recipe's own repository.
// It tries the engine's others too: SGLang's ROCm releases and nightlies live apart.
func (b bump) find(ctx context.Context, s *subject) (*target, verdict, error) {
	find := b.findRelease
	switch {
	case b.Exact:
		find = b.findTag
	case b.Target == "nightly":
		find = b.findNightly
	}
	found, refusal, err := find(ctx, s, s.home)
	for i := range s.tree.products {
		other := &s.tree.products[i]
		if found != nil || err != nil || refusal.reason != reasonTagNotFound {
			break
		}
		if other == s.home.product || other.upstream != sglangSource || s.home.upstream != sglangSource || s.runner.GPU != rocm {
			continue
		}
		var c *catalog
		if c, err = s.catalog(ctx, other); err == nil {
			var theirs verdict
			if found, theirs, err = find(ctx, s, c); theirs.reason != reasonTagNotFound {
				refusal = theirs
			}
		}
	}
	return found, refusal, err
}

// variantFor is the variant that the recipe should be on.
func (b bump) variantFor(s *subject) tag.Variant {
	variant := s.pin.Variant
	variant.Toolkit = cmp.Or(b.Variant, variant.Toolkit)
	return variant
}

func (b bump) findTag(ctx context.Context, s *subject, c *catalog) (*target, verdict, error) {
	loss := rejection{reasonTagNotFound, b.Target, "is not in " + c.repository}
	if c.lists(b.Target) {
		found, why, err := s.try(ctx, s.registry.Prove, c, c.tags[b.Target])
		if found != nil {
			found, why, err = s.unlessHeld(found)
		}
		if loss = why; found != nil || err != nil {
			return found, verdict{}, err
		}
	}
	return s.refuse(ctx, c, loss, c.parse(b.Target), s.pin.Variant)
}

func (b bump) findRelease(ctx context.Context, s *subject, c *catalog) (*target, verdict, error) {
	versions := s.versions(c)
	if b.version.Text != "" {
		versions = where(s.versionsWithRCs(c), func(variants []tag.Tag) bool { return variants[0].Version.Compare(b.version) == 0 })
	}
	loss := rejection{reasonTagNotFound, b.Target, "is no release in " + c.repository}
	wanted := tag.Tag{Name: b.Target, Kind: tag.Release, Version: b.version}
	if len(versions) > 0 {
		wanted = versions[0][0]
		if b.version.Text == "" && s.pin.Kind == tag.Release && wanted.Compare(s.pin) < 0 && !s.missing {
			return nil, s.current("it is beyond the newest release, " + wanted.Version.Text), nil
		}
		found, why, err := s.bestVariant(ctx, c, versions[0], b.variantFor(s))
		if loss = why; found != nil || err != nil {
			return found, verdict{}, err
		}
	}
	if loss.reason == reasonLineEnded && b.Variant == "" {
		loss.text += " (--variant switches the toolkit)"
	}
	return s.refuse(ctx, c, loss, wanted, b.variantFor(s))
}

func (b bump) findNightly(ctx context.Context, s *subject, c *catalog) (*target, verdict, error) {
	var obstacle rejection
	for _, like := range b.streams(s, c) {
		found, loss, err := s.newestNightly(ctx, c, like, func(*target) bool { return true })
		if found != nil && like.Comparable(s.pin) && !s.tagGone && !s.missing {
			if order, known := s.order(found); known && order <= 0 {
				return nil, s.current("it is already on the newest nightly of its stream"), nil
			}
		}
		if obstacle = cmp.Or(obstacle, loss); found != nil || err != nil {
			return found, verdict{}, err
		}
	}
	none := rejection{reasonTagNotFound, c.repository, "has no nightly of this recipe's variant"}
	return s.refuse(ctx, c, cmp.Or(obstacle, none), s.pin, b.variantFor(s))
}

// streams returns a tag of each stream that the recipe could follow, best first.
func (b bump) streams(s *subject, c *catalog) []tag.Tag {
	if s.pin.Kind.IsNightly() && b.Variant == "" {
		return []tag.Tag{s.pin}
	}
	own := b.variantFor(s)
	var streams []tag.Tag
	for _, t := range c.nightlies {
		if !slices.ContainsFunc(streams, t.Comparable) {
			streams = append(streams, t)
		}
	}
	streams = where(streams, func(t tag.Tag) bool {
		_, unfit := s.unfit(c, t, own)
		return !unfit
	})
	// The recipe's own tokens may name a stream that has ended, so the date comes first.
	slices.SortStableFunc(streams, func(x, y tag.Tag) int {
		return cmp.Or(y.Date.Compare(x.Date), own.Distance(x.Variant)-own.Distance(y.Variant))
	})
	return streams
}

func (s *subject) refuse(ctx context.Context, c *catalog, loss rejection, wanted tag.Tag, own tag.Variant) (*target, verdict, error) {
	refusal := loss.verdict()
	if loss.reason == reasonHold {
		return nil, refusal, nil
	}
	near, err := s.nearest(ctx, c, wanted, own)
	if len(near) > 0 {
		refusal.message += "; the nearest tags that would do: " + strings.Join(near, ", ")
	}
	return nil, refusal, err
}
