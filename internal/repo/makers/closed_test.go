package makers

import (
	"cmp"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
	"sigs.k8s.io/yaml"

	"github.com/imagebump/imagebump/internal/repo/helm"
	"github.com/imagebump/imagebump/internal/repo/kubernetes"
	"github.com/imagebump/imagebump/internal/repo/launch"
)

// failsClosed runs seeded cases that go beyond what a reader models. It may give a gap, but never other flags without one.
func failsClosed(t *testing.T, cases int, try func(*chooser) (f files, words []string, read launch.Unit)) {
	t.Parallel()
	whole, wrong := 0, 0
	for seed := range uint64(cases) {
		f, words, unit := try(&chooser{Rand: rand.New(rand.NewPCG(seed, 2))})
		var launches []*launch.Launch
		for _, run := range unit.Runs {
			launches = append(launches, run.Launches...)
		}
		if len(unit.Gaps) > 0 || launch.CoverageOf(launches) != launch.Full {
			continue
		}
		whole++
		if name := misread(words, launches); name != "" {
			t.Errorf("seed %d: %s is misread, with no gap; the words are %q\n%s", seed, name, words, f)
			if wrong++; wrong == 10 {
				t.FailNow()
			}
		}
	}
	if t.Logf("%d of %d cases are read in full", whole, cases); whole < cases/4 {
		t.Error("too few cases are read in full")
	}
}

// misread returns a flag that is passed and was not read, or one that was read as certain and is not passed.
func misread(words []string, launches []*launch.Launch) string {
	var passed []string
	for _, word := range words {
		if name, _, _ := strings.Cut(word, "="); strings.HasPrefix(name, "--") {
			passed = append(passed, name)
		}
	}
	read := map[string]bool{}
	for _, l := range launches {
		for _, flag := range l.Flags {
			if read[flag.Name] = true; !flag.Conditional && !l.Conditional && !slices.Contains(passed, flag.Name) {
				return flag.Name
			}
		}
	}
	passed = slices.DeleteFunc(passed, func(name string) bool { return read[name] })
	return cmp.Or(passed...)
}

