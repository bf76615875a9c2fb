package gate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/imagebump/imagebump/bumper/internal/choose"
	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/inferencex"
	"github.com/imagebump/imagebump/internal/lint"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/repo"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/tag"
	"github.com/imagebump/imagebump/internal/text"
)

// A source has SGLang's flags at each tag, as arguments of add_argument.
type source map[string][]string

func (s source) Tags(context.Context, string) ([]string, error) {
	return slices.Collect(maps.Keys(s)), nil
}

func (s source) Resolve(_ context.Context, _, revision string) (string, error) {
	if s[revision] == nil {
		return "", errors.New("no such revision")
	}
	return revision, nil
}

func (source) Contains(context.Context, string, string, string) (bool, error) { return false, nil }

func (s source) Extract(_ context.Context, _, commit string, q engine.Query) ([]byte, error) {
	code := "parser.add_argument(" + strings.Join(s[commit], ")\nparser.add_argument(") + ")\nclass Envs:\n  SGLANG_KEPT = EnvInt(0)\n"
	if commit == "v1.1" {
		code += "  SGLANG_OLD = EnvInt(0)\n"
	}
	const path = "python/sglang/srt/server_args.py"
	if q.Digest != nil {
		code = string(q.Digest(path, []byte(code)))
	}
	return q.Answer(map[string][]byte{path: []byte(code)}), nil
}

const alias = "'--old', action=DeprecatedAliasStoreAction, new_flag='--new'"

var versions = source{
	"v1.0":       {"'--tp'", "'--old'", "'--gone'"},
	"v1.1":       {"'--tp'", "'--old'", "'--gone'"},
	"v1.2":       {"'--tp'", "'--new'", "'--gone'", alias},
	"v1.3":       {"'--tp'", "'--new', choices=['1']", "'--quick', action='store_true'"},
	"v1.4":       {"'--tp'", "'--gone'"},
	"v1.5":       {"'--other'"},
	"2026-01-02": {"'--tp'"},
}

// A situation is some recipes, each "key tag" or "key tag target", and their files.
type situation struct {
	recipes []string
	script  string
	files   map[string]string
	env     Env
}

