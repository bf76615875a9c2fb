package sandbox

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Registry holds images. Its zero quirks are Docker Hub on a good day.
type Registry struct {
	// The Hub's quirks. Set them before the first request.
	IgnoresOrdering, OmitsDigests, OmitsTimes bool
	// Those of other registries.
	PagesByToken bool
	Password     string // Its token service wants it, as those of ghcr.io, nvcr.io and quay.io do for a private image.

	mu     sync.Mutex
	images map[string]map[string]*image // By repository and tag.
	blobs  map[string]blob              // Manifests and configs, by repository@digest.
}

type image struct {
	tag, digest string
	pushed      time.Time
	platforms   []platform
}

type platform struct {
	OS      string `json:"os"`
	Arch    string `json:"architecture"`
	Variant string `json:"variant,omitempty"`
	Digest  string `json:"digest"`
}

type blob struct{ mediaType, content string }

const (
	indexType    = "application/vnd.oci.image.index.v1+json"
	manifestType = "application/vnd.oci.image.manifest.v1+json"
	configType   = "application/vnd.oci.image.config.v1+json"
)

func newRegistry() *Registry {
	return &Registry{images: map[string]map[string]*image{}, blobs: map[string]blob{}}
}

// Push publishes a tag. One architecture makes a single manifest; several make
// an index, which has an attestation too.
func (r *Registry) Push(repository, tag string, pushed time.Time, architectures ...string) {
	r.PushBuilt(repository, tag, pushed, Build{}, architectures...)
}

// A Build is what an image's config says of it.
type Build struct {
	Labels map[string]string `json:",omitempty"`
	Env    []string          `json:",omitempty"`
}

// PushBuilt is Push for an image with labels or variables.
func (r *Registry) PushBuilt(repository, tag string, pushed time.Time, build Build, architectures ...string) {
	said := ""
	if data, _ := json.Marshal(build); len(data) > len("{}") { // Strings cannot fail.
		said = `"config":` + string(data) + ","
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	store := func(mediaType, content string) (digest, descriptor string) {
		digest = fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content)))
		r.blobs[repository+"@"+digest] = blob{mediaType, content}
		return digest, fmt.Sprintf(`"mediaType":%q,"digest":%q,"size":%d`, mediaType, digest, len(content))
	}
	if len(architectures) > 1 {
		architectures = append(slices.Clone(architectures), "unknown")
	}
	img := &image{tag: tag, pushed: pushed.UTC()}
	var children []string
	for _, arch := range architectures {
		p := platform{OS: "linux", Arch: arch}
		switch arch {
		case "arm64":
			p.Variant = "v8"
		case "unknown":
			p.OS = arch
		}
		where := fmt.Sprintf(`"os":%q,"architecture":%q,"variant":%q`, p.OS, p.Arch, p.Variant)
		_, config := store(configType, fmt.Sprintf(`{%s%s,"created":%q,"author":%q,"rootfs":{"type":"layers"}}`, said, where, img.pushed.Format(time.RFC3339), tag))
		digest, child := store(manifestType, fmt.Sprintf(`{"schemaVersion":2,"mediaType":%q,"config":{%s},"layers":[]}`, manifestType, config))
		p.Digest, img.digest = digest, digest
		img.platforms, children = append(img.platforms, p), append(children, fmt.Sprintf(`{%s,"platform":{%s}}`, child, where))
	}
	if len(children) > 1 {
		img.digest, _ = store(indexType, fmt.Sprintf(`{"schemaVersion":2,"mediaType":%q,"manifests":[%s]}`, indexType, strings.Join(children, ",")))
	}
	if r.images[repository] == nil {
		r.images[repository] = map[string]*image{}
	}
	r.images[repository][tag] = img
}

// Load pushes a table of "repository:tag days-ago architectures" lines. An
// image is for amd64 and arm64 unless its line says otherwise.
func (r *Registry) Load(table string, now time.Time) error {
	for line := range strings.Lines(table) {
		line, _, _ = strings.Cut(line, "#")
		if strings.TrimSpace(line) == "" {
			continue
		}
		var name, architectures string
		var days float64
		if _, err := fmt.Sscan(line+" amd64,arm64", &name, &days, &architectures); err != nil {
			return fmt.Errorf("the image %q: %w", line, err)
		}
		repository, tag, _ := strings.Cut(name, ":")
		r.Push(repository, tag, now.Add(-time.Duration(days*24*float64(time.Hour))), strings.Split(architectures, ",")...)
	}
	return nil
}

// Prune removes a tag and its manifest.
func (r *Registry) Prune(repository, tag string) {
	r.LoseManifest(repository, tag)
	r.Untag(repository, tag)
}

// LoseManifest leaves a tag listed, with nothing behind it.
func (r *Registry) LoseManifest(repository, tag string) {
	digest := r.Digest(repository, tag, "")
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.blobs, repository+"@"+digest)
}

// Digest returns a tag's own digest, or with arch that of one platform.
func (r *Registry) Digest(repository, tag, arch string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	img := r.images[repository][tag]
	if img == nil {
		return ""
	}
	if i := slices.IndexFunc(img.platforms, func(p platform) bool { return p.Arch == arch }); i >= 0 {
		return img.platforms[i].Digest
	}
	return img.digest
}

// Untag removes a tag, and leaves its digest to be served.
func (r *Registry) Untag(repository, tag string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.images[repository], tag)
}
