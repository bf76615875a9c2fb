package engine

import (
	"cmp"
	"testing"

	"github.com/imagebump/imagebump/internal/tag"
)

func TestEverySpellingFindsItsProduct(t *testing.T) {
	products := Tracked(Further("ghcr.io/owner/server", "Server"))
	for image, want := range map[string]string{
		"docker.io/vllm/vllm-openai:v1": "vllm", "docker://lmsysorg/sglang": "sglang", "ghcr.io#owner/server:1": "server", "other/vllm-openai:v1": "",
	} {
		if got := cmp.Or(products.Of(tag.ParseReference(image)), &Product{}).Engine; got != want {
			t.Errorf("%s is of %q, want %q", image, got, want)
		}
	}
}

func TestWhichImagesFitAMachine(t *testing.T) {
	for _, c := range []struct {
		image, sku string
		fits       bool
	}{
		{"vllm/vllm-openai:v0.20.0", "h200", true},
		{"vllm/vllm-openai:v0.20.0", "mi355x", false},
		{"lmsysorg/sglang:v0.5.9-rocm720-mi35x", "mi355x", true},
		{"lmsysorg/sglang:v0.5.9-rocm720-mi30x", "mi355x", false},
	} {
		image := tag.ParseReference(c.image)
		home := Tracked().Of(image)
		if misfit := home.Misfit(home.Parse(image.Tag), MachineOf(c.sku, nil)); (misfit == "") != c.fits {
			t.Errorf("%+v: %q", c, misfit)
		}
	}
}
