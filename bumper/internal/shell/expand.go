package shell

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"github.com/imagebump/imagebump/internal/base/lists"
)

// An expander turns words into what a command would get, through the script's own variables.
type expander struct {
	source    string
	values    map[string][]*syntax.Assign
	within    []string // The variables that are being expanded.
	allowance int      // Of steps, since variables can double each other.
}

// A builder collects words. In a string that is split later, white space ends one.
type builder struct {
	words  []Word
	open   bool
	splits bool
	quote  byte // Within a string that is split.
}

func (b *builder) add(text string, offset int) {
	if !b.open {
		b.words, b.open = append(b.words, Word{Offset: offset}), true
	}
	b.words[len(b.words)-1].Text += text
}

var mentionsLauncher = regexp.MustCompile(`(vllm|sglang) serve\b|\s(sglang\.launch_server|vllm\.entrypoints|dynamo\.(vllm|sglang))\b`)

func (e *expander) text(node syntax.Node) string {
	start, end := int(node.Pos().Offset()), min(int(node.End().Offset()), len(e.source))
	return e.source[min(start, end):end]
}

func (e *expander) words(args []*syntax.Word) (words []Word) {
	for _, arg := range args {
		b := builder{splits: mentionsLauncher.MatchString(e.text(arg))} // As in bash -c "vllm serve …".
		e.parts(&b, arg.Parts)
		words = append(words, b.words...)
	}
	return words
}

func (e *expander) parts(b *builder, parts []syntax.WordPart) {
	for _, part := range parts {
		e.allowance--
		if e.allowance < 0 {
			return
		}
		offset := int(part.Pos().Offset())
		switch part := part.(type) {
		case *syntax.Lit:
			b.literal(strings.TrimSuffix(e.text(part), "\r"), offset)
		case *syntax.SglQuoted:
			b.literal(part.Value, offset+1)
		case *syntax.DblQuoted:
			e.parts(b, part.Parts)
		case *syntax.ParamExp:
			e.parameter(b, part)
		default:
			b.add(Unknown, offset)
		}
	}
}

func (b *builder) literal(text string, offset int) {
	start := 0
	flush := func(end, next int) {
		if end > start {
			b.add(text[start:end], offset+start)
		}
		start = next
	}
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text):
			flush(i, i+1)
			if text[i+1] != '\n' && text[i+1] != '\r' {
				i++
			}
		case !b.splits:
		case c == b.quote:
			flush(i, i+1)
			b.quote = 0
		case b.quote == 0 && (c == '\'' || c == '"'):
			flush(i, i+1)
			b.quote = c
		case b.quote == 0 && unicode.IsSpace(rune(c)):
			flush(i, i+1)
			b.open = false
		}
	}
	flush(len(text), len(text))
}

// parameter splices in a variable that holds arguments, and else gives its values.
func (e *expander) parameter(b *builder, p *syntax.ParamExp) {
	offset := int(p.Pos().Offset())
	if p.Param == nil || p.Length || slices.Contains(e.within, p.Param.Value) {
		if b.open || !b.splits {
			b.add(Unknown, offset)
		}
		return
	}
	e.within = append(e.within, p.Param.Value)
	defer func() { e.within = e.within[:len(e.within)-1] }()

	var arguments []Word
	var values []string
	expand := func(value *syntax.Word) {
		split, whole := builder{splits: true}, builder{}
		e.parts(&split, value.Parts)
		if len(split.words) > 0 && flagName.MatchString(split.words[0].Text) || mentionsLauncher.MatchString(e.text(value)) {
			arguments = append(arguments, split.words...)
			return
		}
		e.parts(&whole, value.Parts)
		for _, word := range whole.words {
			values = append(values, word.Text)
		}
	}
	for _, assign := range e.values[p.Param.Value] {
		if assign.Value != nil {
			expand(assign.Value)
		}
		if assign.Array != nil {
			elements := lists.Where(assign.Array.Elems, func(element *syntax.ArrayElem) bool { return element.Value != nil })
			arguments = append(arguments, e.words(lists.Map(elements, func(element *syntax.ArrayElem) *syntax.Word { return element.Value }))...)
		}
	}
	if p.Exp != nil && p.Exp.Word != nil { // As in ${X:-default} and ${X:+--flag $X}.
		expand(p.Exp.Word)
	}

	switch {
	case len(arguments) > 0:
		e.allowance -= len(arguments)
		b.words, b.open = append(b.words, arguments...), false
	case len(values) == 1 && p.Exp == nil && p.Repl == nil && p.Slice == nil && len(values[0]) < 4096:
		b.add(values[0], offset)
	case b.open:
		b.add(Unknown, offset)
	default:
		b.add(Unknown, offset)
		b.words[len(b.words)-1].alternatives = values
	}
}
