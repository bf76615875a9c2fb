package shell

import (
	"strings"
	"testing"
)

var scripts = map[string]string{
	"python3 -m sglang.launch_server --a 1 \\\n  --b=2 > log &\nclient --c": "--a=1 --b=2",
	"python3 -m sglang.launch_server --a 1 \\\r\n  --b=2\r\n":               "--a=1 --b=2",
	"ARGS=(--a x)\nif t; then ARGS+=(--b); fi\nvllm serve m \"${ARGS[@]}\"": "--a=x --b=",
	"MORE='--a 1 --b'\nOTHER=--c\nvllm serve m $MORE":                       "--a=1 --b=",
	"CMD=(vllm serve m --a)\n\"${CMD[@]}\"":                                 "--a=",
	"srun --nodes 2 /usr/bin/vllm serve m --a":                              "--a=",
	"python -m sglang_router.launch_router --policy x":                      "",
	"# vllm serve m --a\necho vllm serve m --b":                             "",
	"A=$A$A\nvllm serve m $A --b":                                           "--b=",
}

func TestTheEnginesFlags(t *testing.T) {
	for source, want := range scripts {
		script, err := Read(source)
		var got []string
		for _, f := range script.Flags {
			got = append(got, f.Text+"="+strings.Join(f.Values, ","))
			if !strings.HasPrefix(source[f.Offset:], f.Text) {
				t.Errorf("%q: %s is not at %d", source, f.Text, f.Offset)
			}
		}
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("%q passes %q, %v; want %s", source, got, err, want)
		}
	}
	for _, source := range []string{"if then (", strings.Repeat("$(", 1_000_000)} {
		if _, err := Read(source); err == nil {
			t.Errorf("%.20q is read", source)
		}
	}
}

func FuzzRead(f *testing.F) {
	for source := range scripts {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		script, _ := Read(source)
		for _, flag := range script.Flags {
			if flag.Offset < 0 || flag.Offset > len(source) || !strings.HasPrefix(flag.Text, "-") {
				t.Errorf("found %+v", flag)
			}
		}
	})
}

func TestAScriptBeyondALimit(t *testing.T) {
	for source, want := range map[string]string{
		"vllm serve" + strings.Repeat(" --a", 10_001): "10,000 flags",
		strings.Repeat("a ", 200_001):                 "too large",
		strings.Repeat("#", 2<<20+1):                  "too large",
		strings.Repeat("$(", 20_001):                  "too large",
	} {
		if _, err := Read(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", source, err, want)
		}
	}
}
