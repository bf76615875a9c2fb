package engine

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/imagebump/imagebump/internal/lists"
)

// Unknown stands in a word for a part that cannot be known, such as a command's output.
const Unknown = "\x00"

func isKnown(value string) bool { return value != "" && !strings.Contains(value, Unknown) }

// A Value says what a flag or a key may be given.
type Value struct {
	Type     Type     `json:",omitempty"`
	Choices  []string `json:",omitempty"` // Empty when any may do, or they cannot be known.
	Optional bool     `json:",omitempty"` // It may be None, or for a flag empty.
	Bounds   []Bound  `json:",omitempty"`
}

// A Bound is one that a number must keep.
type Bound struct {
	Relation string // As pydantic has it: gt, ge, lt or le.
	Limit    float64
}

// A Type is a way in which the engine reads a value.
type Type string

// The types. The last three are only those of keys.
const (
	AnyText      Type = ""
	Unread       Type = "unread" // We do not understand it, and so check nothing.
	LooseName    Type = "name"   // In any case, and with dashes for underscores.
	Integer      Type = "int"
	Number       Type = "float"
	Size         Type = "size" // vLLM's: 32k, 32K.
	SizeOrAuto   Type = "size-auto"
	SISize       Type = "si-size" // SGLang's: 32k, 32Ki.
	JSON         Type = "json"
	Object       Type = "object"      // JSON, of which only an object gets past the config.
	ObjectOrText Type = "object-text" // JSON if it stands in braces.
	Pairs        Type = "pairs"       // An object, or key=number with commas.
	Level        Type = "level"       // An object, or a number from 0 to 3.
	Literal      Type = "literal"     // Such a number, or a dictionary in Python's spelling.
	Adapters     Type = "adapters"    // name=path, or an object.
	Boolean      Type = "bool"
	String       Type = "str"
	List         Type = "list"
)

const (
	digits  = `\d+(_\d+)*`
	integer = `[+-]?` + digits
	size    = integer + `|\d+[kmgtKMGT]|\d+\.\d+[kmgt]`
)

// spellings has what Python's functions take.
var spellings = map[Type]*regexp.Regexp{
	Integer:    regexp.MustCompile(`^(` + integer + `)$`),
	Number:     regexp.MustCompile(`(?i)^[+-]?((` + digits + `\.?|(` + digits + `)?\.` + digits + `)(e[+-]?` + digits + `)?|inf|infinity|nan)$`),
	Size:       regexp.MustCompile(`^(` + size + `)$`),
	SizeOrAuto: regexp.MustCompile(`^(` + size + `|(?i:auto))$`),
	SISize:     regexp.MustCompile(`^(` + integer + `|\d+[KMGT]i|\d+(\.\d+)?[kMGT])$`),
}

var (
	inBraces = regexp.MustCompile(`(?s)^\s*\{.*\}\s*$`)
	isPairs  = regexp.MustCompile(`^[^=,]*=\s*` + integer + `\s*(,[^=,]*=\s*` + integer + `\s*)*$`).MatchString
	isLevel  = regexp.MustCompile(`^[0-3]$`).MatchString
	jsonWord = regexp.MustCompile(`["']:\s*(true|false|null)\s*[,}]`) // Python spells these otherwise.
)

// judge says what is wrong with a flag's value, or returns [NoFault]. What is in its JSON is judged apart.
func (v Value) judge(word string) Kind {
	switch {
	case strings.Contains(word, Unknown), v.Type == Unread, v.Optional && len(v.Choices) == 0 && (word == "" || word == "None"):
		return NoFault
	case !v.Type.reads(word):
		return WrongType
	case len(v.Choices) > 0 && !slices.Contains(v.Choices, v.Type.normal(word)):
		return NoSuchChoice
	case !v.isWithinBounds(word):
		return OutOfBounds
	}
	return NoFault
}

func (t Type) reads(word string) bool {
	if spelling := spellings[t]; spelling != nil {
		// Python also reads the digits of other scripts.
		return spelling.MatchString(strings.TrimSpace(word)) || strings.ContainsFunc(word, func(r rune) bool { return r > unicode.MaxASCII && unicode.IsDigit(r) })
	}
	if !slices.Contains([]Type{JSON, Object, ObjectOrText, Pairs, Level, Literal, Adapters}, t) {
		return true
	}
	isJSON, isBraced := json.Valid(asGoJSON(word)), inBraces.MatchString(word)
	switch t {
	case JSON:
		return isJSON
	case ObjectOrText:
		return isJSON || !isBraced
	case Pairs:
		return isJSON && isBraced || isPairs(word)
	case Level:
		return isJSON && isBraced || isLevel(word)
	case Literal:
		return isBraced && !jsonWord.MatchString(word) || isLevel(word)
	case Adapters:
		return isJSON && isBraced || word == "" || strings.Count(word, "=") == 1 && !strings.Contains(word, ",")
	}
	return isJSON && (isBraced || strings.TrimSpace(word) == "null")
}

// normal returns a value as it is compared with the choices.
func (t Type) normal(word string) string {
	if number, err := strconv.Atoi(strings.ReplaceAll(strings.TrimSpace(word), "_", "")); t == Integer && err == nil {
		return strconv.Itoa(number)
	}
	if t == LooseName {
		return strings.ReplaceAll(strings.ToLower(word), "-", "_")
	}
	return word
}

func (v Value) isWithinBounds(word string) bool {
	number, err := strconv.ParseFloat(word, 64)
	return err != nil || !slices.ContainsFunc(v.Bounds, func(b Bound) bool {
		keeps := map[string]bool{"gt": number > b.Limit, "ge": number >= b.Limit, "lt": number < b.Limit, "le": number <= b.Limit}
		return !keeps[b.Relation]
	})
}

// Wanted says what the value must be, as in "a whole number".
func (v Value) Wanted() string {
	wanted := map[Type]string{
		Integer: "a whole number", Number: "a number", Size: "a whole number, or a size such as 32k", SISize: "a whole number, or a size such as 32k or 32Ki",
		SizeOrAuto: "a whole number, a size such as 32k, or auto", JSON: "JSON", Object: "a JSON object", ObjectOrText: "a JSON object",
		Pairs: "a JSON object, or key=number", Level: "a JSON object, or a number from 0 to 3", Literal: "a dictionary, or a number from 0 to 3",
		Adapters: "name=path, or a JSON object", Boolean: "true or false", String: "a string", List: "a list",
	}[v.Type]
	relations := map[string]string{"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}
	bounds := lists.Map(v.Bounds, func(b Bound) string { return fmt.Sprintf("%s %v", relations[b.Relation], b.Limit) })
	if len(bounds) == 0 {
		return wanted
	}
	return wanted + " that is " + strings.Join(bounds, " and ")
}
