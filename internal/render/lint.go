package render

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/job"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/text"
)

// Linted shows what lint found, in a terminal as a compiler would. prefix is the way from the repository's root.
func Linted(p Printer, result job.Linted, prefix, version string) string {
	switch p.Format {
	case JSON:
		return Findings(p, result.Findings)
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
	further := map[string][]string{} // The places of each warning, by its message.
	for _, f := range result.Findings {
		if f.Severity == bumper.SeverityWarning && !p.Verbose {
			further[gist(f)] = append(further[gist(f)], place(f))
		}
	}
	for _, f := range result.Findings {
		switch places := further[gist(f)]; {
		case len(places) <= fewPlaces:
			page.finding(f, "")
		case places[0] == place(f):
			page.finding(f, fmt.Sprintf("%s, and %d more; --verbose shows each", places[1], len(places)-2))
		}
	}
	page.flow(lintTally(result), page.bold, 0, 0)
	page.end()
	return page.out.String()
}

func lintTally(result job.Linted) string {
	errs := job.Errors(result.Findings)
	line := text.Count(errs, "error") + ", " + text.Count(len(result.Findings)-errs, "warning") + "."
	switch {
	case result.Pins == 0:
		return "No launch of vLLM or SGLang is concerned."
	case len(result.Findings) == 0:
		line = "No findings."
	}
	line += fmt.Sprintf(" Checked in full: %d of %s.", result.Whole, text.Count(result.Pins, "pin"))
	if fixable := len(lists.Where(result.Findings, func(f bumper.Finding) bool { return f.Fixable })); fixable > 0 {
		line += fmt.Sprintf(" imagebump lint --fix makes %s.", text.Count(fixable, "repair"))
	}
	return line
}

// fewPlaces is how often one warning is shown before it is summed up.
const fewPlaces = 3

var notReadAt = regexp.MustCompile(`^Not read, at \S+: (.*)\.$`)

// gist is a message without its place.
func gist(f bumper.Finding) string { return notReadAt.ReplaceAllString(f.Message, "$1") }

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
	fault, cure, _ := strings.Cut(gist(f), "; ")
	// One line, however long, so that editors and grep can read it.
	fmt.Fprintf(&p.out, "%s %s %s %s\n",
		p.paint(p.bold, Inert(where)+":"), p.paint(severity, string(f.Severity)+":"), Inert(fault), p.paint(p.faint, "["+f.Rule+"]"))

	margin := strings.Repeat(" ", len(strconv.Itoa(f.Line))+step)
	if before, marked, after := excerpt(f, p.width-len(margin)-len(" | ")); before+marked+after != "" {
		fmt.Fprintf(&p.out, "%s %s\n", p.paint(p.faint, fmt.Sprintf("%*d |", len(margin), f.Line)), Inert(before+marked+after))
		if marked != "" {
			underline := strings.Repeat(" ", ansi.StringWidth(Inert(before))) + p.paint(severity, strings.Repeat("^", ansi.StringWidth(marked)))
			fmt.Fprintf(&p.out, "%s %s\n", p.paint(p.faint, margin+" |"), underline)
		}
	}
	for _, note := range [][2]string{{"fix:", cure}, {"see:", f.Evidence}, {"also:", also}} {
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