func (f files) write(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range f {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}

func TestTheShellReaderFailsClosed(t *testing.T) {
	failsClosed(t, 600, func(c *chooser) (files, []string, launch.Unit) {
		script := "A= B= L=()\n" + c.some(4,
			"A='FLAG FLAG'\n", "A+=' FLAG'\n", "L+=(FLAG FLAG)\n", "B=FLAG\n",
			"f() { A+=' FLAG'; return; A+=' FLAG'; }\nf\n", "f() { [ -n \"$A\" ] && return 0; B=FLAG; }\nf\n", "f() { A=FLAG; }\nA=FLAG f\n",
			"for x in 1 2; do continue; L+=(FLAG); done\n", "for x in FLAG FLAG; do L+=($x); break; done\n", "for x in FLAG FLAG; do [ -z \"$B\" ] && continue; L+=($x); done\n",
			"cd sub\nsource ./env.sh\ncd ..\n", "source ./env.sh\n", "pushd sub >/dev/null\n. env.sh\npopd >/dev/null\n",
			"A=${A//--f/--g}\n", "A=${A/--f1=1/}\n", "A=${A#* }\n", "A=${A% *}\n", "A=${A:0:6}\n", "A=${A^^}\n", "L=(\"${L[@]:1}\")\n", "unset 'L[0]'\n", "L[0]=FLAG\n", "L=(\"${L[@]/--f/--h}\")\n",
			"eval 'A+=\" FLAG\"'\n", "eval \"$(echo B=FLAG)\"\n", "n=A; B=${!n}\n", "declare -n R=A; R=FLAG\n", "printf -v A %s FLAG\n", "mapfile -t L <<< FLAG\n", "read -r A B <<< 'FLAG FLAG'\n",
			"A=$(echo \"$A\" | sed s/--f/--s/)\n", "A=$(echo FLAG | tr f t)\n", "echo FLAG | read A\n", "while read -r x; do L+=($x); done <<< FLAG\n", "while read -r x; do L+=($x); done < flags.txt\n",
			"case $B in --f*) A=FLAG;; *) A=FLAG;; esac\n", "false && A=FLAG\n", "true || A=FLAG\n", "A=FLAG &\nwait\n", ": ${B:=FLAG}\n", "unset A\n", "i=0; until ((i++ > 0)); do L+=(FLAG); done\n",
			"declare -A M=([a]=FLAG [b]=FLAG); B=${M[b]}\n", "B=$(cat flags.txt)\n", "L+=(--b{1,2}=1)\n", "trap 'A=FLAG' USR1\n", "if false; then exit; fi\n")
		script += c.one("vllm serve m FLAG") + c.some(3, " $A", " $B", " \"${L[@]}\"", " ${L[1]}", " ${A:+FLAG}", " $(echo FLAG)", " `cat flags.txt`") + " $A\n"
		f := files{"a.sh": script, "env.sh": c.one("B=FLAG\n", "A=FLAG\nreturn\nA=FLAG\n"), "sub/env.sh": c.one("A=FLAG\n"), "flags.txt": c.one("FLAG\n")}

		bash := exec.CommandContext(t.Context(), "bash", "-c", "vllm() { printf '%s\\n' \"$@\"; }\n"+script)
		bash.Dir = f.write(t)
		out, err := bash.Output()
		must(t, err)
		r := f.reader()
		return f, strings.Split(string(out), "\n"), launch.Unit{Runs: []launch.Run{r.Inside(launch.Container{}, read(t, r, "a.sh"))}}
	})
}

func TestTheHelmReaderFailsClosed(t *testing.T) {
	failsClosed(t, 400, func(c *chooser) (files, []string, launch.Unit) {
		each := func(list string) string { return "    {{- range " + list + " }}\n    - {{ . }}\n    {{- end }}\n" }
		when := func(test string) string { return "    {{- if " + test + " }}\n    - FLAG\n    {{- end }}\n" }
		f := files{
			"Chart.yaml": "apiVersion: v2\nname: c\nversion: 1.0.0\nappVersion: v1.2.0\n", "flags.txt": c.one("FLAG"),
			"values.yaml": "image: engine:v1.2.0\nenabled: " + c.one("no", "yes", "off", "'no'", "0", "0.0", "~", "[]", "n") + c.one("\nmore: [FLAG, --known=1, FLAG]\nline: FLAG FLAG\nkeys: {f-a: 1, f-b: 2}\nsize: 1000000\n"),
			"templates/pod.yaml": "kind: Pod\nspec:\n  containers:\n  - image: {{ .Values.image }}\n    args:\n    - --f0=0\n" + c.some(3,
				when(".Values.enabled"), when("not (empty .Values.enabled)"), when(`eq (toString .Values.size) "1000000"`), when(`gt (int .Values.size) 8`), when(`kindIs "float64" .Values.size`),
				when(`lookup "v1" "Secret" "a" "b"`), when(`.Capabilities.APIVersions.Has "apps/v1"`), when(".Release.IsInstall"), when(`hasSuffix "v1.2.0" .Values.image`), when(`eq .Chart.AppVersion "v1.2.0"`),
				when(`contains "--f" .Values.line`), when(`regexMatch "^--f" .Values.line`), when(`eq (len .Values.line) 13`), when(`.Files.Glob "*.txt"`), when(`dig "keys" "f-a" false .Values.AsMap`),
				each(`without .Values.more "--known=1"`), each("rest .Values.more"), each("uniq (concat .Values.more .Values.more)"), each("slice .Values.more 1"), each("sortAlpha .Values.more"),
				each(`splitList " " (replace "--f" "--g" .Values.line)`), each(`regexSplit " " .Values.line -1`), each(`fromYamlArray (toYaml .Values.more)`), each(`fromJsonArray (toJson .Values.more)`),
				each(`list (trunc 4 .Values.line)`), each(`list (upper (first .Values.more))`), each(`list (b64dec (b64enc (last .Values.more)))`), each(`list (.Files.Get "flags.txt")`),
				each(`list (ternary "FLAG" "FLAG" (empty .Values.enabled))`), each(`list (printf "--%s" (first (keys (omit .Values.keys "f-a"))))`), each(`list (substr 0 4 .Values.line)`)),
		}
		chart, err := loader.LoadDir(f.write(t))
		must(t, err)
		context, err := chartutil.ToRenderValues(chart, nil, chartutil.ReleaseOptions{IsInstall: true}, nil)
		must(t, err)
		rendered, err := engine.Render(chart, context)
		must(t, err)
		var pod struct {
			Spec struct{ Containers []struct{ Args []string } }
		}
		must(t, yaml.Unmarshal([]byte(rendered["c/templates/pod.yaml"]), &pod))

		r := f.reader()
		return f, pod.Spec.Containers[0].Args, helm.NewReader(kubernetes.NewReader(r)).Releases(read(t, r, "values.yaml"))[0]
	})
}
