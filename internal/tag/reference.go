package tag

import (
	"regexp"
	"strings"

	"github.com/imagebump/imagebump/internal/bump"
)

// A Reference is an image as a recipe spells it. go-containerregistry would
// rewrite the spelling, and cannot read enroot's "registry#path".
type Reference struct {
	Name   string // As written, up to the tag.
	Tag    string
	Digest string
}

var referencePattern = regexp.MustCompile(`^((?:docker://)?(?:[\w.-]+(?::\d+)?[/#])?[\w./-]+)(?::(\w[\w.-]{0,127}))?(?:@(sha256:[0-9a-f]{64}))?$`)

// ParseReference takes an image apart. Text that is no image becomes a Name
// that no repository has.
func ParseReference(image string) Reference {
	if m := referencePattern.FindStringSubmatch(image); m != nil {
		return Reference{m[1], m[2], m[3]}
	}
	return Reference{Name: image}
}

// Valid reports whether a tag may be written into a reference.
func Valid(name string) bool { return name != "" && ParseReference("a/b:"+name).Tag == name }

// Repository is the name that all spellings of the repository share.
func (r Reference) Repository() string { return bump.PlainName(r.Name) }

// Same reports whether two references differ in spelling at most.
func (r Reference) Same(other Reference) bool {
	return r.Repository() == other.Repository() && r.Tag == other.Tag && r.Digest == other.Digest
}

// Spells reports whether two references name one image, though either may leave
// out its tag or its digest.
func (r Reference) Spells(other Reference) bool {
	agree := func(a, b string) bool { return a == b || a == "" || b == "" }
	share := func(a, b string) bool { return a == b && a != "" }
	linked := share(r.Tag, other.Tag) || share(r.Digest, other.Digest)
	return r.Same(other) || linked && r.Repository() == other.Repository() && agree(r.Tag, other.Tag) && agree(r.Digest, other.Digest)
}

// Moved returns the reference to another image, in r's spelling.
func (r Reference) Moved(repository, tag, digest string) Reference {
	return Reference{strings.Replace(r.Name, r.Repository(), repository, 1), tag, digest}
}

func (r Reference) String() string {
	image := r.Name
	if r.Tag != "" {
		image += ":" + r.Tag
	}
	if r.Digest != "" {
		image += "@" + r.Digest
	}
	return image
}
