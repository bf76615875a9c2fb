package bumper

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/imagebump/imagebump/bumper/internal/tag"
)

// A product is a tracked image repository, and what its tags leave unsaid.
type product struct {
	repository string
	engine     string
	name       string
	upstream   string
	gpu        string           // Of a tag whose tokens do not say.
	toolkits   []toolkitDefault // Oldest first.
	graceOS    string           // The OS variant that Grace runners prefer.
	sameAs     string           // The repository that this is a second name of.
	generic    bool             // From the config: we do not know its variants.
}

// A toolkitDefault is the token that a tag without one means: from a version on,
// and for nightlies from a day on.
type toolkitDefault struct{ since, day, token string }

const (
	vllmSource   = "https://github.com/vllm-project/vllm"
	sglangSource = "https://github.com/sgl-project/sglang"
)

var products = []product{
	{
		repository: "vllm/vllm-openai", engine: "vllm", name: "vLLM", upstream: vllmSource, gpu: cuda,
		toolkits: []toolkitDefault{{"v0.0", "", "cu129"}, {"v0.20.0rc0", "2026-04-27", "cu130"}}, graceOS: "ubuntu2404",
	},
	{
		repository: "vllm/vllm", sameAs: "vllm/vllm-openai", engine: "vllm", name: "vLLM", upstream: vllmSource, gpu: cuda,
		toolkits: []toolkitDefault{{"v0.0", "", "cu129"}, {"v0.20.0rc0", "2026-04-27", "cu130"}}, graceOS: "ubuntu2404",
	},
	{
		repository: "vllm/vllm-openai-rocm", engine: "vllm", name: "vLLM", upstream: vllmSource, gpu: rocm,
		toolkits: []toolkitDefault{{"v0.0", "", "rocm72"}, {"v0.33.0rc0", "2026-11-02", "rocm100"}},
	},
	{
		repository: "lmsysorg/sglang", engine: "sglang", name: "SGLang", upstream: sglangSource, gpu: cuda,
		toolkits: []toolkitDefault{{"v0.0", "", "cu129"}, {"v0.5.11rc0", "2026-05-05", "cu130"}},
	},
	{repository: "lmsysorg/sglang-rocm", engine: "sglang", name: "SGLang", upstream: sglangSource, gpu: rocm},
}

// products returns all that the rules track.
func (r Rules) products() []product {
	all := slices.Clone(products)
	for _, image := range r.Images {
		repository := tag.ParseReference(image.Repository).Repository()
		name := cmp.Or(image.Name, path.Base(repository))
		engine := strings.ReplaceAll(strings.ToLower(name), " ", "-")
		all = append(all, product{repository: repository, engine: engine, name: name, generic: true})
	}
	return all
}

func (p *product) parse(name string) tag.Tag {
	if p.generic {
		return tag.ParseGeneric(name)
	}
	return tag.Parse(name)
}

// gpuOf returns "" where we cannot tell.
func (p *product) gpuOf(t tag.Tag) string {
	switch {
	case t.Variant.GPU != "" || strings.HasPrefix(t.Variant.Toolkit, rocm):
		return rocm
	case t.Variant.Toolkit != "":
		return cuda
	case t.Kind == tag.Custom && p.gpu == cuda && strings.Contains(t.Name, rocm):
		return rocm
	}
	return p.gpu
}

// phrase names the image in a title.
func (p *product) phrase(t tag.Tag) string {
	if p.gpuOf(t) == rocm {
		return p.name + " ROCm"
	}
	return p.name
}

// line names the toolkit that a variant means at a version. A tag without a
// version is taken to be recent.
func (p *product) line(variant tag.Variant, at tag.Version) string {
	token := variant.Toolkit
	for _, rule := range p.toolkits {
		if since, _ := tag.ParseVersion(rule.since); variant.Toolkit == "" && (at.Text == "" || at.Compare(since) >= 0) {
			token = rule.token
		}
	}
	return tag.Line(token)
}

// lineOn names the toolkit of a bare nightly of some day, and the day on which
// it became the default.
func (p *product) lineOn(day time.Time) (line string, since time.Time) {
	for _, rule := range p.toolkits {
		if start, _ := time.Parse(time.DateOnly, rule.day); !day.Before(start) {
			line, since = tag.Line(rule.token), start
		}
	}
	return line, since
}

// misfit says why a tag's name rules out a runner, or returns "".
func (p *product) misfit(t tag.Tag, runner Runner) string {
	names := map[string]string{cuda: "CUDA", rocm: "ROCm"}
	if gpu := p.gpuOf(t); gpu != "" && gpu != runner.GPU {
		return fmt.Sprintf("is a %s image, and %s needs %s", names[gpu], runner.SKU, names[runner.GPU])
	}
	if t.Variant.GPU != "" && runner.Token != "" && t.Variant.GPU != runner.Token {
		return fmt.Sprintf("is built for %s, and %s needs %s", t.Variant.GPU, runner.SKU, runner.Token)
	}
	return ""
}

// links returns the release notes of to and the changes since from, where the
// tags say enough to build them.
func (p *product) links(from, to tag.Tag) (release, compare string) {
	if p.upstream == "" {
		return "", ""
	}
	revision := func(t tag.Tag) string {
		if t.Kind == tag.Release {
			return t.Version.Text
		}
		if t.Kind.IsNightly() {
			return t.Hash
		}
		return ""
	}
	if to.Kind == tag.Release {
		release = p.upstream + "/releases/tag/" + to.Version.Text
	}
	if old, now := revision(from), revision(to); old != "" && now != "" && old != now {
		compare = p.upstream + "/compare/" + old + "..." + now
	}
	return release, compare
}
