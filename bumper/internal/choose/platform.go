package choose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/bumper/internal/product"
	"github.com/imagebump/imagebump/internal/base/lists"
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
func lacks(image registry.Image, machine product.Machine) string {
	for _, arch := range machine.Archs {
		if _, found := platformDigest(image, arch); !found {
			has := slices.Compact(lists.Map(image.Platforms, func(p registry.Platform) string { return p.OS + "/" + p.Arch }))
			return fmt.Sprintf("has no linux/%s image for %s (it has %s)", arch, machine.SKU, cmp.Or(strings.Join(has, ", "), "none"))
		}
	}
	return ""
}
