package main

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

const (
	sglang = "lmsysorg/sglang"
	script = "benchmarks/single_node/fixed_seq_len/m_fp8_h200.sh"
	launch = "#!/bin/bash\nexport SGLANG_OLD=1\npython3 -m sglang.launch_server --tp 8 --graph-size 4 &\nclient --graph-size 9\n"
)

func sglangRecipe(key, tag string, more ...string) string {
	return fmt.Sprintf("%s:\n  image: %s:%s\n  model-prefix: m\n  precision: fp8\n  framework: sglang\n  runner: h200\n%s\n", key, sglang, tag, strings.Join(more, ""))
}

// An engineWorld has three versions of an engine's source. The second makes
// --graph-size an alias, and the third drops it, --gone and a variable.
type engineWorld struct {
	*world
	source  string
	commits []string
}

func newEngineWorld(t *testing.T, config string, files sandbox.Files, last ...string) engineWorld {
	const path, variables = "python/sglang/srt/server_args.py", "python/sglang/srt/environ.py"
	add := func(arguments ...string) string {
		return "parser.add_argument(" + strings.Join(arguments, ")\nparser.add_argument(") + ")\n"
	}
	all := sandbox.Files{master: sglangRecipe("a", "v0.5.12"), script: launch, changelog: oldEntry, settings: config}
	maps.Copy(all, files)
	w := engineWorld{world: worldOf(t, sandboxtest.New(t, sglang+":v0.5.12 60\n"+sglang+":v0.5.14 40\n"+sglang+":v0.5.18 20\n"), all), source: t.TempDir()}
	var err error
	w.commits, err = sandbox.Publish(w.source, "sgl-project/sglang",
		sandbox.Version{Tag: "v0.5.12", At: w.Clock.Now(), Files: sandbox.Files{path: add("'--tp-size'", "'--gone', action='store_true'", "'--graph-size'"), variables: "class Envs:\n  SGLANG_OLD = EnvInt(0)\n"}},
		sandbox.Version{Tag: "v0.5.14", At: w.Clock.Now(), Files: sandbox.Files{path: add("'--tp-size'", "'--gone', action='store_true'", "'--graph-size-decode'", "'--graph-size', action=DeprecatedAliasStoreAction, new_flag='--graph-size-decode'")}},
		sandbox.Version{Tag: "v0.5.18", At: w.Clock.Now(), Files: sandbox.Files{path: add("'--tp-size'", "'--graph-size-decode'", "'--graph-size-prefill'") + strings.Join(last, ""), variables: "class Envs:\n  SGLANG_NEW = EnvInt(0)\n"}})
	must(t, err)
	must(t, w.HostSource(w.source))
	w.variables["IMAGEBUMP_SOURCE_URL"], w.variables["IMAGEBUMP_CACHE_DIR"] = w.URL(sandbox.Source), t.TempDir()
	return w
}

func TestARenamedFlagIsRepaired(t *testing.T) {
	w := newEngineWorld(t, "", nil)
	repaired := strings.Replace(launch, "--graph-size 4", "--graph-size-decode 4", 1)
	contains(t, w.execute(t.Context(), "explain", "a").stdout, "2 flags against v0.5.18", "--graph-size-decode", "SGLANG_OLD")
	w.neverSwept("run")
	p := w.pull(1)
	same(t, repaired, w.Read(p.Head, script))
	contains(t, p.Body, "2 flags against v0.5.18", "`--graph-size-decode`", "SGLANG_OLD", "已改为")
	contains(t, w.Read(p.Head, changelog), "--graph-size-decode")

	w.Commit(sandbox.Main, "Tune", sandbox.Files{script: "# Tuned.\n" + launch})
	w.appendEntry()
	w.run("a rebuild conflict")
	same(t, "# Tuned.\n"+repaired, w.Read(w.pull(1).Head, script))
}

