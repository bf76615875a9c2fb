package registry

import (
	"context"
	"errors"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// A Config is what an image says of itself.
type Config struct{ Labels, Env map[string]string }

// Config reads that of the first runnable image of a tag or a digest. It counts as a pull.
func (c *Client) Config(ctx context.Context, repository, identifier string) (Config, error) {
	ref, err := c.reference(ctx, repository, identifier)
	if err != nil {
		return Config{}, err
	}
	file, err := firstConfig(c.puller.Get(ctx, ref))
	if err != nil {
		return Config{}, manifestError(ctx, repository, identifier, err)
	}
	config := Config{Labels: file.Config.Labels, Env: map[string]string{}}
	for _, variable := range file.Config.Env {
		name, value, _ := strings.Cut(variable, "=")
		config.Env[name] = value
	}
	return config, nil
}

func firstConfig(descriptor *remote.Descriptor, err error) (*v1.ConfigFile, error) {
	if err != nil {
		return nil, err
	}
	if !descriptor.MediaType.IsIndex() {
		return configOf(descriptor.Image())
	}
	index, err := descriptor.ImageIndex()
	if err != nil {
		return nil, err
	}
	manifest, err := index.IndexManifest()
	if err != nil {
		return nil, err
	}
	for _, child := range manifest.Manifests {
		if child.Platform != nil && runnable(child.Platform.OS, child.Platform.Architecture) {
			return configOf(index.Image(child.Digest))
		}
	}
	return nil, errors.New("its index has no image that can run")
}
