// Package bump is what bumper and gitops say to each other. Neither imports the other.
package bump

import (
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
)

// A Target is one key's move. Markers store it, so its JSON names must stay.
type Target struct {
	Key     string `json:"key"`
	SKU     string `json:"sku"`
	From    string `json:"from"` // An image, as the pin spells it.
	To      string `json:"to"`
	Trial   string `json:"trial"`             // The same for the targets that one canary speaks for.
	Nightly bool   `json:"nightly,omitempty"` // Followers take the canary's image, and a decline means a rest.
	Rolling bool   `json:"rolling,omitempty"` // A merge means a rest too.

	// What a person has asked for beside the image. It outlasts a rebuild.
	DropsRejected bool   `json:"drops_rejected,omitempty"`
	Tuning        Tuning `json:"tuning,omitempty"`
}

// Keys lists the keys of targets.
func Keys(targets []Target) []string {
	return lists.Map(targets, func(t Target) string { return t.Key })
}

// A Standing is how a target that was proposed earlier stands today.
type Standing struct {
	Filtered bool // The key is outside the run's filter.
	Gone     bool // The key no longer exists.
	Unknown  bool // A look-up failed.
	Held     bool // By a person, or by the preflight.
	Equal    bool // The base is on the target.
	Reached  bool // The base is on the target or past it.
	Pruned   bool // The registry no longer has the target.

	NewerRelease, NewerNightly bool // A later target is wanted.
}

// A Change is one pull request's worth of edits.
type Change struct {
	Family, Branch, Title string
	Targets               []Target
	Content               func() (Content, error) // Called only when needed.
}

// Content is what a change writes.
type Content struct {
	Body    []string // Sections of Markdown.
	Message string   // Of the commit.
	Files   map[string][]byte
	// The last Placeholder in LinkFile becomes the pull request's URL.
	LinkFile, Placeholder string
}

// SameImage overlooks how an image is spelt, and a digest that only one side has.
func SameImage(a, b string) bool {
	nameA, digestA, _ := strings.Cut(a, "@")
	nameB, digestB, _ := strings.Cut(b, "@")
	return PlainName(nameA) == PlainName(nameB) && (digestA == digestB || digestA == "" || digestB == "")
}

// PlainName is what all spellings of an image's name share: Docker's, enroot's and the short one.
func PlainName(name string) string {
	name = strings.Replace(strings.TrimPrefix(name, "docker://"), "#", "/", 1)
	for _, hub := range []string{"docker.io/", "index.docker.io/", "registry-1.docker.io/", "library/"} {
		name = strings.TrimPrefix(name, hub)
	}
	return name
}
