// Package config reads the config file, strictly: an unknown key or a bad value
// is an error with its line and a suggestion. Each key is stated once, in keys.go,
// and the JSON Schema and the manual's table are made from that.
package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/gitops"
)

// Kinds are the kinds of recipe that are opt-in.
var Kinds = []string{"agentic", "multinode", "atom", "trtllm"}

// A Config is all that a repository can set.
type Config struct {
	Preset    string
	Rules     bumper.Rules
	Policy    gitops.Policy
	Dashboard bool
	Settings  []Setting // The same again, for people.
}

func (c *Config) read(v value) {
	v.mapping(c.keys())
	if slices.ContainsFunc(c.Policy.Labels, func(label string) bool { return strings.EqualFold(label, c.Policy.SweepLabel) }) {
		v.line = cmp.Or(v.node.Get("pull-request").Entry("labels").Line, v.line)
		v.fail("pull-request.labels has the sweep label, which must be added last; remove it here")
	}
}
