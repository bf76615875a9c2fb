package bumper

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/bumper/internal/gate"
	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lint"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/repo"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
)

// A Lint says which launches to judge, and against what.
type Lint struct {
	Filter  []string
	Files   []string // If there are any, only the launches that one of them is a part of.
	Against string   // A version or "latest"; empty for each pin's own.
	Engine  string   // The only one to judge; empty for both.
}

// Linted is what [Tree.Lint] has found.
type Linted struct {
	Findings []Finding
	// Pins counts those that were judged, and Whole those of them that were checked in full.
	Pins, Whole int

	// Failure is that of an engine's source, for which some pins were not checked.
	Failure error `json:"-"`
	repairs []site.Edit
}

// Fixed returns the files in which the safe repairs are made.
func (l Linted) Fixed() ([]File, error) {
	rewrites, err := site.Apply(l.repairs)
	return lists.Map(rewrites, fileOf), err
}

// Lint judges launches against their engine's source.
func (t *Tree) Lint(ctx context.Context, request Lint) (Linted, error) {
	env := t.gates()
	pins, err := t.toLint(env, request)
	if err != nil {
		return Linted{}, err
	}
	targets, err := lintTargets(ctx, env, pins, request.Against)
	if err != nil {
		return Linted{}, err
	}
	pins = lists.Where(pins, func(p *repo.Pin) bool { return targets[p].Product != nil })
	found := make([][]lint.Diagnostic, len(pins))
	failures := make([]error, len(pins))
	const atOnce = 16
	if err := lists.Parallel(len(pins), atOnce, func(i int) error {
		found[i], failures[i] = env.Preflight.Lint(ctx, pins[i], env.Preflight.Identify(ctx, pins[i]).OrNewest(ctx), targets[pins[i]])
		return ctx.Err()
	}); err != nil {
		return Linted{}, err
	}

	linted := Linted{Pins: len(pins), Failure: cmp.Or(failures...)}
	found = withoutSharedVariables(pins, found, t.pins)
	for i, p := range pins {
		isUnchecked := slices.ContainsFunc(found[i], func(d lint.Diagnostic) bool { return d.Rule == reason.NotChecked || d.Rule == reason.NotRead })
		if !isUnchecked && launch.CoverageOf(p.Launches()) == launch.Full {
			linted.Whole++
		}
		for j, d := range found[i] {
			if d.Fix == nil {
				continue
			}
			// The launch must still start on the versions that are pinned now.
			if r, err := env.Repair(ctx, p, *d.Fix); err == nil && len(r.Needs) == 0 && env.Suits(ctx, r.Fix, p) && !env.Preflight.NoRepair {
				linted.repairs = append(linted.repairs, r.Edit)
			} else {
				found[i][j].Fix = nil
			}
		}
	}
	linted.Findings = lists.Map(lint.Distinct(slices.Concat(found...)), findingOf)
	return linted, nil
}

func (t *Tree) toLint(env gate.Env, request Lint) ([]*repo.Pin, error) {
	terms := repo.NewFilter(request.Filter, t.keys)
	pins := lists.Where(t.pins, func(p *repo.Pin) bool { return terms.Matches(p.Key) })
	if len(pins) == 0 {
		return nil, repo.NoMatch(t.rules.noun(), request.Filter, t.keys)
	}
	pins = lists.Where(pins, func(p *repo.Pin) bool {
		version, hasEngine := env.Preflight.VersionOf(p)
		return hasEngine && (request.Engine == "" || strings.EqualFold(request.Engine, version.Product.Engine))
	})
	if len(request.Files) == 0 {
		return pins, nil
	}
	return repo.Using(pins, request.Files), nil
}

// lintTargets returns the version that each pin is judged against. A version is meant
// for the engine whose source has it, so the pins of the other get none.
func lintTargets(ctx context.Context, env gate.Env, pins []*repo.Pin, against string) (map[*repo.Pin]engine.Version, error) {
	targets := map[*repo.Pin]engine.Version{}
	var absent error
	for _, p := range pins {
		pinned, _ := env.Preflight.VersionOf(p)
		if against == "" {
			targets[p] = env.Preflight.Identify(ctx, p).OrNewest(ctx)
		} else if target, err := pinned.Other(ctx, against); err == nil {
			targets[p] = target
		} else {
			absent = err
		}
	}
	if len(targets) == 0 && absent != nil {
		return nil, fmt.Errorf("there is nothing to lint against: %w; give --against a release such as v0.20.1, a commit, or latest", absent)
	}
	return targets, nil
}

// Concerning keeps the differences that bear on the pins of a filter, and names those pins.
func (t *Tree) Concerning(ctx context.Context, all Differences, terms ...string) (Differences, error) {
	env := t.gates()
	pins, err := t.toLint(env, Lint{Filter: terms, Engine: all.Engine})
	if err == nil && len(pins) == 0 {
		err = fmt.Errorf("no %s that matches %q runs %s; imagebump report lists the images in use", t.rules.noun(), strings.Join(terms, " "), all.Engine)
	}
	kept := []Difference{}
	for _, d := range all.Changes {
		d.Keys = repo.Keys(lists.Where(pins, func(p *repo.Pin) bool { return env.Preflight.Concerns(ctx, p, all.From, d.found) }))
		if len(d.Keys) > 0 {
			kept = append(kept, d)
		}
	}
	all.Changes = kept
	return all, err
}

// withoutSharedVariables drops the advice to remove a variable that another pin, on which it is not found dead, gets too.
func withoutSharedVariables(pins []*repo.Pin, found [][]lint.Diagnostic, all []*repo.Pin) [][]lint.Diagnostic {
	isDeadOn := func(p *repo.Pin, at site.Site) bool {
		i := slices.Index(pins, p)
		return i >= 0 && slices.ContainsFunc(found[i], func(d lint.Diagnostic) bool { return d.Rule == reason.VariableUnread && d.Site.Overlaps(at) })
	}
	for i := range found {
		for j, d := range found[i] {
			if d.Rule != reason.VariableUnread {
				continue
			}
			reader, isShared := lists.Find(all, func(p *repo.Pin) bool { return !p.Image.Same(pins[i].Image) && p.Sets(d.Site) && !isDeadOn(p, d.Site) })
			if isShared {
				fault, _, _ := strings.Cut(d.Message, "; ")
				found[i][j].Message = fault + "; keep it, since " + reader.Key + " gets it too, on another version"
			}
		}
	}
	return found
}
