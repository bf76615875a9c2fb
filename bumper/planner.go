package bumper

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/imagebump/imagebump/bumper/internal/choose"
	"github.com/imagebump/imagebump/bumper/internal/gate"
	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo"
	"github.com/imagebump/imagebump/internal/tag"
)

// A planner takes pins through the choice and the gates, at one time. Commands
// differ only in their strategy and their waivers.
type planner struct {
	tree      *Tree
	now       time.Time
	survey    *choose.Survey
	gates     gate.Env
	oneChange bool // For all moves together.
	addDigest bool
}

func (p planner) schedule() choose.Schedule {
	rules := p.tree.rules
	return choose.Schedule{
		Now: p.now, MinAge: rules.MinAge, NightlyInterval: rules.NightlyInterval,
		Contains: p.gates.Preflight.Library.Contains, Graduate: rules.Preflight.Graduate,
	}
}

func (p planner) plan(ctx context.Context, pins []*repo.Pin, strategy choose.Strategy) (*Plan, error) {
	return p.planWith(ctx, pins, func(subject choose.Subject) choose.Choice { return p.survey.Choose(ctx, subject, strategy) })
}

// pinsAtOnce is high because the registry bounds its own requests, and the more pins wait for the source, the fewer fetches.
const pinsAtOnce = 256

func (p planner) planWith(ctx context.Context, pins []*repo.Pin, choice func(choose.Subject) choose.Choice) (*Plan, error) {
	moves := make([]gate.Move, len(pins))
	if err := lists.Parallel(len(pins), pinsAtOnce, func(i int) error {
		subject := p.tree.subject(pins[i])
		subject.AlwaysDigest = subject.AlwaysDigest || p.addDigest
		subject.IsWayBack = func(home *engine.Product, release tag.Tag) bool {
			return p.gates.Preflight.IsWayBack(ctx, pins[i], home, release)
		}
		if !p.gates.IgnoreHolds {
			subject.Avoids = func(name string) string {
				return cmp.Or(p.gates.Holds.OnTag(subject.Key, name), notYetLed(p.tree, pins[i], name))
			}
		}
		moves[i] = gate.Pass(ctx, p.gates, gate.Move{Pin: pins[i], Choice: choice(subject)})
		return ctx.Err()
	}); err != nil {
		return nil, err
	}
	env := p.gates
	env.Dead = p.deadSiblings(ctx, moves)
	moves, groups := gate.Group(env, moves)
	if p.oneChange && len(groups) > 0 {
		groups = [][]gate.Move{slices.SortedFunc(slices.Values(slices.Concat(groups...)), func(a, b gate.Move) int { return cmp.Compare(a.Pin.Key, b.Pin.Key) })}
	}
	slices.SortStableFunc(groups, byUrgency(lists.Map(p.tree.rules.Priority, p.tree.filter)))
	plan := &Plan{Recipes: lists.Map(moves, resultOf), Changes: lists.Map(groups, p.change), planner: p, moves: map[string]gate.Move{}}
	for _, m := range moves {
		plan.moves[m.Pin.Key] = m
	}
	return plan, nil
}

// deadSiblings looks up the pins on the curves of the moves, outside the filter
// too. Where that fails, it makes the moves on that curve unknown.
func (p planner) deadSiblings(ctx context.Context, moves []gate.Move) (dead []*repo.Pin) {
	if !p.tree.rules.wholeCurves() || p.gates.SkipPreflight {
		return nil
	}
	choices := map[*repo.Pin]choose.Choice{}
	for _, m := range moves {
		choices[m.Pin] = m.Choice
	}
	for i, m := range moves {
		if !m.Moves() {
			continue
		}
		for _, sibling := range repo.RestOfCurves(p.tree.pins, []*repo.Pin{m.Pin}) {
			choice, known := choices[sibling]
			if !known {
				choice = p.survey.Choose(ctx, p.tree.subject(sibling), p.schedule())
				choices[sibling] = choice
			}
			switch {
			case choice.From.Missing:
				dead = lists.Add(dead, sibling)
			case choice.Status == choose.Unknown:
				moves[i].Status, moves[i].Reason, moves[i].Message = choice.Status, choice.Reason, choice.Message
			}
		}
	}
	return dead
}

func byUrgency(priority []repo.Filter) func(a, b []gate.Move) int {
	rank := func(moves []gate.Move) int {
		for place, wanted := range priority {
			if slices.ContainsFunc(moves, func(m gate.Move) bool { return wanted.Matches(m.Pin.Key) }) {
				return place
			}
		}
		return len(priority)
	}
	alive := func(moves []gate.Move) int {
		if slices.ContainsFunc(moves, func(m gate.Move) bool { return m.From.Missing }) {
			return 0
		}
		return 1
	}
	oldest := func(moves []gate.Move) time.Time {
		return slices.MinFunc(lists.Map(moves, func(m gate.Move) time.Time { return m.From.Time() }), time.Time.Compare)
	}
	jobs := func(moves []gate.Move) (sum int) { // The first of a trial is its canary, which should be cheap.
		for _, m := range moves {
			sum += m.Pin.Jobs
		}
		return sum
	}
	return func(a, b []gate.Move) int {
		return cmp.Or(alive(a)-alive(b), rank(a)-rank(b), oldest(a).Compare(oldest(b)), jobs(a)-jobs(b), cmp.Compare(a[0].Family(), b[0].Family()))
	}
}
