// Package lint foretells what would go wrong if a launch ran on some version
// of its engine. It knows nothing of moves: an analyzer gets launches and versions,
// and reports diagnostics.
//
// To add an analyzer, write its file, list it in [Analyzers], and give it a folder in testdata.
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
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/text"
)

// An Analyzer looks for one kind of trouble.
type Analyzer struct {
	Name string
	// NeedsLaunch skips it where none could be read, and NeedsMove where the version stays.
	NeedsLaunch, NeedsMove bool
	// CanHold says when it could hold a pin. Nil for one that only makes notes.
	CanHold func(Subject) bool
	// Run reports through the pass. Its error says why it could not tell.
	Run func(context.Context, *Pass) error
}

func withSource(s Subject) bool { return s.Target.HasSource() }

// Analyzers are in the order in which their findings matter.
var Analyzers = []Analyzer{flags, names, variables, model, gpu, driver, packages, patches, mentions, defaults, dependencies}

// A Subject is what is analysed.
type Subject struct {
	Key      string
	Launches func() []*launch.Launch // The first call reads them.
	Sites    []site.Site             // Where the image is pinned.
	// Scripts returns the repository's scripts that are the pin's own, or no other pin's.
	Scripts func(mentions func(*site.File) bool) []*site.File
	// Patchers returns all that could patch the engine for the pin, without reading its launches. May be nil.
	Patchers func() []*site.File

	Hardware Hardware
	Models   Models // Nil for none.

	Pinned, Target engine.Version
	// Lints asks for all that is wrong on the target. Otherwise only what a move to it would break counts.
	Lints bool
	// OnlyHolds spares the work for notes that nobody will see.
	OnlyHolds bool
}

// IsWorthReading reports whether a look at the launches could tell anything that is asked for.
func (s Subject) IsWorthReading() bool {
	return slices.ContainsFunc(Analyzers, s.asksFor)
}

func (s Subject) asksFor(a Analyzer) bool { return !s.OnlyHolds || a.CanHold != nil && a.CanHold(s) }

// A Pass is one analyzer's look at a subject.
type Pass struct {
	Subject
	found []Diagnostic
	gaps  []launch.Gap
}

// Report adds a diagnostic.
func (p *Pass) Report(d Diagnostic) { p.found = append(p.found, d) }

// AddGap adds one that only the engine's source shows.
func (p *Pass) AddGap(gap launch.Gap) { p.gaps = lists.Add(p.gaps, gap) }

func (p *Pass) engine() string { return p.Target.Product.Engine }

// ChangesVersion is false where only the digest moves, unless the images name other commits.
func (s Subject) ChangesVersion() bool {
	from, to := s.Pinned.Revision(), s.Target.Revision()
	return s.Pinned.Tag.Name != s.Target.Tag.Name || from != to && from != "" && to != ""
}

// An Outcome is what one analyzer came to.
type Outcome struct {
	Name    string
	Found   bool
	Skipped error // Why it could not tell; nil if it could.
}

func (a Analyzer) run(ctx context.Context, p *Pass, coverage launch.Coverage) error {
	switch {
	case a.NeedsLaunch && coverage == launch.None:
		return text.ErrNoLaunch
	case (a.NeedsMove || a.NeedsLaunch && !p.Lints) && !p.ChangesVersion():
		return text.ErrNoMove
	case !p.asksFor(a):
		return text.ErrOnlyHolds
	}
	return a.Run(ctx, p)
}

// A Result is what all analyzers have found.
type Result struct {
	Diagnostics []Diagnostic
	Coverage    launch.Coverage
	Outcomes    []Outcome
}

// FlagsSkipped says why the flags that were read could not be compared with the source, or returns nil.
func (r Result) FlagsSkipped() error {
	if why := r.Outcomes[0].Skipped; !errors.Is(why, text.ErrNoLaunch) {
		return why
	}
	return nil
}

// Run runs every analyzer. They run side by side, so that their facts come in one fetch.
func Run(ctx context.Context, subject Subject) Result {
	result := Result{Coverage: launch.CoverageOf(subject.Launches()), Outcomes: make([]Outcome, len(Analyzers))}
	passes := make([]Pass, len(Analyzers))
	_ = lists.Parallel(len(Analyzers), lists.Unlimited, func(i int) error { // A failure is an outcome.
		analyzer, pass := Analyzers[i], &passes[i]
		pass.Subject = subject
		skipped := analyzer.run(ctx, pass, result.Coverage)
		pass.found = slices.DeleteFunc(pass.found, isIgnored)
		result.Outcomes[i] = Outcome{Name: analyzer.Name, Found: len(pass.found) > 0, Skipped: skipped}
		return nil
	})
	gaps := launch.Gaps(subject.Launches())
	for _, pass := range passes {
		result.Diagnostics = append(result.Diagnostics, distinct(pass.found)...)
		gaps = lists.Add(gaps, pass.gaps...)
	}
	if len(gaps) > 0 && result.Coverage == launch.Full {
		result.Coverage = launch.Partial
	}
	result.Diagnostics = append(result.Diagnostics, NotRead(gaps)...)
	guard := launch.Guard(subject.Launches())
	for i, d := range result.Diagnostics {
		result.Diagnostics[i] = d.Guarded(guard)
	}
	return result
}

// distinct keeps the gravest of what several launches have in one place.
func distinct(all []Diagnostic) (kept []Diagnostic) {
	type identity struct {
		site.Place
		offset  int
		rule    reason.Code
		subject string
	}
	places := map[identity]int{}
	for _, d := range all {
		id := identity{Place: d.Site.Place(), offset: d.Site.Offset, rule: d.Rule, subject: cmp.Or(d.Subject, d.Message)}
		switch i, isKnown := places[id]; {
		case !isKnown:
			places[id], kept = len(kept), append(kept, d)
		case d.Severity > kept[i].Severity:
			kept[i] = d
		case d.Fix == nil: // It must be safe for each launch.
			kept[i].Fix = nil
		}
	}
	return kept
}

// NotRead returns a note for each gap.
func NotRead(gaps []launch.Gap) []Diagnostic {
	return slices.DeleteFunc(lists.Map(gaps, func(gap launch.Gap) Diagnostic {
		at := gap.Site.Place()
		return Said(reason.NotRead, Note, gap.Site, text.NotRead(gap.Why, at.Path, at.Line))
	}), isIgnored)
}

// ofBoth reads one fact of the pinned version and of the target, side by side.
func ofBoth[T any](ctx context.Context, p *Pass, fact func(engine.Version, context.Context) (*T, error)) (pinned, target *T, err error) {
	if p.Lints { // The pin's own version only adds what has changed.
		target, err = fact(p.Target, ctx)
		pinned, _ = fact(p.Pinned, ctx)
		return cmp.Or(pinned, target), target, err
	}
	var pinnedErr error
	var reading sync.WaitGroup
	reading.Go(func() { pinned, pinnedErr = fact(p.Pinned, ctx) })
	target, err = fact(p.Target, ctx)
	reading.Wait()
	return pinned, target, cmp.Or(pinnedErr, err)
}

// SourceFailure returns the first failure of the engine's source, or nil.
func (r Result) SourceFailure() error {
	failed, _ := lists.Find(r.Outcomes, func(o Outcome) bool { return errors.Is(o.Skipped, text.ErrSourceFailed) })
	return failed.Skipped
}
