package yaml_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/imagebump/imagebump/internal/yaml"
)

// In each case @ stands for the tag that must change; any other v1 must stay.
var spellings = map[string]string{
	"plain":              "r:\n  image: a/b:@\n",
	"comments":           "# a/b:v1\nr:\n  image: a/b:@     # was a/b:v1\n  x: {} # keep\n",
	"double quotes":      "r:\n  image: \"a/b:@\"\n",
	"single quotes":      "r:\n  image: 'a/b:@'\n",
	"BOM":                "\ufeffr:\n  image: a/b:@\n",
	"CRLF":               "q:\r\n  image: a/b:v1\r\n\r\n# note\r\nr:\r\n  image: a/b:@\r\n",
	"CR":                 "q:\r  image: a/b:v1\rr:\r  image: a/b:@\r",
	"no final newline":   "r:\n  image: a/b:@",
	"flow":               "r: {old: a/b:v1, 名: 值, image: a/b:@, new: a/b:v1}\n",
	"JSON":               "{\n\"q\": {\"image\": \"a/b:v1\"},\n\"r\": {\"image\": \"a/b:@\"}\n}\n",
	"flow over lines":    "q: [\na,\nb\n]\nr:\n  image: a/b:@\n",
	"next line":          "r:\n  image: # a/b:v1\n    a/b:@\n",
	"folded":             "r:\n  image: >-\n    a/b:@\n  x: a/b:v1\n",
	"tagged":             "r:\n  image: !!str a/b:@\n",
	"documents":          "%YAML 1.2\n---\nq:\n  image: a/b:v1\n...\n---\n--- # last\nr:\n  image: a/b:@\n",
	"document on a line": "--- {r: {image: a/b:@}}\n",
	"merge":              "base: &b {image: a/b:@}\nr: {<<: *b}\n",
	"merge list":         "x: &x {y: 1}\nbase: &b\n  image: a/b:@\nr:\n  <<: [*x, *b]\n",
	"merge overridden":   "base: &b {image: a/b:v1}\nr:\n  image: a/b:@\n  <<: *b\n",
	"alias":              "q:\n  image: &i a/b:@\nr:\n  image: *i\n",
	"indented":           "  q:\n      image: a/b:v1\n  r:\n      image: a/b:@\n",
	"list at the margin": "q:\n- a/b:v1\n- x\nr:\n  image: a/b:@\n",
	"literal above":      "q: |\n  r:\n    image: a/b:v1\n\n  more\nr:\n  image: a/b:@\n",
	"duplicate key":      "r:\n  x: 1\n  x: 2\n  image: a/b:@\n",
	"legacy comment":     "# caf\xe9\nr:\n  image: a/b:@ # \xb0\xe6\n",
	"trailing spaces":    "r:   \n  \n  image:   a/b:@   \n",
}

func image(f *yaml.File) *yaml.Node {
	for _, document := range f.Documents {
		if n := document.Get("r", "image"); n.Text() != "" {
			return n
		}
	}
	return nil
}

func splice(f *yaml.File, replacement string) ([]byte, error) {
	n := image(f)
	offset, found := f.Locate(n, 0, len(n.Value))
	if !found {
		return nil, errors.New("not located")
	}
	changed := slices.Concat(f.Data[:offset], []byte(replacement), f.Data[offset+len(n.Value):])
	return changed, f.Verify(changed, []yaml.Change{{Scalar: n.ID(), Offset: offset, Old: n.Value, New: replacement}})
}

func TestSpliceChangesOnlyTheMeantBytes(t *testing.T) {
	for name, source := range spellings {
		t.Run(name, func(t *testing.T) {
			f, err := yaml.Parse("f.yaml", []byte(strings.ReplaceAll(source, "@", "v1")))
			if err != nil {
				t.Fatal(err)
			}
			if got := image(f).Text(); got != "a/b:v1" {
				t.Fatalf("image = %q", got)
			}
			got, err := splice(f, "a/b:v2.0")
			if want := strings.ReplaceAll(source, "@", "v2.0"); err != nil || string(got) != want {
				t.Errorf("got %q, %v; want %q", got, err, want)
			}
		})
	}
}

