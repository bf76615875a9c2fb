package tag

import (
	"math"
	"regexp"
	"slices"
	"strconv"
)

// A Version is a release number such as v0.5.12.1rc2.post1.
type Version struct {
	Text string
	// Four numbers, the rc (or final) and the post-release, in order of weight.
	key [6]int
}

const (
	rcIndex = 4
	final   = math.MaxInt
)

var versionPattern = regexp.MustCompile(`^v?(\d{1,9})\.(\d{1,9})(?:\.(\d{1,9}))?(?:\.(\d{1,9}))?(?:rc(\d{1,9}))?(?:\.post(\d{1,9}))?$`)

// ParseVersion reads a version, with or without its leading v.
func ParseVersion(text string) (Version, bool) {
	m := versionPattern.FindStringSubmatch(text)
	if m == nil {
		return Version{}, false
	}
	v := Version{Text: text, key: [6]int{0, 0, 0, 0, final, -1}}
	for i, digits := range m[1:] {
		if number, err := strconv.Atoi(digits); err == nil {
			v.key[i] = number
		}
	}
	return v, true
}

// Compare orders by number: an rc, then the final release, then its posts.
func (v Version) Compare(other Version) int { return slices.Compare(v.key[:], other.key[:]) }

// IsRC reports whether v is a release candidate.
func (v Version) IsRC() bool { return v.Text != "" && v.key[rcIndex] != final }
