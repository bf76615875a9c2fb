package engine

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
)

// unknownNumber stands for what is not known in JSON, where it fits both as a number and within a string.
const unknownNumber = "-0.0e0"

// beyondJSON matches strings, and outside them the words that Python's or vLLM's JSON has and Go's lacks.
var beyondJSON = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?Infinity|NaN`)

func asGoJSON(word string) []byte {
	return []byte(beyondJSON.ReplaceAllStringFunc(strings.ReplaceAll(word, Unknown, unknownNumber), func(token string) string {
		if token[0] == '"' {
			return token
		}
		return unknownNumber
	}))
}

var sizeInJSON = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\b\d+(?:\.\d+)?[kKmMgGtT]\b`)

// withoutSizes replaces a size such as 80m outside strings, as newer versions of vLLM do.
func withoutSizes(word string) string {
	return sizeInJSON.ReplaceAllStringFunc(word, func(token string) string {
		if token[0] == '"' {
			return token
		}
		return "1"
	})
}

// A Member is a key of a flag's JSON with its value.
type Member struct {
	Key  string // With a dot, if it lies in another.
	JSON string
}

// Text returns the value, without the quotes of a string.
func (m Member) Text() string {
	text := m.JSON
	_ = json.Unmarshal([]byte(m.JSON), &text) // What is no string stays.
	return strings.ReplaceAll(text, unknownNumber, Unknown)
}

// Members returns those of an object, and of the objects in it. Anything else has none.
func Members(word string) []Member {
	if !inBraces.MatchString(word) {
		return nil
	}
	return membersBelow("", asGoJSON(word))
}

func membersBelow(parent string, data []byte) (members []Member) {
	var object map[string]json.RawMessage
	_ = json.Unmarshal(data, &object) // Most values are no objects.
	for _, name := range slices.Sorted(maps.Keys(object)) {
		if strings.Contains(name, unknownNumber) {
			continue
		}
		members = append(members, Member{Key: parent + name, JSON: string(object[name])})
		if parent == "" {
			members = append(members, membersBelow(name+".", object[name])...)
		}
	}
	return members
}

// judgeMember says what is wrong with a key or its value, as pydantic would in its lax mode.
func (f *Flag) judgeMember(m Member) Kind {
	key, isDeclared := f.Keys[m.Key]
	parent, _, isNested := strings.Cut(m.Key, ".")
	if !isNested {
		parent = ""
	}
	switch {
	case isDeclared:
		return key.judgeJSON(m)
	case len(f.Keys) == 0 || isNested && len(f.keysBelow(parent)) == 0:
		return NoFault
	case slices.Contains(f.Strict, parent):
		return NoSuchKey
	}
	return IgnoredKey
}

func (f *Flag) keysBelow(parent string) []string {
	return lists.Where(slices.Sorted(maps.Keys(f.Keys)), func(key string) bool { return strings.HasPrefix(key, parent+".") })
}

var (
	isWholeInJSON = regexp.MustCompile(`^\s*(` + integer + `(\.0*)?|[\d.]+[eE]\+?\d+)\s*$`).MatchString
	isTruth       = regexp.MustCompile(`(?i)^([01](\.0)?|true|false|yes|no|on|off|[tfyn])$`).MatchString
)

func (v Value) judgeJSON(m Member) Kind {
	text, isBoolean := m.Text(), m.JSON == "true" || m.JSON == "false"
	fits, isChecked := map[Type]bool{
		Integer: isBoolean || isWholeInJSON(text), Number: isBoolean || Number.reads(text), Boolean: isTruth(text),
		String: m.JSON[0] == '"', List: m.JSON[0] == '[', Object: m.JSON[0] == '{',
	}[v.Type]
	switch {
	case strings.Contains(text, Unknown) || m.JSON == "null" && v.Optional:
		return NoFault
	case len(v.Choices) > 0 && !slices.Contains(v.Choices, text):
		return NoSuchChoice
	case isChecked && !fits:
		return WrongType
	case !v.isWithinBounds(text):
		return OutOfBounds
	}
	return NoFault
}