func TestWhatPreflightHolds(t *testing.T) {
	slow(t)
	const companion = "benchmarks/multi_node/srt-slurm-recipes/a.yaml"
	const patch = "patch -p1 -d /sgl-workspace/sglang < fix.diff\n"
	withCompanion := sglangRecipe("a", "v0.5.12", "  additional-settings: [CONFIG_FILE=recipes/a.yaml]\n")
	for name, c := range map[string]struct {
		config       string
		files        sandbox.Files
		reason, says string
	}{
		"no successor":                  {"", sandbox.Files{script: "sglang serve \\\n --gone"}, "flag-rejected", script + ":2 passes; remove it, or go to the last release that takes it: imagebump bump sglang v0.5.14 a"},
		"no repairs":                    {"preflight: {repair: false}", nil, "flag-rejected", "rename it to --graph-size-decode"},
		"off":                           {"preflight: {flags: off}", sandbox.Files{script: "sglang serve --gone"}, "newer-release", ""},
		"the client's flag":             {"", sandbox.Files{script: "sglang serve --tp 1\nclient --gone"}, "newer-release", "1 flag against"},
		"shared with one that stays":    {"holds: [{recipes: [b], reason: x}]", sandbox.Files{master: sglangRecipe("a", "v0.5.12") + sglangRecipe("b", "v0.5.12")}, "flag-rejected", "b uses that file too"},
		"shared with one that moves":    {"", sandbox.Files{master: sglangRecipe("a", "v0.5.12") + sglangRecipe("b", "v0.5.12")}, "newer-release", "flag-renamed"},
		"shared with one that takes it": {"holds: [{recipes: [b], reason: x}]", sandbox.Files{master: sglangRecipe("a", "v0.5.12") + sglangRecipe("b", "v0.5.14")}, "newer-release", "flag-renamed"},
		"a backend's config":            {"", sandbox.Files{master: withCompanion, companion: "backend:\n  sglang_config:\n    decode:\n      gone: 1\n"}, "flag-rejected", "a.yaml:4"},
		"a role's arguments":            {"", sandbox.Files{master: withCompanion, companion: "base:\n  roles:\n    agg:\n      args: {gone: true}\n"}, "flag-rejected", "a.yaml:4"},
		"a key is renamed":              {"", sandbox.Files{master: withCompanion, companion: "roles: {agg: {args: {graph_size: 1, gone: false}}}\nfrontend: {args: {gone: 1}}\n"}, "newer-release", "flag-renamed"},
		"a patch":                       {"", sandbox.Files{script: launch + patch}, "newer-release", `"kind": "patch`},
		"a patch for the old tag":       {"", sandbox.Files{script: launch + "bash \"$(dirname \"$0\")/fix.sh\"\n", path.Dir(script) + "/fix.sh": "# For v0.5.12.\n" + patch}, "patched-engine", "fix.sh"},
		"a mention":                     {"", sandbox.Files{"runners/start.sh": "[ $TAG = v0.5.12 ]\n"}, "newer-release", "runners/start.sh"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newEngineWorld(t, c.config, c.files)
			o := w.call(0, "report")
			same(t, c.reason, o.Recipes[0].Reason)
			contains(t, o.stdout, c.says)
			w.call(0, "bump sglang v0.5.18 a --local --yes --skip-preflight")
		})
	}
}

func TestThePreflightHoldsAnOpenPullRequest(t *testing.T) {
	t.Parallel()
	w := newEngineWorld(t, "", sandbox.Files{script: "sglang serve --tp 1"})
	w.neverSwept("run")
	w.Commit(sandbox.Main, "Tune", sandbox.Files{script: "sglang serve --gone"})
	w.appendEntry()
	same(t, []string{"a hold hold"}, w.call(0, "run").actions())
}

func TestCheckFindsARejectedFlag(t *testing.T) {
	w := newEngineWorld(t, "changelog: off", nil)
	writeFiles(t, w.dir, sandbox.Files{master: sglangRecipe("a", "v0.5.18")})
	o := w.call(1, "check --base origin/main")
	same(t, "flag-rejected "+script, o.Findings[0].Rule+" "+o.Findings[0].File)
}

func TestASourceInTroubleRejectsNothing(t *testing.T) {
	slow(t)
	gone := sandbox.Files{script: "sglang serve --gone"}
	for name, fault := range map[string]sandbox.Fault{"down": sandbox.Status(500), "wants a password": sandbox.Status(401, "WWW-Authenticate", "Basic"), "cut short": sandbox.CutShort(), "cut short later": sandbox.CutShort().After(3), "hangs": sandbox.Hang()} {
		t.Run(name, func(t *testing.T) {

			w := newEngineWorld(t, "", gone)
			heal := w.Inject(fault, sandbox.Source)
			recipe := w.call(1, "run").Recipes[0]
			same(t, []any{"unknown", "lookup-failed", 0}, []any{string(recipe.Status), recipe.Reason, len(w.Pulls())})
			w.call(1, "lint")
			heal()
			same(t, "flag-rejected", w.call(0, "report").Recipes[0].Reason)
		})
	}
	t.Run("rearranged", func(t *testing.T) {
		w := newEngineWorld(t, "preflight: {flags: required}", gone, "add_further_args(parser)\n")
		same(t, "not-checked", w.call(0, "report").Recipes[0].Reason)
	})
}

