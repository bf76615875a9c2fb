package tree

import (
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
)

// A Lookup returns the value of a variable, and whether it is set.
type Lookup func(name string) (launch.Text, bool)

// In looks variables up among assignments.
func In(env []launch.Assignment) Lookup {
	return func(name string) (launch.Text, bool) { return launch.Lookup(env, name) }
}

// Interpolate expands variables as Compose does, where $$ is a dollar sign.
func Interpolate(t launch.Text, lookup Lookup) launch.Text { return interpolate(t, lookup, 0) }

func interpolate(t launch.Text, lookup Lookup, depth int) launch.Text {
	var parts []launch.Text
	for {
		at := strings.IndexByte(t.Value, '$')
		if at < 0 {
			return launch.Join("", append(parts, t)...)
		}
		value, length := t.Slice(at, at+1), 2
		if !strings.HasPrefix(t.Value[at:], "$$") {
			value, length = expand(t.From(at), lookup, depth)
		}
		parts, t = append(parts, t.Slice(0, at), value), t.From(at+length)
	}
}

var expansionStart = regexp.MustCompile(`^\$(?P<brace>\{?)(?P<name>[A-Za-z_]\w*)`)

// Expand reads the $NAME or ${NAME…} with which a text begins, and returns its value and its length.
// A variable that is not set and has no default is unknown, since whoever runs the file may set it.
func Expand(t launch.Text, lookup Lookup) (value launch.Text, length int) {
	return expand(t, lookup, 0)
}

func expand(t launch.Text, lookup Lookup, depth int) (value launch.Text, length int) {
	const deepest = 20
	start := expansionStart.FindStringSubmatch(t.Value)
	if start == nil {
		return t.Slice(0, 1), 1
	}
	length = len(start[0])
	var operation launch.Text
	if start[expansionStart.SubexpIndex("brace")] != "" {
		end := closingBrace(t.Value)
		if end < 0 || depth > deepest {
			return launch.UnknownAt(t), len(t.Value)
		}
		operation, length = t.Slice(length, end), end+1
	}
	value, isSet := lookup(start[expansionStart.SubexpIndex("name")])
	counts := isSet
	if strings.HasPrefix(operation.Value, ":") {
		operation, counts = operation.From(1), isSet && value.Value != ""
	}
	unknown := launch.UnknownAt(t.Slice(0, length))
	switch operator := operation.Value[:min(1, len(operation.Value))]; {
	case operator == "-" && !counts && (isSet || operation.Value != "-"):
		return interpolate(operation.From(1), lookup, depth+1), length
	case operator == "+" && !isSet:
		return interpolate(operation.From(1), lookup, depth+1).Sometimes(), length
	case operator == "+" && counts:
		return interpolate(operation.From(1), lookup, depth+1), length
	case operator == "+":
		return launch.Text{}, length
	case !isSet || !slices.Contains([]string{"", "-", "?"}, operator):
		return unknown, length
	}
	return value, length
}

func closingBrace(value string) int {
	depth := 0
	for i := range len(value) {
		switch value[i] {
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}

var dotEnvLine = regexp.MustCompile(`(?m)^[ \t\x{feff}]*(?:export[ \t]+)?(?P<name>[\w.-]+)[ \t]*[=:][ \t]*` +
	`(?:'(?P<single>[^']*)'|"(?P<double>(?s:[^"\\]|\\.)*)"|(?P<bare>[^\r\n]*?)(?:[ \t]+#.*)?[ \t]*\r?$)`)

var escapedQuote = regexp.MustCompile(`\\["\\]`)

// DotEnv reads a .env file. Its values may name its earlier variables, and those of outer.
func DotEnv(file *site.File, outer []launch.Assignment) []launch.Assignment {
	source, env := launch.OfFile(file), slices.Clone(outer)
	for _, at := range dotEnvLine.FindAllStringSubmatchIndex(source.Value, mostVariables) {
		group := func(name string) (launch.Text, bool) {
			i := 2 * dotEnvLine.SubexpIndex(name)
			return source.Slice(max(at[i], 0), max(at[i+1], 0)), at[i] >= 0
		}
		name, _ := group("name")
		value, _ := group("single")
		if double, found := group("double"); found {
			value = Interpolate(double.Replace(escapedQuote, func(escape launch.Text) launch.Text { return escape.From(1) }), In(env))
		} else if bare, found := group("bare"); found {
			value = Interpolate(bare, In(env))
		}
		env = append(env, launch.Assignment{Name: name, Value: value})
	}
	return env[len(outer):]
}

const mostVariables = 5000

var foreignPlaceholder = regexp.MustCompile(`\$\{\w+[^{}]*\}|\$[A-Z_][A-Z\d_]+|\$\([A-Z_][A-Z\d_]*\)|\{\{[^{}]*\}\}|<[A-Za-z][\w -]*>`)

// WithoutPlaceholders makes unknown what another tool or a person is to fill in, such as ${MODEL} or <your-model>.
func WithoutPlaceholders(t launch.Text) launch.Text {
	if !strings.ContainsAny(t.Value, "${<") {
		return t
	}
	return t.Replace(foreignPlaceholder, launch.UnknownAt)
}
