package choose

import (
	"context"

	"github.com/imagebump/imagebump/bumper/internal/product"
	"github.com/imagebump/imagebump/bumper/internal/tag"
	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/reason"
)

// graduate adds the newest usable release on a nightly's toolkit line that has its
// commit, and goes there if the schedule says so.
func (when Schedule) graduate(ctx context.Context, s search, choice Choice) (Choice, error) {
	const mostTried = 4
	home, found := lists.Find(append(product.Set{s.from.Product}, s.products...), func(p *product.Product) bool {
		return p.Engine == s.from.Product.Engine && !p.OnlyNightlies
	})
	if when.Contains == nil || s.from.Hash == "" || !found {
		return choice, nil
	}
	var err error
	if s.in, err = s.catalog(ctx, home); err != nil {
		return choice, err
	}
	s.lost = new([]Candidate) // These are no candidates of the choice itself.
	line, _ := home.LineOn(s.from.Time())
	finals := lists.Where(s.in.versions(""), func(variants []tag.Tag) bool { return !variants[0].Version.IsRC() })
	for _, variants := range lists.First(finals, mostTried) {
		if !when.Contains(ctx, home, variants[0], s.from.Tag) {
			continue
		}
		s.variant = s.from.Variant
		if s.variant.Toolkit == "" && !s.from.Time().IsZero() && home.Line(s.variant, variants[0].Version) != line {
			s.variant.Toolkit = home.TokenOf(line) // The default has changed since.
		}
		best, err := s.bestVariant(ctx, variants)
		if err != nil {
			return choice, err
		}
		if best.found == nil || when.isYoung(best.found.Record) {
			continue
		}
		if when.Graduate {
			choice = update(reason.Graduated, best.found, best.found.Name+" is the newest usable release that has the nightly's commit")
		}
		choice.Release = best.found
		break
	}
	return choice, nil
}
