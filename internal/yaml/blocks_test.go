package yaml

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestDifferingKeepsExactlyTheEntriesThatDiffer(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var a, b, onlyA, onlyB string
		for i := range random.IntN(12) {
			entry := fmt.Sprintf("k%02d:\n  v: %s\n", i, strings.Repeat("x", []int{1, 100, 501, 1013, 1014}[random.IntN(5)]))
			ours, theirs := entry, entry
			switch random.IntN(12) {
			case 0:
				ours = ""
			case 1:
				theirs = ""
			case 2:
				theirs = entry + "  more: 1\n"
			case 3:
				theirs = "z" + entry
			}
			if a, b = a+ours, b+theirs; ours != theirs {
				onlyA, onlyB = onlyA+ours, onlyB+theirs
			}
		}
		if gotA, gotB := Differing([]byte(a), []byte(b)); string(gotA) != onlyA || string(gotB) != onlyB {
			t.Fatalf("got %q and %q, want %q and %q", gotA, gotB, onlyA, onlyB)
		}
	}
}
