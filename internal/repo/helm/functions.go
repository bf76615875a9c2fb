package helm

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"

	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/repo/tree"
)

// The limits on one rendering.
const longestString, mostItems, mostSteps, deepestInclude = 2 << 20, 100_000, 1_000_000, 50

var (
	// unknowable are the functions whose result depends on the machine, the time or chance, or is costly.
	unknowable = regexp.MustCompile(`^(env|expandenv|getHostByName|now|ago|date.*|htmlDate.*|unixEpoch|uuidv4|shuffle|rand.*|` +
		`gen.*|buildCustomCert|bcrypt|htpasswd|derivePassword|..cryptAES|sha\d+sum)$`)
	// repeats are those that make as much as a number says.
	repeats = regexp.MustCompile(`^(repeat|until|untilStep|seq|n?indent|chunk|wrap.*)$`)
	// multiplies are those whose result can be as long as the product of their arguments.
	multiplies = regexp.MustCompile(`(?i)replace|^join$`)
	// reads are those that must not see a mark, beside all that answer yes or no.
	reads = regexp.MustCompile(`^(semver|int|int64|atoi|float64|get|dig|b64enc|trunc)$`)
)

// library is Sprig's and Helm's functions, but for those that need the chart.
var library = sync.OnceValue(func() template.FuncMap {
	all := sprig.TxtFuncMap()
	maps.Copy(all, template.FuncMap{
		"toYaml": toYAML, "toYamlPretty": toYAML, "fromYaml": fromYAML, "fromYamlArray": fromYAML, "fromJsonArray": all["fromJson"],
		"toToml": func(any) string { return launch.Unknown },
		// What these two refuse is given at install time, such as a token.
		"fail": func(string) string { return "" },
		"required": func(_ string, value any) any {
			if value == nil || value == "" {
				return launch.Unknown
			}
			return value
		},
		"eq": func(a any, others ...any) bool {
			return slices.ContainsFunc(others, func(b any) bool { return isEqual(a, b) })
		},
		"ne": func(a, b any) bool { return !isEqual(a, b) },
		"has": func(a, list any) bool {
			return slices.ContainsFunc(itemsOf(list), func(b any) bool { return isEqual(a, b) })
		},
		"html": template.HTMLEscaper, "js": template.JSEscaper, "urlquery": template.URLQueryEscaper,
		"printf": fmt.Sprintf, "print": fmt.Sprint, "println": fmt.Sprintln,
	})
	for name, function := range all {
		if unknowable.MatchString(name) {
			all[name] = func(...any) string { return launch.Unknown }
		} else {
			all[name] = guarded(name, reflect.ValueOf(function))
		}
	}
	return all
})

func isEqual(a, b any) bool {
	_, aIsText := a.(string)
	_, bIsText := b.(string)
	return aIsText == bIsText && unmarked(fmt.Sprint(a)) == unmarked(fmt.Sprint(b))
}

func itemsOf(list any) []any {
	items, _ := list.([]any)
	return items
}

// guarded keeps a function within the limits. A template turns its panic into an error.
func guarded(name string, function reflect.Value) any {
	mustNotSeeMarks := reads.MatchString(name) || function.Type().Out(0).Kind() == reflect.Bool
	doesRepeat, doesMultiply := repeats.MatchString(name), multiplies.MatchString(name)
	return reflect.MakeFunc(function.Type(), func(arguments []reflect.Value) []reflect.Value {
		product := 1.0
		for i, argument := range arguments {
			if text, isText := argument.Interface().(string); isText && mustNotSeeMarks {
				arguments[i] = reflect.ValueOf(unmarked(text))
			}
			if doesRepeat || doesMultiply {
				product *= max(magnitude(argument), 1)
			}
		}
		if product > 10*longestString {
			panic(tree.ErrTooMuch)
		}
		call := function.Call
		if function.Type().IsVariadic() {
			call = function.CallSlice
		}
		results := call(arguments)
		if budget := longestString; !fits(results[0], &budget, 0) {
			panic(tree.ErrTooMuch)
		}
		return results
	}).Interface()
}

// magnitude is a number's own, or a length.
func magnitude(v reflect.Value) float64 {
	switch v.Kind() {
	case reflect.Int:
		return math.Abs(float64(v.Int()))
	case reflect.Interface:
		return magnitude(v.Elem())
	case reflect.String:
		return float64(v.Len())
	case reflect.Slice:
		largest := float64(v.Len())
		for _, item := range v.Seq2() {
			if item.Kind() == reflect.Int {
				largest = max(largest, magnitude(item))
			}
		}
		return largest
	default:
		return 1
	}
}

// fits reports whether a value is small enough to print, which one that contains itself is not.
func fits(v reflect.Value, budget *int, depth int) bool {
	const deepest = 200
	*budget -= longestString / mostItems
	switch v.Kind() {
	case reflect.Interface:
		return fits(v.Elem(), budget, depth)
	case reflect.String:
		*budget -= v.Len()
	case reflect.Slice, reflect.Map:
		for _, item := range v.Seq2() {
			if depth > deepest || !fits(item, budget, depth+1) {
				return false
			}
		}
	default:
	}
	return *budget >= 0
}

// toYAML writes block style, since templates put its lines among their own.
func toYAML(value any) string {
	var lines []string
	indented := func(value any) string { return strings.ReplaceAll(toYAML(value), "\n", "\n  ") }
	switch v := reflect.ValueOf(value); {
	case value == nil:
		return "null"
	case v.Kind() == reflect.String && !strings.ContainsAny(v.String(), "\n\r"):
		return "'" + strings.ReplaceAll(v.String(), "'", "''") + "'"
	case v.Kind() == reflect.Slice && v.Len() > 0:
		for _, item := range v.Seq2() {
			lines = append(lines, "- "+indented(item.Interface()))
		}
	case v.Kind() == reflect.Map && v.Len() > 0:
		for key, item := range v.Seq2() {
			lines = append(lines, toYAML(key.Interface())+":\n  "+indented(item.Interface()))
		}
		slices.Sort(lines)
	default:
		spelt, _ := json.Marshal(value) // What cannot be spelt is left empty.
		return string(spelt)
	}
	return strings.Join(lines, "\n")
}

// fromYAML keeps the marks that the text has, and adds none.
func fromYAML(source string) any {
	root := tree.Parse("", launch.OfFile(&site.File{Data: []byte(source)})).First()
	if root == nil {
		return map[string]any{}
	}
	return (&marks{isOff: true}).values("", root, new(mostItems))
}
