package tree

import (
	"errors"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
)

func parse(source string) Documents {
	return Parse("a.yaml", launch.OfFile(&site.File{Path: "a.yaml", Data: []byte(source)}))
}

func spell(n *Node) string {
	switch {
	case n.IsMapping():
		return "{" + strings.Join(lists.Map(n.Entries, func(e Entry) string { return e.Key.Value + ":" + spell(e.Value) }), " ") + "}"
	case n.IsSequence():
		return "[" + strings.Join(lists.Map(n.Items, spell), " ") + "]"
	}
	return n.String()
}

func TestMerge(t *testing.T) {
	for _, c := range []struct{ lower, upper, want string }{
		{"{a: 1, b: {c: 2, d: 3}}", "{b: {c: 4}, e: 5}", "{a:1 b:{c:4 d:3} e:5}"},
		{"{a: 1, b: 2}", "{a: null}", "{b:2}"},
		{"{a: [1, 2]}", "{a: [3]}", "{a:[3]}"},
		{"{a: {b: 1}}", "{a: 2}", "{a:2}"},
		{"{b: 1}", "a:\na:\n", "{b:1}"},
		{"x: &x {a: 1}\ny: {<<: *x, b: 2}", "{y: {a: 3}}", "{x:{a:1} y:{b:2 a:3}}"},
	} {
		lower := parse(c.lower).First()
		before := spell(lower)
		if got := spell(new(Merger).Merge("", lower, parse(c.upper).First())); got != c.want || spell(lower) != before {
			t.Errorf("%s under %s is %s, want %s and no change of the lower", c.lower, c.upper, got, c.want)
		}
	}
}

func TestABrokenDocumentCostsOnlyItself(t *testing.T) {
	documents := parse("a: 1\n---\nb: [\n---\nc: x{{TOKEN}}: y\n---\nd: 4\n")
	if last := documents.Roots[len(documents.Roots)-1].Get("d"); last.String() != "4" || last.Text.Site().Line != 7 {
		t.Errorf("the last value is %q at %v", last, last.AsText().Site().Place())
	}
	if first, last := documents.Broken[0].Lines(); first != 2 || last != 3 {
		t.Errorf("the broken lines are %d to %d", first, last)
	}
}

func TestNothingOutsideTheRepositoryIsRead(t *testing.T) {
	files := New(fstest.MapFS{"a/b.sh": {}}, nil)
	for name, want := range map[string]error{"a/../a/b.sh": nil, "../b.sh": site.ErrOutside, "/a/b.sh": site.ErrOutside} {
		if _, err := files.Read(name); !errors.Is(err, want) {
			t.Errorf("%s: %v, want %v", name, err, want)
		}
	}
}
