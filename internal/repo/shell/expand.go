package shell

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
)

type word = launch.Word

func texts(words []word) []launch.Text {
	return lists.Map(words, func(w word) launch.Text { return w.Text })
}

func asWords(all []launch.Text) []word {
	return lists.Map(all, func(t launch.Text) word { return word{Text: t, IsLoose: t.Value == launch.Unknown} })
}

// A builder collects the words that the parts of one expand to.
type builder struct {
	words  []word
	parts  []launch.Text
	isOpen bool // There is a word, though it may be empty.
	loose  bool
	splits bool // Outside an assignment, an expansion without quotes is cut at white space.
}

func (b *builder) add(t launch.Text) {
	if b.isOpen = true; t.Value != "" {
		b.parts = append(b.parts, t)
	}
}

func (b *builder) end() {
	if b.isOpen {
		joined := launch.Join("", b.parts...)
		b.words = append(b.words, word{Text: joined, IsLoose: b.loose && joined.Value == launch.Unknown})
	}
	b.parts, b.isOpen, b.loose = b.parts[:0], false, false
}

// expanded adds the values of an expansion: several for an array.
func (b *builder) expanded(values []launch.Text, quoted bool) {
	for i, value := range values {
		switch {
		case i > 0 && b.splits:
			b.end()
		case i > 0:
			b.add(launch.Plain(" "))
		}
		if quoted || !b.splits {
			b.add(value)
			continue
		}
		if strings.TrimLeft(value.Value, " \t\n") != value.Value {
			b.end()
		}
		for j, field := range value.Fields() {
			if j > 0 {
				b.end()
			}
			b.add(field)
			b.loose = true
		}
		if strings.TrimRight(value.Value, " \t\n") != value.Value {
			b.end()
		}
	}
}

// An expander turns the words of a machine's source into what a command gets.
type expander struct{ *machine }

// fields expands the words of a command.
func (m *machine) fields(words []*syntax.Word) []word {
	b := builder{splits: true}
	for _, w := range words {
		expander{m}.parts(&b, w.Parts, false)
		b.end()
	}
	return b.words
}

// whole expands a word that is not cut, such as an assignment's.
func (m *machine) whole(w *syntax.Word) launch.Text {
	if w == nil {
		return launch.Text{}
	}
	var b builder
	expander{m}.parts(&b, w.Parts, false)
	return launch.Join("", b.parts...)
}

