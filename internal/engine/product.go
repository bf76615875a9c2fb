package engine

import (
	"cmp"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/tag"
)

// A Product is a tracked image repository, and what its tags leave unsaid.
type Product struct {
	Repository    string
	Engine        string
	Name          string
	Upstream      string // The engine's source, as owner/name on GitHub.
	GPU           string // Of a tag whose tokens do not say.
	GraceOS       string // The OS variant that Grace runners prefer.
	SameAs        string // The repository that this is a second name of.
	OnlyNightlies bool   // Its releases are in the engine's other repository.
	// These are for a mirror or another build of an engine.
	IsOther        bool
	IsMirror       bool   // Its images are the engine's own.
	HasOwnVersions bool   // Its tags have a vendor's numbers, and not the engine's.
	Mirrors        string // The repository that has the originals.
	ListedAt       string // The repository whose list of tags counts in place of its own.

	Generic bool // From the config: we do not know its variants.

	toolkits []toolkitDefault // Oldest first.
}

// A toolkitDefault is the token that a tag without one means: from a version on,
// and for nightlies from a day on.
type toolkitDefault struct{ since, day, token string }

const (
	vllm   = "vllm-project/vllm"
	sglang = "sgl-project/sglang"
)

var products = []Product{
	{
		Repository: "vllm/vllm-openai", Engine: "vllm", Name: "vLLM", Upstream: vllm, GPU: CUDA,
		toolkits: []toolkitDefault{{"v0.0", "", "cu129"}, {"v0.20.0rc0", "2026-04-27", "cu130"}}, GraceOS: "ubuntu2404",
	},
	{
		Repository: "vllm/vllm", SameAs: "vllm/vllm-openai", Engine: "vllm", Name: "vLLM", Upstream: vllm, GPU: CUDA,
		toolkits: []toolkitDefault{{"v0.0", "", "cu129"}, {"v0.20.0rc0", "2026-04-27", "cu130"}}, GraceOS: "ubuntu2404",
	},
	{
		Repository: "vllm/vllm-openai-rocm", Engine: "vllm", Name: "vLLM", Upstream: vllm, GPU: ROCm,
		toolkits: []toolkitDefault{{"v0.0", "", "rocm72"}, {"v0.33.0rc0", "2026-11-02", "rocm100"}},
	},
	{
		Repository: "lmsysorg/sglang", Engine: "sglang", Name: "SGLang", Upstream: sglang, GPU: CUDA,
		toolkits: []toolkitDefault{{"v0.0", "", "cu129"}, {"v0.5.11rc0", "2026-05-05", "cu130"}},
	},
	{Repository: "lmsysorg/sglang-rocm", Engine: "sglang", Name: "SGLang", Upstream: sglang, GPU: ROCm, OnlyNightlies: true},
}

// A Products is the products that are tracked.
type Products []*Product

// Tracked returns the engines' own repositories, and further ones.
func Tracked(further ...*Product) Products {
	return append(lists.Map(products, func(p Product) *Product { return &p }), further...)
}

// Further describes a repository of the config. Its name may be empty.
func Further(repository, name string) *Product {
	repository = tag.ParseReference(repository).Repository()
	name = cmp.Or(name, path.Base(repository))
	return &Product{Repository: repository, Engine: strings.ReplaceAll(strings.ToLower(name), " ", "-"), Name: name, Generic: true}
}

// Of returns nil for an image that is not tracked.
func (s Products) Of(image tag.Reference) *Product {
	repository := image.Repository()
	p, _ := lists.Find(s, func(p *Product) bool { return p.Repository == repository })
	return p
}

// EngineOf names the engine of an image, or returns "" if we cannot read one's source.
func (s Products) EngineOf(image tag.Reference) string {
	if p := s.Linted(image); p != nil {
		return p.Engine
	}
	return ""
}

// onlyLinted are the engines' own images that we judge, and do not bump.
var onlyLinted = []Product{
	{Repository: "vllm/vllm-openai-cpu", Engine: "vllm", Name: "vLLM", Upstream: vllm, GPU: CPU},
	{Repository: "public.ecr.aws/q9t5s3a7/vllm-cpu-release-repo", Engine: "vllm", Name: "vLLM", Upstream: vllm, GPU: CPU},
}

// Linted is Of for an image whose engine's source we can read. An engine's own image counts under any registry.
func (s Products) Linted(image tag.Reference) *Product {
	if p := s.Of(image); p != nil && p.Upstream != "" {
		return p
	} else if p != nil {
		return nil
	}
	repository := "/" + image.Repository()
	for _, own := range [][]Product{products, onlyLinted} {
		for i := range own {
			if strings.HasSuffix(repository, "/"+own[i].Repository) {
				return &own[i]
			}
		}
	}
	return nil
}

