package bumper

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/bumper/internal/choose"
	"github.com/imagebump/imagebump/bumper/internal/gate"
	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/lint"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/repo"
	"github.com/imagebump/imagebump/internal/tag"
)

// Assess compares an earlier target with the plan.
func (p *Plan) Assess(ctx context.Context, earlier bump.Target) bump.Standing {
	m, planned := p.moves[earlier.Key]
	// A run with a filter leaves other pull requests alone, those of vanished recipes too.
	whole := len(p.moves) == len(p.planner.tree.pins)
	switch {
	case !planned:
		return bump.Standing{Filtered: !whole, Gone: whole}
	case m.Status == choose.Unknown:
		return bump.Standing{Unknown: true}
	}
	to := tag.ParseReference(earlier.To)
	equal, left := sameImage(m.Pin.Image, to), !m.Pin.Image.Same(tag.ParseReference(earlier.From))
	if equal || m.From.Product == nil || p.planner.tree.products.Of(to) == nil {
		return bump.Standing{Equal: equal, Reached: equal || left}
	}
	if m.Pin.Image.Digest == "" && !m.From.AlwaysDigest { // It would take only the tag.
		to.Digest = ""
	}
	old, oldErr := p.planner.survey.Revisit(ctx, to)
	from, err := p.planner.survey.Describe(ctx, m.From)
	isPlanned := m.Reason == reason.NewerRelease && sameImage(m.Reference(), to)
	if oldErr != nil || err != nil || isPlanned && p.planner.survey.MissedLater(m.To) {
		return bump.Standing{Unknown: true}
	}
	holds := p.planner.gates.Holds
	standing := bump.Standing{Pruned: old.Pruned, Reached: left, Held: holds.OnPin(m.Pin) != "" || holds.OnTag(m.Pin.Key, to.Tag) != ""}
	if m.To != nil && sameImage(m.Reference(), to) && lint.HoldPull(m.Diagnostics) && (!earlier.DropsRejected || !m.CanDrop()) {
		standing.Held = true
	}
	if order, known := from.Order(&old.Target); known && old.Comparable(from.Tag) && old.Name != from.Name {
		standing.Reached = order <= 0
	}
	if m.Moves() && !sameImage(m.Reference(), to) {
		standing.NewerRelease = old.Kind == tag.Release && m.To.Comparable(old.Tag) && m.To.Compare(old.Tag) > 0
		standing.NewerNightly = m.Reason == reason.NewerDigest || m.Reason == reason.NewerNightly && m.To.Comparable(old.Tag)
	}
	return standing
}

// RetargetAnyway is [Plan.Retarget] for moves that a person has confirmed: what
// the preflight objects to becomes a note.
func (p *Plan) RetargetAnyway(ctx context.Context, targets []bump.Target) (Change, error) {
	lenient := *p
	lenient.planner.gates.SkipPreflight = true
	lenient.planner.addDigest = !slices.ContainsFunc(targets, func(t bump.Target) bool { return !strings.Contains(t.To, "@") })
	return lenient.Retarget(ctx, targets)
}

// Retarget makes the one change that takes each target's Key to its To, with
// every proof made again. It serves to rebuild a pull request on a new base.
func (p *Plan) Retarget(ctx context.Context, targets []bump.Target) (Change, error) {
	wanted, asked := choose.Exactly{}, map[string]bump.Target{}
	for _, t := range targets {
		wanted[t.Key], asked[t.Key] = tag.ParseReference(t.To), t
	}
	keys, again := slices.Sorted(maps.Keys(wanted)), p.planner
	again.gates.IgnoreHolds, again.gates.OptedIn, again.oneChange = true, keys, true // The caller has weighed both.
	again.gates.Asked = asked
	pins := lists.Where(again.tree.pins, func(p *repo.Pin) bool { return slices.Contains(keys, p.Key) })
	plan, err := again.planWith(ctx, pins, func(s choose.Subject) choose.Choice {
		if planned := p.moves[s.Key]; planned.Moves() && planned.Reference().Same(wanted[s.Key]) {
			return planned.Choice
		}
		return again.survey.Choose(ctx, s, wanted)
	})
	if err != nil {
		return Change{}, err
	}
	if r, stays := lists.Find(plan.Recipes, func(r Result) bool { return r.Status != StatusUpdate }); stays {
		return Change{}, fmt.Errorf("%s cannot move: %s", r.Key, r.Message)
	}
	if len(plan.Changes) == 0 {
		return Change{}, fmt.Errorf("none of the recipes %v exists", keys)
	}
	return plan.Changes[0], nil
}

// Overtaken reports whether a later state of the repository has changed a
// target's pin since the plan, or has put it on hold. It asks no registry.
func (p *Plan) Overtaken(later *Tree, t bump.Target) bool {
	before, now := p.planner.tree.byKey[t.Key], later.byKey[t.Key]
	if before == nil || now == nil {
		return before != now
	}
	held := func(holds gate.Holds, p *repo.Pin) bool {
		return holds.OnPin(p) != "" || holds.OnTag(p.Key, tag.ParseReference(t.To).Tag) != ""
	}
	return !before.Image.Same(now.Image) || before.SKU != now.SKU || held(later.holds(p.planner.now), now) && !held(p.planner.gates.Holds, before)
}
