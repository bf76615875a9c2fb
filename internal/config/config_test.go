package config_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/gitops"
	"github.com/imagebump/imagebump/internal/config"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

const templates = "../scaffold/templates/"

var must = sandboxtest.Must

// Users keep their configs for good, so this text must always read the same.
const everything = `
files: recipes/*.yml
changelog: off
include: [agentic]
min-age: 1d12h
nightly-interval: 0
limits: {open: 3, per-sku: 0}
sweep:
  label: bench
  canary: false
  other-labels: []
  jobs: ["gpu "]
  gates: [prepare]
  signatures: [{pattern: "NCCL.*", cause: cluster, advice: Wait., advice-zh: 请稍候。}]
dashboard: false
pull-request: {title-prefix: "", placeholder: XXX, languages: [zh], labels: [images], reviewers: [org/team], draft: true}
holds:
  - {recipes: ["*-ab", b200], reason: a study, until: 2027-01-31}
  - {tags: [v1.*, v2.*]}
runners: [{sku: MI450X, arch: amd64, gpu: rocm, token: mi45x}]
images: [{repository: "nvcr.io#nvidia/trt", name: TensorRT-LLM}]
`

func parse(t *testing.T, source string) config.Config {
	t.Helper()
	c, err := config.Parse("c.yaml", []byte(source))
	must(t, err)
	return c
}

func TestEveryKey(t *testing.T) {
	want := config.Config{
		Rules: bumper.Rules{
			Files: []string{"recipes/*.yml"}, Include: []string{"agentic"}, MinAge: 36 * time.Hour, Placeholder: "XXX", Languages: []string{"zh"},
			Holds:   []bumper.Hold{{Recipes: "*-ab,b200", Reason: "a study", Until: time.Date(2027, 1, 31, 0, 0, 0, 0, time.UTC)}, {Tags: "v1.*"}, {Tags: "v2.*"}},
			Runners: []bumper.Runner{{SKU: "mi450x", Arch: "amd64", GPU: "rocm", Token: "mi45x"}},
			Images:  []bumper.Repository{{Repository: "nvcr.io#nvidia/trt", Name: "TensorRT-LLM"}},
		},
		Policy: gitops.Policy{
			MaxOpen: 3, SweepLabel: "bench", SweepJobs: []string{"gpu "}, SweepGates: []string{"prepare"},
			Signatures: []gitops.Signature{{Pattern: regexp.MustCompile("NCCL.*"), Cause: "cluster", Advice: "Wait.", AdviceZH: "请稍候。"}},
			Labels:     []string{"images"}, Reviewers: []string{"org/team"}, Draft: true, Languages: []string{"zh"},
		},
	}
	for _, source := range []string{everything, "\ufeff---" + strings.ReplaceAll(everything, "\n", "\r\n")} {
		if diff := cmp.Diff(want, parse(t, source), cmp.Transformer("text", (*regexp.Regexp).String)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestTheseGiveTheDefaults(t *testing.T) {
	template, err := os.ReadFile(templates + "imagebump.yaml")
	must(t, err)
	for _, source := range []string{"", "# Nothing yet.\n", "---\n", "holds:\nlimits:\n", string(template)} {
		if diff := cmp.Diff(config.Default(), parse(t, source)); diff != "" {
			t.Errorf("%.40q: %s", source, diff)
		}
	}
}

// faults are those that the schema finds too.
var faults = map[string]string{
	"\nmin_age: 1h":                     `c.yaml:2: unknown key "min_age"; did you mean "min-age"?`,
	"min-age: 3":                        `c.yaml:1: min-age must be a duration such as 24h or 7d, not "3"`,
	"min-age: -1h":                      "must be a duration",
	"limits: 5":                         "limits must be a mapping with the keys open, per-sku",
	"limits:\n  open: -1":               "c.yaml:2: limits.open must be a whole number",
	"include:\n- agentic\n- multi-node": `c.yaml:3: include cannot be "multi-node"; did you mean "multinode"?`,
	"dashboard: maybe":                  "must be true or false",
	"files: []":                         "at least one pattern",
	"holds: {recipes: a}":               "holds must be a list",
	"holds: [{reason: none}]":           "this hold names nothing",
	"holds: [{tags: a, until: soon}]":   "must be a date",
	"runners: [{sku: x, gpu: cuda}]":    "has no arch",
	"pull-request: {title-prefix: [x]}": "quote it",
	"pull-request: {languages: []}":     "en, zh or both",
	"pull-request: {placeholder: a b}":  "must be one word",
	"- a":                               "the config must be a mapping",
}

func TestFaults(t *testing.T) {
	all := map[string]string{
		"dashboard: true\ndashboard: false":                   `c.yaml:2: duplicate key "dashboard"`,
		"dashboard: true\n---\nmin-age: 1h":                   "c.yaml:3: the config has a second YAML document",
		"changelog: ../log.yaml":                              "within the repository",
		"files: ['configs/**/*.yaml']":                        "any part of one name",
		"images: [{repository: 'ghcr.io/a/b:v1'}]":            "without a tag",
		"sweep: {signatures: [{pattern: (, cause: image}]}":   "a regular expression",
		"pull-request:\n  labels: [a, Full-Sweep-Fail-Fast]":  "c.yaml:2: pull-request.labels has the sweep label",
		"pull-request:\n  title-prefix: [bot] bump\n  draft:": "c.yaml:2: invalid YAML",
	}
	maps.Copy(all, faults)
	for source, want := range all {
		if _, err := config.Parse("c.yaml", []byte(source)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q gives %v, want %s", source, err, want)
		}
	}
}

type schemaNode struct {
	Properties map[string]schemaNode
	Items      *schemaNode
	Default    json.RawMessage
}

func TestTheSchemaIsInStepWithTheCode(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(templates + "imagebump.schema.json")
	must(t, err)
	validate := func(source string) error {
		asJSON, err := yaml.YAMLToJSON([]byte(source))
		must(t, err)
		document, err := jsonschema.UnmarshalJSON(bytes.NewReader(asJSON))
		must(t, err)
		return schema.Validate(document)
	}
	must(t, validate(everything))
	for source := range faults {
		if validate(source) == nil {
			t.Errorf("the schema accepts %q", source)
		}
	}

	data, err := os.ReadFile(templates + "imagebump.schema.json")
	must(t, err)
	manual, err := os.ReadFile("../../docs/configuration.md")
	must(t, err)
	var root schemaNode
	must(t, json.Unmarshal(data, &root))
	var visit func(node schemaNode, around string)
	visit = func(node schemaNode, around string) {
		if node.Default != nil && !cmp.Equal(config.Default(), parse(t, fmt.Sprintf(around, node.Default))) {
			t.Errorf("%s is not the default", fmt.Sprintf(around, node.Default))
		}
		if node.Items != nil {
			visit(*node.Items, fmt.Sprintf(around, "[%s]"))
		}
		if node.Properties == nil {
			return
		}
		// The code names all its keys when it meets one that is like none of them.
		_, err := config.Parse("c.yaml", fmt.Appendf(nil, around, "{zzzzzzzzzzzz: 1}"))
		if want := "use one of " + strings.Join(slices.Sorted(maps.Keys(node.Properties)), ", "); !strings.HasSuffix(fmt.Sprint(err), want) {
			t.Errorf("the code says %v, and the schema %s", err, want)
		}
		for key, child := range node.Properties {
			if !bytes.Contains(manual, []byte(key+"`")) {
				t.Errorf("the manual lacks the key %s", key)
			}
			visit(child, fmt.Sprintf(around, "{"+key+": %s}"))
		}
	}
	visit(root, "%s")
}