func (m *machine) heredoc(r *syntax.Redirect) launch.Text {
	var b builder
	if r.Word.Lit() == "" || strings.HasPrefix(r.Word.Lit(), `\`) { // Its delimiter is quoted.
		b.add(m.text(r.Hdoc))
	} else {
		expander{m}.parts(&b, r.Hdoc.Parts, true)
	}
	lines := launch.Join("", b.parts...).Lines()
	if last := len(lines) - 1; last >= 0 && strings.TrimSpace(lines[last].Value) == m.whole(r.Word).Value {
		lines = lines[:last]
	}
	for i, line := range lines {
		if r.Op == syntax.DashHdoc {
			lines[i] = line.From(len(line.Value) - len(strings.TrimLeft(line.Value, "\t")))
		}
	}
	return launch.Join("\n", append(lines, launch.Text{})...)
}

// contentOf returns what a file has, or an unknown text.
func (m *machine) contentOf(name launch.Text) launch.Text {
	content, file, err := m.open(name.Value)
	if err != nil {
		return launch.UnknownAt(name)
	}
	if file != nil {
		m.files = lists.Add(m.files, file)
	}
	return content
}

const bytesPerStep = 64

// braces make several words of one.
var braces = regexp.MustCompile(`\{[\w.-]*(,[\w.-]*)+\}`)

func (e expander) parts(b *builder, parts []syntax.WordPart, quoted bool) {
	for _, part := range parts {
		if !e.spend(e.text(part)) {
			return
		}
		switch part := part.(type) {
		case *syntax.Lit:
			literal := unescape(e.text(part), quoted)
			if !quoted && b.splits && strings.Contains(part.Value, ",") {
				literal = literal.Replace(braces, launch.UnknownAt)
			}
			b.add(literal)
		case *syntax.SglQuoted:
			inner := e.text(part)
			b.add(inner.Slice(strings.IndexByte(inner.Value, '\'')+1, len(inner.Value)-1))
		case *syntax.DblQuoted:
			if len(part.Parts) == 0 {
				b.add(launch.Text{})
			}
			e.parts(b, part.Parts, true)
		case *syntax.ParamExp:
			values := e.parameter(part)
			for _, value := range values { // Variables can double each other.
				e.steps += 1 + len(value.Value)/bytesPerStep
			}
			b.expanded(values, quoted)
		case *syntax.CmdSubst:
			b.expanded([]launch.Text{e.substitute(part)}, quoted)
		case *syntax.ArithmExp:
			b.add(launch.OneOf([]launch.Text{launch.UnknownAt(e.text(part))}))
		default:
			b.add(launch.UnknownAt(e.text(part)))
		}
	}
}

// unescape drops backslashes, and the line ends that they join.
func unescape(literal launch.Text, quoted bool) launch.Text {
	if !strings.ContainsAny(literal.Value, "\\\r") {
		return literal
	}
	var kept []launch.Text
	value, start := strings.TrimSuffix(literal.Value, "\r"), 0
	for i := 0; i < len(value); i++ {
		if value[i] != '\\' {
			continue
		}
		rest := value[i+1:]
		switch joined := len(rest) - len(strings.TrimPrefix(strings.TrimPrefix(rest, "\r"), "\n")); {
		case joined > 0 || rest == "":
			kept, start = append(kept, literal.Slice(start, i)), i+1+joined
			i += joined
		case !quoted || strings.ContainsAny(rest[:1], "$`\"\\"):
			kept, start = append(kept, literal.Slice(start, i)), i+1
			i++
		}
	}
	return launch.Join("", append(kept, literal.Slice(start, len(value)))...)
}

func (e expander) substitute(c *syntax.CmdSubst) launch.Text {
	printed := e.listen(func() { e.subshell(func() { e.statements(c.Stmts) }) })
	if strings.Trim(printed.Value, launch.Unknown+"\n") == "" && len(printed.Options()) < 2 && printed.Value != "" {
		return launch.UnknownAt(e.text(c))
	}
	return printed.Slice(0, len(strings.TrimRight(printed.Value, "\n")))
}

// parameter returns the values of $X and its kin.
func (e expander) parameter(p *syntax.ParamExp) []launch.Text {
	if values, isKnown := e.knownParameter(p); isKnown {
		return values
	}
	return []launch.Text{launch.UnknownAt(e.text(p))}
}

func (e expander) knownParameter(p *syntax.ParamExp) (values []launch.Text, isKnown bool) {
	if p.Param == nil || p.Length || p.Excl || p.Slice != nil {
		return nil, false
	}
	values, isSet := e.lookup(p)
	joined := launch.Join(" ", values...)
	isEmpty := !isSet || joined.Value == ""
	if p.Exp == nil || p.Exp.Op == syntax.ErrorUnset || p.Exp.Op == syntax.ErrorUnsetOrNull {
		if p.Repl != nil && isSet {
			return e.replaced(values, p.Repl)
		}
		return values, isSet
	}

	switch p.Exp.Op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		if !isEmpty {
			return values, true
		}
		fallback := e.whole(p.Exp.Word)
		if fallback.Value == "" && !isSet { // It is there for a caller to fill.
			return nil, false
		}
		if p.Exp.Op == syntax.AssignUnset || p.Exp.Op == syntax.AssignUnsetOrNull {
			e.scope.set(p.Param.Value, variable{name: e.text(p.Param), values: []launch.Text{fallback}})
		}
		return []launch.Text{fallback}, true
	case syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
		if isSet && isEmpty || p.Exp.Word == nil {
			return nil, true
		}
		alternative := texts(e.fields([]*syntax.Word{p.Exp.Word}))
		if !isSet || !joined.IsKnown() || joined.IsConditional() {
			return lists.Map(alternative, launch.Text.Sometimes), true
		}
		return alternative, true
	}
	if isSet && isEmpty {
		return values, true
	}
	return e.trimmed(values, p.Exp, isSet)
}

