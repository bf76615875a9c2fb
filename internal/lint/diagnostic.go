package lint

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/secret"
	"github.com/imagebump/imagebump/internal/text"
)

// A Severity says what follows from a diagnostic.
type Severity int

// The severities.
const (
	Note    Severity = iota // A reviewer should know.
	Warning                 // check warns of it.
	Wait                    // The bot leaves the pin where it is, and a person need not.
	Block                   // It holds the pin and its open pull request, and check warns of it.
	Error                   // It holds both, and fails check.
)

// HoldsPin reports whether the pin must stay where it is.
func (s Severity) HoldsPin() bool { return s >= Wait }

// HoldsPull reports whether an open pull request for the move must not be swept.
func (s Severity) HoldsPull() bool { return s >= Block }

// IsChecked reports whether check tells of it.
func (s Severity) IsChecked() bool { return s == Warning || s >= Block }

// FailsCheck reports whether check counts it as an error.
func (s Severity) FailsCheck() bool { return s == Error }

// A Diagnostic is one thing that was found.
type Diagnostic struct {
	Rule     reason.Code
	Severity Severity
	Site     site.Site // Zero if it is about no place in particular.
	Key      string    // Of its pin; set by those who list several pins' together.

	Message       string        // In English, for a terminal and the JSON.
	Fault, Advice string        // Its two halves, where they are shown apart.
	Words         text.Phrase   // The same for GitHub; empty if it is never posted.
	Suggestion    string        // What to write at the site.
	Evidence      text.Evidence // Zero unless the engine's source shows it.
	Fix           *Fix          // Nil unless an edit mends it, and changes nothing else.
	Drop          *Fix          // One that mends it at the price of what the setting did; may be nil.
	Cause         string        // The same for the findings that one sentence explains.

	Excerpt string // The site's line, if it may be shown. See [Diagnostic.Guarded].
	// Subject is the flag, variable or file that could make a sweep fail. An open
	// pull request whose description does not name it gets a comment.
	Subject string
	// IsUnrelated marks a note on a feature that the launch does not use.
	IsUnrelated bool
}

// Found makes a diagnostic that is never posted.
func Found(rule reason.Code, severity Severity, at site.Site, format string, args ...any) Diagnostic {
	fault := fmt.Sprintf(format, args...)
	return Diagnostic{Rule: rule, Severity: severity, Site: at, Message: fault, Fault: fault}
}

// Advising returns the diagnostic with what to do about it, in place of any earlier advice.
func (d Diagnostic) Advising(advice string) Diagnostic {
	d.Advice, d.Message = advice, d.Fault+cure(advice, "; %s")
	return d
}

// Said makes one from words for GitHub.
func Said(rule reason.Code, severity Severity, at site.Site, words text.Phrase) Diagnostic {
	return Diagnostic{Rule: rule, Severity: severity, Site: at, Message: text.Bare(words), Fault: text.Bare(words), Words: words}
}

// IsBackground reports whether it tells of the version as such, and of no fault of a launch.
func (d Diagnostic) IsBackground() bool {
	return d.Rule == reason.DefaultChanged || d.Rule == reason.DependencyChanged
}

// About returns the diagnostic with a subject.
func (d Diagnostic) About(subject string) Diagnostic {
	d.Subject = subject
	return d
}

// Shown returns the diagnostic with its evidence.
func (d Diagnostic) Shown(evidence text.Evidence) Diagnostic {
	d.Evidence = evidence
	return d
}

// Suggesting returns the diagnostic with a suggestion.
func (d Diagnostic) Suggesting(suggestion string) Diagnostic {
	d.Suggestion = suggestion
	return d
}

// Notes returns those that hold nothing up.
func Notes(all []Diagnostic) []Diagnostic {
	return lists.Where(all, func(d Diagnostic) bool { return !d.Severity.HoldsPin() })
}

// FirstHold returns the first that holds its pin.
func FirstHold(all []Diagnostic) (Diagnostic, bool) {
	return lists.Find(all, func(d Diagnostic) bool { return d.Severity.HoldsPin() })
}

// HoldPull reports whether one of them holds an open pull request.
func HoldPull(all []Diagnostic) bool {
	return slices.ContainsFunc(all, func(d Diagnostic) bool { return d.Severity.HoldsPull() })
}

// Distinct sorts diagnostics by their places, and keeps the gravest of those that say the same there.
// The background comes last, and once.
func Distinct(all []Diagnostic) []Diagnostic {
	order := func(a, b Diagnostic) int {
		return cmp.Or(cmp.Compare(a.Site.Place().Path, b.Site.Place().Path), a.Site.Line-b.Site.Line, a.Site.Offset-b.Site.Offset,
			cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Subject, b.Subject))
	}
	told := map[string]bool{}
	background := lists.Where(all, func(d Diagnostic) bool {
		isNew := d.IsBackground() && !told[d.Message]
		told[d.Message] = true
		return isNew
	})
	faults := lists.Where(all, func(d Diagnostic) bool { return !d.IsBackground() })
	sorted := slices.SortedStableFunc(slices.Values(faults), func(a, b Diagnostic) int { return cmp.Or(order(a, b), int(b.Severity-a.Severity)) })
	return append(slices.CompactFunc(sorted, func(a, b Diagnostic) bool { return order(a, b) == 0 }), background...)
}

// Guarded returns the diagnostic as it may be shown: with its line, and without secrets.
func (d Diagnostic) Guarded(guard secret.Guard) Diagnostic {
	if file := d.Site.File; file != nil && !file.IsIgnored && d.Excerpt == "" {
		d.Excerpt = guard.Line(file.Text(d.Site.Line-1), file.Text(d.Site.Line))
	}
	for _, words := range []*string{&d.Message, &d.Fault, &d.Advice, &d.Subject, &d.Words.EN, &d.Words.ZH} {
		*words = guard.Hide(*words)
	}
	return d
}
