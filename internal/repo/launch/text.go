package launch

import (
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/site"
)

// Unknown stands in a text for a part that cannot be known, such as a command's output.
const Unknown = engine.Unknown

// A Text is a string that remembers where each part of it is written. Texts can be
// cut and joined, so that a flag keeps its site through variables and templates.
type Text struct {
	Value string
	spans []span // In order. A text shares them with those that are cut from it.
	base  int    // Where the text begins, as its spans count.
}

// A span is a part of a text that has one origin.
type span struct {
	start       int
	origin      *Origin
	shift       int // Where it starts in its origin.
	conditional bool
	options     []string // What an unknown part may be.
}

// span returns one as this text counts, cut to its start.
func (t Text) span(i int) span {
	s := t.spans[i]
	s.shift += max(t.base-s.start, 0)
	s.start = max(s.start-t.base, 0)
	return s
}

func (t Text) endOf(i int) int {
	if i+1 < len(t.spans) {
		return t.spans[i+1].start - t.base
	}
	return len(t.Value)
}

// An Origin finds the site of some text at an offset of a value.
type Origin func(offset int, text string) site.Site

// NewText makes a text that has one origin.
func NewText(value string, origin Origin) Text {
	return Text{Value: value, spans: []span{{origin: &origin}}}
}

// Plain makes a text that is written nowhere.
func Plain(value string) Text { return Text{Value: value, spans: []span{{}}} }

// OfFile is the whole of a file.
func OfFile(file *site.File) Text { return NewText(string(file.Data), file.At) }

// UnknownAt is the result of an expression that cannot be known.
func UnknownAt(expression Text) Text {
	return NewText(Unknown, func(int, string) site.Site {
		at := expression.Site()
		at.Offset, at.Text = -1, expression.Value
		return at
	})
}

// OneOf is a text that is one of several, none of which is an argument.
func OneOf(options []Text) Text {
	either := UnknownAt(options[0])
	for _, option := range options {
		either.spans[0].options = lists.Add(either.spans[0].options, option.Options()...)
	}
	return either
}

// IsKnown reports whether every part of the text is.
func (t Text) IsKnown() bool { return !strings.Contains(t.Value, Unknown) }

// Options returns what the text may be.
func (t Text) Options() []string {
	if t.Value == Unknown && len(t.spans[0].options) > 0 {
		return t.spans[0].options
	}
	return []string{t.Value}
}

// Slice is t.Value[from:to].
func (t Text) Slice(from, to int) Text {
	if from == to {
		return Text{}
	}
	return Text{Value: t.Value[from:to], spans: t.spans[t.spanAt(from) : t.spanAt(to-1)+1], base: t.base + from}
}

// From is t.Value[from:].
func (t Text) From(from int) Text { return t.Slice(from, len(t.Value)) }

// Cut is [strings.Cut].
func (t Text) Cut(separator string) (before, after Text, found bool) {
	at := strings.Index(t.Value, separator)
	if at < 0 {
		return t, Text{}, false
	}
	return t.Slice(0, at), t.From(at + len(separator)), true
}

// Trim drops the white space around the text.
func (t Text) Trim() Text {
	trimmed := strings.TrimSpace(t.Value)
	from := strings.Index(t.Value, trimmed)
	return t.Slice(from, from+len(trimmed))
}

// Lines returns each line without its ending.
func (t Text) Lines() (lines []Text) {
	offset := 0
	for line := range strings.Lines(t.Value) {
		lines = append(lines, t.Slice(offset, offset+len(strings.TrimRight(line, "\r\n"))))
		offset += len(line)
	}
	return lines
}

// Fields is [strings.Fields].
func (t Text) Fields() (fields []Text) {
	offset := 0
	for field := range strings.FieldsSeq(t.Value) {
		offset += strings.Index(t.Value[offset:], field)
		fields = append(fields, t.Slice(offset, offset+len(field)))
		offset += len(field)
	}
	return fields
}

// longestText bounds texts, since variables can double each other.
const longestText = 4 << 20

