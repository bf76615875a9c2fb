package lint

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/text"
)

// A Move is a subject on its way from one version to another.
type Move struct {
	Subject
	From, To engine.Version
}

// ChangesVersion is false where only the digest moves, unless the images name other commits.
func (m Move) ChangesVersion() bool {
	from, to := m.From.Revision(), m.To.Revision()
	return m.From.Tag.Name != m.To.Tag.Name || from != to && from != "" && to != ""
}

// A comparison finds what only two versions together show.
type comparison struct {
	name    string
	compare func(context.Context, Move) ([]Diagnostic, error)
}

var comparisons = []comparison{{"patches", patches}, {"mentions", mentions}, {"defaults", defaults}, {"dependencies", dependencies}}

// Foretell says what a move would break. Only a fault that the pinned version lacks can hold the
// pin, so that a flag which we fail to find in both raises no alarm.
func Foretell(ctx context.Context, m Move) Result {
	before, after := newTrial(ctx, &m.Subject, m.From, m.From), newTrial(ctx, &m.Subject, m.From, m.To)
	return m.result(len(Rules)+len(comparisons), func(i int) report {
		if i < len(Rules) {
			return m.difference(ctx, Rules[i], before, after)
		}
		c := comparisons[i-len(Rules)]
		found, skipped := c.compare(ctx, m)
		return report{name: c.name, skipped: skipped, diagnostics: lists.Where(found, func(d Diagnostic) bool { return !isIgnored(d.Rule, d.Site) })}
	})
}

func (m Move) difference(ctx context.Context, rule Rule, before, after trial) report {
	if !m.ChangesVersion() {
		return report{name: rule.Name, skipped: text.ErrNoMove}
	}
	now := after.run(ctx, rule)
	r := report{name: rule.Name, skipped: now.skipped, gaps: now.gaps}
	if len(now.faults) == 0 {
		return r
	}
	old := before.run(ctx, rule)
	if errors.Is(old.skipped, text.ErrSourceFailed) {
		r.skipped = old.skipped
	}
	for _, f := range now.faults {
		isOld := slices.ContainsFunc(old.faults, f.isSameAs)
		switch {
		case isOld && f.Rule == reason.FlagDeprecated:
			r.diagnostics = append(r.diagnostics, f.asNote(f.Words, m.To))
		case isOld && f.refused != nil && f.Stops && !f.launch.Wrapped && f.Doubt != Unfamiliar:
			r.diagnostics = append(r.diagnostics, f.asNote(text.RejectedByBoth(f.Detail, f.Site.Place().Path, f.Site.Line), m.To))
		case isOld:
		case f.refused != nil && m.rearranged(ctx) != nil:
			return report{name: rule.Name, gaps: now.gaps, skipped: text.InVersion(m.To.Revision(), m.rearranged(ctx))}
		default:
			if old.skipped == nil && f.Doubt.isLiftedByMove() || f.Doubt == Conditional {
				f.Doubt = Certain
			}
			if m.From.IsApproximate() {
				f.Doubt = Approximate
			}
			r.diagnostics = append(r.diagnostics, f.advised(ctx, m.From, m.To).inMove(m))
		}
	}
	return r
}

// BroughtBy returns what would stop other launches of a subject on a version, and does not stop its present ones.
func BroughtBy(ctx context.Context, s Subject, launches []*launch.Launch, v engine.Version) (Diagnostic, bool) {
	changed := s
	changed.Launches = launches
	before, after := newTrial(ctx, &s, v, v), newTrial(ctx, &changed, v, v)
	for _, rule := range Rules {
		old := before.run(ctx, rule).faults
		for _, f := range after.run(ctx, rule).faults {
			if f.Stops && !slices.ContainsFunc(old, func(o Fault) bool { return o.Rule == f.Rule && o.what() == f.what() }) {
				return Found(f.Rule, Error, f.Site, "%s %s%s", v.Revision(), f.what(), cure(f.Why, ": %s")), true
			}
		}
	}
	return Diagnostic{}, false
}

// rearranged says why flags that the target seems to have lost may only be out of our sight, or returns nil.
func (m Move) rearranged(ctx context.Context) error {
	before, after, err := ofBoth(ctx, m.From, m.To, engine.Version.Flags)
	switch {
	case err != nil:
		return nil
	case m.From.IsAfter(m.To): // An older version has fewer flags, and has them in fewer places.
		return after.Doubt()
	}
	return after.DoubtAfter(before)
}

// ofBoth reads one fact of two versions, side by side.
func ofBoth[T any](ctx context.Context, from, to engine.Version, fact func(engine.Version, context.Context) (*T, error)) (before, after *T, err error) {
	var beforeErr error
	var reading sync.WaitGroup
	reading.Go(func() { before, beforeErr = fact(from, ctx) })
	after, err = fact(to, ctx)
	reading.Wait()
	return before, after, cmp.Or(beforeErr, err)
}
