package site

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/tag"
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

// Column counts characters from 1. It is 0 for a site that cannot be edited.
func (s Site) Column() int {
	if s.File == nil || !s.Editable() {
		return 0
	}
	before := s.File.Data[:s.Offset]
	return utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
}

// Overlaps reports whether two sites share a byte. If one cannot be edited, their line has to do.
func (s Site) Overlaps(other Site) bool {
	switch {
	case s.File == nil || other.File == nil || s.File.Path != other.File.Path:
		return false
	case !s.Editable() || !other.Editable():
		return s.Line == other.Line
	}
	return s.Offset < other.Offset+len(other.Text) && other.Offset < s.Offset+len(s.Text)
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
		return Edit{Site: s, New: s.Image().Moved(to.Repository(), to.Tag, to.Digest).String()}, nil
	case from.Repository() != to.Repository():
		return Edit{}, fmt.Errorf("only the tag stands here, and the target is in %s; change the repository by hand", to.Repository())
	case s.Part == Digest:
		return Edit{Site: s, New: to.Digest}, nil
	case !hasPrefix || !hasSuffix || text == "" || s.Part == TagAndDigest && s.Suffix != "" && to.Digest != "":
		return Edit{}, fmt.Errorf("only a part of the tag stands here, and no value of it gives %s; put the whole tag here", to)
	case s.Part == TagAndDigest && to.Digest != "":
		text += "@" + to.Digest
	case s.Unquoted && droppedZero.MatchString(text):
		return Edit{}, fmt.Errorf("YAML would read %s as a number, and drop its zero; put the tag in quotes", text)
	}
	return Edit{Site: s, New: text}, nil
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
	// IsRename marks the name of a flag. It has only letters, digits and dashes, which
	// mean nothing else in any format, so that it is verified without the file's own.
	IsRename bool
	// Cut takes out the setting whose name is at the site. Whoever makes one has read the launches back.
	Cut *Cut
	// IsReadBack says the same of an edit that adds a setting, or changes its value.
	IsReadBack bool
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
	edits = slices.CompactFunc(edits, func(a, b Edit) bool {
		return a.File.Path == b.File.Path && a.Offset == b.Offset && a.New == b.New && a.key() == b.key()
	})
	var rewrites []Rewrite
	for _, within := range lists.Runs(edits, func(a, b Edit) bool { return a.File.Path == b.File.Path }) {
		changed, err := splice(within)
		if err == nil {
			err = verify(within)
		}
		if err != nil {
			return nil, err
		}
		rewrites = append(rewrites, Rewrite{File: within[0].File, New: changed})
	}
	return rewrites, nil
}

func (e Edit) key() string { return cmp.Or(e.Cut, &Cut{}).Key }

// splice makes the edits of one file, which are in order. It begins with the last, so that the others' offsets hold.
func splice(edits []Edit) ([]byte, error) {
	original := string(edits[0].File.Data)
	text, untouched := original, len(original)
	for _, e := range slices.Backward(edits) {
		fits := e.Editable() && e.Offset <= len(text) && strings.HasPrefix(text[e.Offset:], e.Text) && (e.Offset+len(e.Text) <= untouched || e.key() != "")
		switch {
		case fits && e.Cut != nil:
			text, fits = e.Cut.apply(original, text, e.Offset, e.Text)
		case fits:
			text = text[:e.Offset] + e.New + text[e.Offset+len(e.Text):]
		}
		if !fits {
			return nil, fmt.Errorf("%s: two edits of this value disagree; give each pin a value of its own", e.Place())
		}
		untouched = e.Offset
	}
	return []byte(text), nil
}

func verify(edits []Edit) error {
	for _, e := range edits {
		if e.IsRename && (!e.IsWord() || !word.MatchString(e.New)) {
			return fmt.Errorf("%s: renaming %s changes more than that flag; rename it by hand", e.Place(), e.Text)
		}
	}
	values := lists.Where(edits, func(e Edit) bool { return !e.IsRename && e.Cut == nil && !e.IsReadBack })
	if len(values) == 0 {
		return nil
	}
	changed, _ := splice(values) // They agreed with the renames among them.
	return values[0].File.Verify(changed, values)
}

var word = regexp.MustCompile(`^[\w-]+$`)

// IsWord reports whether the site is one whole word of letters, digits and dashes.
// A shell's `${X:---flag}` has one more dash before it.
func (s Site) IsWord() bool {
	if !s.Editable() || !word.MatchString(s.Text) {
		return false
	}
	before := bytes.TrimSuffix(s.File.Data[:s.Offset], []byte("-"))
	after := s.File.Data[s.Offset+len(s.Text):]
	return !word.Match(before[max(len(before)-1, 0):]) && !word.Match(after[:min(len(after), 1)])
}

var droppedZero = regexp.MustCompile(`^\d+\.\d*0$`)

// After returns a site as it lies in a rewritten file, in which all that has changed is in one place.
func (r Rewrite) After(s Site) Site {
	if s.File == nil || s.File.Path != r.Path {
		return s
	}
	shared := 0
	for shared < min(len(r.Data), len(r.New)) && r.Data[shared] == r.New[shared] {
		shared++
	}
	if s.Offset+len(s.Text) > shared {
		s.Offset += len(r.New) - len(r.Data)
	}
	s.File = r.Changed()
	s.Line = s.File.LineAt(max(s.Offset, 0))
	return s
}

// Changed returns the file as it is afterwards.
func (r Rewrite) Changed() *File { return &File{Path: r.Path, Data: r.New, IsIgnored: r.IsIgnored} }
