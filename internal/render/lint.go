package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/job"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/text"
)

// Linted shows what lint found, in a terminal as a compiler would. prefix is the way from the repository's root.
func Linted(p Printer, result job.Linted, prefix, version string) string {
	switch p.Format {
	case JSON:
		return encode(struct {
			Schema   int                `json:"schema"`
			Findings []bumper.Finding   `json:"findings"`
			Pins     []bumper.LintedPin `json:"pins"`
		}{schema, orEmpty(result.Findings), orEmpty(result.Pins)})
	case SARIF:
		return sarif(result.Findings, prefix, version)
	case Markdown:
		return markdownFindings(lintTally(result), result.Findings)
	default:
	}
	page := &page{palette: p.palette(), width: p.Width}
	for _, f := range result.Mended {
		done := "renamed to " + f.Suggestion
		if f.Suggestion == "" {
			done = "dropped " + f.Subject
		}
		page.put(place(f)+": "+done, page.tones[good], 0, 0, 0)
		page.end()
	}
	shown := lists.Where(result.Findings, func(f bumper.Finding) bool { return p.Verbose || !isDoubt(f) })
	causes := byCause(shown, p.Verbose)
	for i, cause := range causes {
		switch isWarning := cause[0].Severity != bumper.SeverityError; {
		case p.Verbose || !isWarning || len(causes) <= fewCauses:
			page.finding(cause[0], alsoAt(cause[1:]))
		case i < mostCauses:
			page.briefly(cause)
		}
	}
	if rest := causes[min(max(mostCauses, job.Errors(lists.Map(causes, first))), len(causes)):]; len(rest) > 0 && !p.Verbose {
		page.flow(fmt.Sprintf("… and %d more kinds of warning, in %s. --verbose shows each.", len(rest), text.Count(len(slices.Concat(rest...)), "place")), page.faint, 0, 0)
		page.end()
	}
	if len(causes) > fewCauses && !p.Verbose {
		page.end()
	}
	page.flow(lintTally(result), page.bold, 0, 0)
	page.end()
	if rest := doubts(result, p.Verbose); rest != "" {
		page.flow(rest, page.tones[plain], 0, 0)
		page.end()
	}
	return page.out.String()
}

func lintTally(result job.Linted) string {
	found := lists.Where(result.Findings, func(f bumper.Finding) bool { return !isDoubt(f) })
	errs := job.Errors(found)
	line := text.Count(errs, "error") + ", " + text.Count(len(found)-errs, "warning") + "."
	switch {
	case len(result.Pins) == 0:
		return "No launch of vLLM or SGLang is concerned."
	case len(found) == 0 && len(result.Findings) > 0:
		line = "No findings in what could be checked."
	case len(found) == 0:
		line = "No findings."
	}
	line += fmt.Sprintf(" Checked in full: %d of %s.", len(lists.Where(result.Pins, bumper.LintedPin.IsWhole)), text.Count(len(result.Pins), "pin"))
	if fixable := len(lists.Where(result.Findings, func(f bumper.Finding) bool { return f.Fixable })); fixable > 0 {
		line += fmt.Sprintf(" imagebump lint --fix makes %s.", text.Count(fixable, "repair"))
	}
	return line
}

// With more than a few causes, a warning gets one line. Two screens have room for so many of those.
const fewCauses, mostCauses = 8, 25

// isDoubt is true of a finding that only says what is not known. There is nothing in it to mend.
func isDoubt(f bumper.Finding) bool {
	return f.Severity != bumper.SeverityError && (f.Rule == string(reason.NotRead) || f.Rule == string(reason.NotChecked))
}

func first(cause []bumper.Finding) bumper.Finding { return cause[0] }

// byCause groups the findings that one sentence explains, the worst first: errors, what may
// stop a launch, and then by their number of places.
func byCause(findings []bumper.Finding, eachAlone bool) [][]bumper.Finding {
	causes := lists.GroupBy(findings, func(f bumper.Finding) string {
		if eachAlone {
			return fmt.Sprint(f)
		}
		return string(f.Severity) + cmp.Or(f.Cause, f.Fault+f.Advice)
	})
	rank := func(cause []bumper.Finding) int {
		mild := []reason.Code{reason.SettingIgnored, reason.FlagDeprecated, reason.VariableUnread, reason.NotRead, reason.NotChecked}
		if cause[0].Severity == bumper.SeverityError {
			return -2
		}
		return slices.Index(mild, reason.Code(cause[0].Rule))
	}
	slices.SortStableFunc(causes, func(a, b []bumper.Finding) int { return cmp.Or(rank(a)-rank(b), len(b)-len(a)) })
	return causes
}

