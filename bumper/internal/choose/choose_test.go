package choose

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
	"github.com/imagebump/imagebump/internal/tag"
)

const (
	vllm, vllmROCm     = "vllm/vllm-openai", "vllm/vllm-openai-rocm"
	sglang, sglangROCm = "lmsysorg/sglang", "lmsysorg/sglang-rocm"
)

var (
	shaA, shaB, shaC = strings.Repeat("a1", 20), strings.Repeat("b2", 20), strings.Repeat("c3", 20)
	schedule         = Schedule{Now: sandboxtest.Today, MinAge: 24 * time.Hour, NightlyInterval: 7 * 24 * time.Hour}
)

// images spells tags of one repository, each as "tag [days-ago [architectures]]".
func images(repository string, tags ...string) (table string) {
	for _, tag := range tags {
		if !strings.Contains(tag, " ") {
			tag += " 30"
		}
		table += repository + ":" + tag + "\n"
	}
	return table
}

// surveys returns one with the Hub API, and one that reads manifests.
func surveys(t *testing.T, box *sandbox.Sandbox) []*Survey {
	options := sandboxtest.Options(box)
	withHub := sandboxtest.Client(t, options)
	options.HubURL = "off"
	return []*Survey{NewSurvey(withHub, engine.Tracked()), NewSurvey(sandboxtest.Client(t, options), engine.Tracked())}
}

func subject(sku, image string) Subject {
	return Subject{Key: "r", Image: tag.ParseReference(image), Runner: sku, Machine: engine.MachineOf(sku, nil)}
}

// expect wants a choice as "status reason [tag] [missing]".
func expect(t *testing.T, c Choice, want, says string) {
	t.Helper()
	got := fmt.Sprint(c.Status, " ", c.Reason)
	if c.To != nil {
		got += " " + c.To.Name
	}
	if c.From.Missing {
		got += " missing"
	}
	if got != want || !strings.Contains(c.Message, says) {
		t.Errorf("got %q (%s), want %q (%s)", got, c.Message, want, says)
	}
}
