package site

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/bumper/internal/tag"
	"github.com/imagebump/imagebump/internal/base/lists"
)

// A Site is a range of bytes that spells something.
type Site struct {
	File   *File
	Line   int
	Offset int // Negative when escapes or line folding make the text up.
	Text   string
	Value  uint64 // Tells Verify which value of the file this is in.

	Part           Part
	Prefix, Suffix string // Of the tag, which stand elsewhere: the v of "image:v${V}".
	Unquoted       bool   // It is a whole YAML value, which could be read as a number.
}

// A Part is how much of an image a site spells.
type Part int

// The parts.
const (
	Whole        Part = iota
	TagAndDigest      // The digest only if there is one.
	Tag
	Digest
)

// Editable reports whether the text stands in the file letter for letter.
func (s Site) Editable() bool { return s.Offset >= 0 }

// Place is the site's line. It is zero for the zero site.
func (s Site) Place() Place {
	if s.File == nil {
		return Place{}
	}
	return Place{Path: s.File.Path, Line: s.Line}
}

// Image reads the site as an image.
func (s Site) Image() tag.Reference { return tag.ParseReference(s.Text) }

// MoveTo keeps the spelling that the image has at this very site. An error says
// why the site cannot spell the target.
func (s Site) MoveTo(from, to tag.Reference) (Edit, error) {
	text, hasPrefix := strings.CutPrefix(to.Tag, s.Prefix)
	text, hasSuffix := strings.CutSuffix(text, s.Suffix)
	switch {
	case !s.Editable():
		return Edit{}, errors.New("the image cannot be edited in place; write it on one line, without escapes")
	case s.Part == Whole:
		return Edit{s, s.Image().Moved(to.Repository(), to.Tag, to.Digest).String()}, nil
	case from.Repository() != to.Repository():
		return Edit{}, fmt.Errorf("only the tag stands here, and the target is in %s; change the repository by hand", to.Repository())
	case s.Part == Digest:
		return Edit{s, to.Digest}, nil
	case !hasPrefix || !hasSuffix || text == "" || s.Part == TagAndDigest && s.Suffix != "" && to.Digest != "":
		return Edit{}, fmt.Errorf("only a part of the tag stands here, and no value of it gives %s; put the whole tag here", to)
	case s.Part == TagAndDigest && to.Digest != "":
		text += "@" + to.Digest
	case s.Unquoted && droppedZero.MatchString(text):
		return Edit{}, fmt.Errorf("YAML would read %s as a number, and drop its zero; put the tag in quotes", text)
	}
	return Edit{s, text}, nil
}

// InItsForm returns the target as a site spells it that differs from its pin in
// having a tag or a digest. digest is the target's, for a pin that has none.
func (s Site) InItsForm(from, to tag.Reference, digest string) tag.Reference {
	spelt := s.Image()
	if s.Part != Whole || spelt.Same(from) {
		return to
	}
	to.Digest = cmp.Or(to.Digest, digest)
	if spelt.Tag == "" {
		to.Tag = ""
	}
	if spelt.Digest == "" {
		to.Digest = ""
	}
	return to
}

// An Edit gives a site another text.
type Edit struct {
	Site
	New string
}

// A Rewrite is a file with its edits made.
type Rewrite struct {
	*File
	New []byte
}

// Apply makes and verifies the edits, and returns the files by path.
func Apply(edits []Edit) ([]Rewrite, error) {
	edits = slices.SortedStableFunc(slices.Values(edits), func(a, b Edit) int {
		return cmp.Or(cmp.Compare(a.File.Path, b.File.Path), a.Offset-b.Offset)
	})
	edits = slices.CompactFunc(edits, func(a, b Edit) bool { return a.File.Path == b.File.Path && a.Offset == b.Offset && a.New == b.New })
	var rewrites []Rewrite
	for _, within := range lists.Runs(edits, func(a, b Edit) bool { return a.File.Path == b.File.Path }) {
		file, copied := within[0].File, 0
		var changed []byte
		for _, e := range within {
			if e.Offset < copied || !bytes.HasPrefix(file.Data[e.Offset:], []byte(e.Text)) {
				return nil, fmt.Errorf("%s: two edits of this value disagree; give each pin a value of its own", e.Place())
			}
			changed = append(append(changed, file.Data[copied:e.Offset]...), e.New...)
			copied = e.Offset + len(e.Text)
		}
		changed = append(changed, file.Data[copied:]...)
		if err := file.Verify(changed, within); err != nil {
			return nil, err
		}
		rewrites = append(rewrites, Rewrite{file, changed})
	}
	return rewrites, nil
}

var droppedZero = regexp.MustCompile(`^\d+\.\d*0$`)