func alsoAt(others []bumper.Finding) string {
	const few = 3
	places := strings.Join(lists.Map(lists.First(others, few), place), ", ")
	if len(others) > few {
		places += fmt.Sprintf(", and %d more; --verbose shows each", len(others)-few)
	}
	return places
}

// briefly writes a cause on one line.
func (p *page) briefly(cause []bumper.Finding) {
	f, more := cause[0], ""
	if len(cause) > 1 {
		more = fmt.Sprintf(" (and %d more)", len(cause)-1)
	}
	fmt.Fprintf(&p.out, "%s %s %s%s %s\n", p.paint(p.bold, Inert(place(f))+":"), p.paint(p.tones[caution], "warning:"), Inert(f.Fault), more, p.paint(p.faint, "["+f.Rule+"]"))
}

// doubts says how many pins were not read or not checked, and what to do about them.
func doubts(result job.Linted, isListed bool) string {
	var parts []string
	if count := len(lists.Where(result.Pins, func(p bumper.LintedPin) bool { return p.Coverage != "full" })); count > 0 {
		parts = append(parts, text.Count(count, "pin")+" not read in full")
	}
	if count := len(lists.Where(result.Pins, func(p bumper.LintedPin) bool { return !p.Checked && p.Coverage != "none" })); count > 0 {
		parts = append(parts, text.Count(count, "pin")+" not checked")
	}
	all := lists.Where(result.Findings, isDoubt)
	switch {
	case len(parts) == 0 || len(all) == 0:
		return ""
	case len(all) == 1 && !isListed:
		return fmt.Sprintf("%s. At %s, %s.", parts[0], place(all[0]), strings.TrimSuffix(all[0].Fault+"; "+all[0].Advice, "; "))
	case isListed:
		return strings.Join(parts, ", and ") + "."
	}
	return strings.Join(parts, ", and ") + ". imagebump lint --verbose says why, and what to do for each."
}

// finding writes the place and the fault, the line with the fault underlined, and the cure.
func (p *page) finding(f bumper.Finding, also string) {
	severity := p.tones[caution]
	if f.Severity == bumper.SeverityError {
		severity = p.tones[bad]
	}
	where := place(f)
	if f.Column > 0 {
		where += fmt.Sprint(":", f.Column)
	}
	// One line, however long, so that editors and grep can read it.
	fmt.Fprintf(&p.out, "%s %s %s %s\n",
		p.paint(p.bold, Inert(where)+":"), p.paint(severity, string(f.Severity)+":"), Inert(f.Fault), p.paint(p.faint, "["+f.Rule+"]"))

	margin := strings.Repeat(" ", len(strconv.Itoa(f.Line))+step)
	if before, marked, after := excerpt(f, p.width-len(margin)-len(" | ")); before+marked+after != "" {
		fmt.Fprintf(&p.out, "%s %s\n", p.paint(p.faint, fmt.Sprintf("%*d |", len(margin), f.Line)), Inert(before+marked+after))
		if marked != "" {
			underline := strings.Repeat(" ", ansi.StringWidth(Inert(before))) + p.paint(severity, strings.Repeat("^", ansi.StringWidth(marked)))
			fmt.Fprintf(&p.out, "%s %s\n", p.paint(p.faint, margin+" |"), underline)
		}
	}
	for _, note := range [][2]string{{"fix:", f.Advice}, {"see:", f.Evidence}, {"also:", also}} {
		if label, words := note[0], note[1]; words != "" {
			p.put(fmt.Sprintf("= %-5s", label), p.faint, len(margin)+1, 0, 0)
			p.flow(words, p.tones[plain], 0, len(margin)+len(" = also:  "))
			p.end()
		}
	}
	p.end()
}

// excerpt cuts a finding's line around its columns, to about a width.
func excerpt(f bumper.Finding, width int) (before, marked, after string) {
	line := []rune(strings.ReplaceAll(f.Excerpt, "\t", " "))
	from, to := min(max(f.Column-1, 0), len(line)), min(max(f.EndColumn-1, 0), len(line))
	first := max(from-width/2, 0)
	if len(line) <= width {
		first = 0
	}
	last := min(max(first+width-2, to), len(line))
	before, marked, after = strings.TrimLeft(string(line[first:from]), " "), string(line[from:to]), string(line[to:last])
	if first > 0 {
		before = "…" + before
	}
	if last < len(line) {
		after += "…"
	}
	return before, marked, after
}