// Join puts texts together. One that would be too long is unknown.
func Join(separator string, parts ...Text) Text {
	if len(parts) == 1 {
		return parts[0]
	}
	var spans, length int
	for _, part := range parts {
		spans, length = spans+len(part.spans), length+len(part.Value)
	}
	if separator != "" {
		spans, length = spans+len(parts), length+len(parts)*len(separator)
	}
	switch {
	case len(parts) == 0 || length == 0:
		return Text{}
	case length > longestText || spans > longestText/100:
		return UnknownAt(parts[0].Slice(0, min(len(parts[0].Value), 1)))
	}
	joined := Text{spans: make([]span, 0, spans)}
	var value strings.Builder
	value.Grow(length)
	for i, part := range parts {
		if i > 0 && separator != "" {
			joined.spans = append(joined.spans, span{start: value.Len()})
			value.WriteString(separator)
		}
		for j := range min(len(part.spans), len(part.Value)) {
			s := part.span(j)
			s.start += value.Len()
			joined.spans = append(joined.spans, s)
		}
		value.WriteString(part.Value)
	}
	joined.Value = value.String()
	return joined
}

func (t Text) spanAt(offset int) int {
	i, exact := slices.BinarySearchFunc(t.spans, t.base+offset, func(s span, offset int) int { return s.start - offset })
	if !exact {
		i--
	}
	return i
}

// Site is where the text is written. It cannot be edited if it is made of several parts.
func (t Text) Site() site.Site {
	for i, s := range t.spans {
		if s.origin == nil {
			continue
		}
		at := t.siteOf(i)
		if len(t.spans) > 1 && t.Value[t.span(i).start:] != Unknown {
			at.Offset, at.Text = -1, t.Value
		}
		return at
	}
	return site.Site{}
}

func (t Text) siteOf(i int) site.Site {
	s := t.span(i)
	return (*s.origin)(s.shift, t.Value[s.start:t.endOf(i)])
}

// Sites returns where each part of the text is written.
func (t Text) Sites() (sites []site.Site) {
	for i, s := range t.spans {
		if s.origin != nil {
			sites = append(sites, t.siteOf(i))
		}
	}
	return sites
}

// Has reports whether a part of the text is written at a site.
func (t Text) Has(wanted site.Site) bool { return slices.ContainsFunc(t.Sites(), wanted.Overlaps) }

// IsComposed reports whether the text has several origins.
func (t Text) IsComposed() bool { return len(t.spans) > 1 }

// Replace is [regexp.Regexp.ReplaceAllStringFunc].
func (t Text) Replace(pattern *regexp.Regexp, replace func(match Text) Text) Text {
	var parts []Text
	copied := 0
	for _, at := range pattern.FindAllStringIndex(t.Value, -1) {
		parts = append(parts, t.Slice(copied, at[0]), replace(t.Slice(at[0], at[1])))
		copied = at[1]
	}
	if len(parts) == 0 {
		return t
	}
	return Join("", lists.Where(append(parts, t.From(copied)), func(part Text) bool { return part.Value != "" })...)
}

// IsConditional reports whether the text begins with a part that is not there always.
func (t Text) IsConditional() bool { return len(t.spans) > 0 && t.spans[0].conditional }

// Sometimes returns the text as one that is not there always.
func (t Text) Sometimes() Text {
	t.spans = slices.Clone(t.spans)
	for i := range t.spans {
		t.spans[i].conditional = true
	}
	return t
}

// SharedStart returns for how many bytes two texts are the very same, origins and all.
func SharedStart(a, b Text) (length int) {
	for i := range min(len(a.spans), len(b.spans)) {
		ours, theirs := a.span(i), b.span(i)
		if ours.origin != theirs.origin || ours.shift != theirs.shift || a.Value[length:a.endOf(i)] != b.Value[length:b.endOf(i)] {
			break
		}
		length = a.endOf(i)
	}
	return length
}

// Setting returns the text as one, which has no value unless all of it is known.
func (t Text) Setting() Setting {
	if !t.IsKnown() {
		return Setting{Site: t.Site()}
	}
	return Setting{Value: t.Value, Site: t.Site()}
}

// Values returns the strings of texts.
func Values(texts []Text) []string { return lists.Map(texts, func(t Text) string { return t.Value }) }
