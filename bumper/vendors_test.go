package bumper_test

import (
	"context"
	"path"
	"testing"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/registry"
)

// rehosted answers for any registry from the sandbox's nvidia/NAME.
type rehosted struct{ hub bumper.Registry }

func onHub(repository string) string { return "nvidia/" + path.Base(repository) }

func (r rehosted) List(ctx context.Context, repository string) (registry.Listing, error) {
	return r.hub.List(ctx, onHub(repository))
}

func (r rehosted) Describe(ctx context.Context, repository, tag string) (registry.Image, error) {
	return r.hub.Describe(ctx, onHub(repository), tag)
}

func (r rehosted) Prove(ctx context.Context, repository, identifier string) (registry.Image, error) {
	return r.hub.Prove(ctx, onHub(repository), identifier)
}

func (r rehosted) Serves(ctx context.Context, repository, identifier string) (bool, error) {
	return r.hub.Serves(ctx, onHub(repository), identifier)
}

func (r rehosted) Chronology(ctx context.Context, repository string, tags []string) ([]registry.Image, error) {
	return r.hub.Chronology(ctx, onHub(repository), tags)
}

func TestTensorRTMovesInEnrootsSpelling(t *testing.T) {
	const spelt = "nvcr.io#nvidia/tensorrt-llm/release:"
	b := newBench(t, images("nvidia/release", "1.3.0rc14 60", "1.3.0rc18 30", "1.4.0a0.dev202607011558 60", "1.4.0rc3.dev202608020007 30"))
	b.rules.Include = []string{"trtllm"}
	for from, to := range map[string]string{"1.3.0rc14": "1.3.0rc18", "1.4.0a0.dev202607011558": "1.4.0rc3.dev202608020007"} {
		plan, err := b.load(files(recipe("r", "h200", spelt+from))).Plan(t.Context(), rehosted{b.client()}, today)
		must(t, err)
		if got := b.edited(plan)[master]; got != recipe("r", "h200", spelt+to) {
			t.Fatalf("%s is %s, and gives:\n%s", from, verdict(plan.Recipes[0]), got)
		}
		contains(t, plan.Changes[0].Body()[0], "there is no preflight for this engine")
	}
}
