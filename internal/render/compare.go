package render

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/imagebump/imagebump/gitops"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/text"
	"github.com/imagebump/imagebump/internal/verdict"
)

// Comparison shows a verdict. In Markdown, that is the comment.
func Comparison(p Printer, number int, j gitops.Reviewed) string {
	switch p.Format {
	case JSON:
		return encode(struct {
			Schema int `json:"schema"`
			Number int `json:"number"`
			verdict.Comparison
		}{schema, number, j.Comparison})
	case Markdown:
		return j.Comment
	case Table:
	}
	page := &page{palette: p.palette(), width: p.Width}
	page.flow(text.Bare(verdict.Headline(j.Comparison)), page.tones[verdictTones[j.Verdict]].Bold(), 0, 2)
	page.end()
	for _, t := range verdict.Tables(j.Comparison) {
		page.end()
		page.flow(t.Title.EN, page.bold, 0, 2)
		page.end()
		page.figures(t)
	}
	if len(j.Baselines) > 0 || j.RunURL != "" {
		page.end()
	}
	for _, line := range [][2]string{{"Results:", j.RunURL}, {"Baseline:", strings.Join(lists.Map(j.Baselines, text.PullNumber), ", ")}, {"", j.Advice}} {
		if line[1] != "" {
			page.flow(line[0]+" "+line[1], page.tones[plain], 0, 2)
			page.end()
		}
	}
	return page.out.String()
}

var verdictTones = map[verdict.Verdict]tone{verdict.Regressed: bad, verdict.Improved: good, verdict.Incomplete: caution, verdict.NoBaseline: caution, verdict.Unreadable: caution}

// figures aligns a table. Where rows repeat their recipe, it becomes a heading, to save the width.
func (p *page) figures(t verdict.Table) {
	rows := append([][]string{lists.Map(t.Columns, func(c text.Phrase) string { return c.EN })}, t.Rows...)
	widths := make([]int, len(t.Columns))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], ansi.StringWidth(cell))
		}
	}
	first := t.Names - 1
	for n, row := range rows {
		style, column := p.tones[plain], step*t.Names
		if n == 0 {
			style = p.faint
		} else if first > 0 && row[0] != rows[n-1][0] {
			p.put(row[0], p.bold, step, 0, 0)
			p.end()
		}
		for i := first; i < len(row); i++ {
			at := column
			if i >= t.Names {
				at += widths[i] - ansi.StringWidth(row[i])
			}
			p.put(row[i], style, at, 2, 3*step)
			column += widths[i] + 2
		}
		p.end()
	}
}

// sweepNote says how a sweep ended, or else what it costs.
func sweepNote(o gitops.Outcome) string {
	switch {
	case o.Comparison != nil:
		return text.Bare(verdict.Headline(*o.Comparison))
	case o.Cause != "":
		return strings.TrimSuffix("Cause: "+o.Cause+": "+o.LogLine, ": ")
	case o.Points > 0 && (o.Action == gitops.ActionOpen || o.Action == gitops.ActionWait):
		return "(" + text.Count(o.Points, "point") + ")"
	}
	return ""
}