// Unnamed stands for an engine in an image, or in no image, of which nothing else is known.
func Unnamed(engine string) *Product {
	p, _ := lists.Find(products, func(p Product) bool { return p.Engine == engine })
	p.IsOther = true
	return &p
}

// FirstName is the repository's name, or the one that it is a second name of.
func (p *Product) FirstName() string { return cmp.Or(p.SameAs, p.Repository) }

// TokenOf returns the toolkit token that names a line, if it was ever the default.
func (p *Product) TokenOf(line string) string {
	rule, _ := lists.Find(p.toolkits, func(d toolkitDefault) bool { return tag.Line(d.token) == line })
	return rule.token
}

// Parse reads a tag by the product's grammar.
func (p *Product) Parse(name string) tag.Tag {
	if t := tag.Parse(name); !p.Generic && !p.HasOwnVersions && (t.Kind != tag.Custom || !p.IsOther || p.IsMirror) {
		return t
	}
	return tag.ParseGeneric(name)
}

// GPUOf returns "" where we cannot tell.
func (p *Product) GPUOf(t tag.Tag) string {
	switch {
	case t.Variant.GPU != "" || strings.HasPrefix(t.Variant.Toolkit, ROCm):
		return ROCm
	case t.Variant.Toolkit != "":
		return CUDA
	case t.Kind == tag.Custom && p.GPU == CUDA && strings.Contains(t.Name, ROCm):
		return ROCm
	}
	return p.GPU
}

// Phrase names the image in a title.
func (p *Product) Phrase(t tag.Tag) string {
	if p.GPUOf(t) == ROCm {
		return p.Name + " ROCm"
	}
	return p.Name
}

// Line names the toolkit that a variant means at a version. A tag without a
// version is taken to be recent.
func (p *Product) Line(variant tag.Variant, at tag.Version) string {
	token := variant.Toolkit
	for _, rule := range p.toolkits {
		if since, _ := tag.ParseVersion(rule.since); variant.Toolkit == "" && (at.Text == "" || at.Compare(since) >= 0) {
			token = rule.token
		}
	}
	return tag.Line(token)
}

// earlyVLLM has the CUDA of the bare tags that came before the first of their variants, oldest first.
var earlyVLLM = []struct{ before, token string }{{"v0.5.0", "cu121"}, {"v0.9.0", "cu124"}, {"v0.11.1", "cu128"}}

// LineHad is Line for telling people what an image has, where the source does not.
func (p *Product) LineHad(variant tag.Variant, at tag.Version) string {
	for _, early := range earlyVLLM {
		before, _ := tag.ParseVersion(early.before)
		if p.Upstream == vllm && p.GPU == CUDA && variant.Toolkit == "" && at.Text != "" && at.Compare(before) < 0 {
			return tag.Line(early.token)
		}
	}
	return p.Line(variant, at)
}

// LineOn names the toolkit of a bare nightly of some day, and the day on which
// it became the default.
func (p *Product) LineOn(day time.Time) (line string, since time.Time) {
	for _, rule := range p.toolkits {
		if start, _ := time.Parse(time.DateOnly, rule.day); !day.Before(start) {
			line, since = tag.Line(rule.token), start
		}
	}
	return line, since
}

// Misfit says why a tag's name rules out a runner, or returns "".
func (p *Product) Misfit(t tag.Tag, runner Machine) string {
	names := map[string]string{CUDA: "CUDA", ROCm: "ROCm"}
	if gpu := p.GPUOf(t); gpu != "" && gpu != runner.GPU {
		return fmt.Sprintf("is a %s image, and %s needs %s", names[gpu], runner.SKU, names[runner.GPU])
	}
	if t.Variant.GPU != "" && runner.Token != "" && t.Variant.GPU != runner.Token {
		return fmt.Sprintf("is built for %s, and %s needs %s", t.Variant.GPU, runner.SKU, runner.Token)
	}
	return ""
}

// Links returns the release notes of to and the changes since from, where the
// tags say enough to build them.
func (p *Product) Links(from, to tag.Tag) (release, compare string) {
	if p.Upstream == "" || from.IsGeneric || to.IsGeneric {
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
		release = "https://github.com/" + p.Upstream + "/releases/tag/" + to.Version.Text
	}
	if old, now := revision(from), revision(to); old != "" && now != "" && old != now {
		compare = "https://github.com/" + p.Upstream + "/compare/" + old + "..." + now
	}
	return release, compare
}
