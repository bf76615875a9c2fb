package config_test

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/gitops"
	"github.com/imagebump/imagebump/internal/config"
	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
	"github.com/imagebump/imagebump/internal/text"
	"github.com/imagebump/imagebump/internal/verdict"
)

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
	c, err := load(source, classicTree)
	must(t, err)
	return c
}

func TestEveryKey(t *testing.T) {
	lastDay := time.Date(2027, 1, 31, 0, 0, 0, 0, time.UTC)
	want := config.Config{
		Preset: config.Classic,
		Rules: bumper.Rules{
			Layout: parse(t, "").Rules.Layout, EntryFields: parse(t, "").Rules.EntryFields, Conventions: text.Conventions{Style: "classic", Languages: []string{"zh"}},
			Files: []string{"recipes/*.yml"}, Include: []string{"agentic"}, MinAge: 36 * time.Hour, Placeholder: "XXX",
			Holds:   []bumper.Hold{{Recipes: "*-ab", Reason: "a study", Until: lastDay}, {Recipes: "b200", Reason: "a study", Until: lastDay}, {Tags: "v1.*"}, {Tags: "v2.*"}},
			Runners: []engine.Machine{{SKU: "mi450x", Archs: []string{"amd64"}, GPU: "rocm", Token: "mi45x"}},
			Images:  []engine.Listed{{Repository: "nvcr.io#nvidia/trt", Name: "TensorRT-LLM"}},
		},
		Policy: gitops.Policy{
			Limits:     gitops.Limits{MaxOpen: 3},
			Signatures: []verdict.Signature{{Pattern: regexp.MustCompile("NCCL.*"), Cause: "cluster", Advice: text.Phrase{EN: "Wait.", ZH: "请稍候。"}}},
			Labels:     []string{"images"}, Reviewers: []string{"org/team"}, Draft: true, Voice: text.Voice{Languages: []string{"zh"}},
			Results: parse(t, "").Policy.Results, UseCommand: "/use", UnusableLabels: []string{"agentx-fast", "evals-only"},
			Regression: verdict.Limits{Throughput: 5, Accuracy: 2, Point: 10, Latency: 10, Tail: 20, Errors: 2},
		},
	}
	want.Policy.SweepLabel, want.Policy.SweepJobs, want.Policy.SweepGates = "bench", []string{"gpu "}, []string{"prepare"}
	for _, source := range []string{everything, "\ufeff---" + strings.ReplaceAll(everything, "\n", "\r\n")} {
		if diff := cmp.Diff(want, parse(t, source), cmp.Transformer("text", (*regexp.Regexp).String), withoutSettings); diff != "" {
			t.Error(diff)
		}
	}
}

func TestTheseGiveTheDefaults(t *testing.T) {
	want := parse(t, "preset: inferencex-classic")
	if want.Policy.MaxOpen != 10 || want.Rules.Changelog != "perf-changelog.yaml" {
		t.Errorf("the preset is %+v", want)
	}
	for _, source := range []string{"", "# Nothing yet.\n", "---\n", "holds:\nlimits:\n"} {
		if diff := cmp.Diff(want, parse(t, source), withoutSettings); diff != "" {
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
		"images: [{repository: 'ghcr.io/a/b:v1'}]":            "without a tag",
		"sweep: {signatures: [{pattern: (, cause: image}]}":   "a regular expression",
		"pull-request:\n  labels: [a, Full-Sweep-Fail-Fast]":  "c.yaml:2: pull-request.labels has the sweep label",
		"pull-request:\n  title-prefix: [bot] bump\n  draft:": "c.yaml:2: invalid YAML",
	}
	all["together: ["+strings.Repeat("a, ", 2000)+"a]"] = "c.yaml:1: together has more than the limit of 2,000 items"
	all["holds:\n- {recipes: ["+strings.Repeat("a, ", 50)+"a], tags: ["+strings.Repeat("b, ", 50)+"b]}"] = "c.yaml:2: the holds name more than the limit"
	maps.Copy(all, faults)
	for source, want := range all {
		if _, err := load(source, classicTree); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q gives %v, want %s", source, err, want)
		}
	}
}

