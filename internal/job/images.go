package job

import (
	"context"
	"encoding/json"
	"maps"
	"regexp"
	"strings"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/engine/upstream"
	"github.com/imagebump/imagebump/registry"
)

// rememberedImages asks the registry for each digest's config once.
type rememberedImages struct {
	client *registry.Client
	memory *upstream.Images
}

func (r rememberedImages) Config(ctx context.Context, repository, identifier string) (config engine.ImageConfig, err error) {
	digest := identifier
	if !strings.Contains(identifier, ":") {
		image, err := r.client.Describe(ctx, repository, identifier)
		if err != nil {
			return config, err
		}
		digest = image.Digest
	}
	data, err := r.memory.Remember(ctx, digest, func() ([]byte, error) {
		config, err := r.client.Config(ctx, repository, digest)
		if err != nil {
			return nil, err
		}
		// An image may have secrets among its variables, which must not reach a cache.
		maps.DeleteFunc(config.Env, func(name, _ string) bool { return !describesBuild.MatchString(name) })
		maps.DeleteFunc(config.Labels, func(name, _ string) bool { return !describesBuild.MatchString(name) })
		return json.Marshal(engine.ImageConfig{Env: config.Env, Labels: config.Labels})
	})
	if err != nil {
		return config, err
	}
	return config, json.Unmarshal(data, &config)
}

var describesBuild = regexp.MustCompile(`(?i)build[._]commit$|^CUDA_VERSION$|^TORCH_CUDA_ARCH_LIST$|^(VLLM|SGLANG)[._]VERSION$`)
