package gate

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lint"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/repo"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/text"
)

// Settings say how a move is checked against the engine's source and the pin's launch files.
type Settings struct {
	Source   engine.Source // Nil for none: flags are then not checked.
	Models   lint.Models   // Nil for none: no architecture is then checked.
	Images   engine.Images // Nil for none: a custom build then has no preflight.
	Off      bool          // Of all checks.
	Required bool          // A pin whose flags could not be checked waits.
	NoRepair bool          // A flag that was renamed holds its pin too.
	Graduate bool          // A nightly moves to the release that has its commit.
}

// Preflight is what the gates need to look beyond the image.
type Preflight struct {
	Settings
	Library  *engine.Library
	Products engine.Products
	Hardware func(*repo.Pin) lint.Hardware    // May be nil.
	Scripts  func(having string) []*site.File // Those that launch no pin, and have some text.
	Queries  func(*repo.Pin) []site.Site      // For the engine's metrics, near a pin. May be nil.
	Users    func(*site.File) []string        // The files that may run, source or render one.
}

func (p Preflight) applies(m Move) bool {
	return !p.Off && m.Moves() && m.From.Product != nil && m.To.Product.Upstream != "" && m.From.Product.Upstream == m.To.Product.Upstream
}

// Foretell lints a move, and turns what it finds into repairs and holds.
func Foretell(ctx context.Context, env Env, m Move) (v Verdict) {
	if !env.Preflight.applies(m) {
		if m.Moves() && !m.Pin.Plain && m.To.Product.Upstream == "" {
			v.Checked = text.NoPreflight
		}
		return v
	}
	library := env.Preflight.Library
	move := lint.Move{
		Subject: env.Preflight.SubjectOn(m.Pin, m.To.Name),
		From:    library.Version(m.From.Product, m.From.Tag).Asked(ctx, cmp.Or(m.From.Image.Digest, m.From.Name)),
		To:      library.Version(m.To.Product, m.To.Tag).Asked(ctx, cmp.Or(m.To.Record.Digest, m.To.Name)),
	}
	result := lint.Foretell(ctx, move)
	if failure := result.SourceFailure(); failure != nil && !env.SkipPreflight {
		return Verdict{Failure: failure, Unchecked: true, Checked: text.FlagsNotChecked(failure), Coverage: result.Coverage, Outcomes: result.Outcomes}
	}
	for _, d := range result.Diagnostics {
		v = v.and(env.settle(ctx, m, d))
	}
	v.Diagnostics, v.Coverage, v.Outcomes = firstOfEach(v.Diagnostics), result.Coverage, result.Outcomes
	v.FromCUDA, _ = move.From.CUDA(ctx) // Where they are not known, a table stands in.
	v.ToCUDA, _ = move.To.CUDA(ctx)
	v.suits = func(fix lint.Fix) bool { return fix.Suits(ctx, move.Launches, move.To) }
	if !move.ChangesVersion() {
		return v
	}
	return v.and(env.checked(move, result))
}

// SubjectOf reads a pin's launches.
func (p Preflight) SubjectOf(of *repo.Pin) lint.Subject {
	subject := lint.Subject{
		Key: of.Key, Launches: of.Launches(), Sites: of.Sites, Models: p.Models,
		Scripts:  func(having string) []*site.File { return p.scriptsOf(of, having) },
		IsCustom: !of.IsPackage && p.Products.Linted(of.Image) == nil,
	}
	if p.Hardware != nil {
		subject.Hardware = p.Hardware(of)
	}
	if p.Queries != nil {
		subject.Queries = p.Queries(of)
	}
	return subject
}

// SubjectOn is SubjectOf for a pin that has moved to another tag, on which a chart's conditions may turn out otherwise.
func (p Preflight) SubjectOn(of *repo.Pin, name string) lint.Subject {
	subject := p.SubjectOf(of)
	if name == of.Image.Tag || !slices.ContainsFunc(subject.Launches, func(l *launch.Launch) bool { return l.TestsTag }) {
		return subject
	}
	edit, err := of.Sites[0].MoveTo(of.Image, of.Image.Moved(of.Image.Repository(), name, ""))
	if err != nil || edit.File.Verify == nil {
		return subject
	}
	if rewrites, err := site.Apply([]site.Edit{edit}); err == nil {
		subject.Launches = of.LaunchesAfter(rewrites[0])
		for _, l := range subject.Launches {
			for i := range l.Flags {
				l.Flags[i].Shared = true // Its offset is not that of today's file, so it must not be edited.
			}
		}
	}
	return subject
}

