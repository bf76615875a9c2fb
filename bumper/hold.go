package bumper

import (
	"cmp"
	"fmt"
	"regexp"
	"time"

	"github.com/imagebump/imagebump/internal/text"
)

type hold struct {
	Hold
	recipes filter
	tags    *regexp.Regexp
}

func newHold(h Hold, keys []string) hold {
	return hold{h, newFilter([]string{h.Recipes}, keys), glob(cmp.Or(h.Tags, "*"))}
}

func (h hold) covers(key, tag string, now time.Time) bool {
	expired := !h.Until.IsZero() && !now.Before(h.Until.AddDate(0, 0, 1))
	return !expired && h.recipes.matches(key) && h.tags.MatchString(tag)
}

func (h hold) String() string {
	message := "held by the config"
	if !h.Until.IsZero() {
		message += " until " + text.Date(h.Until)
	}
	return because(message, h.Reason)
}

func because(message, reason string) string {
	if reason == "" {
		return message
	}
	return message + ": " + reason
}

// pinHold says what keeps the recipe on its pin, or returns "".
func (s *subject) pinHold() string {
	if s.Held {
		return because(fmt.Sprintf("held by the comment at %s:%d", s.File.Path, s.Node.Line), s.HoldReason)
	}
	for _, h := range s.tree.holds {
		if h.covers(s.Key, s.pin.Name, s.now) {
			return h.String()
		}
	}
	return ""
}

// tagHold says what keeps the recipe away from a tag, or returns "".
func (s *subject) tagHold(name string) string {
	for _, h := range s.tree.holds {
		if h.Tags != "" && !s.overrides && h.covers(s.Key, name, s.now) {
			return "is " + h.String()
		}
	}
	return ""
}