func TestTheSchemaJudgesAsTheCodeDoes(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	generated, err := jsonschema.UnmarshalJSON(bytes.NewReader(config.Schema()))
	must(t, err)
	must(t, compiler.AddResource("schema.json", generated))
	schema, err := compiler.Compile("schema.json")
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

}

func TestTheManualHasEveryKey(t *testing.T) {
	sandboxtest.Generated(t, "docs/configuration.md", "keys", config.Reference())
}

var withoutSettings = cmp.Options{cmpopts.IgnoreFields(config.Config{}, "Settings"), cmpopts.IgnoreUnexported(gitops.Limits{})}

func tree(paths ...string) config.Folder {
	fsys := fstest.MapFS{}
	for _, path := range paths {
		fsys[path] = &fstest.MapFile{Data: []byte("r: {image: a/b:1, runner: h200}")}
	}
	return config.Folder{Files: fsys, Root: fsys}
}

var classicTree = tree("configs/a-master.yaml", "recipes/a.yml")

func load(source string, folder config.Folder) (config.Config, error) {
	return config.Load(folder, config.File{Path: "c.yaml", Data: []byte(source)})
}

func TestTheFilesChooseThePreset(t *testing.T) {
	const master, log = "configs/a-master.yaml", "perf-changelog.yaml"
	moved := tree("inferencex-e2e/"+master, "inferencex-e2e/"+log)
	within := config.Folder{Files: tree(master, log).Files, Root: moved.Root, Prefix: "inferencex-e2e/"}
	for _, c := range []struct {
		source string
		folder config.Folder
		want   string // The preset, the first pattern and the changelog.
	}{
		{"", tree(master), "inferencex-classic configs/*-master.yaml " + log},
		{"", tree(".github/" + master), "inferencex-classic configs/*-master.yaml " + log},
		{"", moved, "inferencex inferencex-e2e/configs/*-master.yaml inferencex-e2e/" + log},
		{"", within, "inferencex configs/*-master.yaml " + log},
		{"preset: inferencex", tree(master, log), "inferencex configs/*-master.yaml " + log},
		{"files: inferencex-e2e/configs/*.yaml", moved, "inferencex-classic inferencex-e2e/configs/*.yaml " + log},
		{"{files: configs/*.yaml, changelog: " + log + "}", moved, "inferencex inferencex-e2e/configs/*.yaml inferencex-e2e/" + log},
	} {
		got, err := load(c.source, c.folder)
		must(t, err)
		if said := fmt.Sprint(got.Preset, " ", got.Rules.Files[0], " ", got.Rules.Changelog); said != c.want {
			t.Errorf("%q gives %s, want %s", c.source, said, c.want)
		}
	}
}

func TestTheRepositorysHoldsSurviveASubfoldersConfig(t *testing.T) {
	c, err := config.Load(classicTree, config.File{Path: "root", Data: []byte("{holds: [{recipes: a}], dashboard: off}")}, config.File{Path: "own", Data: []byte("holds: [{recipes: b}]")})
	if must(t, err); len(c.Rules.Holds) != 2 || !c.Dashboard {
		t.Errorf("got %+v", c)
	}
}

// What `imagebump config` prints must read back as the same config.
func TestSettingsSpellTheConfig(t *testing.T) {
	for _, source := range append(lists.Map(config.Presets, func(name string) string { return "preset: " + name }), everything) {
		want, spelt, group := parse(t, source), "", ""
		for _, s := range want.Settings {
			if parent, key, nested := strings.Cut(s.Key, "."); nested {
				if parent != group {
					spelt += parent + ":\n"
				}
				group, s.Key = parent, "  "+key
			}
			spelt += s.Key + ": " + s.Value + "\n"
		}
		if diff := cmp.Diff(want, parse(t, spelt), cmp.Transformer("text", (*regexp.Regexp).String), withoutSettings); diff != "" {
			t.Error(diff)
		}
	}
}
