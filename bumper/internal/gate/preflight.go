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

// Preflight is what the gates need to look beyond the image.
type Preflight struct {
	Off, Required, NoRepair, OnlyHolds bool
	Library                            *engine.Library
	Products                           engine.Products
	Models                             lint.Models                   // Nil for none.
	Hardware                           func(*repo.Pin) lint.Hardware // May be nil.
	Scripts                            func() []*site.File           // All that the repository has.
	Patchers                           func() []*site.File           // Those of its scripts and programs that change an engine's files.
	Launched                           func(path string) bool        // Whether a script is some pin's launch file.
	Users                              func(*site.File) []string     // The files that may run, source or render one.
}

func (p Preflight) applies(m Move) bool {
	return !p.Off && m.Moves() && m.From.Product != nil && m.To.Product.Upstream != "" && m.From.Product.Upstream == m.To.Product.Upstream
}

// Foretell runs the analyzers on a move, and turns what they find into repairs and holds.
func Foretell(ctx context.Context, env Env, m Move) (v Verdict) {
	if !env.Preflight.applies(m) {
		if m.Moves() && !m.Pin.Plain && m.To.Product.Upstream == "" {
			v.Checked = text.NoPreflight
		}
		return v
	}
	library, subject := env.Preflight.Library, env.Preflight.subjectOf(m.Pin)
	subject.Pinned = library.Version(m.From.Product, m.From.Tag).Asked(ctx, cmp.Or(m.From.Image.Digest, m.From.Name))
	subject.Target = library.Version(m.To.Product, m.To.Tag).Asked(ctx, cmp.Or(m.To.Record.Digest, m.To.Name))
	if !subject.IsWorthReading() {
		return env.notChecked(text.ErrSourceOff)
	}
	result := lint.Run(ctx, subject)
	if failure := result.SourceFailure(); failure != nil && !env.SkipPreflight {
		return Verdict{Failure: failure, Unchecked: true, Checked: text.FlagsNotChecked(failure), Coverage: result.Coverage, Outcomes: result.Outcomes}
	}
	for _, d := range result.Diagnostics {
		v = v.and(env.settle(ctx, m, d))
	}
	v.Diagnostics, v.Coverage, v.Outcomes = firstOfEach(v.Diagnostics), result.Coverage, result.Outcomes
	if !subject.OnlyHolds {
		v.FromCUDA, _ = subject.Pinned.CUDA(ctx) // Where they are not known, a table stands in.
		v.ToCUDA, _ = subject.Target.CUDA(ctx)
	}
	if !subject.ChangesVersion() {
		return v
	}
	return v.and(env.checked(ctx, subject, result))
}

func (p Preflight) subjectOf(of *repo.Pin) lint.Subject {
	subject := lint.Subject{
		Key: of.Key, Launches: of.Launches, Sites: of.Sites, Models: p.Models, OnlyHolds: p.OnlyHolds && !p.Required,
		Scripts: func(wanted func(*site.File) bool) []*site.File { return p.scriptsOf(of, wanted) },
	}
	if of.Start != nil { // Elsewhere any file may have commands.
		subject.Patchers = p.Patchers
	}
	if p.Hardware != nil {
		subject.Hardware = p.Hardware(of)
	}
	return subject
}

// scriptsOf returns the wanted scripts of a pin, and then those that launch no other.
func (p Preflight) scriptsOf(owner *repo.Pin, wanted func(*site.File) bool) []*site.File {
	found := lists.Where(p.Scripts(), wanted)
	isOwn := func(file *site.File) bool {
		return slices.Contains(launch.Paths(owner.Launches()), file.Path)
	}
	loose := lists.Where(found, func(file *site.File) bool { return !isOwn(file) && !p.Launched(file.Path) })
	return append(lists.Where(found, isOwn), loose...)
}

// settle repairs what can be, and waives what a person has asked to.
func (env Env) settle(ctx context.Context, m Move, d lint.Diagnostic) Verdict {
	if d.Fix != nil {
		if stranger := env.stranger(*d.Fix); stranger != "" {
			d.Fix, d.Message = nil, d.Message+" (it is not renamed for you, since "+stranger+" may use that file with another image)"
		}
	}
	if d.Fix != nil && !env.Preflight.NoRepair {
		r := Repair{Fix: *d.Fix, Needs: env.dependants(ctx, m.Pin, *d.Fix)}
		if len(r.Needs) == 0 || !env.SkipPreflight {
			v := found(lint.Said(reason.FlagRenamed, lint.Note, d.Site, text.Renamed(r.From, r.To, d.Site.File.Path, d.Site.Line)))
			v.Repairs, v.Edits = []Repair{r}, []site.Edit{r.Edit}
			return v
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
func (env Env) checked(ctx context.Context, s lint.Subject, result lint.Result) (v Verdict) {
	var names []string
	for _, flag := range launch.FlagsOf(s.Launches(), s.Target.Product.Engine) {
		names = lists.Add(names, flag.Name)
	}
	switch skipped := result.FlagsSkipped(); {
	case skipped != nil:
		return env.notChecked(skipped)
	case result.Coverage == launch.None:
		v.Checked = text.NothingRead(launch.Gaps(s.Launches())[0].Why)
	case !s.Target.HasSource():
		return env.notChecked(text.ErrSourceOff)
	case result.Coverage == launch.Partial:
		v.Checked = text.FlagsPartlyRead(len(names), s.Target.Revision())
	case len(names) == 0:
		v.Checked = text.NoFlagsPassed
	case s.Pinned.IsApproximate() || s.Target.IsApproximate():
		v.Checked = text.FlagsRoughlyChecked(len(names), s.Target.Revision())
	default:
		v.Checked = text.FlagsChecked(len(names), s.Target.Revision())
	}
	if len(names) > 0 {
		v.target, _ = s.Target.Flags(ctx) // The analyzer has read them.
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
