package choose

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/tag"
	"github.com/imagebump/imagebump/internal/text"
)

// versions returns the variants of each release that the pin may follow, newest first.
func (s search) versions() [][]tag.Tag {
	return lists.Where(s.versionsWithRCs(), func(variants []tag.Tag) bool { return !variants[0].Version.IsRC() || s.from.Version.IsRC() })
}

func (s search) versionsWithRCs() [][]tag.Tag {
	if s.from.IsGeneric && s.from.Kind != tag.Release {
		for _, bare := range []string{"*", "v*", "*.*", "v*.*"} { // What latest stands for has no suffix.
			if versions := s.in.versions(bare); len(versions) > 0 && s.from.Kind == tag.Floating {
				return versions
			}
		}
		return s.in.releases
	}
	return s.in.versions(s.stream)
}

// bestVariant proves the best of one version's variants. Without one, it says
// why the likeliest lost.
func (s search) bestVariant(ctx context.Context, variants []tag.Tag) (attempt, error) {
	variants = slices.Clone(variants)
	slices.SortStableFunc(variants, func(a, b tag.Tag) int { return s.variant.Distance(a.Variant) - s.variant.Distance(b.Variant) })
	var usable []*Target
	var losses []Candidate
	for _, t := range variants {
		if why, words := s.ruledOutByName(t); why != "" {
			losses = append(losses, s.reject(t.Name, why, words).loss)
			continue
		}
		look := s.registry.Describe
		if t.Variant == s.variant { // It comes first, so the rest need no look-up.
			look = s.registry.Prove
		}
		switch a, err := s.try(ctx, look, t); {
		case err != nil:
			return a, err
		case a.found == nil:
			losses = append(losses, a.loss)
		case t.Variant == s.variant:
			return s.unlessHeld(a), nil
		default:
			usable = append(usable, a.found)
		}
	}
	slices.SortStableFunc(usable, func(a, b *Target) int {
		order, _ := prefer(s.from.Machine, a, b)
		return order
	})
	for i, described := range usable {
		a, err := s.try(ctx, s.registry.Prove, described.Tag)
		if err != nil {
			return a, err
		}
		if a.found != nil {
			for _, loser := range usable[i+1:] {
				_, why := prefer(s.from.Machine, a.found, loser)
				s.reject(loser.Name, "", "would run, but "+why)
			}
			return s.unlessHeld(a), nil
		}
		losses = append(losses, a.loss)
	}
	telling := []reason.Code{reason.ManifestMissing, reason.NoPlatform, reason.LineEnded, reason.NoVariant, reason.WrongGPU}
	return attempt{loss: slices.MinFunc(losses, func(a, b Candidate) int {
		return slices.Index(telling, a.reason) - slices.Index(telling, b.reason)
	})}, nil
}

// ruledOutByName applies the rules that need no look-up, and returns "" if t passes.
func (s search) ruledOutByName(t tag.Tag) (reason.Code, string) {
	own := s.variant
	has, wants := s.in.Line(t.Variant, t.Version), s.in.Line(own, t.Version)
	switch why := s.in.Misfit(t, s.from.Machine); {
	case why != "":
		return reason.WrongGPU, why
	case s.from.Machine.Token == "" && own.GPU != "" && t.Variant.GPU != own.GPU:
		return reason.WrongGPU, "is not built for " + own.GPU + ", as the pin is"
	case t.Variant.Flavour != own.Flavour:
		return reason.NoVariant, fmt.Sprintf("is a %s image, and the pin a %s one", cmp.Or(t.Variant.Flavour, "full"), cmp.Or(own.Flavour, "full"))
	case has != wants:
		return reason.LineEnded, fmt.Sprintf("is on %s, not %s", cmp.Or(has, "an unknown toolkit"), cmp.Or(wants, "the pin's toolkit"))
	}
	return "", ""
}

// preferences rank the usable variants other than the pin's own, by weight.
// Variants that tie stay in the order of fewest tokens changed.
var preferences = []struct {
	loser string
	has   func(engine.Machine, *Target) bool
}{
	{"lacks the OS that Grace runners prefer", func(m engine.Machine, t *Target) bool {
		return m.IsGrace() && t.Product.GraceOS != "" && t.Variant.OS == t.Product.GraceOS
	}},
	{"is single-arch", func(_ engine.Machine, t *Target) bool { return len(t.Record.Platforms) > 1 }},
}

// prefer orders two usable variants, and says what is wrong with the loser.
func prefer(machine engine.Machine, a, b *Target) (int, string) {
	for _, p := range preferences {
		switch first, second := p.has(machine, a), p.has(machine, b); {
		case first && !second:
			return -1, p.loser
		case second && !first:
			return 1, p.loser
		}
	}
	return 0, "changes no fewer tokens"
}

// nearest returns proven tags to offer in place of one that will not do.
func (s search) nearest(ctx context.Context, wanted tag.Tag) ([]*Target, error) {
	const offered, tries = 3, 6
	var candidates [][]tag.Tag
	try := s.bestVariant
	if wanted.Kind == tag.Release {
		candidates = around(s.versions(), wanted)
	} else {
		names := lists.Where(slices.Collect(maps.Keys(s.in.tags)), func(name string) bool {
			return s.in.tags[name].Kind != tag.Floating && s.in.Misfit(s.in.tags[name], s.from.Machine) == ""
		})
		candidates = lists.Map(text.Nearest(wanted.Name, names, tries), func(name string) []tag.Tag { return []tag.Tag{s.in.tags[name]} })
		try = func(ctx context.Context, one []tag.Tag) (attempt, error) { return s.try(ctx, s.registry.Prove, one[0]) }
	}
	var near []*Target
	for _, variants := range lists.First(candidates, tries) {
		a, err := try(ctx, variants)
		if err != nil {
			return nil, err
		}
		if a.found != nil {
			near = append(near, a.found)
		}
		if len(near) == offered {
			break
		}
	}
	return near, nil
}

// around orders versions, which come newest first, by their distance from wanted.
func around(versions [][]tag.Tag, wanted tag.Tag) (ordered [][]tag.Tag) {
	newer := len(lists.Where(versions, func(variants []tag.Tag) bool { return variants[0].Compare(wanted) > 0 }))
	for step := range versions {
		for _, i := range []int{newer + step, newer - step - 1} {
			if i >= 0 && i < len(versions) {
				ordered = append(ordered, versions[i])
			}
		}
	}
	return ordered
}
