package launch

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"

	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/text"
)

// However a text is cut and joined, each character still leads to its own byte.
func TestATextKeepsItsOrigins(t *testing.T) {
	file := &site.File{Path: "f", Data: []byte("abcdef\nghijkl")}
	rapid.Check(t, func(t *rapid.T) {
		text := OfFile(file)
		for range rapid.IntRange(0, 6).Draw(t, "steps") {
			from := rapid.IntRange(0, len(text.Value)).Draw(t, "from")
			to := rapid.IntRange(from, len(text.Value)).Draw(t, "to")
			text = Join(rapid.SampledFrom([]string{"", "-"}).Draw(t, "separator"), text.Slice(from, to), text.From(from))
		}
		for i, c := range text.Value {
			if at := text.Slice(i, i+1).Site(); c != '-' && (!at.Editable() || at.Offset != bytes.IndexRune(file.Data, c)) {
				t.Fatalf("%c of %q leads to %+v", c, text.Value, at)
			}
		}
	})
}

func TestCoverage(t *testing.T) {
	started, gap := &Launch{Engine: "vllm"}, Unread(site.Site{}, text.NoCommand)
	for want, launches := range map[Coverage][]*Launch{Full: {started, {}}, Partial: {started, gap}, None: {{}, gap}} {
		if got := CoverageOf(launches); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if CoverageOf(nil) != None {
		t.Error("no launch at all counts as read")
	}
}
