package render

import (
	"regexp"
	"strings"

	"github.com/imagebump/imagebump/docs"
)

var link = regexp.MustCompile(`\[([^\]]+)\]\([\w.#-]+\)`)

// Rule shows a section of the manual.
func Rule(p Printer, rule docs.Rule) string {
	switch p.Format {
	case JSON:
		return encode(struct {
			Schema  int    `json:"schema"`
			Rule    string `json:"rule"`
			Summary string `json:"summary"`
			Help    string `json:"help"`
			URL     string `json:"url"`
		}{schema, rule.Name, rule.Summary, rule.Markdown, rule.URL()})
	case Markdown:
		return "## " + rule.Name + "\n\n" + rule.Markdown
	default:
	}
	page := &page{palette: p.palette(), width: p.Width}
	page.flow(rule.Name, page.bold, 0, 0)
	page.end()
	for paragraph := range strings.SplitSeq(strings.TrimSpace(rule.Markdown), "\n\n") {
		if lines := strings.Split(paragraph, "\n"); strings.HasPrefix(paragraph, "```") {
			page.out.WriteString("    " + strings.Join(lines[1:len(lines)-1], "\n    ") + "\n")
			continue
		}
		page.end()
		page.flow(strings.ReplaceAll(link.ReplaceAllString(paragraph, "$1"), "\n", " "), page.tones[plain], 0, 0)
		page.end()
	}
	return page.out.String()
}
