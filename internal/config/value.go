package config

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/imagebump/imagebump/internal/clock"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/memo"
	"github.com/imagebump/imagebump/internal/text"
	"github.com/imagebump/imagebump/internal/yaml"
)

// A decoder keeps the first fault, so that the table of keys needs no error checks.
type decoder struct {
	file *yaml.File
	err  error
}

// A value is a node of the config, with the name and the line that a fault cites.
type value struct {
	*decoder
	node *yaml.Node
	name string
	line int
}

func (v value) fail(problem string) {
	if v.err == nil {
		v.err = v.file.Errorf(v.line, "%s", text.Plain(problem))
	}
}

func (v value) want(what string) {
	if v.node.Kind == yaml.Scalar {
		what += fmt.Sprintf(", not %q", v.node.Value)
	}
	v.fail(cmp.Or(v.name, "the config") + " must be " + what)
}

// mapping takes an empty value for an empty mapping.
func (v value) mapping(known []key) {
	names := slices.Sorted(slices.Values(lists.Map(known, func(k key) string { return k.name })))
	if v.node.Kind != yaml.Mapping && v.node.Kind != yaml.Null {
		v.want("a mapping with the keys " + strings.Join(names, ", "))
	}
	seen := map[string]bool{}
	for _, pair := range v.node.Pairs {
		switch entry := v.of(pair); {
		case pair.Key == "<<":
		case !slices.Contains(names, pair.Key):
			entry.fail(fmt.Sprintf("unknown key %q; %s", entry.name, text.DidYouMean(pair.Key, names)))
		case seen[pair.Key]:
			entry.fail(fmt.Sprintf("duplicate key %q; keep one", entry.name))
		}
		seen[pair.Key] = true
	}
	for _, k := range known {
		if pair := v.node.Entry(k.name); pair.Value != nil && v.err == nil {
			k.read(v.of(pair))
		} else if k.isRequired {
			v.fail(fmt.Sprintf("this entry of %s has no %s; add it", v.name, k.name))
		}
	}
}

func (v value) of(pair yaml.Pair) value {
	return value{decoder: v.decoder, node: pair.Value, name: strings.TrimPrefix(v.name+"."+pair.Key, "."), line: pair.Line}
}

const longestList = 2000

// each reads a list. A single word stands for a list of one.
func each[T any](v value, read func(value) T) []T {
	if v.node.Kind == yaml.Mapping {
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
	if v.node.Kind == yaml.Mapping || v.node.Kind == yaml.Sequence {
		v.want("text; quote it if it begins with [ or {")
	}
	return text.Plain(strings.TrimSpace(v.node.Text()))
}

// word is text that is not empty.
func (v value) word() string { return v.matching(`.+`, "some text") }

// prefix is a word whose trailing space counts.
func (v value) prefix() string {
	v.word()
	return v.node.Text()
}

var compiled memo.Once[string, *regexp.Regexp]

func (v value) matching(pattern, what string) string {
	if !compiled.Get(`^(?:`+pattern+`)$`, regexp.MustCompile).MatchString(v.text()) {
		v.want(what)
	}
	return v.text()
}

func (v value) oneOf(choices ...string) string {
	choice := strings.ToLower(v.text())
	if !slices.Contains(choices, choice) {
		v.fail(fmt.Sprintf("%s cannot be %q; %s", v.name, v.text(), text.DidYouMean(choice, choices)))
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

// namePattern matches names, such as those of labels.
func (v value) namePattern() string {
	if !doublestar.ValidatePattern(v.word()) || strings.Contains(v.word(), "**") {
		v.want("a pattern in which * stands for any part of one name")
	}
	return v.word()
}

func (v value) regexp() *regexp.Regexp {
	pattern, err := regexp.Compile(v.word())
	if err != nil {
		v.want(fmt.Sprintf("a regular expression (%v)", err))
	}
	return pattern
}

// pathPattern is a pattern of paths, in which ** stands for any folders.
func (v value) pathPattern() string {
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
	if _, err := clock.ParseCron(v.text()); err != nil {
		v.want(fmt.Sprintf(`a cron pattern of minutes, such as "* 0-6 * * *" (%v)`, err))
	}
	return v.text()
}
