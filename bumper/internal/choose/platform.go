package choose

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/registry"
)

// platformDigest returns the digest of the image that one CPU would pull.
func platformDigest(image registry.Image, arch string) (string, bool) {
	p, found := lists.Find(image.Platforms, func(p registry.Platform) bool { return p.OS == "linux" && p.Arch == arch })
	return p.Digest, found
}

func isPlatformDigest(image registry.Image, digest string) bool {
	return digest != image.Digest && slices.ContainsFunc(image.Platforms, func(p registry.Platform) bool { return p.Digest == digest })
}

// hasDigest reports whether digest is the image's own or one of its platforms'.
func hasDigest(image registry.Image, digest string) bool {
	return digest == image.Digest || isPlatformDigest(image, digest)
}

// lacks says which of a machine's platforms an image has not, or returns "".
func lacks(image registry.Image, machine engine.Machine) string {
	for _, arch := range machine.Archs {
		if _, found := platformDigest(image, arch); !found {
			has := slices.Compact(lists.Map(image.Platforms, func(p registry.Platform) string { return p.OS + "/" + p.Arch }))
			return fmt.Sprintf("has no linux/%s image for %s (it has %s)", arch, machine.SKU, cmp.Or(strings.Join(has, ", "), "none"))
		}
	}
	return ""
}

// withOwnMachine gives a pin without a runner a machine that needs all that its image offers.
func (s *Survey) withOwnMachine(ctx context.Context, p Pinned) (Pinned, error) {
	p, err := s.Describe(ctx, p)
	pulled := p.Record
	switch digest := p.Image.Digest; {
	case err != nil || p.Missing:
	case digest != "" && digest != pulled.Digest:
		pulled, err = s.registry.Prove(ctx, p.Product.Repository, digest)
	case p.Name == "":
		pulled, err = s.registry.Describe(ctx, p.Product.Repository, "latest")
	}
	p.Machine = engine.Machine{SKU: ownMachine, GPU: p.Product.GPUOf(p.Tag)}
	for _, platform := range lists.Where(pulled.Platforms, func(platform registry.Platform) bool { return platform.OS == "linux" }) {
		p.Machine.Archs = lists.Add(p.Machine.Archs, platform.Arch)
	}
	if p.Arch != "" {
		p.Machine.Archs = []string{p.Arch}
	}
	if len(p.Machine.Archs) == 0 { // The image is gone, and only its name is left.
		p.Machine.Archs = []string{"amd64"}
		if strings.Contains(p.Name, "aarch64") || strings.Contains(p.Name, "arm64") {
			p.Machine.Archs = []string{"arm64"}
		}
	}
	if isAbsent(err) {
		err = nil
	}
	return p, err
}

// ownMachine stands where messages name a SKU.
const ownMachine = "this pin"
