package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

const composeFile = "deploy/compose.yaml"

func service(tag, command string) string {
	return "services:\n  a:\n    image: " + sglang + ":" + tag + "\n    command: " + command + "\n"
}

// plainEngineWorld has an engine's source, and only the given files.
func plainEngineWorld(t *testing.T, config string, files sandbox.Files) engineWorld {
	files[master], files[script] = "", ""
	return newEngineWorld(t, "preset: plain\n"+config, files)
}

func (o output) findings() string {
	return strings.Join(lists.Map(o.Findings, func(f bumper.Finding) string { return fmt.Sprint(f.Severity, " ", f.Rule, ":", f.Line) }), ", ")
}

func TestWhatLintFinds(t *testing.T) {
	t.Parallel()
	w := plainEngineWorld(t, "", sandbox.Files{composeFile: service("v0.5.18", "sglang serve")})
	for _, c := range []struct{ tag, command, flags, want, says string }{
		{"v0.5.18", "sglang serve --tp 1", "", "", ""},
		{"v0.5.18", "sglang serve --gone", "", "error flag-rejected:4", "gone since v0.5.18; remove it, or stay on v0.5.14"},
		{"v0.5.18", "sglang serve --gone --graph-size 1", "", "error flag-rejected:4, error flag-rejected:4", "rename it to --graph-size-decode"},
		{"v0.5.18", "sglang serve --tp-sice 1", "", "error flag-rejected:4", "write --tp-size, if you meant that"},
		{"v0.5.12", "sglang serve --graph-size-prefill 1", "", "error flag-rejected:4", "came with v0.5.18"},
		{"v0.5.18", "sglang serve --gone # imagebump: ignore flag-rejected", "", "", ""},
		{"v0.5.18", "sglang serve --gone # imagebump: ignore not-read", "", "error flag-rejected:4", ""},
		{"v0.5.18", "sglang serve ${A:+--gone}", "", "warning flag-rejected:4", "only under a condition"},
		{"v0.5.18", "python -m dynamo.sglang --gone --its-own", "", "warning flag-rejected:4", "another program gets it first"},
		{"v0.5.18", "sglang serve $EXTRA_ARGS", "", "warning not-read:4", "$EXTRA_ARGS"},
		{"v0.5.14", "sglang serve --graph-size 1", "", "warning flag-deprecated:4", "use --graph-size-decode"},
		{"latest", "sglang serve --gone", "", "warning flag-rejected:4", "names no exact version"},
		{"v0.6.0", "sglang serve --gone", "", "warning not-checked:3", "has no v0.6.0"},
		{"v0.5.12", "sglang serve --gone", "", "", ""},
		{"v0.5.12", "sglang serve --gone", "--against latest", "error flag-rejected:4", "SGLang v0.5.18 rejects"},
		{"v0.5.12", "sglang serve --gone", "--against 0.5.14", "", ""},
		{"v0.5.12", "sglang serve --gone", "--against " + w.commits[2][:9], "error flag-rejected:4", ""},
		{"v0.5.18", "sglang serve --gone", "--source-url off", "warning not-checked:3", "source is off"},
		{"v0.5.18", "sglang serve --gone", composeFile, "error flag-rejected:4", ""},
		{"v0.5.18", "sglang serve --gone", changelog, "", ""},
	} {
		writeFiles(t, w.dir, sandbox.Files{composeFile: service(c.tag, c.command)})
		o := w.call(min(strings.Count(c.want, "error"), 1), "lint "+c.flags)
		if o.findings() != c.want || !strings.Contains(o.stdout, c.says) {
			t.Errorf("%+v: %s", c, o.stdout)
		}
	}
	contains(t, w.execute(t.Context(), "lint", "--against", "v9").stderr, "nothing to lint against")
	contains(t, w.execute(t.Context(), "report", "--format", "sarif").stderr, "unknown --format")
}

func TestLintReadsLikeACompiler(t *testing.T) {
	t.Parallel()
	w := plainEngineWorld(t, "", sandbox.Files{composeFile: service("v0.5.18", "sglang serve --graph-size 1")})
	same(t, `deploy/compose.yaml:4:27: error: SGLang v0.5.18 rejects --graph-size, which is gone since v0.5.18 [flag-rejected]
  4 | command: sglang serve --graph-size 1
    |                       ^^^^^^^^^^^^
    = fix:   rename it to --graph-size-decode, or stay on v0.5.14
    = see:   python/sglang/srt/server_args.py@v0.5.18

1 error, 0 warnings. Checked in full: 1 of 1 pin. imagebump lint --fix makes 1 repair.
`, w.execute(t.Context(), "lint").stdout)

	w.Requests()
	contains(t, w.execute(t.Context(), "lint", "--format", "sarif").stdout, `"uri": "deploy/compose.yaml"`, `"startColumn": 27`)
	same(t, 0, len(w.Requests())) // The cache is warm.
	contains(t, w.execute(t.Context(), "explain", composeFile).stdout, "--graph-size 1", composeFile+":4")
}

