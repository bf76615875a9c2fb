package render

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/imagebump/imagebump/internal/text"
)

func markdownOutline(o outline) string {
	var out strings.Builder
	fmt.Fprintf(&out, "## %s\n", prose(o.headline))
	for _, s := range o.sections {
		switch {
		case s.folded:
			fmt.Fprintf(&out, "\n<details><summary>%s</summary>\n\n%s\n</details>\n", s.title, markdownTable(s))
		case s.title != "":
			fmt.Fprintf(&out, "\n### %s\n\n%s", s.title, markdownTable(s))
		default:
			fmt.Fprintf(&out, "\n%s", markdownTable(s))
		}
	}
	for _, entry := range o.footer {
		line, block, hasBlock := strings.Cut(entry, "\n")
		fmt.Fprintf(&out, "\n%s\n", prose(line))
		if hasBlock {
			fmt.Fprintf(&out, "\n%s\n", text.Block("yaml", block))
		}
	}
	return out.String()
}

// markdownTable leaves out the columns that the section does not fill.
func markdownTable(s section) string {
	lines := [][]string{{"Status", "Name", "Image", "Details"}, {"---", "---", "---", "---"}}
	for _, g := range s.groups {
		status := strings.TrimSpace(prose(g.badge) + " " + prose(g.url))
		for _, r := range g.rows {
			images := code(r.from)
			if r.to != "" && r.to != r.from {
				images += " → " + code(r.to)
			}
			lines = append(lines, []string{status, code(r.key), images, prose(g.note + r.note)})
			status, g.note = "", "" // They speak for the whole group.
		}
	}
	var filled [4]bool
	for _, line := range lines[2:] {
		for i, cell := range line {
			filled[i] = filled[i] || cell != ""
		}
	}
	var out strings.Builder
	for _, line := range lines {
		for i, cell := range line {
			if filled[i] {
				out.WriteString("| " + text.Cell(cell) + " ")
			}
		}
		out.WriteString("|\n")
	}
	return out.String()
}

func code(s string) string {
	if s == "" {
		return ""
	}
	return text.Code(Inert(s))
}

var (
	markup   = regexp.MustCompile("[\\\\`*_\\[\\]<>&~@$]|#.|://|www\\.")
	harmless = regexp.MustCompile("^(#\\d+[,.;]?|`[\\w.-]+`|https?://[\\w.:/-]+/(pulls?|issues)/\\d+)$")
)

// prose sets as code each word that Markdown would read as markup or a mention.
func prose(s string) string {
	words := strings.Fields(Inert(s))
	for i, word := range words {
		if markup.MatchString(word) && !harmless.MatchString(word) {
			words[i] = text.Code(word)
		}
	}
	return strings.Join(words, " ")
}