func (s situation) judge(t *testing.T) (said string, groups int) {
	fsys, targets := fstest.MapFS{"s/m_fp8_h200.sh": {Data: []byte(s.script)}}, map[string]string{}
	var master string
	for _, r := range s.recipes {
		head, more, _ := strings.Cut(r, "\n")
		words := append(strings.Fields(head), "")
		targets[words[0]] = words[2]
		master += fmt.Sprintf("%s:\n  image: lmsysorg/sglang:%s\n  model-prefix: m\n  precision: fp8\n  runner: h200\n  framework: %[1]s\n%[3]s\n", words[0], words[1], more)
	}
	fsys["configs/m.yaml"] = &fstest.MapFile{Data: []byte(master)}
	for name, text := range s.files {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	scanner := inferencex.NewReader(fsys, site.Selection{}, inferencex.Layout{Settings: []string{"C"}, Scripts: []string{"s"}, External: []string{"far/*"}, AgenticScenario: "agentic"})
	env, err := s.env, error(nil)
	if env.Pins, err = scanner.Pins([]string{"configs/m.yaml"}); err != nil {
		t.Fatal(err)
	}
	finder := repo.NewFinder(fsys, func(image string) string { return engine.Tracked().EngineOf(tag.ParseReference(image)) })
	for _, p := range env.Pins {
		finder.Attach(p, nil)
	}
	p := &env.Preflight
	p.Users = func(*site.File) []string { return nil }
	p.Library, p.Products = engine.NewLibrary(versions, nil), engine.Tracked()
	p.Scripts = func(having string) []*site.File {
		return lists.Where(finder.Scripts(), func(f *site.File) bool {
			return !strings.HasPrefix(f.Path, "s/") && strings.Contains(string(f.Data), having)
		})
	}
	moves := lists.Map(env.Pins, func(from *repo.Pin) Move {
		home := p.Products.Of(from.Image)
		c := choose.Choice{Status: choose.Current, From: choose.Pinned{Subject: choose.Subject{Image: from.Image}, Target: choose.Target{Tag: tag.Parse(from.Image.Tag), Product: home}}}
		if to := targets[from.Key]; to != "" {
			c.Status, c.Reason, c.To = choose.Update, "moves", &choose.Target{Tag: tag.Parse(to), Product: home}
		}
		return Pass(t.Context(), env, Move{Pin: from, Choice: c})
	})
	moves, changes := Group(env, moves)
	m := moves[0]
	said = fmt.Sprint(m.Reason, lists.Map(lint.Notes(m.Diagnostics), func(d lint.Diagnostic) reason.Code { return d.Rule }))
	if m.Moves() {
		return fmt.Sprint(said+" ", lists.Map(m.Edits, func(e site.Edit) string { return strings.TrimPrefix(e.New, "lmsysorg/sglang:") }), " ", m.Checked.EN), len(changes)
	}
	return said + " " + m.Message, len(changes)
}

func TestGates(t *testing.T) {
	type recipes = []string
	type files = map[string]string
	const companion, old, patch = "\n  additional-settings: [C=c.yaml]", "sglang serve --old 1", "patch -p1 -d /sgl-workspace/sglang < a\n"
	const container, nightly = "model: {container: 'lmsysorg/sglang:v1.1'}\n", "nightly-dev-20260101-abcdef12"
	a, today := recipes{"a v1.1 v1.3"}, time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)
	holding := func(h Hold) Env { return Env{Holds: InForce([]Hold{h}, nil, today)} }
	together := Env{Together: []repo.Filter{repo.NewFilter([]string{"a,b"}, nil)}}
	for name, c := range map[string]struct {
		situation
		want   string // With * for any text.
		groups int
	}{
		"nothing in the way":         {situation{recipes: recipes{"a v1.1 v1.3", "b v1.1 v1.3"}}, "moves[] [v1.3] *passes no flag*", 2},
		"a hold of a pin that stays": {situation{recipes: recipes{"a v1.1\n", "b v1.1"}, env: holding(Hold{Reason: "why"})}, "hold[] held by the config: why", 0},
		"a hold's last day":          {situation{recipes: a, env: holding(Hold{Until: today.Truncate(24 * time.Hour)})}, "hold[] *until 2026-01-02", 0},
		"a hold that has ended":      {situation{recipes: a, env: holding(Hold{Until: today.Add(-36 * time.Hour)})}, "moves*", 1},
		"a hold of its tag":          {situation{recipes: a, env: holding(Hold{Tags: "1.1"})}, "hold*", 0},
		"opt-in":                     {situation{recipes: recipes{"a v1.1 v1.3\n  multinode: true"}}, "opt-in*", 0},
		"opted in":                   {situation{recipes: recipes{"a v1.1 v1.3\n  multinode: true"}, env: Env{Include: []string{"multinode"}}}, "moves*", 1},

		"a companion":             {situation{recipes: recipes{a[0] + companion}, files: files{"c.yaml": container + "identity: {frameworks: {sglang: '1.1'}}"}}, "moves[not-read] [v1.3 v1.3 1.3]*", 1},
		"no companion":            {situation{recipes: recipes{a[0] + companion}}, "companion-missing*", 0},
		"one elsewhere":           {situation{recipes: recipes{a[0] + "\n  additional-settings: [C=far/c.yaml]"}}, "moves*", 1},
		"a broken one":            {situation{recipes: recipes{a[0] + companion}, files: files{"c.yaml": "a: ["}}, "companion-invalid*", 0},
		"one that differs":        {situation{recipes: recipes{"a v1.0 v1.3" + companion}, files: files{"c.yaml": container}}, "companion-mismatch*", 0},
		"shared, and both move":   {situation{recipes: recipes{a[0] + companion, "b v1.1 v1.3" + companion}, files: files{"c.yaml": container}}, "moves*", 1},
		"shared, and one stays":   {situation{recipes: recipes{a[0] + companion, "b v1.1" + companion}, files: files{"c.yaml": container}}, "shared-companion[not-read] it shares c.yaml with b, which stays; move both to one image*", 0},
		"shared, and they part":   {situation{recipes: recipes{a[0] + companion, "b v1.1 v1.2" + companion}, files: files{"c.yaml": container}}, "shared-companion*with b, which needs v1.2*", 0},
		"together":                {situation{recipes: recipes{a[0], "b v1.1 v1.2", "c v1.1 v1.2"}, env: together}, "moves*", 2},
		"together, and one stays": {situation{recipes: recipes{a[0], "b v1.1"}, env: together}, "together*with b, which stays; move both, or neither", 0},

		"flags that stay":                  {situation{recipes: a, script: "SGLANG_OLD=1 SGLANG_KEPT=1\nSGLANG_OLD=2 sglang serve --tp 1 --tp 2 --unknown"}, "moves[flag-rejected variable-unread] [v1.3] Checked 2 flags against v1.3*", 1},
		"a deprecated flag":                {situation{recipes: recipes{"a v1.1 v1.2"}, script: old + " --old 1"}, "moves[flag-deprecated] [v1.2]*", 1},
		"a repair":                         {situation{recipes: a, script: old}, "moves[flag-renamed] [v1.3 --new]*", 1},
		"a repair from the alias":          {situation{recipes: recipes{"a v1.2 v1.3"}, script: old}, "moves[flag-renamed]*", 1},
		"a value that does not fit":        {situation{recipes: a, script: "sglang serve --old 2"}, "flag-rejected*that alone would not mend it*", 0},
		"the new name is there":            {situation{recipes: recipes{"a v1.2 v1.3"}, script: old + " --new 1"}, "flag-rejected*that alone would not mend it*", 0},
		"in another command":               {situation{recipes: recipes{"a v1.2 v1.3"}, script: old + "\nsglang serve --new 1"}, "moves[flag-renamed]*", 1},
		"no successor":                     {situation{recipes: a, script: "sglang serve --gone"}, "flag-rejected*remove it, or go*v1.2 a*drop-rejected*", 0},
		"skipped":                          {situation{recipes: a, script: "sglang serve --gone", env: Env{Waivers: Waivers{SkipPreflight: true}}}, "moves[flag-rejected]*", 1},
		"skipped, and repairable":          {situation{recipes: a, script: old, env: Env{Waivers: Waivers{SkipPreflight: true}}}, "moves[flag-renamed]*", 1},
		"another engine's flag":            {situation{recipes: a, script: "sglang serve --tp 1\nvllm serve --gone"}, "moves[] *", 1},
		"a role's flag":                    {situation{recipes: recipes{a[0] + companion}, files: files{"c.yaml": "roles: {a: {args: {gone: 1}}}"}}, "flag-rejected*", 0},
		"a companion that is shared":       {situation{recipes: recipes{a[0] + companion, "b v1.1" + companion}, files: files{"c.yaml": "roles: {a: {args: {old: 1}}}"}}, "flag-rejected*b uses that file too*", 0},
		"very many repairs":                {situation{recipes: a, script: strings.Repeat(old+"\n", 11)}, "moves[" + strings.Repeat("flag-renamed ", 9) + "flag-renamed]*", 1},
		"only near the source":             {situation{recipes: recipes{"a v1.1 nightly-dev-20260102"}, script: old}, "moves[flag-rejected]*", 1},
		"a script that is shared":          {situation{recipes: recipes{a[0], "b v1.1"}, script: old}, "flag-rejected[] *b uses that file too*", 0},
		"shared with one that can":         {situation{recipes: recipes{a[0], "b v1.2"}, script: old}, "moves[flag-renamed]*", 1},
		"shared with one that moves":       {situation{recipes: recipes{a[0], "b v1.0 v1.2"}, script: old}, "moves[flag-renamed]*", 1},
		"shared with one that moves short": {situation{recipes: recipes{a[0], "b v1.0 v1.1"}, script: old}, "flag-rejected*", 1},
		"beside one with a companion":      {situation{recipes: recipes{a[0], "b v1.1" + companion}, script: old, files: files{"c.yaml": container}}, "moves[flag-renamed]*", 1},
		"no source":                        {situation{recipes: recipes{"a v1.1 v9.0"}, script: old}, "moves[] [v9.0] *not checked*no such revision*", 1},
		"a rearranged source":              {situation{recipes: recipes{"a v1.1 v1.5"}, script: old}, "moves*not checked*rearranged*", 1},
		"a script that is broken":          {situation{recipes: a, script: "if ("}, "moves*does not parse*", 1},
		"a gap":                            {situation{recipes: a, script: "sglang serve --tp 1 $MORE_ARGS"}, "moves[not-read] *only partly read*", 1},
		"a gap after a switch":             {situation{recipes: a, script: "sglang serve --quick $X"}, "moves[not-read] *only partly read*", 1},
		"an unknown value":                 {situation{recipes: a, script: "sglang serve --tp $X"}, "moves[] *Checked 1 flag*", 1},
		"a gap, and required":              {situation{recipes: a, script: "sglang serve --tp 1 $MORE_ARGS", env: Env{Preflight: Preflight{Settings: Settings{Required: true}}}}, "not-checked*$MORE_ARGS*", 0},
		"a client gets it too":             {situation{recipes: a, script: "A='--old 1'\nsglang serve $A\nclient $A"}, "flag-rejected*rename it to --new*", 0},
		"two are rejected":                 {situation{recipes: a, script: "sglang serve --gone --old 2"}, "flag-rejected*rejects --gone*v1.2 a*. Also: v1.3 rejects --old*", 0},
		"ignored":                          {situation{recipes: a, script: "# imagebump: ignore flag-rejected\nsglang serve \\\n --gone"}, "moves[] *", 1},
		"required":                         {situation{recipes: recipes{"a v1.1 v9.0"}, script: old, env: Env{Preflight: Preflight{Settings: Settings{Required: true}}}}, "not-checked*", 0},

		"a patch":                {situation{recipes: a, script: patch + "# v1.10"}, "moves[patched-engine not-read]*", 1},
		"a patch for the tag":    {situation{recipes: a, script: "# v1.1\n" + patch}, "patched-engine*", 0},
		"a patch for the commit": {situation{recipes: recipes{"a " + nightly + " v1.3"}, script: patch + "# abcdef1"}, "patched-engine*", 0},
		"mentions":               {situation{recipes: a, script: "# v1.1", files: files{"x.sh": "v1.1", "s/other.sh": "v1.1", "y.sh": "v1.0"}}, "moves[old-tag old-tag]*", 1},
		"Dynamo":                 {situation{recipes: recipes{a[0] + companion}, files: files{"c.yaml": "dynamo: {version: 1}"}}, "moves[dynamo not-read]*", 1},
	} {
		if got, groups := c.judge(t); !text.Matches(strings.NewReplacer("[", `\[`, "]", `\]`).Replace(c.want), got) || groups != c.groups {
			t.Errorf("%s: %s in %d changes, want %s in %d", name, got, groups, c.want, c.groups)
		}
	}
}

