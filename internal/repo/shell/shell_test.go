package shell

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/tree"
)

func TestTheEnginesFlags(t *testing.T) {
	const library = "late() { client $MORE; }\nidle() { git clone a; }\nagain() { vllm serve m --second; }\n"
	for source, want := range map[string]string{
		"python3 -m sglang.launch_server --a 1 \\\n  --b=2 > log &\nclient --c": "--a=1 --b=2",
		"python3 -m sglang.launch_server --a 1 \\\r\n  --b=2\r\n":               "--a=1 --b=2",
		"ARGS=(--a x)\nif t; then ARGS+=(--b); fi\nvllm serve m \"${ARGS[@]}\"": "--a=x --b=?",
		"if t; then vllm serve --a; else vllm serve --a --b; fi":                "--a= --a= --b=?",
		"case $X in a) V=1;; *) V=2;; esac\nvllm serve --a $V":                  "--a=1,2",
		"MORE='--a 1 --b'\nOTHER=--c\nvllm serve m $MORE":                       "--a=1 --b=",
		"CMD=(vllm serve m --a)\n\"${CMD[@]}\"":                                 "--a=",
		"srun --nodes 2 nsys profile /usr/bin/vllm serve m --a":                 "--a=",
		"PYTHON=$(command -v python3)\n$PYTHON -m sglang.launch_server --a":     "--a=",
		"A='--a --b'\nA=$(echo $A | sed 's/--b//')\nvllm serve m $A":            "--a=? --b=?",
		"python -m sglang_router.launch_router --policy x":                      "",
		"# vllm serve m --a\necho vllm serve m --b":                             "",
		". lib.sh\nMORE=--a\nvllm serve m $MORE\nlate":                          "--a= (a client's too)",
		". lib.sh\nvllm serve m --a\nidle\nagain":                               "--a= --second= (git)",
	} {
		r := NewReader(tree.New(fstest.MapFS{"a.sh": {Data: []byte(source)}, "lib.sh": {Data: []byte(library)}}, func(string) string { return "" }))
		file, _ := r.Read("a.sh")
		run := r.Inside(launch.Container{}, file)
		var got []string
		for _, l := range run.Launches {
			for _, f := range l.Flags {
				got = append(got, f.Name+"="+strings.Join(f.Values, ",")+map[bool]string{true: "?"}[f.Conditional])
				if slices.Contains(run.Others, f.Site) {
					got = append(got, "(a client's too)")
				}
			}
		}
		if slices.ContainsFunc(run.Launches[0].Programs, func(p launch.Program) bool { return p.Words[0] == "git" }) {
			got = append(got, "(git)")
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q passes %q, want %s", source, got, want)
		}
	}
}
