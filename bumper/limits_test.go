package bumper_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

var numbered = sandboxtest.Numbered

const tooManyValues = "the limit of 3,000,000 values"

func TestAMasterThatWouldCostTooMuchIsRefused(t *testing.T) {
	t.Parallel()
	good, repeat := recipe("r", "h200", oldImage), strings.Repeat
	aliased := numbered(200, "r%d: {image: a/b, runner: h200, x: *a}\n")
	for name, c := range map[string]struct{ source, want string }{
		"a long key above a list":      {good + repeat("k", 100_000) + ":\n" + repeat("- a\n", 1000), "too long for so many values"},
		"a long key above brackets":    {good + "a: {" + repeat("k", 100_000) + ": [" + repeat("a, ", 1000) + "a]}", "too long for so many values"},
		"tags on tags":                 {good + "a: " + repeat("!t ", 300) + "x", "100 levels"},
		"entries near their limit":     {good + numbered(3, "a%d: ["+repeat("a,", 49_900)+"a]\n"), "1,500,000 tokens"},
		"aliases of a list of aliases": {".b: &b x\n.a: &a [" + repeat("*b, ", 20_000) + "x]\n" + aliased, tooManyValues},
		"aliases of a long text":       {".a: &a " + repeat("x", 500_000) + "\n" + aliased, tooManyValues},
		"aliases of a text to search":  {".a: &a " + repeat("x", 50_000) + "=/\n" + aliased, tooManyValues},
		"many images in one text":      {good + "  s: " + repeat("A=a/b ", 20_000), tooManyValues},
		"many companions":              {good + "  additional-settings:\n" + numbered(2001, "  - CONFIG_FILE=%d.yaml\n"), "2,000 companions"},
		"many images to be looked up":  {numbered(2001, "r%d: {runner: h200, image: \""+vllm+":v0.1.%[1]d\"}\n"), master + ":2001: the pins have more than the limit of 2,000"},
	} {
		if _, err := bumper.Load(files(c.source), classicRules()); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestACompanionThatWouldCostTooMuchHoldsItsRecipe(t *testing.T) {
	t.Parallel()
	b := editBench(t)
	companion := "base: &b [" + strings.Repeat("a, ", 10_000) + "a]\n" + numbered(200, "override_%d: *b\n")
	plan := b.plan(files(recipe("a", "gb200", oldImage, withCompanions("recipes/x.yaml"))+recipe("b", "h200", oldImage), folder+"x.yaml", companion))
	b.expect(plan, "held companion-invalid v0.21.0", moves)
	contains(t, plan.Recipes[0].Message, tooManyValues)
}

func TestFlagsThatAliasesMultiplyAreCounted(t *testing.T) {
	t.Parallel()
	companion := "roles:\n  r: &r\n    args:\n" + numbered(2000, "      k%d: false\n") + numbered(2000, "  r%d: *r\n") + "  last: {args: {flag: 1}}\n"
	tree, err := bumper.Load(files(recipe("a", "gb200", oldImage, withCompanions("recipes/x.yaml")), folder+"x.yaml", companion), classicRules())
	if must(t, err); tree.Passes("a", "--flag") {
		t.Error("all four million flags were read")
	}
}

func TestAChangelogThatWouldCostTooMuchIsRefused(t *testing.T) {
	t.Parallel()
	b, recipes := checkBench(t), recipe("r", "h200", oldImage)
	for added, want := range map[string]string{
		"- config-keys: [" + numbered(5001, "k%d, ") + "r]\n":                                                   "the limit on patterns and unknown keys",
		"- config-keys: [" + strings.Repeat("r*", 1000) + "]\n":                                                 "the limit on patterns and unknown keys",
		"- description: &d " + strings.Repeat("x", 500_000) + "\n" + strings.Repeat("- description: *d\n", 200): tooManyValues,
		"- a: &d " + strings.Repeat("x", 500_000) + "\n" + numbered(200, "  f%d: *d\n"):                         tooManyValues,
	} {
		findings, err := bumper.Check(t.Context(), b.client(), b.rules, bumper.Proposal{Base: files(recipes), Head: files(recipes, changelog, oldEntry+"\n"+added)})
		if got := fmt.Sprint(err, findings); !strings.Contains(got, want) {
			t.Errorf("%.40q: got %.200s, want %q", added, got, want)
		}
	}
}

func TestRepeatedRemarksAreCutShort(t *testing.T) {
	t.Parallel()
	b, recipes := editBench(t), recipe("r", "h200", oldImage)
	if warnings := b.load(files(strings.Repeat("# imagebump hold\n", 500) + recipes)).Warnings(); len(warnings) != 51 {
		t.Errorf("%d warnings, want 50 and a last word", len(warnings))
	}
	if n := strings.Count(b.plan(files(strings.Repeat("# "+oldImage+"\n", 500) + recipes)).Changes[0].Body()[0], "names the old tag"); n != 20 {
		t.Errorf("%d comments are named, want 20", n)
	}
	entry := strings.Replace(newEntry, "- r\n", "- r\n"+numbered(500, "  f%d: 1\n"), 1)
	b.expectFindings(bumper.Proposal{Base: files(recipes), Head: files(recipes, changelog, oldEntry+entry)}, slices.Repeat([]string{"warning changelog-invalid"}, 5)...)
}

func TestADoubtExplainsWhyNoPinWasFound(t *testing.T) {
	_, err := bumper.Load(fstest.MapFS{"a.yaml": {Data: []byte("image:\n  repository: " + vllm + "\n\ttag: v0.20.0\n")}}, plainRules())
	contains(t, fmt.Sprint(err), "no pins", "a.yaml:3: invalid YAML")
}

func TestAPlainFileThatIsNotWhollyReadIsWarnedOf(t *testing.T) {
	t.Parallel()
	const pin = "image: " + oldImage + "\n"
	for _, c := range []struct{ name, text, want string }{
		{"a.yaml", pin + "b:\n\tc: d\n", "a.yaml:3: invalid YAML: the line is indented with a tab; use spaces; until then it is read as text"},
		{"a.yaml", pin + "b: &b [" + strings.Repeat("a, ", 10_000) + "a]\n" + numbered(200, "c%d: {<<: *b}\n"), tooManyValues},
		{"a.sh", strings.Repeat("I="+oldImage+"\n", 5001), "a.sh is passed over"},
		{"a.yaml", "{{ if .a }}\n" + pin, ""},
		{"a.yaml.tpl", "%{ if a }\n\t" + pin, ""},
	} {
		tree, err := bumper.Load(fstest.MapFS{"b.yaml": {Data: []byte(pin)}, c.name: {Data: []byte(c.text)}}, plainRules())
		must(t, err)
		if got := strings.Join(tree.Warnings(), ""); !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%.40q: got %q, want %q", c.text, got, c.want)
		}
	}
}