func TestASourceBeyondALimitIsNotChecked(t *testing.T) {
	slow(t)
	const folder = "python/sglang/srt/arg_groups/"
	many, together := sandbox.Files{}, sandbox.Files{}
	for i := range 501 {
		many[fmt.Sprint(folder, i, ".py")] = ""
	}
	for i := range 5 {
		together[fmt.Sprint(folder, i, ".py")] = strings.Repeat("#", 4<<20)
	}
	for want, files := range map[string]sandbox.Files{"500 files": many, "4 MiB a file": {folder + "a.py": strings.Repeat("#", 4<<20+1)}, "16 MiB in all": together} {
		w := newEngineWorld(t, "preflight: {flags: required}", nil)
		_, err := sandbox.Publish(w.source, "sgl-project/sglang", sandbox.Version{Tag: "v0.5.18", At: w.Clock.Now(), Files: files})
		must(t, err)
		got := w.call(0, "report").Recipes[0]
		contains(t, got.Reason+" "+got.Message, "not-checked", want)
	}
}

func TestASourceThatFallsSilentIsGivenUp(t *testing.T) {
	slow(t)
	for _, answers := range []int64{0, 3} { // Before the list of tags, and during a fetch.
		w := newEngineWorld(t, "preflight: {flags: required}", nil)
		w.Inject(sandbox.Hang().After(answers), sandbox.Source)
		contains(t, w.call(1, "report").Recipes[0].Message, "did not answer in time")
	}
}

func TestTheSourcesCache(t *testing.T) {
	w := newEngineWorld(t, "", nil)
	w.Inject(sandbox.Status(500).When(func(r *http.Request) bool {
		if r.Header.Get("Authorization") != "" {
			t.Error("a token went to the source")
		}
		return false
	}), sandbox.Source)
	want := w.call(0, "report").stdout
	w.Requests()
	same(t, want, w.call(0, "report").stdout)
	if requests := sandboxtest.Count(w.Requests(), "source "); requests > 2 {
		t.Errorf("a warm run made %d requests, and needs only the list of tags", requests)
	}
	must(t, filepath.WalkDir(w.variables["IMAGEBUMP_CACHE_DIR"], func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return errors.Join(os.Remove(name), os.WriteFile(name, []byte("x\n{}"), 0o600))
	}))
	same(t, want, w.call(0, "report").stdout)
	w.variables["IMAGEBUMP_CACHE_DIR"] = filepath.Join(w.dir, master, "no-folder")
	same(t, want, w.call(0, "report").stdout)
}

func TestANightlyGraduates(t *testing.T) {
	for config, want := range map[string]string{"": "line-ended", "nightlies: graduate": "graduated"} {
		w := newEngineWorld(t, config, sandbox.Files{script: "sglang serve --tp 1"})
		nightly := "nightly-dev-cu13-20260801-" + w.commits[1][:8]
		w.Registry.Push(sglang, nightly, w.Clock.Now().AddDate(0, 0, -36), "amd64")
		writeFiles(t, w.dir, sandbox.Files{master: sglangRecipe("a", nightly)})
		o := w.call(0, "report")
		same(t, want, o.Recipes[0].Reason)
		contains(t, o.stdout, `"release": "`, "v0.5.18")
	}
}

func TestADatedNightlyOnlyEarnsNotes(t *testing.T) {
	w := newEngineWorld(t, "", sandbox.Files{script: "sglang serve --gone"})
	nightly := "nightly-dev-" + w.Clock.Now().Format("20060102")
	w.Registry.Push(sglang, nightly, w.Clock.Now(), "amd64")
	contains(t, w.call(0, "bump sglang "+nightly+" --override-pins --local --yes").stdout, `"kind": "flag-rejected"`)
}
