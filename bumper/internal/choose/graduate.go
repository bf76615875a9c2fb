package choose

import (
	"context"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/tag"
)

// graduate adds the release that has a nightly's commit, and goes there if the schedule says so.
func (when Schedule) graduate(ctx context.Context, s search, choice Choice) (Choice, error) {
	if when.Contains == nil || s.from.Hash == "" {
		return choice, nil
	}
	release, err := when.newestRelease(ctx, s, func(home *engine.Product, release tag.Tag) bool {
		return when.Contains(ctx, home, release, s.from.Tag)
	})
	if release != nil && when.Graduate {
		choice = update(reason.Graduated, release, release.Name+" is the newest usable release that has the nightly's commit")
	}
	choice.Release = release
	return choice, err
}

// newestRelease returns the newest usable one on the pin's toolkit line that has what it takes, or nil.
func (when Schedule) newestRelease(ctx context.Context, s search, has func(*engine.Product, tag.Tag) bool) (*Target, error) {
	const mostTried = 4
	home, found := lists.Find(append(engine.Products{s.from.Product}, s.products...), func(p *engine.Product) bool {
		return p.Engine == s.from.Product.Engine && !p.OnlyNightlies && !p.HasOwnVersions
	})
	if !found {
		return nil, nil
	}
	var err error
	if s.in, err = s.catalog(ctx, home); err != nil {
		return nil, err
	}
	s.lost = new([]Candidate) // These are no candidates of the choice itself.
	line, _ := home.LineOn(s.from.Time())
	finals := lists.Where(s.in.versions(""), func(variants []tag.Tag) bool { return !variants[0].Version.IsRC() })
	for _, variants := range lists.First(finals, mostTried) {
		if !has(home, variants[0]) {
			continue
		}
		s.variant = s.from.Variant
		if s.variant.Toolkit == "" && !s.from.Time().IsZero() && home.Line(s.variant, variants[0].Version) != line {
			s.variant.Toolkit = home.TokenOf(line) // The default has changed since.
		}
		best, err := s.bestVariant(ctx, variants)
		if err != nil || best.found != nil && !when.isYoung(best.found.Record) {
			return best.found, err
		}
	}
	return nil, nil
}