func TestHoldsOfTags(t *testing.T) {
	for pattern, want := range map[string]bool{"": false, "v1.2": true, "1.2": true, "v1.2-*": true, "v1.*2": false, "v1.3": false} {
		if got := InForce([]Hold{{Tags: pattern}}, nil, time.Time{}).OnTag("a", "v1.2-cu130"); (got != "") != want {
			t.Errorf("%q: %q", pattern, got)
		}
	}
}

func TestTheFamilyOfAPlainPin(t *testing.T) {
	for image, want := range map[string]string{
		"vllm/vllm-openai:v1.0": "vllm-openai", "lmsysorg/sglang:v1.0-cu130": "sglang-cu130", "lmsysorg/sglang:dev": "sglang-dev",
		"lmsysorg/sglang:nightly-dev-20260101-abcdef12": "sglang-nightly-dev", "a/b:v1.0-slim": "c-slim",
	} {
		reference := tag.ParseReference(image)
		home := engine.Tracked(engine.Further("a/b", "C")).Of(reference)
		m := Move{Pin: &repo.Pin{Plain: true}, Choice: choose.Choice{From: choose.Pinned{Target: choose.Target{Tag: home.Parse(reference.Tag), Product: home}}}}
		if got := m.Family(); got != want {
			t.Errorf("%s is of %s, want %s", image, got, want)
		}
	}
}
