package bumper_test

import (
	"fmt"
	"testing"

	"github.com/imagebump/imagebump/bumper"
)

func TestBadRequests(t *testing.T) {
	b := editBench(t)
	for want, request := range map[string]bumper.Request{
		`did you mean "vllm"?`:    {Engine: "vlm", Target: "latest"},
		"no recipe uses a sglang": {Engine: "sglang", Target: "latest"},
		"is no target":            {Engine: "vllm", Target: newImage},
		"is no toolkit token":     {Engine: "vllm", Target: "latest", Variant: "ubuntu2404"},
		"drop --variant":          {Engine: "vllm", Target: "v0.21.0-cu129", Variant: "cu130"},
		"the nearest keys are r":  {Engine: "vllm", Target: "latest", Filter: []string{"s"}},
	} {
		_, err := b.load(files(recipe("r", "h200", oldImage))).Bump(t.Context(), b.client(), today, request)
		contains(t, fmt.Sprint(err), want)
	}
}

func TestABumpRespectsAHoldUnlessToldNotTo(t *testing.T) {
	b := editBench(t)
	tree := b.load(files(recipe("r", "h200", oldImage+" # imagebump: hold")))
	for override, want := range map[bool]string{false: "held hold v0.21.0", true: "update requested v0.21.0"} {
		plan, err := tree.Bump(t.Context(), b.client(), today, bumper.Request{Engine: "vLLM", Target: "v0.21.0", OverridePins: override})
		must(t, err)
		b.expect(plan, want)
	}
}
