package bumper

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/bumper/internal/tag"
	"github.com/imagebump/imagebump/internal/text"
)

// chooseRelease takes the newest version that has a usable variant.
func (s *subject) chooseRelease(ctx context.Context) (verdict, error) {
	var obstacle rejection // Why the newest version lost.
	for _, variants := range s.versions(s.home) {
		if variants[0].Compare(s.pin) <= 0 {
			break
		}
		best, why, err := s.bestVariant(ctx, s.home, variants, s.pin.Variant)
		switch {
		case err != nil:
			return verdict{}, err
		case best != nil && s.isYoung(best):
			return s.tooYoung(best).waiting(best), nil
		case best != nil:
			return verdict{StatusUpdate, reasonNewerRelease, best.Name + " is the newest usable release", best}, nil
		case obstacle.reason != "":
			continue
		}
		obstacle = why
		if young, err := s.unfinished(ctx, variants, why); young != nil || err != nil {
			return s.tooYoung(young), err
		}
	}
	if s.missing && !s.tagGone { // The tag was pushed again.
		found, _, err := s.try(ctx, s.registry.Prove, s.home, s.pin)
		if found != nil || err != nil {
			return verdict{StatusUpdate, reasonNewerDigest, "the pinned digest is gone, and " + s.pin.Name + " has another now", found}, err
		}
	}
	if obstacle.reason == "" && s.hasUnknownTokens() {
		return held(reasonCustomBuild, "no newer release has the suffix %s, so the pin counts as a custom build; move it with imagebump bump --override-pins", s.pin.Stream), nil
	}
	switch obstacle.reason {
	case "":
		return s.current("no newer release exists"), nil
	case reasonLineEnded:
		return s.lineEnded(obstacle.tag), nil
	}
	return obstacle.verdict(), nil
}

// versions returns the variants of each release that the pin may follow, newest first.
func (s *subject) versions(c *catalog) [][]tag.Tag {
	return where(s.versionsWithRCs(c), func(variants []tag.Tag) bool { return !variants[0].Version.IsRC() || s.pin.Version.IsRC() })
}

func (s *subject) hasUnknownTokens() bool {
	return s.pin.Kind == tag.Release && s.pin.Stream != "" && !s.home.generic
}

func (s *subject) versionsWithRCs(c *catalog) [][]tag.Tag {
	if c.generic && s.pin.Kind != tag.Release {
		return c.releases
	}
	stream := ""
	if s.pin.Kind == tag.Release && !s.dropsTokens {
		stream = s.pin.Stream
	}
	var versions [][]tag.Tag
	for _, variants := range c.releases {
		if same := where(variants, func(t tag.Tag) bool { return t.Stream == stream }); len(same) > 0 {
			versions = append(versions, same)
		}
	}
	return versions
}

// bestVariant proves the best of one version's variants for a recipe that is on
// own. Without one, it says why the likeliest lost.
func (s *subject) bestVariant(ctx context.Context, c *catalog, variants []tag.Tag, own tag.Variant) (*target, rejection, error) {
	variants = slices.Clone(variants)
	slices.SortStableFunc(variants, func(a, b tag.Tag) int { return own.Distance(a.Variant) - own.Distance(b.Variant) })
	var usable []*target
	var losses []rejection
	for _, t := range variants {
		if loss, unfit := s.unfit(c, t, own); unfit {
			losses = append(losses, loss)
			continue
		}
		look := s.registry.Describe
		if t.Variant == own { // It comes first, so the rest need no look-up.
			look = s.registry.Prove
		}
		found, loss, err := s.try(ctx, look, c, t)
		switch {
		case err != nil:
			return nil, loss, err
		case found == nil:
			losses = append(losses, loss)
		case t.Variant == own:
			return s.unlessHeld(found)
		default:
			usable = append(usable, found)
		}
	}
	slices.SortStableFunc(usable, s.preference)
	for i, described := range usable {
		found, loss, err := s.try(ctx, s.registry.Prove, c, described.Tag)
		if err != nil {
			return nil, loss, err
		}
		if found != nil {
			s.outranks(found, usable[i+1:])
			return s.unlessHeld(found)
		}
		losses = append(losses, loss)
	}
	telling := []string{reasonManifestMissing, reasonNoPlatform, reasonLineEnded, reasonNoVariant, reasonWrongGPU}
	return nil, slices.MinFunc(losses, func(a, b rejection) int {
		return slices.Index(telling, a.reason) - slices.Index(telling, b.reason)
	}), nil
}

