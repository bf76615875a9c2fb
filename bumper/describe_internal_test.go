package bumper

import (
	"strings"
	"testing"

	"github.com/imagebump/imagebump/bumper/internal/choose"
	"github.com/imagebump/imagebump/bumper/internal/gate"
	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/repo"
	"github.com/imagebump/imagebump/internal/tag"
	"github.com/imagebump/imagebump/registry"
)

func TestBranchesAndTrials(t *testing.T) {
	home := engine.Tracked().Of(tag.ParseReference("vllm/vllm-openai"))
	digest := "sha256:" + strings.Repeat("ab", 32)
	for _, c := range []struct{ family, from, to, branch, trial string }{
		{"m-h200", "v0.20.0", "v0.21.0", "m-h200-v0.21.0", "v0.21.0"},
		{"a b..c", "v0.20.0", "v0.21.0", "a-b-c-v0.21.0", "v0.21.0"},
		{"m", "v0.20.0", "v0.20.0", "m-v0.20.0-abababababab", "v0.20.0@" + digest},
		{"m", "latest", "latest", "m-latest-abababababab", "latest"},
	} {
		m := gate.Move{Pin: &repo.Pin{Family: c.family, SKU: "h200"}}
		m.From.Target = choose.Target{Tag: home.Parse(c.from), Product: home}
		m.To = &choose.Target{Tag: home.Parse(c.to), Product: home, Record: registry.Image{Digest: digest}}
		branch, trial := branchOf(m), trialOf(m)
		if branch != "imagebump/"+c.branch || trial != "vllm/vllm-openai:"+c.trial+" on h200" {
			t.Errorf("%+v: %s, %s", c, branch, trial)
		}
	}
}
