package config

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/imagebump/imagebump/internal/lists"
)

// A key is one name of a mapping, with how it is read and how it is documented.
type key struct {
	name, doc  string
	isRequired bool
	schema     schema
	read       func(value)
}

// A kind is a type of value: how it is read, and what an editor should accept.
type kind[T any] struct {
	schema schema
	read   func(value) T
}

func field[T any](name string, target *T, of kind[T], doc string) key {
	return key{name: name, doc: doc, schema: of.schema, read: func(v value) { *target = of.read(v) }}
}

func (k key) needed() key {
	k.isRequired = true
	return k
}

// section groups keys. A layer of the config changes only those that it names.
func section(name, doc string, keys ...key) key {
	return key{name: name, doc: doc, schema: schemaOf(keys), read: func(v value) { v.mapping(keys) }}
}

// entry is the kind of a mapping in a list.
func entry[T any](keys func(*T) []key) kind[T] {
	return kind[T]{schemaOf(keys(new(T))), func(v value) (read T) {
		v.mapping(keys(&read))
		return read
	}}
}

// listOf also takes a single word, as a list of one.
func listOf[T any](of kind[T]) kind[[]T] {
	list := schema{Types: []string{"array", "null"}, Items: &of.schema}
	if of.schema.Properties == nil {
		list = schema{AnyOf: []schema{list, of.schema}}
	}
	return kind[[]T]{list, func(v value) []T { return each(v, of.read) }}
}

func atLeastOne[T any](of kind[T], what string) kind[[]T] {
	list := checked(listOf(of), func(v value, items []T) {
		if len(items) == 0 {
			v.want(what)
		}
	})
	list.schema = schema{AnyOf: []schema{{Types: []string{"array"}, Items: &of.schema, MinItems: 1}, of.schema}}
	return list
}

func checked[T any](of kind[T], check func(value, T)) kind[T] {
	return kind[T]{of.schema, func(v value) T {
		read := of.read(v)
		check(v, read)
		return read
	}}
}

// converted leaves a value that has a fault alone.
func converted[From, To any](of kind[From], convert func(From) To) kind[To] {
	return kind[To]{of.schema, func(v value) (result To) {
		if read := of.read(v); v.err == nil {
			result = convert(read)
		}
		return result
	}}
}

// orOff reads "off" as the zero value.
func orOff[T any](of kind[T]) kind[T] {
	return kind[T]{schema{AnyOf: []schema{of.schema, {Enum: spellingsOfNo}, {Const: new(false)}}}, func(v value) (read T) {
		if !v.isOff() {
			read = of.read(v)
		}
		return read
	}}
}

func oneOf[Word ~string](choices ...Word) kind[Word] {
	spelt := lists.Map(choices, func(choice Word) string { return string(choice) })
	return kind[Word]{schema{Enum: spelt}, func(v value) Word { return Word(v.oneOf(spelt...)) }}
}

// either is true for the second of two words.
func either(no, yes string) kind[bool] {
	return converted(oneOf(no, yes), func(choice string) bool { return choice == yes })
}

func matching(pattern, what string) kind[string] {
	return kind[string]{textLike(pattern), func(v value) string { return v.matching(pattern, what) }}
}

// looseInEditors is for a pattern that only Go's regular expressions have.
func (k kind[T]) looseInEditors() kind[T] {
	k.schema = anyText
	return k
}

// withOneOf tells editors that an entry needs one of some keys.
func (k kind[T]) withOneOf(names ...string) kind[T] {
	k.schema.AnyOf = lists.Map(names, func(name string) schema { return schema{Required: []string{name}} })
	return k
}

func textLike(pattern string) schema {
	return schema{Types: []string{"string", "number"}, Pattern: "^(" + pattern + ")$"}
}

var (
	anyText  = schema{Types: []string{"string", "number"}}
	someText = textLike(".+")

	line        = kind[string]{anyText, value.text}
	word        = kind[string]{someText, value.word}
	prefix      = kind[string]{someText, value.prefix}
	filePath    = kind[string]{someText, value.path}
	pathPattern = kind[string]{someText, value.pathPattern}
	namePattern = kind[string]{someText, value.namePattern}
	cron        = kind[string]{someText, value.cron}
	expression  = kind[*regexp.Regexp]{someText, value.regexp}
	date        = kind[time.Time]{textLike(`\d{4}-\d\d-\d\d`), value.date}
	percent     = kind[float64]{textLike(`-?[0-9.]+%?`), value.percent}
	count       = kind[int]{schema{Types: []string{"integer"}, Minimum: new(0)}, value.count}
	boolean     = kind[bool]{schema{AnyOf: []schema{{Types: []string{"boolean"}}, {Enum: slices.Concat(spellingsOfYes, spellingsOfNo)}}}, value.boolean}
	duration    = kind[time.Duration]{schema{AnyOf: []schema{
		{Types: []string{"string"}, Pattern: `^(0|\d+d|(\d+d)?([\d.]+(h|m|s|ms))+)$`}, {Types: []string{"integer"}, Minimum: new(0), Maximum: new(0)},
	}}, value.duration}

	optionalCount = orOff(converted(count, func(n int) *int { return &n }))
	// filter also takes a list of keys, as one filter.
	filter = converted(listOf(word), func(keys []string) string { return strings.Join(keys, ",") })
)
