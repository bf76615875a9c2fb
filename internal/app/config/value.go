package config

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/imagebump/imagebump/internal/base/markdown"
	"github.com/imagebump/imagebump/internal/base/steer"
	"github.com/imagebump/imagebump/internal/base/suggest"
	"github.com/imagebump/imagebump/internal/base/yamlfile"
)

// A decoder keeps the first fault, so that the table of keys needs no error checks.
type decoder struct {
	file *yamlfile.File
	err  error
}

// A value is a node of the config, with the name and the line that a fault cites.
type value struct {
	*decoder
	node *yamlfile.Node
	name string
	line int
}

// keys say how each key of a mapping is read.
type keys map[string]func(value)

func (v value) fail(problem string) {
	if v.err == nil {
		v.err = v.file.Errorf(v.line, "%s", markdown.Plain(problem))
	}
}

func (v value) want(what string) {
	if v.node.Kind == yamlfile.Scalar {
		what += fmt.Sprintf(", not %q", v.node.Value)
	}
	v.fail(cmp.Or(v.name, "the config") + " must be " + what)
}

// mapping takes an empty value for an empty mapping.
func (v value) mapping(known keys, required ...string) {
	names := slices.Sorted(maps.Keys(known))
	if v.node.Kind != yamlfile.Mapping && v.node.Kind != yamlfile.Null {
		v.want("a mapping with the keys " + strings.Join(names, ", "))
	}
	seen := map[string]bool{}
	for _, pair := range v.node.Pairs {
		entry := value{v.decoder, pair.Value, strings.TrimPrefix(v.name+"."+pair.Key, "."), pair.Line}
		switch {
		case pair.Key == "<<":
		case known[pair.Key] == nil:
			entry.fail(fmt.Sprintf("unknown key %q; %s", entry.name, suggest.Hint(pair.Key, names)))
		case seen[pair.Key]:
			entry.fail(fmt.Sprintf("duplicate key %q; keep one", entry.name))
		}
		seen[pair.Key] = true
	}
	for _, name := range names {
		if pair := v.node.Entry(name); pair.Value != nil && v.err == nil {
			known[name](value{v.decoder, pair.Value, strings.TrimPrefix(v.name+"."+name, "."), pair.Line})
		} else if slices.Contains(required, name) {
			v.fail(fmt.Sprintf("this entry of %s has no %s; add it", v.name, name))
		}
	}
}

const longestList = 2000

// each reads a list. A single word stands for a list of one.
func each[T any](v value, read func(value) T) []T {
	if v.node.Kind == yamlfile.Mapping {
		v.want(`a list; begin each entry with "- "`)
	}
	if len(v.node.List()) > longestList {
		v.fail(v.name + " has more than the limit of 2,000 items; shorten it, with * where that is allowed")
	}
	var items []T
	for _, item := range v.node.List() {
		if v.err == nil {
			items = append(items, read(value{v.decoder, item, v.name, cmp.Or(item.Line, v.line)}))
		}
	}
	return items
}

// text is one line, which may be empty.
func (v value) text() string {
	if v.node.Kind == yamlfile.Mapping || v.node.Kind == yamlfile.Sequence {
		v.want("text; quote it if it begins with [ or {")
	}
	return markdown.Plain(strings.TrimSpace(v.node.Text()))
}

// word is text that is not empty.
func (v value) word() string { return v.matching(`.+`, "some text") }

// prefix is a word whose trailing space counts.
func (v value) prefix() string {
	v.word()
	return v.node.Text()
}

func (v value) matching(pattern, what string) string {
	if !regexp.MustCompile(`^(?:` + pattern + `)$`).MatchString(v.text()) {
		v.want(what)
	}
	return v.text()
}

func (v value) oneOf(choices ...string) string {
	choice := strings.ToLower(v.text())
	if !slices.Contains(choices, choice) {
		v.fail(fmt.Sprintf("%s cannot be %q; %s", v.name, v.text(), suggest.Hint(choice, choices)))
	}
	return choice
}

var (
	spellingsOfYes = []string{"true", "on", "yes"}
	spellingsOfNo  = []string{"false", "off", "no"}
)

func (v value) isOff() bool { return slices.Contains(spellingsOfNo, strings.ToLower(v.text())) }

func (v value) boolean() bool {
	if !v.isOn() && !v.isOff() {
		v.want("true or false")
	}
	return v.isOn()
}

func (v value) count() int {
	n, _ := strconv.Atoi(v.matching(`\d{1,9}`, "a whole number, 0 or more"))
	return n
}

var withDays = regexp.MustCompile(`^(\d{1,4})d(\d.*)?$`)

func (v value) duration() time.Duration {
	days, rest := 0, v.text()
	if m := withDays.FindStringSubmatch(rest); m != nil {
		days, _ = strconv.Atoi(m[1])
		rest = cmp.Or(m[2], "0")
	}
	d, err := time.ParseDuration(rest)
	if err != nil || d < 0 {
		v.want("a duration such as 24h or 7d")
	}
	return time.Duration(days)*24*time.Hour + d
}

func (v value) date() time.Time {
	day, err := time.Parse(time.DateOnly, v.text())
	if err != nil {
		v.want("a date such as 2027-01-31")
	}
	return day
}

// path is within the repository.
func (v value) path() string {
	name := path.Clean(v.word())
	if !fs.ValidPath(name) || name == "." {
		v.want("a path within the repository, from its root")
	}
	return name
}

// glob checks a pattern in the syntax of [path.Match].
func (v value) glob(pattern string) string {
	if _, err := path.Match(pattern, ""); err != nil || strings.Contains(pattern, "**") {
		v.want("a pattern in which * stands for any part of one name")
	}
	return pattern
}

func (v value) regexp() *regexp.Regexp {
	pattern, err := regexp.Compile(v.word())
	if err != nil {
		v.want(fmt.Sprintf("a regular expression (%v)", err))
	}
	return pattern
}

// words is a list that is empty rather than nil, which would mean the default.
func (v value) words() []string { return append([]string{}, each(v, value.word)...) }

// deepGlob is a pattern of paths, in which ** stands for any folders.
func (v value) deepGlob() string {
	pattern := v.path()
	if !doublestar.ValidatePattern(pattern) {
		v.want("a pattern in which * stands for any part of one name, and ** for any folders")
	}
	return pattern
}

func (v value) isOn() bool { return slices.Contains(spellingsOfYes, strings.ToLower(v.text())) }

// percent reads the size of a fall, which people write with or without its signs.
func (v value) percent() float64 {
	n, _ := strconv.ParseFloat(strings.Trim(v.text(), "-%"), 64)
	if !(n > 0 && n <= 100) {
		v.want("a number above 0 and up to 100, such as 5 for 5%")
	}
	return n
}

func (v value) cron() string {
	if _, err := steer.ParsePattern(v.text()); err != nil {
		v.want(fmt.Sprintf(`a cron pattern of minutes, such as "* 0-6 * * *" (%v)`, err))
	}
	return v.text()
}
