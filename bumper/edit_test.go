package bumper_test

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"github.com/imagebump/imagebump/bumper"
)

const (
	oldImage, newImage = vllm + ":v0.20.0", vllm + ":v0.21.0"
	moves              = "update newer-release v0.21.0"
)

func editBench(t *testing.T) *bench { return newBench(t, images(vllm, "v0.20.0", "v0.21.0")) }

// In these files OLD is a pin that must move, and KEEP the same text where it must not.
func spell(source, moved string) string {
	return strings.NewReplacer("OLD", moved, "KEEP", oldImage).Replace(source)
}

func TestOnlyTheTagChanges(t *testing.T) {
	b := editBench(t)
	for name, source := range map[string]string{
		"comments":  "r:\n  image: OLD     # note KEEP\n  runner: h200\nx: {} # keep\n",
		"documents": "---\nr: {image: OLD, runner: h200}\n...\n---\ns:\n  runner: H200\n  image: OLD",
		"quotes":    "a:\n  image: \"OLD\"\n  runner: h200\nb:\n  image: 'OLD'\n  runner: h200\nc:\n  image: OLD\n  runner: h200\n",
		"a BOM":     "\ufeffr:\n  image: OLD\n  runner: h200\n",
		"an anchor": "base: &b {image: OLD}\nr: {<<: *b, runner: h200}\ns: {<<: *b, runner: b200}\n",
		"one line":  "r: {note: KEEP, 注释: 中文, image: OLD, also: KEEP, runner: h200}\n",
		"next line": "r:\n  image:\n    # KEEP\n    OLD\n  runner: h200\n",
		"a block":   "r:\n  image: >-\n    OLD\n  runner: h200\n",
		"JSON":      "{\n  \"r\": {\"image\": \"OLD\", \"runner\": \"h200\"}\n}\n",
		"a prefix":  "r:\n  image: docker.io/OLD\n  runner: h200\n",
	} {
		if got, want := b.edited(b.plan(files(spell(source, oldImage))))[master], spell(source, newImage); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestHoweverAnEditorSavedIt(t *testing.T) {
	b := editBench(t)
	reg := b.client()
	rapid.Check(t, func(rt *rapid.T) {
		pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(rt, "choice") }
		source, indent := pick("", "---\n", "# 中文注释 KEEP\n\n"), pick(" ", "  ", "    ", "        ")
		for i := range rapid.IntRange(1, 6).Draw(rt, "recipes") {
			quote, pin := pick("", `"`, "'"), "OLD"
			comment := pick("", "  ", " # KEEP", "   # 镜像：KEEP 🚀", "\t# tab")
			if i > 0 && pick("moves", "moves", "held") == "held" {
				pin, comment = "KEEP", " # imagebump: hold"
			}
			image, runner := quote+pin+quote, pick("h200", "H200", "'cluster:h200-x'")
			switch pick("block", "block", "flow", "merge", "alias") {
			case "flow":
				source += fmt.Sprintf("r%d: {说明: \"KEEP\", image: %s, runner: %s}%s\n", i, image, runner, comment)
			case "merge":
				source += fmt.Sprintf(".t%d: &t%[1]d\n%simage: %s%s\nr%[1]d:\n%s<<: *t%[1]d\n%srunner: %[5]s\n", i, indent, image, comment, runner)
			case "alias":
				source += fmt.Sprintf("i%d: &i%[1]d %[3]s%s\nr%[1]d:\n%simage: *i%[1]d\n%srunner: %[5]s\n", i, indent, image, comment, runner)
			default:
				source += fmt.Sprintf("r%d:\n%snote: KEEP\n%[2]simage:%s%s%s\n%[2]srunner: %[6]s\n", i, indent, pick(" ", "   "), image, comment, runner)
			}
			source += pick("", "\n", "  \n", "---\n", "# KEEP\n")
		}
		source = pick("", "\ufeff") + strings.ReplaceAll(strings.TrimSuffix(source, pick("", "\n")), "\n", pick("\n", "\r\n"))
		tree, err := bumper.Load(files(spell(source, oldImage)), b.rules)
		if err != nil {
			rt.Fatalf("%v in %q", err, source)
		}
		plan, err := tree.Plan(t.Context(), reg, today)
		must(t, err)
		if got, want := b.edited(plan)[master], spell(source, newImage); got != want {
			rt.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestAnAnchorMovesForAllOrNone(t *testing.T) {
	b := editBench(t)
	fsys := files(spell("base: &b {image: OLD}\nr: {<<: *b, runner: h200}\ns: {<<: *b, runner: b200}\n", oldImage))
	if plan := b.plan(fsys); len(plan.Changes) != 1 || len(plan.Changes[0].Targets) != 2 {
		t.Errorf("got %+v, want one change for both recipes", plan.Changes)
	}
	b.expect(b.plan(fsys, "r"), "held shared-anchor v0.21.0")
}

func TestCompanions(t *testing.T) {
	const companion = "base:\n  model: {container: OLD}\n  identity:\n    container: {image: \"OLD\"}\n    frameworks: {vllm: VERSION, dynamo: 0.20.0}\n  frontend: {container_image: OLD} # KEEP\n  roles: {a: {container: other/image:v1}}\n"
	before, after := spell(strings.Replace(companion, "VERSION", "0.20.0", 1), oldImage), spell(strings.Replace(companion, "VERSION", "0.21.0", 1), newImage)
	one := func(names ...string) string { return recipe("a", "gb200", oldImage, withCompanions(names...)) }
	b := editBench(t)

	edited := b.edited(b.plan(files(one("recipes/x.yaml:override[0]", "recipes/alias.yaml"), folder+"x.yaml", before, folder+"alias.yaml", "model: {container: dynamo-vllm}", folder+"unnamed.yaml", before)))
	if edited[folder+"x.yaml"] != after || len(edited) != 3 {
		t.Errorf("got %q", edited)
	}
	plan := b.plan(files(one("recipes/x.yaml"), folder+"x.yaml", strings.Replace(before, "vllm: 0.20.0", "vllm: 0.19.1", 1)))
	contains(t, b.edited(plan)[folder+"x.yaml"], "vllm: 0.19.1")
	contains(t, plan.Changes[0].Body()[0], "`identity.frameworks.vllm`")

	b.expect(b.plan(files(one("recipes/x.yaml", "recipes/absent.yaml"), folder+"x.yaml", before)), "held companion-missing v0.21.0")
	b.expect(b.plan(files(one("recipes/x.yaml"), folder+"x.yaml", after)), "held companion-mismatch v0.21.0")
	escaping := files(one("../x.yaml", "recipes/link.yaml"))
	escaping[folder+"link.yaml"] = &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte("/etc/hostname")}
	b.expect(b.plan(escaping), "held companion-missing v0.21.0")

	sharing := files(one("recipes/x.yaml")+recipe("b", "gb300", oldImage, withCompanions("recipes/x.yaml")), folder+"x.yaml", before)
	if plan = b.plan(sharing); len(plan.Changes) != 1 || b.edited(plan)[folder+"x.yaml"] != after {
		t.Errorf("recipes that share a file make %d changes", len(plan.Changes))
	}
	b.expect(b.plan(sharing, "a"), "held shared-companion v0.21.0")
}

func TestTheChangelogOnlyGrows(t *testing.T) {
	const entry = "- config-keys:\n    - r\n  description:\n    - \"Update vLLM image from v0.20.0 to v0.21.0\"\n  pr-link: PRLINK_PLACEHOLDER\n"
	crlf := func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }
	unended := strings.TrimSuffix(oldEntry, "\n")
	b := editBench(t)
	for old, added := range map[string]string{
		oldEntry:            "\n" + entry,
		unended:             "\n\n" + entry,
		unended + "  \n":    "\n" + entry,
		oldEntry + "\n":     entry,
		crlf(oldEntry):      crlf("\n" + entry),
		"\ufeff" + oldEntry: "\n" + entry,
		"":                  entry,
	} {
		all, err := b.plan(files(recipe("r", "h200", oldImage), changelog, old)).Files()
		must(t, err)
		if got := all[len(all)-1]; string(got.New) != old+added || (got.Warning != "") != (old == unended) {
			t.Errorf("%q becomes %q, with the warning %q", old, got.New, got.Warning)
		}
	}
	contains(t, b.edited(b.plan(files(recipe("r", "h200", oldImage, agentic))))[changelog], "  scenario-type:\n    - agentic-coding\n  description:")
	_, err := b.plan(files(recipe("r", "h200", oldImage), changelog, "entries: []\n")).Files()
	contains(t, fmt.Sprint(err), changelog+": an entry cannot be appended")
}

func TestBadFilesNameTheirCause(t *testing.T) {
	good, bomb := recipe("r", "h200", oldImage), "a0: &a0 [x, x]\n"
	for i := 1; i < 60; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	for source, want := range map[string]string{
		good + "s:\n  image: [\n":                         master + ":8: invalid YAML",
		good + good:                                       master + `:7: duplicate recipe "r"`,
		good + "  image: a/b:v1\n":                        master + ":7: duplicate image",
		good + "s:\n\timage: a\n":                         master + ":8: invalid YAML: the line is indented with a tab",
		good + "s:\n  a:\u00a0b\n  c: d\n":                master + ":8: invalid YAML: the line has a no-break",
		good + "s:\n  a：b\n  c: d\n":                      master + ":8: invalid YAML: the key ends in a full-width colon",
		"a:\n" + strings.Repeat("  k: v\n", 20_000):       master + ":10002: one mapping has more than the limit of 10,000 keys",
		"a: [" + strings.Repeat("b,", 300_000):            "100,000 tokens",
		strings.Repeat("\n", 15<<20):                      "500,000 lines",
		strings.Repeat("- a\n", 30_000):                   "20,000 entries",
		"a: " + strings.Repeat("b", 3<<20):                "2 MiB",
		"a:\n  b: [\n" + strings.Repeat("k: v\n", 15_000): master + ":2: invalid YAML",
		"<<<<<<< HEAD\n" + good:                           master + ":1: a merge-conflict marker",
		"\xff\xfer\x00:\x00":                              "UTF-16",
		"a: " + strings.Repeat("[", 100_000):              "100 levels",
		strings.Repeat("#", 16<<20+1):                     "16 MiB",
		bomb:                                              "no recipes in " + master,
	} {
		_, err := bumper.Load(files(source), classicRules())
		contains(t, fmt.Sprint(err), want)
	}
	b := editBench(t)
	b.expect(b.plan(files(bomb+good+"  scenarios: {fixed-seq-len: *a59}\n")), moves)
}

func TestSettingsAndOddCompanions(t *testing.T) {
	b := editBench(t)
	source := recipe("a", "gb200", "OLD", withCompanions("recipes/x.yaml"), "      - PREFILL_IMAGE=OLD\n      - CLIENT_IMAGE=a/b:v1\n") + recipe("b", "h200", "OLD")
	if got := b.edited(b.plan(files(spell(source, oldImage), folder+"x.yaml", "a: b")))[master]; got != spell(source, newImage) {
		t.Errorf("got %s", got)
	}
	b.expect(b.plan(files(spell(source, oldImage), folder+"x.yaml", "a: [")), "held companion-invalid v0.21.0", moves)
	absent := b.plan(files(spell(source, oldImage)))
	contains(t, absent.Recipes[0].Message, "companions.external")
	b.rules.Layout.External = []string{"recipes/**"}
	b.expect(b.plan(files(spell(source, oldImage))), moves, moves)

	// A file that spells no image ties nothing, and each recipe has the blocks that it selects.
	sharing := recipe("a", "gb200", oldImage, withCompanions("recipes/x.yaml:override_a")) + recipe("b", "gb200", newImage, withCompanions("recipes/x.yaml:override_b"))
	for _, companion := range []string{"name: x", "base: {model: {container: " + newImage + "}}\noverride_a: {model: {container: " + oldImage + "}}\noverride_b: {}"} {
		b.expect(b.plan(files(sharing, folder+"x.yaml", companion)), moves, "current up-to-date")
	}
}

func TestRecipesThatGoTogether(t *testing.T) {
	b := editBench(t)
	b.rules.Together = []string{"a,b"}
	if plan := b.plan(files(recipe("a", "h200", oldImage) + recipe("b", "b200", oldImage) + recipe("c", "b200", oldImage))); len(plan.Changes) != 2 {
		t.Errorf("got %+v", plan.Changes)
	}
	b.expect(b.plan(files(recipe("a", "h200", oldImage)+recipe("b", "b200", oldImage+" # imagebump: hold"))), "held together v0.21.0", "held hold v0.21.0")
}
