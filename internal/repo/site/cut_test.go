package site

import (
	"strings"
	"testing"
)

func TestACutLeavesWhatAPersonWould(t *testing.T) {
	for _, c := range []struct {
		Cut
		name, before, after string
	}{
		{Cut{Style: Member, Key: "b"}, "--x", `run --x '{"a": 1, "b": [2, 3], "c": 4}'`, `run --x '{"a": 1, "c": 4}'`},
		{Cut{Style: Member, Key: "b"}, "--x", `run --x "{\"a\": 1, \"b\": \"}\"}"`, `run --x "{\"a\": 1}"`},
		{Cut{Style: Member}, "gone", "a: 1\ngone:\n- 1\n\n- 2\nb: 2\n", "a: 1\nb: 2\n"},
		{Cut{Style: Member}, "gone", "a:\n  gone:\n    x: 1\nb: 2\n", "b: 2\n"},
		{Cut{Style: Member}, "gone", "a: {x: 1, gone: 2}\n", "a: {x: 1}\n"},
		{Cut{Style: NamedItem}, "GONE", "env:\n- name: GONE\n  value: x\n- name: B\n", "env:\n- name: B\n"},
		{Cut{Style: NamedItem}, "GONE", "env: [{name: GONE, value: x}, {name: B}]\n", "env: [{name: B}]\n"},
		{Cut{Style: Word}, "GONE", "docker run -e GONE=1 image\n", "docker run image\n"},
		{Cut{Style: Word, Values: 1}, "--x", "run --a --x 'b c'\n", "run --a\n"},
		{Cut{Style: Word, Values: 1}, "--x", "run --x a\\ b --y\n", "run --y\n"},
		{Cut{Style: Word, Values: 1}, "--x", "run \\\n  --x 1\\\n  --y\n", "run \\\n  --y\n"},
		{Cut{Style: WordInDouble}, "--x", "A=\"--a --x\"\n", "A=\"--a\"\n"},
		{Cut{Style: WordInDouble}, "--x", "# Sets --x.\nA=\"$A --x\"\nrun\n", "run\n"},
		{Cut{Style: WordInDouble}, "--x", "A=\"$B --x\"\n", "A=\"$B\"\n"},
		{Cut{Style: Word}, "--x", "# Beside --other, --x.\nif a; then\n  A+=(--x)\nfi\nrun\n", "# Beside --other, --x.\nrun\n"},
		{Cut{Style: Word}, "--x", "if a; then\n  b\nelse\n  A+=(--x)\nfi\n", "if a; then\n  b\nfi\n"},
	} {
		file := &File{Data: []byte(c.before)}
		rewrites, err := Apply([]Edit{{Site: file.At(strings.LastIndex(c.before, c.name), c.name), Cut: &c.Cut}})
		if err != nil || string(rewrites[0].New) != c.after {
			t.Errorf("%q becomes %s, %v; want %q", c.before, rewrites[0].New, err, c.after)
		}
	}
}
