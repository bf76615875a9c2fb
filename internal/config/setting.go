package config

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/yaml"
)

// A Setting is the effective value of one key, and where it comes from.
type Setting struct {
	Key    string `json:"key"`   // With dots, as in limits.open.
	Value  string `json:"value"` // As YAML on one line.
	Source string `json:"source"`
}

// record notes the keys of a mapping that has been read without a fault.
func (c *Config) record(from layer, mapping *yaml.Node, prefix string) {
	for _, pair := range mapping.Pairs {
		key := prefix + pair.Key
		isGroup := slices.ContainsFunc(c.Settings, func(s Setting) bool { return strings.HasPrefix(s.Key, key+".") })
		switch {
		case pair.Key == "<<":
			c.record(from, pair.Value, prefix)
		case pair.Value.Kind == yaml.Mapping || isGroup:
			c.record(from, pair.Value, key+".")
		default:
			c.set(Setting{key, flow(pair.Value), cmp.Or(from.name, fmt.Sprintf("%s:%d", from.file.Path, pair.Line))})
		}
	}
}

func (c *Config) set(setting Setting) {
	switch i := slices.IndexFunc(c.Settings, func(s Setting) bool { return s.Key == setting.Key }); {
	case i >= 0:
		c.Settings[i] = setting
	case setting.Key == "preset":
		c.Settings = slices.Insert(c.Settings, 0, setting)
	default:
		c.Settings = append(c.Settings, setting)
	}
}

// Include opts further kinds of recipe in, as the flag of that name does.
func (c *Config) Include(kinds []string) {
	if len(kinds) > 0 {
		c.Rules.Include = lists.Add(c.Rules.Include, kinds...)
		c.set(Setting{"include", "[" + strings.Join(c.Rules.Include, ", ") + "]", "--include"})
	}
}

var needsNoQuotes = regexp.MustCompile(`^[\w./][\w./*%-]*$`)

func flow(n *yaml.Node) string {
	switch {
	case n.Kind == yaml.Sequence:
		return "[" + strings.Join(lists.Map(n.Items, flow), ", ") + "]"
	case n.Kind == yaml.Mapping:
		return "{" + strings.Join(lists.Map(n.Pairs, func(p yaml.Pair) string { return p.Key + ": " + flow(p.Value) }), ", ") + "}"
	case needsNoQuotes.MatchString(n.Text()):
		return n.Text()
	}
	return strconv.Quote(n.Text())
}