// scriptsOf returns a pin's own scripts, and then those that launch no other and have some text.
func (p Preflight) scriptsOf(owner *repo.Pin, having string) (own []*site.File) {
	for _, l := range owner.Launches() {
		own = lists.Add(own, lists.Where(l.Files, func(file *site.File) bool { return repo.IsScript(file.Path) })...)
	}
	return lists.Add(own, p.Scripts(having)...)
}

// settle repairs what can be, and waives what a person has asked to.
func (env Env) settle(ctx context.Context, m Move, d lint.Diagnostic) Verdict {
	fix, dropsRejected := d.Fix, env.DropRejected || env.Asked[m.Pin.Key].DropsRejected
	if dropsRejected {
		fix = cmp.Or(fix, d.Drop)
	}
	switch {
	case !d.Severity.HoldsPin():
	case fix != nil && (!env.Preflight.NoRepair || dropsRejected):
		r, err := env.Repair(ctx, m.Pin, *fix)
		if err != nil {
			d = d.Advising(d.Advice + " (that is left to you, since " + err.Error() + ")")
		} else if len(r.Needs) == 0 || !env.SkipPreflight {
			return Verdict{Diagnostics: []lint.Diagnostic{r.Note()}, Repairs: []Repair{r}, Edits: []site.Edit{r.Edit}}
		}
		d.Drop = nil
	case d.Drop != nil:
		if _, err := env.Repair(ctx, m.Pin, *d.Drop); err != nil || env.Preflight.NoRepair {
			d.Drop = nil
		} else {
			d = d.Advising(d.Advice + "; imagebump bump --drop-rejected drops it")
		}
	}
	switch {
	case !env.SkipPreflight || !d.Severity.HoldsPin():
		return found(d)
	case d.Words.EN == "": // It has a note beside it.
		return Verdict{}
	}
	return found(lint.Said(d.Rule, lint.Note, d.Site, d.Words).About(d.Subject).Shown(d.Evidence))
}

// checked says what was compared with the engine's source, or why nothing was.
func (env Env) checked(s lint.Move, result lint.Result) (v Verdict) {
	var names []string
	for _, flag := range launch.FlagsOf(s.Launches, s.To.Product.Engine) {
		names = lists.Add(names, flag.Name)
	}
	switch skipped := result.FlagsSkipped(); {
	case skipped != nil:
		return env.notChecked(skipped)
	case result.Coverage == launch.None:
		v.Checked = text.FlagsNotChecked(&text.Doubt{Phrase: launch.Gaps(s.Launches)[0].Why.Phrase})
	case !s.To.HasSource():
		return env.notChecked(text.ErrSourceOff)
	case result.Coverage == launch.Partial:
		v.Checked = text.FlagsPartlyRead(len(names), s.To.Revision())
	case len(names) == 0:
		v.Checked = text.NoFlagsPassed
	case s.From.IsApproximate() || s.To.IsApproximate():
		v.Checked = text.FlagsRoughlyChecked(len(names), s.To.Revision())
	default:
		v.Checked = text.FlagsChecked(len(names), s.To.Revision())
	}
	if result.Coverage != launch.Full {
		gap, _ := lists.Find(result.Diagnostics, func(d lint.Diagnostic) bool { return d.Rule == reason.NotRead })
		v = v.and(env.required(strings.TrimSpace("the launch was not read whole. " + gap.Message)))
	}
	return v
}

// required holds a pin that lacks its proof, if the config asks for that.
func (env Env) required(lack string) Verdict {
	if !env.Preflight.Required || env.SkipPreflight {
		return Verdict{}
	}
	return found(lint.Found(reason.NotChecked, lint.Error, site.Site{}, "preflight.flags is required, and %s", lack))
}

func (env Env) notChecked(why error) Verdict {
	v := env.required("the flags were not checked: " + why.Error())
	v.Checked, v.Unchecked = text.FlagsNotChecked(why), env.Preflight.Library.HasSource()
	return v
}

// firstOfEach keeps a long list of files from drowning the other notes.
func firstOfEach(all []lint.Diagnostic) []lint.Diagnostic {
	const mostOfAKind = 10
	counts, subjects := map[reason.Code]int{}, map[[2]string]bool{}
	return lists.Where(all, func(d lint.Diagnostic) bool {
		subject := [2]string{string(d.Rule), d.Subject}
		switch {
		case d.Severity != lint.Note || d.IsBackground():
			return true
		case d.Subject != "" && subjects[subject]:
			return false
		}
		subjects[subject] = true
		counts[d.Rule]++
		return counts[d.Rule] <= mostOfAKind || d.Rule == reason.VariableUnread
	})
}
