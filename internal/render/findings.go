package render

import (
	"fmt"
	"strings"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/job"
	"github.com/imagebump/imagebump/internal/text"
)

// Findings shows what a check found.
func Findings(p Printer, findings []bumper.Finding) string {
	switch p.Format {
	case JSON:
		return encode(struct {
			Schema   int              `json:"schema"`
			Findings []bumper.Finding `json:"findings"`
		}{schema, orEmpty(findings)})
	case Markdown:
		return markdownFindings(tally(findings), findings)
	default:
		return tableFindings(p, findings)
	}
}

func tally(findings []bumper.Finding) string {
	if len(findings) == 0 {
		return "No findings in what this change touches."
	}
	errs := job.Errors(findings)
	return text.Count(errs, "error") + ", " + text.Count(len(findings)-errs, "warning")
}

func place(f bumper.Finding) string {
	if f.Line == 0 {
		return f.File
	}
	return fmt.Sprintf("%s:%d", f.File, f.Line)
}

func tableFindings(p Printer, findings []bumper.Finding) string {
	page := &page{palette: p.palette(), width: p.Width}
	normal := page.tones[plain]
	for _, f := range findings {
		severity := page.tones[caution]
		if f.Severity == bumper.SeverityError {
			severity = page.tones[bad]
		}
		page.put(string(f.Severity), severity, 0, 0, 0)
		page.flow(f.Rule, page.bold, 0, step)
		page.flow(place(f), normal, 0, step)
		page.flow(f.Key, normal, 0, step)
		page.end()
		page.flow(f.Message, normal, step, step)
		page.end()
		if f.Suggestion != "" {
			page.put("use:", page.faint, step, 0, 0)
			if strings.Contains(f.Suggestion, "\n") {
				page.end()
			}
			for line := range strings.SplitSeq(f.Suggestion, "\n") {
				page.put(line, page.tones[good], 2*step, 1, 2*step)
				page.end()
			}
		}
		page.end()
	}
	page.flow(tally(findings), page.bold, 0, 0)
	page.end()
	return page.out.String()
}

func markdownFindings(headline string, findings []bumper.Finding) string {
	var out strings.Builder
	fmt.Fprintf(&out, "## %s\n", headline)
	for _, f := range findings {
		title := strings.Join(strings.Fields(code(f.Rule)+" "+code(place(f))+" "+code(f.Key)), " ")
		fmt.Fprintf(&out, "\n**%s** %s: %s\n", f.Severity, title, prose(f.Message))
		if f.Suggestion != "" {
			lines := strings.Split(f.Suggestion, "\n")
			for i, line := range lines {
				lines[i] = Inert(line)
			}
			fmt.Fprintf(&out, "\n%s\n", text.Block("yaml", strings.Join(lines, "\n")))
		}
	}
	return out.String()
}

// Annotations are the workflow commands that put findings on their lines. The
// runner decodes these escapes, so no finding can start a command of its own.
// GitHub wants paths from the repository's root, to which prefix leads.
func Annotations(findings []bumper.Finding, prefix string) string {
	data := strings.NewReplacer("%", "%25", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	var out strings.Builder
	for _, f := range findings {
		fmt.Fprintf(&out, "::%s ", f.Severity)
		if f.File != "" {
			fmt.Fprintf(&out, "file=%s,line=%d,", property.Replace(Inert(prefix+f.File)), max(f.Line, 1))
		}
		lines := []string{f.Message}
		if f.Suggestion != "" {
			lines = append(append(lines, "Use:"), strings.Split(f.Suggestion, "\n")...)
		}
		for i, line := range lines {
			lines[i] = Inert(line)
		}
		fmt.Fprintf(&out, "title=%s::%s\n", property.Replace(f.Rule), data.Replace(strings.Join(lines, "\n")))
	}
	return out.String()
}
