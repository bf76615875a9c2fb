package engine

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/tag"
)

var (
	// besideEngine matches the images that are named after an engine, and do not run it.
	besideEngine = regexp.MustCompile(`router|mock|sim($|[^p])|operator|controller|bench|client|proxy|gateway|exporter|scheduler|sidecar|dashboard`)
	// ownVersions matches the vendors whose tags have numbers of their own.
	ownVersions = regexp.MustCompile(`lmcache|nvidia/|dynamo|llm-?d|^intel/|^rocm/|rhaiis`)
)

// Named guesses from its name which engine a repository runs, or returns "".
func Named(repository string) string {
	name := path.Base(repository)
	if path.Dir(repository) == "vllm" {
		name = "vllm/" + name
	}
	engine, _ := lists.Find([]string{"sglang", "vllm"}, func(engine string) bool { return strings.Contains(name, engine) && !besideEngine.MatchString(name) })
	return engine
}

// ConfigEntry is the one under `images` in the config that would track a repository.
func ConfigEntry(repository string) string {
	if engine := Named(repository); engine != "" {
		return "{repository: " + repository + ", engine: " + engine + "}"
	}
	return "{repository: " + repository + "}"
}

// A Listed is an entry of the config's `images`. Only its repository is required.
type Listed struct{ Repository, Name, Engine, Upstream string }

// Product describes a mirror or a build like the engine's own repository that it is nearest to.
func (l Listed) Product() *Product {
	p := Further(l.Repository, l.Name)
	if l.Upstream != "" {
		p.ListedAt = tag.ParseReference(l.Upstream).Repository()
	}
	like, isMirror := lists.Find(products, func(own Product) bool {
		return own.Repository == p.ListedAt || l.Engine == own.Engine && strings.HasSuffix(p.Repository, "/"+own.Repository)
	})
	if !isMirror {
		isROCm := strings.Contains(p.Repository, ROCm)
		like, _ = lists.Find(products, func(own Product) bool { return own.Engine == l.Engine && (own.GPU == ROCm) == isROCm })
	}
	if like.Engine == "" {
		return p
	}
	if isMirror {
		like.Mirrors = like.Repository
	}
	like.Repository, like.Name, like.ListedAt, like.SameAs = p.Repository, cmp.Or(l.Name, like.Name), p.ListedAt, ""
	like.IsOther, like.IsMirror = true, isMirror
	like.HasOwnVersions = !isMirror && ownVersions.MatchString(cmp.Or(p.ListedAt, p.Repository))
	like.OnlyNightlies = like.OnlyNightlies && isMirror
	if !isMirror {
		like.toolkits = nil
	}
	return &like
}

// optional are the further engines of InferenceX, whose source we do not read.
var optional = []Product{
	{Repository: "rocm/atom", Engine: "atom", Name: "ATOM", Generic: true},
	{Repository: "rocm/atom-dev", Engine: "atom", Name: "ATOM", Generic: true},
	{Repository: "nvcr.io/nvidia/tensorrt-llm/release", Engine: "trtllm", Name: "TensorRT-LLM", Generic: true},
	{Repository: "nvcr.io/nvidia/ai-dynamo/tensorrtllm-runtime", Engine: "trtllm", Name: "Dynamo TensorRT-LLM", Generic: true},
}

// Included returns the products of the engines among some opt-in kinds.
func Included(kinds []string) (products []*Product) {
	for _, p := range optional {
		if slices.Contains(kinds, p.Engine) {
			products = append(products, &p)
		}
	}
	return products
}
