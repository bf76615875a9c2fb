package bumper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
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
	"github.com/imagebump/imagebump/internal/tag"
	"github.com/imagebump/imagebump/internal/text"
)

// A Lint says which launches to judge, and against what.
type Lint struct {
	Filter  []string
	Files   []string // If there are any, only the launches that one of them is a part of.
	Input   []byte   // A file that is not the repository's, such as standard input. May be nil.
	Against string   // A version or "latest"; empty for each pin's own.
	Engine  string   // The only one to judge; empty for both.
}

// Linted is what [Tree.Lint] has found.
type Linted struct {
	Findings []Finding
	Pins     []LintedPin
	// Failure is that of an engine's source, for which some pins were not checked.
	Failure error
	repairs []site.Edit
}

// A LintedPin says how far one pin was judged.
type LintedPin struct {
	Key      string `json:"key"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	Image    string `json:"image,omitempty"`
	Coverage string `json:"coverage"` // How much of its launches was read: full, partial or none.
	Checked  bool   `json:"checked"`  // What was read was compared with its engine.
}

// IsWhole reports whether nothing of the pin is left unknown.
func (p LintedPin) IsWhole() bool { return p.Checked && p.Coverage == string(launch.Full) }

// Fixed returns the files in which the safe repairs are made.
func (l Linted) Fixed() ([]File, error) {
	rewrites, err := site.Apply(l.repairs)
	return lists.Map(rewrites, fileOf), err
}

// Lint judges launches against their engine's source.
func (t *Tree) Lint(ctx context.Context, request Lint) (Linted, error) {
	env := t.gates()
	pins, all, err := t.toLint(env, request)
	if err != nil {
		return Linted{}, err
	}
	env.Pins = all
	if len(request.Files) > 0 || request.Input != nil { // The queries in other files were not asked about.
		queries := t.byNearestPin(t.finder.Queries(slices.Concat(request.Files, []string{repo.Stdin})...))
		env.Preflight.Queries = func(p *repo.Pin) []site.Site { return queries[p] }
	}
	targets, err := targetsOf(ctx, env, pins, request.Against)
	if err != nil {
		return Linted{}, err
	}
	pins = lists.Where(pins, func(p *repo.Pin) bool { return request.Against == "" || targets[env.Preflight.EngineOf(p)] })

	judged := lists.ParallelMap(pins, pinsAtOnce, func(p *repo.Pin) judgedPin {
		found, failure := judge(ctx, env.Preflight, p, request.Against)
		return judgedPin{Pin: p, found: found, failure: failure, repairs: safeRepairs(ctx, env, p, found)}
	})
	if ctx.Err() != nil {
		return Linted{}, ctx.Err()
	}
	keepSharedVariables(judged, all)
	return lintedOf(judged), nil
}

// A judgedPin is one with what the rules have found in it.
type judgedPin struct {
	*repo.Pin
	found   []lint.Diagnostic
	repairs []site.Edit
	failure error // Of its engine's source.
}

func lintedOf(judged []judgedPin) (linted Linted) {
	var found []lint.Diagnostic
	for _, p := range judged {
		found = append(found, p.found...)
		linted.Pins = append(linted.Pins, lintedPin(p.Pin, p.found))
		linted.repairs = append(linted.repairs, p.repairs...)
		linted.Failure = cmp.Or(linted.Failure, p.failure)
	}
	linted.Findings = lists.Map(lint.Distinct(found), findingOf)
	return linted
}

// judge lints one pin on its own version, or against another.
func judge(ctx context.Context, preflight gate.Preflight, p *repo.Pin, against string) ([]lint.Diagnostic, error) {
	pinned, isKnown := preflight.VersionOf(p)
	isKnown = isKnown && (!p.IsVague || pinned.Revision() != "")
	switch {
	case isKnown && launch.CoverageOf(p.Launches()) == launch.None: // No answer of a registry could change a finding.
	case isKnown && (against == "" || pinned.Revision() != ""):
		pinned = preflight.Identify(ctx, p).OrNewest(ctx)
	case !isKnown && against == "":
		why, advice := whyUnknown(p, preflight.EngineOf(p))
		d := lint.Found(reason.NotChecked, lint.Warning, p.Sites[0], "its flags were not checked: %s", why).Advising(advice)
		d.Key = p.Key
		return []lint.Diagnostic{d}, nil
	case !isKnown:
		pinned = preflight.Library.Version(engine.Unnamed(preflight.EngineOf(p)), tag.Tag{})
	}
	target := pinned
	if against != "" {
		target, _ = pinned.Other(ctx, against) // It has been found.
		if pinned.Revision() == "" {
			pinned = target
		}
	}
	return preflight.Lint(ctx, p, pinned, target)
}

func whyUnknown(p *repo.Pin, engineName string) (why, advice string) {
	repository := p.Image.Repository()
	switch {
	case p.Image.Name == "":
		return "no image or version is named for it", "give one with --against, or pin it in requirements.txt"
	case p.IsVague:
		return "its image is not known from the repository alone", "give a version with --against"
	}
	return repository + " is not an image of the engine's own", fmt.Sprintf("add `{repository: %s, engine: %s}` under `images` in the config", repository, engineName)
}

func lintedPin(p *repo.Pin, found []lint.Diagnostic) LintedPin {
	has := func(rule reason.Code) bool {
		return slices.ContainsFunc(found, func(d lint.Diagnostic) bool { return d.Rule == rule })
	}
	coverage := launch.CoverageOf(p.Launches())
	if coverage == launch.Full && has(reason.NotRead) {
		coverage = launch.Partial
	}
	linted := LintedPin{Key: p.Key, File: p.Place().Path, Line: p.Place().Line, Coverage: string(coverage), Checked: !has(reason.NotChecked) && coverage != launch.None}
	if !p.IsPackage && !p.IsVague {
		linted.Image = p.Image.String()
	}
	return linted
}

// safeRepairs returns the fixes after which each launch still starts on the version that is pinned now, and takes the others back.
func safeRepairs(ctx context.Context, env gate.Env, p *repo.Pin, found []lint.Diagnostic) (edits []site.Edit) {
	for i, d := range found {
		found[i].Fix = nil
		if d.Fix == nil || env.Preflight.NoRepair || d.Fix.Site.File.Path == repo.Stdin || !env.Suits(ctx, *d.Fix, p) {
			continue
		}
		if r, err := env.Repair(ctx, p, *d.Fix); err == nil && len(r.Needs) == 0 {
			found[i].Fix, edits = d.Fix, append(edits, r.Edit)
		}
	}
	return edits
}

// toLint returns the pins that are asked for, and all that there are.
func (t *Tree) toLint(env gate.Env, request Lint) (pins, all []*repo.Pin, err error) {
	pins, all = t.pins, t.pins
	switch {
	case request.Input != nil:
		pins = repo.Loose(t.finder.WithInput(&site.File{Path: repo.Stdin, Data: request.Input}), repo.Search{Named: []string{repo.Stdin}})
	case len(request.Files) > 0:
		pins = repo.Using(t.pins, request.Files)
		if t.rules.Plain || len(pins) == 0 {
			loose := repo.Loose(t.finder, repo.Search{Pins: pins, Named: request.Files})
			pins, all = slices.Concat(pins, repo.Using(loose, request.Files)), slices.Concat(all, loose)
		}
	case t.rules.Plain:
		loose := lists.Where(repo.Loose(t.finder, repo.Search{Pins: t.pins, Everywhere: true}), func(p *repo.Pin) bool { return t.rules.selection().Has(p.Place().Path) })
		pins = slices.Concat(pins, loose)
		all = pins
	}
	if len(all) == 0 && len(request.Files) == 0 && request.Input == nil {
		return nil, nil, t.empty
	}

	if keys := repo.Keys(pins); len(request.Filter) > 0 {
		terms := repo.NewFilter(request.Filter, keys)
		if pins = lists.Where(pins, func(p *repo.Pin) bool { return terms.Matches(p.Key) }); len(pins) == 0 {
			return nil, nil, repo.NoMatch(t.rules.noun(), request.Filter, keys)
		}
	}
	return lists.Where(pins, func(p *repo.Pin) bool {
		name := env.Preflight.EngineOf(p)
		isIdle := p.IsRecord() && launch.CoverageOf(p.Launches()) == launch.None
		return name != "" && !isIdle && (request.Engine == "" || strings.EqualFold(request.Engine, name))
	}), all, nil
}

// targetsOf returns the engines that have a version. It is meant for those, so the pins of the other are left out.
func targetsOf(ctx context.Context, env gate.Env, pins []*repo.Pin, against string) (map[string]bool, error) {
	if against == "" {
		return nil, nil
	}
	has := map[string]bool{}
	var absent error
	for _, name := range lists.Add(nil, lists.Map(pins, env.Preflight.EngineOf)...) {
		_, err := env.Preflight.Library.Version(engine.Unnamed(name), tag.Tag{}).Other(ctx, against)
		if errors.Is(err, text.ErrSourceFailed) {
			return nil, fmt.Errorf("%w; to go by the built-in releases alone, add --source-url builtin; or %s", err, text.SourceAdvice)
		}
		if absent = cmp.Or(absent, err); err == nil {
			has[name] = true
		}
	}
	if len(has) == 0 && absent != nil {
		return nil, fmt.Errorf("there is nothing to lint against: %w; give --against a release such as v0.20.1, a commit, or latest", absent)
	}
	return has, nil
}

// keepSharedVariables takes back the advice to remove a variable that another pin gets too, on which it is not found dead.
func keepSharedVariables(judged []judgedPin, all []*repo.Pin) {
	type setting struct {
		site.Place
		name string
	}
	deadOn := map[setting][]*repo.Pin{}
	for _, p := range judged {
		for _, d := range lists.Where(p.found, func(d lint.Diagnostic) bool { return d.Rule == reason.VariableUnread }) {
			at := setting{d.Site.Place(), d.Subject}
			deadOn[at] = append(deadOn[at], p.Pin)
		}
	}
	if len(deadOn) == 0 {
		return
	}
	files := lists.Add(nil, lists.Map(slices.Collect(maps.Keys(deadOn)), func(s setting) string { return s.Path })...)
	readers := map[setting]string{}
	for _, p := range repo.Using(all, files) {
		for _, l := range p.Launches() {
			for _, v := range l.Variables {
				at := setting{v.Place(), v.Name}
				if dead := deadOn[at]; len(dead) > 0 && l.Engine != "" && !slices.ContainsFunc(dead, func(other *repo.Pin) bool { return other.Image.Same(p.Image) }) {
					readers[at] = cmp.Or(readers[at], p.Key)
				}
			}
		}
	}
	for _, p := range judged {
		for i, d := range p.found {
			if reader := readers[setting{d.Site.Place(), d.Subject}]; reader != "" && d.Rule == reason.VariableUnread {
				p.found[i] = d.Advising("keep it, since " + reader + " gets it too, on another version")
			}
		}
	}
}

// Concerning keeps the differences that bear on the pins of a filter, and names those pins.
func (t *Tree) Concerning(ctx context.Context, all Differences, terms ...string) (Differences, error) {
	env := t.gates()
	pins, _, err := t.toLint(env, Lint{Filter: terms, Engine: all.Engine})
	pins = lists.Where(pins, func(p *repo.Pin) bool { return t.products.EngineOf(p.Image) != "" })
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