// isPattern reports whether a text may match more than itself.
func isPattern(t launch.Text) bool { return !t.IsKnown() || strings.ContainsAny(t.Value, `*?[\`) }

// replaced follows ${X/old/new}, where old is plain text.
func (e expander) replaced(values []launch.Text, r *syntax.Replace) (_ []launch.Text, isKnown bool) {
	old, with := e.whole(r.Orig), e.whole(r.With)
	if isPattern(old) || old.Value == "" || strings.ContainsAny(old.Value[:1], "#%") || strings.Contains(with.Value, "&") {
		return nil, false
	}
	pattern := regexp.MustCompile(regexp.QuoteMeta(strings.ToValidUTF8(old.Value, "")))
	return lists.Map(values, func(value launch.Text) launch.Text {
		isFirst := true
		return value.Replace(pattern, func(match launch.Text) launch.Text {
			replaces := isFirst || r.All
			switch isFirst = false; {
			case !replaces:
				return match
			case match.IsConditional():
				return with.Sometimes()
			}
			return with
		})
	}), !slices.ContainsFunc(values, func(value launch.Text) bool { return len(value.Options()) > 1 })
}

// trimmed follows ${X#start} and ${X%end}, where those are plain text.
func (e expander) trimmed(values []launch.Text, x *syntax.Expansion, isSet bool) (_ []launch.Text, isKnown bool) {
	isStart, isEnd := x.Op == syntax.RemSmallPrefix || x.Op == syntax.RemLargePrefix, x.Op == syntax.RemSmallSuffix || x.Op == syntax.RemLargeSuffix
	part := e.whole(x.Word)
	if !isSet || !isStart && !isEnd || isPattern(part) || slices.ContainsFunc(values, func(value launch.Text) bool { return value.Value == launch.Unknown }) {
		return nil, false
	}
	return lists.Map(values, func(value launch.Text) launch.Text {
		if isStart {
			return value.From(len(value.Value) - len(strings.TrimPrefix(value.Value, part.Value)))
		}
		return value.Slice(0, len(strings.TrimSuffix(value.Value, part.Value)))
	}), true
}

func (e expander) lookup(p *syntax.ParamExp) (values []launch.Text, isSet bool) {
	name, index := p.Param.Value, ""
	if p.Index != nil {
		index = e.text(p.Index).Value
	}
	if isPosition := name[0] >= '1' && name[0] <= '9'; isPosition {
		position, _ := strconv.Atoi(name) // One that is too large names nothing.
		name, index = arguments, strconv.Itoa(position-1)
	} else if name == "@" || name == "*" {
		name, index = arguments, name
	}
	v, isSet := e.scope.get(e.scope.resolved(name))
	position, err := strconv.Atoi(cmp.Or(index, "0"))
	switch {
	case !isSet || index == "@":
		return v.values, isSet
	case index == "*":
		return []launch.Text{launch.Join(" ", v.values...)}, true
	case err != nil || position < 0: // Any of its elements.
		return []launch.Text{mergeTexts(append(slices.Clone(v.values), launch.Text{}))}, len(v.values) > 0
	case position < len(v.values):
		return v.values[position : position+1], true
	case name != arguments && slices.ContainsFunc(v.values, func(t launch.Text) bool { return !t.IsKnown() }): // That may be several.
		return nil, false
	}
	return []launch.Text{{}}, true // In quotes, that is still a word.
}