func TestSpliceRefusesWhatItCannotProve(t *testing.T) {
	for source, replacement := range map[string]string{
		"r:\n  image: \"a\\x2fb:v1\" # a/b:v1\n": "a/b:v2",
		"r:\n  image: a/b:v1\n":                  "x\n  runner: y",
		"r: {image: a/b:v1}\n":                   "x, y: z",
	} {
		f, err := yaml.Parse("f.yaml", []byte(source))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := splice(f, replacement); err == nil {
			t.Errorf("%q became %q", source, got)
		}
	}
}

func TestFaultsNameFileLineAndCause(t *testing.T) {
	for name, c := range map[string]struct{ source, want string }{
		"syntax":        {"a: 1\nb:\n  c: [1, 2\nd: 3\n", "invalid YAML"},
		"line":          {"a: 1\r\nb:\r\n  c: 1\r\n d: 2\r\n", "f.yaml:4: invalid YAML"},
		"stray word":    {"a: 1\noops\nb: 2\n", "f.yaml:2: invalid YAML"},
		"tab":           {"a:\n\tb: 1\n", "f.yaml:2: invalid YAML"},
		"conflict":      {"a: 1\n<<<<<<< HEAD\nb: 2\n=======\n", "f.yaml:2: a merge-conflict marker"},
		"UTF-16":        {"\xff\xfea\x00:\x00", "UTF-16"},
		"UTF-16 bare":   {"a\x00:\x00", "UTF-16"},
		"Latin-1":       {"a: 1\nb: caf\xe9\n", "f.yaml:2: the line is not UTF-8"},
		"unknown alias": {"a: 1\nb: *c\n", "f.yaml:2: the alias *c"},
		"cycle":         {"a: &a\n  b: *a\n", "f.yaml:2: the alias *a"},
		"101 levels":    {"a: " + strings.Repeat("[", 101) + "1" + strings.Repeat("]", 101), "100 levels"},
		"flow bomb":     {"a: " + strings.Repeat("[", 4<<20), "100 levels"},
		"dash bomb":     {strings.Repeat("- ", 1<<20) + "x", "100 levels"},
		"size":          {strings.Repeat("#", yaml.MaxSize+1), "16 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := yaml.Parse("f.yaml", []byte(c.source)); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestAHundredLevelsAreAllowed(t *testing.T) {
	if _, err := yaml.Parse("f.yaml", []byte("a: "+strings.Repeat("[", 99)+"1"+strings.Repeat("]", 99))); err != nil {
		t.Error(err)
	}
}

func TestAliasesAreNotExpanded(t *testing.T) {
	source := "l0: &l0 {leaf: x}\n"
	for i := 1; i < 60; i++ {
		source += fmt.Sprintf("l%d: &l%[1]d {<<: [*l%[2]d, *l%[2]d], a: *l%[2]d, b: *l%[2]d}\n", i, i-1)
	}
	f, err := yaml.Parse("f.yaml", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	top := f.Documents[0].Get("l59")
	if len(top.Find("leaf")) != 1 || top.Get("absent") != nil || top.Get("leaf").Text() != "x" {
		t.Error("the bomb was misread")
	}
}

func FuzzSplice(f *testing.F) {
	for _, source := range spellings {
		f.Add(strings.ReplaceAll(source, "@", "v1"))
	}
	f.Fuzz(func(t *testing.T, source string) {
		file, err := yaml.Parse("f.yaml", []byte(source))
		if err != nil || image(file).Text() != "a/b:v1" {
			return
		}
		got, err := splice(file, "a/b:v2")
		if err != nil {
			return
		}
		changed := 0
		for i := range got {
			if got[i] != source[i] {
				changed++
			}
		}
		again, err := yaml.Parse("f.yaml", got)
		if err != nil || changed != 1 || image(again).Text() != "a/b:v2" {
			t.Errorf("%q became %q (%v)", source, got, err)
		}
	})
}
