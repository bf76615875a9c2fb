package registry

import (
	"context"
	"fmt"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// head returns the digest that the registry serves for a tag or a digest, or
// "" if it serves one without saying which. It costs no pull.
func (c *Client) head(ctx context.Context, repository, identifier string) (string, error) {
	return c.heads.Get(ctx, tagKey{repository, identifier}, func() (string, error) {
		ref, err := c.reference(ctx, repository, identifier)
		if err != nil {
			return "", err
		}
		descriptor, err := c.puller.Head(ctx, ref)
		switch {
		case err == nil:
			return descriptor.Digest.String(), nil
		case lacksHeader(err):
			return "", nil
		}
		return "", manifestError(ctx, repository, identifier, err)
	})
}

func (c *Client) readManifest(ctx context.Context, repository, identifier string) (Image, error) {
	return c.manifests.Get(ctx, tagKey{repository, identifier}, func() (Image, error) {
		ref, err := c.reference(ctx, repository, identifier)
		if err != nil {
			return Image{}, err
		}
		descriptor, err := c.puller.Get(ctx, ref)
		if err != nil {
			return Image{}, manifestError(ctx, repository, identifier, err)
		}
		image := Image{Tag: identifier, Digest: descriptor.Digest.String()}
		if descriptor.MediaType.IsIndex() {
			image.Platforms, image.Pushed, err = readIndex(descriptor)
		} else {
			image.Platforms, image.Pushed, err = readSingle(descriptor)
		}
		if err != nil {
			return Image{}, manifestError(ctx, repository, identifier, err)
		}
		return image, nil
	})
}

func manifestError(ctx context.Context, repository, identifier string, err error) error {
	if absent(err) {
		return fmt.Errorf("%s of %s is %w", identifier, repository, ErrNotFound)
	}
	return explain(ctx, repository, "reading "+identifier+" of "+repository, err)
}

// readIndex takes the time from the first runnable image alone: each costs a pull.
func readIndex(descriptor *remote.Descriptor) (platforms []Platform, created time.Time, err error) {
	index, err := descriptor.ImageIndex()
	if err != nil {
		return nil, created, err
	}
	manifest, err := index.IndexManifest()
	if err != nil {
		return nil, created, err
	}
	for _, child := range manifest.Manifests {
		if child.Platform == nil || !runnable(child.Platform.OS, child.Platform.Architecture) {
			continue
		}
		if len(platforms) == 0 {
			config, err := configOf(index.Image(child.Digest))
			if err != nil {
				return nil, created, err
			}
			created = createdAt(config)
		}
		platforms = append(platforms, Platform{child.Platform.OS, child.Platform.Architecture, child.Digest.String()})
	}
	return platforms, created, nil
}

// readSingle reads the config, since a single manifest names no platform.
func readSingle(descriptor *remote.Descriptor) ([]Platform, time.Time, error) {
	config, err := configOf(descriptor.Image())
	if err != nil {
		return nil, time.Time{}, err
	}
	return []Platform{{config.OS, config.Architecture, descriptor.Digest.String()}}, createdAt(config), nil
}

func configOf(image v1.Image, err error) (*v1.ConfigFile, error) {
	if err != nil {
		return nil, err
	}
	return image.ConfigFile()
}

// createdAt ignores the epoch, which reproducible builds give for "no time".
func createdAt(config *v1.ConfigFile) time.Time {
	if config.Created.Unix() <= 0 {
		return time.Time{}
	}
	return config.Created.UTC()
}

// runnable is false for attestations, which are listed as unknown/unknown.
func runnable(os, arch string) bool { return os != "unknown" && arch != "unknown" && arch != "" }