func TestLintFixesOnlyWhatIsSafe(t *testing.T) {
	t.Parallel()
	w := plainEngineWorld(t, "", sandbox.Files{"a.sh": "docker pull " + sglang + ":v0.5.18"})
	run := func(tag, command string) string { return "docker run " + sglang + ":" + tag + " " + command + "\n" }
	for _, c := range []struct {
		script, flags string
		renames       int
	}{
		{run("v0.5.18", "sh -c 'sglang serve --graph-size 1; client --graph-size 1'"), "", 1},
		{"A=--graph-size\n" + run("v0.5.18", `sh -c "sglang serve $A 1; client $A 1"`), "", 0},
		{"A=--graph-size\n" + run("v0.5.18", "sglang serve $A 1") + run("v0.5.12", "sglang serve $A 1"), "", 0},
		{"A=--graph-size\n" + run("v0.5.18", "sglang serve $A 1") + "docker run other/image:1 sglang serve $A 1\n", "", 0},
		{run("v0.5.18", "sglang serve --graph-size 1") + run("v0.5.12", "sglang serve --graph-size 1"), "", 1},
		{run("v0.5.12", "sglang serve --graph-size 1"), "--against latest", 0},
		{run("v0.5.14", "sglang serve --graph-size 1"), "--against latest", 1},
	} {
		writeFiles(t, w.dir, sandbox.Files{"a.sh": c.script})
		w.call(1-c.renames, "lint --fix "+c.flags)
		same(t, strings.Replace(c.script, "--graph-size", "--graph-size-decode", c.renames), readFile(t, w.dir, "a.sh"))
	}
}

func TestCheckLintsWhatAChangeTouches(t *testing.T) {
	t.Parallel()
	w := plainEngineWorld(t, "", sandbox.Files{composeFile: service("v0.5.18", "sglang serve --gone $A"), "deploy/.env": "A=--tp=1\n"})
	same(t, "", w.call(0, "check --base origin/main").findings())
	writeFiles(t, w.dir, sandbox.Files{"deploy/.env": "A=--tp=1\nB=2\n"})
	same(t, "", w.call(0, "check --base origin/main").findings())
	writeFiles(t, w.dir, sandbox.Files{"deploy/.env": "\nA=--graph-size=2\n"})
	same(t, "error flag-rejected:2", w.call(1, "check --base origin/main").findings())
}

func TestRequiredWantsTheWholeLaunch(t *testing.T) {
	t.Parallel()
	const command = "sglang serve --tp 1 $EXTRA_ARGS"
	w := plainEngineWorld(t, "", sandbox.Files{composeFile: service("v0.5.12", command)})
	contains(t, w.call(0, "report").stdout, `"coverage": "partial"`, `"kind": "not-read"`, "only partly read")
	contains(t, w.execute(t.Context(), "report").stdout, "Launch only partly read: for 1 update ("+composeFile+":a)")

	w = plainEngineWorld(t, "preflight: {flags: required}", sandbox.Files{composeFile: service("v0.5.12", command)})
	same(t, "not-checked", w.call(0, "report").Recipes[0].Reason)
	writeFiles(t, w.dir, sandbox.Files{composeFile: service("v0.5.18", command)})
	same(t, "error not-read:4", w.call(1, "check --base origin/main").findings())
}

func TestLaunchesInTheConfigCloseAGap(t *testing.T) {
	t.Parallel()
	files := func() sandbox.Files {
		return sandbox.Files{"values.yaml": "images: {default: '" + sglang + ":v0.5.12'}\n", "models/a.yaml": "a: {args: [--gone]}\n"}
	}
	contains(t, plainEngineWorld(t, "", files()).call(0, "report").stdout, `"coverage": "none"`, "under launches in the config")
	contains(t, plainEngineWorld(t, "launches: [{pins: values.yaml, files: [models/*.yaml]}]", files()).call(0, "report").stdout, `"coverage": "full"`, "models/a.yaml:1 passes")
}

func TestAnImageWithAPartFromOutsideIsStillTheEngines(t *testing.T) {
	t.Parallel()
	w := worldOf(t, sandboxtest.New(t, ""), sandbox.Files{composeFile: ""})
	w.variables["IMAGEBUMP_SOURCE_URL"] = "builtin"
	for _, c := range []struct{ image, flags, want, says string }{
		{vllm + ":${TAG}", "", "warning not-checked:3", "give a version with --against"},
		{vllm + ":nightly-${COMMIT}", "", "warning not-checked:3", "give a version with --against"},
		{vllm + "@${DIGEST}", "", "warning not-checked:3", "give a version with --against"},
		{vllm + ":${TAG}", "--against v0.20.0", "error flag-rejected:4", "gone since v0.17.0"},
		{vllm + ":${TAG}", "--against v0.16.0", "warning flag-deprecated:4", ""},
		{"${REGISTRY}/" + vllm + ":v0.20.0", "", "error flag-rejected:4", ""},
		{vllm + ":v0.20.0@${DIGEST}", "", "error flag-rejected:4", ""},
	} {
		writeFiles(t, w.dir, sandbox.Files{composeFile: "services:\n  a:\n    image: " + c.image + "\n    command: a/b --disable-log-requests\n"})
		o := w.call(strings.Count(c.want, "error"), "lint "+c.flags)
		if o.findings() != c.want || !strings.Contains(o.stdout, c.says) || strings.Contains(o.stdout, "unknown") {
			t.Errorf("%+v: %s", c, o.stdout)
		}
	}
	same(t, 0, sandboxtest.Count(w.Requests(), "manifests"))
}

