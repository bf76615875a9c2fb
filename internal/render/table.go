package render

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// A palette styles text, or leaves it alone.
type palette struct {
	bold, faint ansi.Style
	tones       map[tone]ansi.Style
	on          bool
}

func (p palette) paint(style ansi.Style, s string) string {
	if !p.on || s == "" {
		return s
	}
	return style.Styled(s)
}

func (p palette) diffLine(line string) string {
	switch {
	case strings.HasPrefix(line, "+++ "), strings.HasPrefix(line, "--- "):
		return p.paint(p.bold, line)
	case strings.HasPrefix(line, "+"):
		return p.paint(p.tones[good], line)
	case strings.HasPrefix(line, "-"):
		return p.paint(p.tones[bad], line)
	}
	return line
}

// A page flows words into lines. It breaks only between words, so that every
// key, tag and URL can be copied whole.
type page struct {
	palette
	width, column int
	out           strings.Builder
}

// put adds a word at a column, or after a gap if the line is past that. A word
// that does not fit goes to the next line, at indent.
func (p *page) put(word string, style ansi.Style, column, gap, indent int) {
	if word = Inert(word); step+ansi.StringWidth(word) > p.width && !strings.Contains(word, "://") {
		word = abridged(word)
	}
	if room := p.width - ansi.StringWidth(word); indent > room && room >= step {
		indent = room
	}
	width := ansi.StringWidth(word)
	if p.column == 0 {
		column = min(column, max(p.width-width, step))
	} else {
		if column = max(column, p.column+gap); column+width > p.width && column > indent {
			p.end()
			column = indent
		}
	}
	p.out.WriteString(strings.Repeat(" ", column-p.column) + p.paint(style, word))
	p.column = column + width
}

// flow adds prose that goes on at indent.
func (p *page) flow(prose string, style ansi.Style, column, indent int) {
	gap := 2
	for word := range strings.FieldsSeq(prose) {
		p.put(word, style, column, gap, indent)
		column, gap = 0, 1
	}
}

func (p *page) end() {
	p.out.WriteString("\n")
	p.column = 0
}

func asTable(p Printer, o outline) string {
	page := &page{palette: p.palette(), width: p.Width}
	page.flow(o.headline, page.bold, 0, 2)
	page.end()
	for _, s := range o.sections {
		if s.title != "" {
			page.end()
			page.flow(s.title, page.bold, 0, 2)
			page.end()
		}
		column := page.detailColumn(s)
		for _, g := range s.groups {
			page.group(g, column)
		}
	}
	for _, entry := range o.footer {
		line, block, _ := strings.Cut(entry, "\n")
		page.end()
		page.flow(line, page.tones[plain], 0, 2)
		page.end()
		for line := range strings.Lines(block) { // It is to be copied, and so is never wrapped.
			page.out.WriteString("  " + Inert(strings.TrimSuffix(line, "\n")) + "\n")
		}
	}
	return page.out.String()
}

const step = 2 // Of indentation.

func (g group) indent() int {
	if g.badge == "" {
		return step
	}
	return 2 * step
}

// detailColumn aligns what follows the keys, without letting a few long keys
// push everything off the right.
func (p *page) detailColumn(s section) (column int) {
	for _, g := range s.groups {
		for _, r := range g.rows {
			if after := g.indent() + ansi.StringWidth(r.key) + 2; after <= p.width/2 {
				column = max(column, after)
			}
		}
	}
	return column
}

func (p *page) group(g group, column int) {
	indent, normal := g.indent(), p.tones[plain]
	if g.badge != "" {
		p.put(g.badge, p.tones[g.tone], step, 0, 0)
		p.flow(g.name, p.bold, 0, indent+step)
		p.flow(g.url, normal, 0, indent+step)
		p.flow(g.note, p.faint, 0, indent+step)
		p.end()
	}
	for _, r := range g.rows {
		p.put(r.key, normal, indent, 0, 0)
		images := r.from
		if r.to != "" && r.to != r.from {
			images += " → " + r.to
		}
		switch {
		case images == "":
		case indent+step+ansi.StringWidth(images) <= p.width:
			p.put(images, normal, column, 2, indent+step)
		default:
			p.put(r.from, normal, column, 2, indent+step)
			p.put(strings.TrimPrefix(images, r.from+" "), normal, 0, 1, indent+step)
		}
		p.flow(r.note, normal, column, max(column, indent+step))
		p.end()
	}
	names := strings.Join(g.names, ", ")
	if g.more > 0 {
		names += fmt.Sprintf(" and %d more", g.more)
	}
	if names != "" {
		p.flow(names, normal, indent, indent)
		p.end()
	}
}
