package python

import (
	"iter"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
)

// Tokens are an expression, or a run of them.
type Tokens []Token

// Starts reports whether the first tokens are these names and operators. An empty one is any name.
func (t Tokens) Starts(texts ...string) bool {
	for i, text := range texts {
		if i >= len(t) || t[i].Kind == String || t[i].Kind == Formatted || t[i].Text != text && (text != "" || t[i].Kind != Name) {
			return false
		}
	}
	return true
}

// Has reports whether a name occurs.
func (t Tokens) Has(name string) bool { return slices.Contains(t, Token{Name, name}) }

// Split cuts at an operator outside brackets, and drops empty parts.
func (t Tokens) Split(operator string) (parts []Tokens) {
	depth, start := 0, 0
	for i, token := range t {
		if token.Kind != Operator {
			continue
		}
		depth += nesting(token.Text)
		if depth == 0 && token.Text == operator {
			parts, start = append(parts, t[start:i]), i+1
		}
	}
	return lists.Where(append(parts, t[start:]), func(part Tokens) bool { return len(part) > 0 })
}

// Within returns what stands between the first token, which is a bracket, and its match.
func (t Tokens) Within() Tokens {
	depth := 0
	for i, token := range t {
		if token.Kind == Operator {
			depth += nesting(token.Text)
		}
		if depth <= 0 {
			return t[min(1, i):i]
		}
	}
	return nil
}

// Text returns the value of a lone string.
func (t Tokens) Text() (string, bool) {
	if len(t) != 1 || t[0].Kind != String {
		return "", false
	}
	return t[0].Text, true
}

// Strings returns every string that occurs.
func (t Tokens) Strings() (all []string) {
	for _, token := range t {
		if token.Kind == String {
			all = append(all, token.Text)
		}
	}
	return all
}

// A Call is the arguments of one.
type Call struct {
	Positional []Tokens
	Keywords   map[string]Tokens
	Spread     []Tokens // Those after **.
}

// Arguments reads a call from its opening bracket.
func (t Tokens) Arguments() Call {
	call := Call{Keywords: map[string]Tokens{}}
	for _, argument := range t.Within().Split(",") {
		switch {
		case argument.Starts("*", "*"):
			call.Spread = append(call.Spread, argument[2:])
		case argument.Starts("", "=") && !argument.Starts("", "=", "="):
			call.Keywords[argument[0].Text] = argument[2:]
		default:
			call.Positional = append(call.Positional, argument)
		}
	}
	return call
}

// An Entry is one of a dictionary whose key is a string.
type Entry struct {
	Key   string
	Value Tokens
}

// Entries returns those of a dictionary, and none for anything else.
func (t Tokens) Entries() (entries []Entry) {
	if !t.Starts("{") {
		return nil
	}
	for _, item := range t.Within().Split(",") {
		if item[0].Kind == String && item[1:].Starts(":") {
			entries = append(entries, Entry{Key: item[0].Text, Value: item[2:]})
		}
	}
	return entries
}

// Keys returns those of a dictionary.
func (t Tokens) Keys() []string { return lists.Map(t.Entries(), func(e Entry) string { return e.Key }) }

// CallsOf yields the arguments of each call of some functions or methods.
func (t Tokens) CallsOf(names ...string) iter.Seq[Call] {
	return func(yield func(Call) bool) {
		for i := 0; i < len(t); i++ {
			if !t[i:].Starts("", "(") || !slices.Contains(names, t[i].Text) || i > 0 && t[i-1].Text == "def" {
				continue
			}
			if !yield(t[i+1:].Arguments()) {
				return
			}
			i += len(t[i+1:].Within())
		}
	}
}

// First returns the text of the first token, or "".
func (t Tokens) First() string {
	if len(t) == 0 {
		return ""
	}
	return t[0].Text
}

// String spells the tokens with double quotes, and with a space only between two words.
func (t Tokens) String() string {
	var spelt strings.Builder
	for i, token := range t {
		switch {
		case token.Kind == String || token.Kind == Formatted:
			spelt.WriteString(`"` + token.Text + `"`)
		case token.Kind == Name && i > 0 && t[i-1].Kind == Name:
			spelt.WriteString(" " + token.Text)
		default:
			spelt.WriteString(token.Text)
		}
	}
	return spelt.String()
}
