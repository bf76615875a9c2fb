package marker

import (
	"strings"

	"github.com/imagebump/imagebump/internal/github"
)

// A Comment is the bot's one of a kind on a pull request. It is zero if there is none yet.
type Comment struct {
	github.Post
	Marker
}

// Exists reports whether the comment has been posted.
func (c Comment) Exists() bool { return c.Kind != "" }

// Stands reports whether it exists, and no later attempt has proven it wrong.
func (c Comment) Stands() bool { return c.Exists() && !c.Superseded }

// Comments are the bot's on one pull request, by kind.
type Comments map[string]Comment

// SameText overlooks what GitHub changes in a body that it stores.
func SameText(a, b string) bool {
	tidy := func(s string) string { return strings.TrimSpace(strings.ReplaceAll(s, "\r\n", "\n")) }
	return tidy(a) == tidy(b)
}