func TestARemovedFlagIsFoundHoweverTheEngineIsStarted(t *testing.T) {
	t.Parallel()
	const image, serve = vllm + ":v0.20.0", "vllm serve a/b --disable-log-requests\n"
	const pod = "kind: Pod\nspec:\n  containers:\n  - args: [a/b, --disable-log-requests]\n    image: " + vllm
	box := sandboxtest.New(t, "")
	for name, c := range map[string]struct {
		files       sandbox.Files
		flags, want string
	}{
		"envsubst":            {sandbox.Files{"pod.yaml": pod + ":${V}"}, "--against v0.20.0", "error"},
		"a template":          {sandbox.Files{"pod.yaml.j2": pod + ":{{ v }}"}, "--against v0.20.0", "error"},
		"just":                {sandbox.Files{"justfile": "run:\n  docker run " + image + " a/b --disable-log-requests"}, "", "warning"},
		"PowerShell":          {sandbox.Files{"run.ps1": "docker run `\r\n  " + image + " `\r\n  a/b --disable-log-requests"}, "", "warning"},
		"kubectl run":         {sandbox.Files{"run.sh": "kubectl run a --image=" + image + " -- a/b --disable-log-requests"}, "", "warning"},
		"a lost backslash":    {sandbox.Files{"run.sh": "docker run " + image + " a/b\n  --seed 1 --disable-log-requests"}, "", "warning"},
		"compose run":         {sandbox.Files{"compose.yaml": "services: {a: {image: '" + image + "'}}", "run.sh": "docker compose run a a/b --disable-log-requests"}, "", "warning"},
		"Task":                {sandbox.Files{"Taskfile.yml": "vars: {I: '" + image + "'}\ntasks:\n  a:\n    cmds:\n    - docker run {{.I}} a/b --disable-log-requests"}, "", "warning"},
		"TypeScript":          {sandbox.Files{"a.ts": "run(`" + image + "`, ['--disable-log-requests'])"}, "", "warning"},
		"setup.py":            {sandbox.Files{"setup.py": "needs = ['vllm==0.20.0']", "bin/run.sh": serve}, "", "error"},
		"somebody's build":    {sandbox.Files{"compose.yaml": "services: {a: {image: 'corp/vllm-gaudi:1.22', command: --model a/b --disable-log-requests}}"}, "--against v0.20.0", "warning"},
		"sed":                 {sandbox.Files{"pod.yaml": strings.TrimSuffix(pod, vllm) + "IMAGE_NAME"}, "pod.yaml --against v0.20.0", "warning"},
		"conda":               {sandbox.Files{"environment.yml": "dependencies:\n- pip:\n  - vllm==0.20.0\n", "run.sh": serve}, "", "error"},
		"Poetry":              {sandbox.Files{"pyproject.toml": "vllm = \"0.20.0\"\n", "run.sh": serve}, "", "error"},
		"pip in the script":   {sandbox.Files{"run.sh": "pip install vllm==0.20.0\n" + serve}, "", "error"},
		"pip and an upgrade":  {sandbox.Files{"run.sh": "pip install vllm==0.20.0\npip install -U vllm\n" + serve}, "", "warning"},
		"the other's version": {sandbox.Files{"a.md": "pip install sglang==0.5.12\n```\n" + serve + "```\n"}, "a.md --against v0.20.0", "error"},
	} {
		w := &world{TB: t, Sandbox: box, dir: t.TempDir(), variables: box.Env()}
		writeFiles(t, w.dir, c.files)
		o := w.execute(t.Context(), strings.Fields("lint --source-url builtin --format json "+c.flags)...)
		if !strings.Contains(o.findings(), c.want+" flag-rejected") {
			t.Errorf("%s: %s%s", name, o.stdout, o.stderr)
		}
	}
}

func TestAnImageThatIsOnlyNamedAfterAnEngineIsNeverCheckedInFull(t *testing.T) {
	t.Parallel()
	box := sandboxtest.New(t, "")
	for command, want := range map[string]string{
		"--port 1 --seed x":         "Checked in full: 1 of 1 pin",
		"--port 1 --max-num-seqs 1": "Checked in full: 1 of 2 pins",
	} {
		w := &world{TB: t, Sandbox: box, dir: t.TempDir(), variables: box.Env()}
		writeFiles(t, w.dir, sandbox.Files{"compose.yaml": "services:\n" +
			"  engine: {image: '" + vllm + ":v0.20.0', command: a/b}\n" +
			"  own: {image: 'corp/vllm-gaudi:1', command: " + command + "}\n"})
		contains(t, w.execute(t.Context(), strings.Fields("lint --source-url builtin --against v0.20.0")...).stdout, want)
	}
}
