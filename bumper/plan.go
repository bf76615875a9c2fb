package bumper

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/imagebump/imagebump/bumper/internal/choose"
	"github.com/imagebump/imagebump/bumper/internal/gate"
	"github.com/imagebump/imagebump/internal/lint"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo"
	"github.com/imagebump/imagebump/internal/text"
)

// A Registry says what exists.
type Registry = choose.Registry

// A Plan is the outcome for some recipes, and the changes that follow from it.
// Its methods are safe for concurrent use.
type Plan struct {
	Recipes []Result // In the order of their files.
	Changes []Change // Those with a dead pin first, then by priority, then the stalest.

	planner planner
	moves   map[string]gate.Move
}

// Plan makes the scheduled choice for the recipes that match all terms of the
// filter. A failed look-up is no error: it makes its recipes [StatusUnknown].
func (t *Tree) Plan(ctx context.Context, reg Registry, now time.Time, terms ...string) (*Plan, error) {
	f := repo.NewFilter(terms, t.keys)
	pins := lists.Where(t.pins, func(p *repo.Pin) bool { return f.Matches(p.Key) })
	if len(pins) == 0 {
		return nil, repo.NoMatch(t.rules.noun(), terms, t.keys)
	}
	p := t.planner(reg, now)
	p.gates.OptedIn = f.Named
	return p.plan(ctx, pins, p.schedule())
}

// Release returns the image of the release that could replace a pin's custom build or nightly, or "".
func (p *Plan) Release(key string) string {
	m := p.moves[key]
	if m.Release == nil {
		return ""
	}
	return m.From.Spell(m.Release).String()
}

// Droppable returns the settings that hold a pin, if it could move without them.
func (p *Plan) Droppable(key string) (settings []string) {
	if m := p.moves[key]; m.CanDrop() {
		for _, d := range lists.Where(m.Diagnostics, func(d lint.Diagnostic) bool { return d.Severity.HoldsPin() }) {
			settings = lists.Add(settings, d.Drop.Setting())
		}
	}
	return settings
}

func (t *Tree) planner(reg Registry, now time.Time) planner {
	p := planner{tree: t, now: now, survey: choose.NewSurvey(reg, t.products), gates: t.gates()}
	p.gates.Holds = t.holds(now)
	return p
}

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
	Digest         bool // Pin the target's digest too.
	SkipPreflight  bool // Move recipes that the preflight would hold.
	DropRejected   bool // Drop what the target rejects, even if it did something.
}

// Bump plans a request for the recipes on its engine. It replaces only the
// choice of version: every proof of [Tree.Plan] still applies, and a recipe that
// cannot move is [StatusHeld] with the reason.
func (t *Tree) Bump(ctx context.Context, reg Registry, now time.Time, request Request) (*Plan, error) {
	engine, engines := strings.ToLower(request.Engine), []string{}
	for _, p := range t.products {
		engines = lists.Add(engines, p.Engine)
	}
	if !slices.Contains(engines, engine) {
		return nil, fmt.Errorf("unknown engine %q; %s", request.Engine, text.DidYouMean(engine, engines))
	}
	strategy, err := choose.Request{
		Target: request.Target, Variant: request.Variant, Exact: request.Exact, OverridePins: request.OverridePins, AllowDowngrade: request.AllowDowngrade,
	}.Checked()
	if err != nil {
		return nil, err
	}

	onEngine := lists.Where(t.pins, func(p *repo.Pin) bool {
		home := t.products.Of(p.Image)
		return home != nil && home.Engine == engine
	})
	f := repo.NewFilter(request.Filter, t.keys)
	pins := lists.Where(onEngine, func(p *repo.Pin) bool { return f.Matches(p.Key) })
	switch {
	case len(onEngine) == 0:
		return nil, fmt.Errorf("no %s uses a %s image; imagebump report lists the images in use", t.rules.noun(), engine)
	case len(pins) == 0:
		return nil, repo.NoMatch(engine+" "+t.rules.noun(), request.Filter, repo.Keys(onEngine))
	}
	p := t.planner(reg, now)
	p.gates.Waivers, p.oneChange = gate.Waivers{IgnoreHolds: request.OverridePins, OptedIn: f.Named, SkipPreflight: request.SkipPreflight, DropRejected: request.DropRejected}, request.OnePR
	p.addDigest = request.Digest
	return p.plan(ctx, pins, strategy)
}
