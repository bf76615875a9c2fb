package gate

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/imagebump/imagebump/bumper/internal/choose"
	"github.com/imagebump/imagebump/internal/lint"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/repo"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/tag"
	"github.com/imagebump/imagebump/internal/text"
)

// A Hold keeps recipes where they are. With Tags it keeps only the recipes
// that are on such a tag, and keeps the others away from one.
type Hold struct {
	Recipes string // A filter; empty for all.
	Tags    string // A pattern with *; empty for all.
	Reason  string
	Until   time.Time // The last day; zero for no end.
}

// Holds are those that are in force.
type Holds []activeHold

type activeHold struct {
	Hold
	recipes repo.Filter
}

// InForce drops the holds that have expired.
func InForce(all []Hold, keys []string, now time.Time) (holds Holds) {
	for _, h := range all {
		if h.Until.IsZero() || now.Before(h.Until.AddDate(0, 0, 1)) {
			holds = append(holds, activeHold{Hold: h, recipes: repo.NewFilter([]string{h.Recipes}, keys)})
		}
	}
	return holds
}

// OnPin says what keeps a pin where it is, or returns "".
func (holds Holds) OnPin(p *repo.Pin) string {
	if p.Hold != nil {
		return because(fmt.Sprintf("held by the comment at %s:%d", p.Place().Path, p.Hold.Line), p.Hold.Reason)
	}
	for _, h := range holds {
		if h.covers(p.Key, p.Image.Tag) {
			return h.String()
		}
	}
	return ""
}

// OnTag says what keeps a key away from a tag, or returns "".
func (holds Holds) OnTag(key, name string) string {
	for _, h := range holds {
		// A bare version stands for all its variants, which are much the same image.
		t := tag.Parse(name)
		if h.Tags != "" && (h.covers(key, name) || t.Kind == tag.Release && !strings.Contains(h.Tags, "*") && h.covers(key, t.Version.Text)) {
			return "is " + h.String()
		}
	}
	return ""
}

func (h activeHold) covers(key, name string) bool {
	tags := cmp.Or(h.Tags, "*")
	return h.recipes.Matches(key) && (text.Matches(tags, name) || text.Matches(tags, strings.TrimPrefix(name, "v")))
}

func (h Hold) String() string {
	message := "held by the config"
	if !h.Until.IsZero() {
		message += " until " + text.Date(h.Until)
	}
	return because(message, h.Reason)
}

func because(message, why string) string {
	if why == "" {
		return message
	}
	return message + ": " + why
}

// onHold speaks for a pin that has nowhere to go too, so that no hold is forgotten.
func onHold(_ context.Context, env Env, m Move) Verdict {
	judged := m.Status != choose.Skipped && m.Status != choose.Unknown && m.Reason != reason.UnknownRunner
	if why := env.Holds.OnPin(m.Pin); why != "" && judged && !env.IgnoreHolds {
		return found(lint.Found(reason.Hold, lint.Wait, site.Site{}, "%s", why))
	}
	return Verdict{}
}
