package bumper_test

import (
	"flag"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/config"
	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

const (
	master    = "configs/a-master.yaml"
	changelog = "perf-changelog.yaml"
	folder    = "benchmarks/multi_node/srt-slurm-recipes/"
	oldEntry  = "- config-keys:\n    - old\n  description:\n    - \"An old entry\"\n  pr-link: https://github.com/o/r/pull/1\n"

	vllm, vllmROCm     = "vllm/vllm-openai", "vllm/vllm-openai-rocm"
	sglang, sglangROCm = "lmsysorg/sglang", "lmsysorg/sglang-rocm"
)

var (
	must  = sandboxtest.Must
	today = sandboxtest.Today

	shaA, shaB, shaC = strings.Repeat("a1", 20), strings.Repeat("b2", 20), strings.Repeat("c3", 20)
)

// recipe spells one. Its family follows from its key up to the first dash.
func recipe(key, runner, image string, more ...string) string {
	prefix, _, _ := strings.Cut(key, "-")
	return fmt.Sprintf("%s:\n  image: %s\n  model-prefix: %s\n  precision: fp8\n  runner: %s\n  framework: f\n%s", key, image, prefix, runner, strings.Join(more, ""))
}

func withCompanions(names ...string) string {
	lines := "  multinode: true\n  scenarios:\n    fixed-seq-len:\n    - additional-settings:\n"
	for _, name := range names {
		lines += "      - CONFIG_FILE=" + name + "\n"
	}
	return lines
}

const agentic = "  scenarios:\n    agentic-coding: []\n"

// images spells tags of one repository, each as "tag [days-ago [architectures]]".
func images(repository string, tags ...string) (table string) {
	for _, tag := range tags {
		if !strings.Contains(tag, " ") {
			tag += " 30"
		}
		table += repository + ":" + tag + "\n"
	}
	return table
}

// files takes the recipes, and then paths and contents in turn.
func files(recipes string, more ...string) fstest.MapFS {
	fsys := fstest.MapFS{master: {Data: []byte(recipes)}, changelog: {Data: []byte(oldEntry)}}
	for i := 0; i < len(more); i += 2 {
		fsys[more[i]] = &fstest.MapFile{Data: []byte(more[i+1])}
	}
	return fsys
}

// A bench is a registry, and the rules with everything included.
type bench struct {
	*testing.T
	*sandbox.Sandbox
	rules  bumper.Rules
	hubOff bool
}

func newBench(t *testing.T, table string) *bench {
	b := &bench{T: t, Sandbox: sandboxtest.New(t, table), rules: classicRules()}
	b.rules.Include = []string{"agentic", "multinode"}
	return b
}

func (b *bench) client() bumper.Registry {
	options := sandboxtest.Options(b.Sandbox)
	if b.hubOff {
		options.HubURL = "off"
	}
	return sandboxtest.Client(b, options)
}

func (b *bench) load(fsys fstest.MapFS) *bumper.Tree {
	b.Helper()
	tree, err := bumper.Load(fsys, b.rules)
	must(b, err)
	return tree
}

func (b *bench) plan(fsys fstest.MapFS, filter ...string) *bumper.Plan {
	b.Helper()
	plan, err := b.load(fsys).Plan(b.Context(), b.client(), today, filter...)
	must(b, err)
	return plan
}

// verdict spells a result as "status reason [tag] [missing]".
func verdict(r bumper.Result) string {
	words := []string{string(r.Status), r.Reason}
	if name, _, _ := strings.Cut(r.Target, "@"); name != "" {
		words = append(words, name[strings.LastIndex(name, ":")+1:])
	}
	if r.Missing {
		words = append(words, "missing")
	}
	return strings.Join(words, " ")
}

func (b *bench) expect(plan *bumper.Plan, want ...string) {
	b.Helper()
	if len(plan.Recipes) != len(want) {
		b.Fatalf("got %d recipes, want %d", len(plan.Recipes), len(want))
	}
	for i, r := range plan.Recipes {
		if got := verdict(r); got != want[i] {
			b.Errorf("%s is %q (%s), want %q", r.Key, got, r.Message, want[i])
		}
	}
}

// edited returns the new contents by path.
func (b *bench) edited(plan *bumper.Plan) map[string]string {
	b.Helper()
	all, err := plan.Files()
	must(b, err)
	contents := map[string]string{}
	for _, file := range all {
		contents[file.Path] = string(file.New)
	}
	return contents
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

// The property tests are seeded, unless -rapid.seed names another.
func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}

// classicRules are those of the preset inferencex-classic.
func classicRules() bumper.Rules {
	empty := fstest.MapFS{}
	c, err := config.Load(config.Folder{Files: empty, Root: empty}, config.File{Path: "c.yaml", Data: []byte("preset: inferencex-classic")})
	if err != nil {
		panic(err)
	}
	return c.Rules
}