// unfit applies the rules that need only the tag's name.
func (s *subject) unfit(c *catalog, t tag.Tag, own tag.Variant) (rejection, bool) {
	has, wants := c.line(t.Variant, t.Version), c.line(own, t.Version)
	switch why := c.misfit(t, s.runner); {
	case why != "":
		return s.reject(t.Name, reasonWrongGPU, why), true
	case s.runner.Token == "" && own.GPU != "" && t.Variant.GPU != own.GPU:
		return s.reject(t.Name, reasonWrongGPU, "is not built for "+own.GPU+", as the pin is"), true
	case t.Variant.Flavour != own.Flavour:
		return s.reject(t.Name, reasonNoVariant, fmt.Sprintf("is a %s image, and the pin a %s one", cmp.Or(t.Variant.Flavour, "full"), cmp.Or(own.Flavour, "full"))), true
	case has != wants:
		return s.reject(t.Name, reasonLineEnded, fmt.Sprintf("is on %s, not %s", cmp.Or(has, "an unknown toolkit"), cmp.Or(wants, "the pin's toolkit"))), true
	}
	return rejection{}, false
}

// unlessHeld gives up the whole version when its best variant is held, since the
// next best is much the same image.
func (s *subject) unlessHeld(t *target) (*target, rejection, error) {
	if why := s.tagHold(t.Name); why != "" {
		return nil, s.reject(t.Name, reasonHold, why), nil
	}
	return t, rejection{}, nil
}

// preferences rank the usable variants other than the recipe's own, by weight.
// Variants that tie stay in the order of fewest tokens changed.
var preferences = []struct {
	loser string
	has   func(*subject, *target) bool
}{
	{"lacks the OS that Grace runners prefer", func(s *subject, t *target) bool {
		return s.runner.Arch == "arm64" && t.product.graceOS != "" && t.Variant.OS == t.product.graceOS
	}},
	{"is single-arch", func(_ *subject, t *target) bool { return len(t.image.Platforms) > 1 }},
}

func (s *subject) preference(a, b *target) int {
	for _, p := range preferences {
		if first, second := p.has(s, a), p.has(s, b); first && !second {
			return -1
		} else if second && !first {
			return 1
		}
	}
	return 0
}

func (s *subject) outranks(winner *target, rest []*target) {
	for _, loser := range rest {
		why := "changes no fewer tokens"
		for _, p := range slices.Backward(preferences) {
			if p.has(s, winner) && !p.has(s, loser) {
				why = p.loser
			}
		}
		s.reject(loser.Name, "", "would run, but "+why)
	}
}

func (s *subject) isYoung(t *target) bool {
	return s.tree.rules.MinAge > 0 && s.now.Sub(t.image.Pushed) < s.tree.rules.MinAge
}

// unfinished returns a young variant of a version that has no usable one yet.
// Ours may be hours away, and would make a sweep of the version before a waste.
func (s *subject) unfinished(ctx context.Context, variants []tag.Tag, why rejection) (*target, error) {
	if why.reason == reasonHold || s.tree.rules.MinAge == 0 {
		return nil, nil
	}
	for _, t := range variants {
		image, err := s.registry.Describe(ctx, s.home.repository, t.Name)
		if isAbsent(err) {
			continue
		}
		if found := (&target{t, s.home.product, image}); err == nil && s.isYoung(found) {
			return found, nil
		}
		return nil, err
	}
	return nil, nil
}

func (s *subject) tooYoung(t *target) verdict {
	if t == nil {
		return verdict{}
	}
	ripe := t.image.Pushed.Add(s.tree.rules.MinAge).UTC()
	return held(reasonTooNew, "%s is younger than min-age, and variants are published one by one; it waits until %s %s UTC",
		t.Version.Text, text.Date(ripe), ripe.Format("15:04"))
}

// lineEnded prints the command that would switch to the line of a newer tag.
func (s *subject) lineEnded(newer string) verdict {
	t := s.home.tags[newer]
	line := s.home.line(t.Variant, t.Version)
	token := t.Variant.Toolkit
	if i := slices.IndexFunc(s.home.toolkits, func(d toolkitDefault) bool { return tag.Line(d.token) == line }); token == "" && i >= 0 {
		token = s.home.toolkits[i].token
	}
	command := strings.Join([]string{"imagebump bump", s.home.engine, t.Version.Text, s.Key, "--variant", token}, " ")
	return held(reasonLineEnded, "%s has no %s image; to switch to %s, run: %s", t.Version.Text, s.home.line(s.pin.Variant, t.Version), line, command)
}
