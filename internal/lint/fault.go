package lint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/tag"
	"github.com/imagebump/imagebump/internal/text"
)

// A Fault is what a rule has found, before it is known who asks.
type Fault struct {
	Rule    reason.Code
	Site    site.Site
	Subject string // The flag, variable or package.
	Detail  string // The same with its key or its value, if one of those is at fault.
	Path    string // Of the engine's source that shows it.

	What        string      // It follows the version's name, as in "has no ray".
	Rejected    string      // In place of that, where the version rejects something.
	Why, Advice string      // Each may be empty.
	Words       text.Phrase // The same for a pull request.
	Stops       bool        // The engine would not start.
	Doubt       Doubt

	launch  *launch.Launch
	refused *engine.Fault    // Nil unless the parser found it.
	others  []*launch.Launch // The further launches that have it in the same place.

	history history
	mending mending
}

// A Doubt is why a fault may do no harm. A false error is worse than a miss, so one with a doubt is a warning.
type Doubt int

// The doubts.
const (
	Certain Doubt = iota
	Conditional
	Wrapped
	CustomBuild
	Unfamiliar
	Unproven
	Incomplete
	Approximate
	Netted
	Likely
)

func (d Doubt) String() string {
	return map[Doubt]string{
		Conditional: "it is passed only under a condition", Wrapped: "another program gets it first", CustomBuild: "a custom build may differ",
		Unfamiliar: "its source has changed in a way that we cannot follow", Incomplete: "a part of the launch was not read",
		Approximate: "the pin names no exact version", Netted: "only its place suggests that it is meant for this image",
	}[d]
}

// isLiftedByMove is true of the doubts that two versions have alike: if one seems to take a launch and the other does not, that is the version's doing.
func (d Doubt) isLiftedByMove() bool { return d <= Unproven }

type identity struct {
	site.Place
	offset int
	rule   reason.Code
	detail string
}

func (f Fault) identity() identity {
	return identity{Place: f.Site.Place(), offset: f.Site.Offset, rule: f.Rule, detail: cmp.Or(f.Detail, f.Subject)}
}

func (f Fault) isSameAs(other Fault) bool {
	kindOf := func(f Fault) engine.Kind { return cmp.Or(f.refused, &engine.Fault{}).Kind }
	return f.identity() == other.identity() && f.Stops == other.Stops && kindOf(f) == kindOf(other)
}

// distinct keeps the surest of what several launches have in one place.
func distinct(all []Fault) (kept []Fault) {
	places := map[identity]int{}
	for _, f := range all {
		switch i, isKnown := places[f.identity()]; {
		case !isKnown:
			places[f.identity()], kept = len(kept), append(kept, f)
		case f.Doubt < kept[i].Doubt:
			f.others = slices.Concat(kept[i].others, []*launch.Launch{kept[i].launch})
			kept[i] = f
		default:
			kept[i].others = append(kept[i].others, f.launch)
		}
	}
	return kept
}

func (f Fault) what() string { return cmp.Or(f.What, "rejects "+f.Rejected) }

func (f Fault) diagnostic(version engine.Version, fault, advice string) Diagnostic {
	shown := strings.NewReplacer(launch.Unknown, "…").Replace
	d := Diagnostic{
		Rule: f.Rule, Severity: Warning, Site: f.Site, Subject: f.Subject, Fault: shown(fault), Words: f.Words,
		Evidence: version.Evidence(f.Path), Suggestion: f.mending.rename, Fix: f.mending.fix, Drop: f.mending.offer,
	}
	if f.Stops && f.Doubt == Certain {
		d.Severity = Error
	}
	return d.Advising(shown(advice))
}

func (f Fault) inLint(version engine.Version) Diagnostic {
	what := f.what()
	if f.Rejected != "" && (f.Doubt == Unfamiliar || f.Doubt == Approximate) {
		what, f.mending.fix = "seems to reject "+f.Rejected, nil
	}
	fault := version.Name() + " " + what + f.history.since + cure(f.Why, ": %s") + cure(f.Doubt.String(), " (%s)")
	d := f.diagnostic(version, fault, f.Advice+cure(f.history.stayOn, ", or stay on %s"))
	d.Cause = string(f.Rule) + " " + cmp.Or(f.Detail, f.Subject) + " " + f.Doubt.String()
	return d
}

func (f Fault) inMove(m Move) Diagnostic {
	at := f.Site.Place()
	switch {
	case !f.Stops:
		return f.asNote(f.Words, m.To)
	case f.Doubt != Certain && f.refused != nil:
		return f.asNote(text.MayBeRejected(f.Detail, at.Path, at.Line), m.To)
	case f.Doubt != Certain:
		return f.asNote(text.NotProven(f.Words), m.To)
	case f.refused == nil:
		return f.diagnostic(m.To, fmt.Sprintf("%s %s (%s)", m.To.Name(), f.what(), at), f.Advice)
	}
	advice := f.Advice
	if last := f.history.stayOn; last != "" && last != m.From.Revision() && m.From.Tag.Kind == tag.Release && !m.From.Tag.IsGeneric { // Nothing says that a release is newer than a nightly.
		advice += fmt.Sprintf(", or go to the last release that takes it: imagebump bump %s %s %s", m.To.Product.Engine, last, m.Key)
	}
	return f.diagnostic(m.To, fmt.Sprintf("%s %s, which %s passes", m.To.Revision(), f.what(), at), cure(f.Why, "%s; ")+advice)
}

func (f Fault) asNote(words text.Phrase, version engine.Version) Diagnostic {
	return Said(f.Rule, Note, f.Site, words).About(f.Subject).Shown(version.Evidence(f.Path))
}

// cure returns nothing for an empty value.
func cure(value, format string) string {
	if value == "" {
		return ""
	}
	return fmt.Sprintf(format, value)
}

// alternatives says what to write in the place of a value that is refused.
func alternatives(written string, instead []string) string {
	const fewChoices = 8
	if near := nearest(written, instead); near != "" {
		return "write " + near + ", if you meant that"
	}
	if len(instead) > 0 && len(instead) <= fewChoices {
		return "use one of " + strings.Join(instead, ", ")
	}
	return "change it"
}

func nearest(written string, among []string) string {
	near, _ := lists.Find(text.Nearest(written, among, 1), func(near string) bool { return text.Distance(written, near) <= max(1, len(written)/10) })
	return near
}
