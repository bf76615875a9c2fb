// Package lint says what would go wrong if a launch ran on some version of its engine.
//
// A [Rule] judges one launch against one version. [Judge] runs them all. [Foretell] is the
// difference of two such judgements, with what only a comparison of two versions shows.
//
// To add a rule, write its file, list it in [Rules], and give it a folder in testdata.
package lint

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/text"
)

// A Rule looks for one kind of trouble.
type Rule struct {
	Name string
	// Judge reports through the pass. Its error says why it could not tell.
	Judge func(context.Context, *Pass) error
	// TakesAny lets it see launches that start no engine, such as one that only joins a cluster.
	TakesAny bool
}

// Rules are in the order in which their findings matter.
var Rules = []Rule{flags, entryPoint, names, variables, model, gpu, driver, packages, ranks, sharedMemory, services, metrics}

// A Subject is a pin, as far as rules need it.
type Subject struct {
	Key      string
	Launches []*launch.Launch
	Sites    []site.Site // Where the image is pinned.
	Hardware Hardware
	Models   Models // Nil for none.
	IsCustom bool   // Its image is not the engine's own.
	// Scripts returns the repository's scripts that are the pin's own, or no other pin's.
	Scripts func(having string) []*site.File
	// Queries are the names of the engine's metrics, where the repository asks for them near this pin.
	Queries []site.Site
}

// A Pass is one rule's look at one launch on one version.
type Pass struct {
	*Subject
	Launch  *launch.Launch
	Version engine.Version
	// Since is a version on which the launch is taken to have run. It may be the same one.
	Since engine.Version
	// Parsed reads the launch's words as the version does.
	Parsed func() (parsed, error)

	faults []Fault
	gaps   []launch.Gap
}

// Report adds a fault.
func (p *Pass) Report(f Fault) {
	f.launch = p.Launch
	isChanged := !p.Version.IsUnchanged() || p.IsCustom || f.refused != nil && (len(p.Launch.Patches) > 0 || replacesEngine(p.Launch, p.Version))
	switch {
	case p.Launch.IsNetted:
		f.Doubt = Netted
	case p.Version.IsApproximate():
		f.Doubt = Approximate
	case f.Doubt == Certain && isChanged && f.Rule != reason.DriverTooOld && f.Rule != reason.GPUUnsupported:
		f.Doubt = CustomBuild
	}
	if !isIgnored(f.Rule, f.Site) {
		p.faults = append(p.faults, f)
	}
}

// An Outcome is what one rule or comparison came to.
type Outcome struct {
	Name    string
	Found   bool
	Skipped error // Why it could not tell; nil if it could.
}

// A Result is what all have found.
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

// SourceFailure returns the first failure of the engine's source, or nil.
func (r Result) SourceFailure() error {
	failed, _ := lists.Find(r.Outcomes, func(o Outcome) bool { return errors.Is(o.Skipped, text.ErrSourceFailed) })
	return failed.Skipped
}

// Judge runs every rule. since is the version that is pinned, which may be the one that is judged.
func Judge(ctx context.Context, s Subject, since, version engine.Version) Result {
	on := newTrial(ctx, &s, since, version)
	return s.result(len(Rules), func(i int) report {
		found := on.run(ctx, Rules[i])
		return report{name: Rules[i].Name, skipped: found.skipped, gaps: found.gaps, diagnostics: lists.Map(found.faults, func(f Fault) Diagnostic {
			return f.advised(ctx, since, version).inLint(version)
		})}
	})
}

// A trial is a subject on one version. Its rules share what is parsed.
type trial struct {
	subject        *Subject
	since, version engine.Version
	parsed         []func() (parsed, error) // For each launch.
}

func newTrial(ctx context.Context, s *Subject, since, version engine.Version) trial {
	return trial{subject: s, since: since, version: version, parsed: lists.Map(s.Launches, func(l *launch.Launch) func() (parsed, error) {
		return sync.OnceValues(func() (parsed, error) { return parse(ctx, version, l) })
	})}
}

// findings are what one rule has found in all launches.
type findings struct {
	faults  []Fault
	gaps    []launch.Gap
	skipped error
}

func (t trial) run(ctx context.Context, rule Rule) (all findings) {
	if launch.CoverageOf(t.subject.Launches) == launch.None && !rule.TakesAny {
		return findings{skipped: text.ErrNoLaunch}
	}
	for i, l := range t.subject.Launches {
		if l.Engine == t.version.Product.Engine || rule.TakesAny {
			pass := Pass{Subject: t.subject, Launch: l, Version: t.version, Since: t.since, Parsed: t.parsed[i]}
			all.skipped = cmp.Or(all.skipped, rule.Judge(ctx, &pass))
			all.faults, all.gaps = append(all.faults, pass.faults...), append(all.gaps, pass.gaps...)
		}
	}
	all.faults = distinct(all.faults)
	return all
}

// A report is what one rule or comparison has to say.
type report struct {
	name        string
	diagnostics []Diagnostic
	gaps        []launch.Gap
	skipped     error
}

// result gathers some reports. They are made side by side, so that their facts come in one fetch.
func (s *Subject) result(count int, of func(i int) report) Result {
	reports := make([]report, count)
	_ = lists.Parallel(count, lists.Unlimited, func(i int) error { // A failure is an outcome.
		reports[i] = of(i)
		return nil
	})

	result, gaps := Result{Coverage: launch.CoverageOf(s.Launches)}, launch.Gaps(s.Launches)
	for _, r := range reports {
		result.Outcomes = append(result.Outcomes, Outcome{Name: r.name, Found: len(r.diagnostics) > 0, Skipped: r.skipped})
		result.Diagnostics, gaps = append(result.Diagnostics, r.diagnostics...), lists.Add(gaps, r.gaps...)
	}
	if len(gaps) > 0 && result.Coverage == launch.Full {
		result.Coverage = launch.Partial
	}
	guard := launch.Guard(s.Launches)
	result.Diagnostics = lists.Map(append(result.Diagnostics, NotRead(gaps)...), func(d Diagnostic) Diagnostic { return d.Guarded(guard) })
	return result
}

// NotRead returns a note for each gap.
func NotRead(gaps []launch.Gap) []Diagnostic {
	return lists.Map(lists.Where(gaps, func(gap launch.Gap) bool { return !isIgnored(reason.NotRead, gap.Site) }), func(gap launch.Gap) Diagnostic {
		at := gap.Site.Place()
		d := Said(reason.NotRead, Note, gap.Site, text.NotRead(gap.Why, at.Path, at.Line))
		d.Fault, d.Advice = text.Bare(gap.Why.Phrase), text.Bare(gap.Why.Cure)
		return d
	})
}
