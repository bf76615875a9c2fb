package lint

import (
	"strings"

	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/text"
)

// A Fault is something that would stop a launch on the target.
type Fault struct {
	Rule    reason.Code
	Site    site.Site
	Subject string
	Path    string // Of the engine's source that shows it.

	What, Advice string // What follows the target's name, as in "has no ray".
	Words        text.Phrase
	// IsProven lets it hold a pin and fail a check. A false hold is worse than a miss.
	IsProven bool
}

// ReportFault makes a note of a fault that is not proven.
func (p *Pass) ReportFault(f Fault) {
	where := ""
	if !p.Lints { // Lint shows the place itself.
		where = " (" + f.Site.Place().String() + ")"
	}
	d := Found(f.Rule, Error, f.Site, "%s %s%s; %s", p.Target.Name(), f.What, where, f.Advice)
	d.Words = f.Words
	if !f.IsProven || p.Target.IsApproximate() || !p.Lints && p.Pinned.IsApproximate() {
		d.Severity, d.Words = Note, text.NotProven(f.Words)
	}
	p.Report(d.About(f.Subject).Shown(p.Target.Evidence(f.Path)))
}

// alternatives says what to write in the place of a value that is refused.
func alternatives(written string, instead []string) string {
	const fewChoices = 8
	for _, near := range text.Nearest(written, instead, 1) {
		if text.Distance(written, near) <= max(1, len(written)/10) {
			return "write " + near + " if you meant that"
		}
	}
	if len(instead) > 0 && len(instead) <= fewChoices {
		return "use one of " + strings.Join(instead, ", ")
	}
	return "change it"
}
