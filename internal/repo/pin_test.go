package repo

import (
	"slices"
	"strings"
	"testing"
)

func TestWhereAHoldCounts(t *testing.T) {
	for text, want := range map[string]string{
		"\nimage: a # imagebump: hold a study": "a study",
		"# ImageBump: hold: why\nimage: a":     "why",
		"other: b # imagebump: hold\nimage: a": "none",
		"# imagebump: holder\nimage: a":        "none",
	} {
		lines, got := strings.Split("\n"+text, "\n"), "none"
		if hold := HoldAt(func(number int) string { return lines[number] }, 2); hold != nil {
			got = hold.Reason
		}
		if got != want {
			t.Errorf("%q holds for %q, want %q", text, got, want)
		}
	}
}

func TestTheRestOfACurve(t *testing.T) {
	agentic := func(key, curve string) *Pin { return &Pin{Key: key, Curve: curve, Kinds: []string{Agentic}} }
	all := []*Pin{agentic("a", "x"), agentic("b", "x"), agentic("c", "y"), {Key: "d", Curve: "x"}}
	if got := Keys(RestOfCurves(all, all[:1])); !slices.Equal(got, []string{"b"}) || RestOfCurves(all, all[3:]) != nil {
		t.Errorf("got %q", got)
	}
}
