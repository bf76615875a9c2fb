package kustomize

import (
	"regexp"
	"strings"

	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/tree"
)

// withImages applies the entries of `images` to each container below a node.
func withImages(root *tree.Node, entries []*tree.Node) *tree.Node {
	if len(entries) == 0 {
		return root
	}
	return root.Map(func(n *tree.Node) *tree.Node {
		image := n.Get("image")
		if !image.IsScalar() {
			return n
		}
		changed := image.Text
		for _, entry := range entries {
			changed = withImage(changed, entry)
		}
		return n.With(launch.Plain("image"), tree.Scalar(changed))
	})
}

func withImage(image launch.Text, entry *tree.Node) launch.Text {
	rest, matches := strings.CutPrefix(image.Value, entry.Get("name").String())
	if !matches || strings.Contains(rest, "/") || rest != "" && rest[0] != ':' && rest[0] != '@' {
		return image
	}
	end := len(image.Value) - len(tagAndDigest.FindString(image.Value))
	name, version := image.Slice(0, end), image.From(end)
	if newName := entry.Get("newName"); newName != nil {
		name = newName.Text
	}
	tag, digest := entry.Get("newTag"), entry.Get("digest")
	if tag != nil || digest != nil {
		version = launch.Text{}
	}
	if tag != nil {
		version = launch.Join("", launch.Plain(":"), tag.Text)
	}
	if digest != nil {
		version = launch.Join("", version, launch.Plain("@"), digest.Text)
	}
	return launch.Join("", name, version)
}

var tagAndDigest = regexp.MustCompile(`(:[^:/@]*)?(@[^/]*)?$`)
