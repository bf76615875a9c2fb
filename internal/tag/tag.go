// Package tag is the grammar of image tags: what kind a tag is, which variant
// it names, and which of two is newer.
package tag

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// Kind says how tags of one shape are ordered.
type Kind int

// The kinds of tag.
const (
	Custom        Kind = iota // One of a kind: never ordered.
	Floating                  // Moves under its name.
	Release                   // By version.
	DatedNightly              // By the date in its name.
	CommitNightly             // By push time.
)

func (k Kind) String() string {
	return [...]string{"custom build", "floating tag", "release", "dated nightly", "commit nightly"}[k]
}

// IsNightly reports whether k is either kind of nightly.
func (k Kind) IsNightly() bool { return k == DatedNightly || k == CommitNightly }

// A Tag is a tag name taken apart.
type Tag struct {
	Name    string
	Kind    Kind
	Version Version // A release's; in a nightly it is only a label.
	Date    time.Time
	Hash    string
	// Stream is what must stay the same from one tag to the next: for a nightly,
	// its name without version, date and hash; for a release, the tokens that we
	// do not know.
	Stream  string
	Variant Variant
	// IsGeneric means that it was read without the engines' rules, so its version need not be theirs.
	IsGeneric bool
}

// shapes are the tags of vLLM and SGLang. A name is reduced to a letter for
// each dash-separated part: V version, D date, C commit, H short hash,
// N "nightly", F another floating word, t variant token, ? anything else.
// A name that fits no row is a custom build.
var shapes = []struct {
	letters *regexp.Regexp
	kind    Kind
}{
	{regexp.MustCompile(`^V[t?]*$`), Release},               // v0.5.12.post1-cu130-runtime, v0.33.0-efa
	{regexp.MustCompile(`^Vt*D[HC]?$`), DatedNightly},       // v0.5.17-rocm720-mi35x-20260818
	{regexp.MustCompile(`^t*NF?t*D[HC]?t*$`), DatedNightly}, // nightly-dev-cu13-20260815-a5ba081f
	{regexp.MustCompile(`^t*Nt*Ct*$`), CommitNightly},       // cu129-nightly-<40 hex>
	{regexp.MustCompile(`^$|^t*[NF][NFt]*$`), Floating},     // latest, nightly-aarch64, dev-cu13
}

var (
	hashPattern   = regexp.MustCompile(`^[0-9a-f]{7,40}$`)
	floatingWords = []string{"latest", "dev", "main", "stable"}
)

// Parse reads a tag of a vLLM or SGLang repository.
func Parse(name string) Tag {
	t := Tag{Name: name}
	var letters, stream, unknown []string
	for part := range strings.SplitSeq(name, "-") {
		letter := t.take(part)
		if strings.ContainsAny(letter, "NFt") {
			stream = append(stream, part)
		}
		if letter == "?" {
			unknown = append(unknown, part)
		}
		letters = append(letters, letter)
	}
	if name == "" {
		letters = nil
	}
	for _, shape := range shapes {
		if shape.letters.MatchString(strings.Join(letters, "")) {
			t.Kind = shape.kind
			break
		}
	}
	if t.Kind.IsNightly() {
		t.Stream = strings.Join(stream, "-")
	} else if t.Kind == Release {
		t.Stream = strings.Join(unknown, "-")
	}
	return t
}

// take records one part of the name and returns its letter.
func (t *Tag) take(part string) string {
	if version, ok := ParseVersion(part); ok && part[0] == 'v' {
		t.Version = version
		return "V"
	}
	// Eight digits after the date are a hash that happens to have no letters.
	if date, ok := parseDate(part); ok && t.Date.IsZero() {
		t.Date = date
		return "D"
	}
	switch {
	case part == "nightly":
		return "N"
	case slices.Contains(floatingWords, part):
		return "F"
	case t.Variant.Add(part):
		return "t"
	case !hashPattern.MatchString(part):
		return "?"
	}
	if t.Hash = part; len(part) == 40 {
		return "C"
	}
	return "H"
}

func parseDate(digits string) (time.Time, bool) {
	const layout = "20060102150405"
	if n := len(digits); n != 8 && n != 12 && n != 14 || !strings.HasPrefix(digits, "20") {
		return time.Time{}, false
	}
	date, err := time.Parse(layout[:len(digits)], digits)
	return date, err == nil
}

// Comparable reports whether t and other lie on one line of succession.
func (t Tag) Comparable(other Tag) bool {
	return t.Kind == other.Kind && t.Stream == other.Stream && t.Kind != Custom && t.Kind != Floating
}

// Compare orders two comparable tags by name alone. It gives 0 where only push
// times can tell.
func (t Tag) Compare(other Tag) int {
	if t.Kind == Release {
		return t.Version.Compare(other.Version)
	}
	return t.Date.Compare(other.Date)
}
