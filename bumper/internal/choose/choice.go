package choose

import (
	"cmp"
	"fmt"
	"time"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/tag"
	"github.com/imagebump/imagebump/registry"
)

// A Status is the kind of a choice.
type Status string

// The statuses.
const (
	Update  Status = "update"
	Current Status = "current"
	Held    Status = "held"
	Skipped Status = "skipped"
	Unknown Status = "unknown"
)

// A Subject is what a choice needs to know of a pin.
type Subject struct {
	Key          string
	Image        tag.Reference
	Runner       string // As the pin names it.
	Machine      engine.Machine
	NoRunner     bool   // Its own image tells what the machine is.
	Arch         string // The only CPU that it needs, if its file says so.
	AlwaysDigest bool
	// Avoids says why the pin must keep away from a tag, or returns "". It may be nil.
	Avoids func(tag string) string
	// IsWayBack reports whether a custom build could give way to a release. It may be nil.
	IsWayBack func(home *engine.Product, release tag.Tag) bool
}

// A Choice is where a pin should go, and why.
type Choice struct {
	Status  Status
	Reason  reason.Code
	Message string
	From    Pinned
	To      *Target     // What moves or waits; nil for nothing.
	Release *Target     // The newest usable release that has a nightly's commit.
	Lost    []Candidate // The tags that were weighed.
}

// A Candidate is a tag that was weighed, and why it lost. Why follows its name.
type Candidate struct {
	Tag, Why string
	reason   reason.Code
}

// A Target is an image of the registry.
type Target struct {
	tag.Tag
	Product *engine.Product
	Record  registry.Image
}

// Pinned is a subject, and what the registry says of its image.
type Pinned struct {
	Subject
	Target  // Its Product is nil when untracked, and its Record zero until it is needed.
	TagGone bool
	Missing bool // What runs is gone: the digest, or without one the tag.
}

// Time is zero when neither the registry nor the tag's name tells.
func (t Target) Time() time.Time { return cmp.Or(t.Record.Pushed, t.Date) }

// Reference is the image that the pin moves to.
func (c Choice) Reference() tag.Reference { return c.From.Spell(c.To) }

// Hold returns the choice as held. Its target waits.
func (c Choice) Hold(why reason.Code, message string) Choice {
	c.Status, c.Reason, c.Message = Held, why, message
	return c
}

// Spell writes a target as the pin is written. Unless the config asks, only a pin
// with a digest gets one: some clusters' enroot refuses them.
func (p Pinned) Spell(t *Target) tag.Reference {
	digest := ""
	if p.Image.Digest != "" || p.AlwaysDigest {
		digest = t.Record.Digest
	}
	if isPlatformDigest(p.Record, p.Image.Digest) && p.Machine.Known() {
		digest, _ = platformDigest(t.Record, p.Machine.Archs[0])
	}
	return p.Image.Moved(t.Product.Repository, t.Name, digest)
}

// Order compares a target with the pin, and reports false if nothing orders them.
func (p Pinned) Order(t *Target) (int, bool) {
	switch {
	case t.Kind == tag.Release && p.Kind == tag.Release:
		return t.Compare(p.Tag), true
	case !t.Kind.IsNightly() || !p.Kind.IsNightly():
		return 0, false
	case !t.Date.IsZero() && !p.Date.IsZero() && !t.Date.Equal(p.Date):
		return t.Date.Compare(p.Date), true
	}
	return t.Record.Pushed.Compare(p.Record.Pushed), !t.Record.Pushed.IsZero() && !p.Record.Pushed.IsZero()
}

// IsAfter reports whether moving to a target would go backwards.
func (p Pinned) IsAfter(t *Target) bool {
	order, known := p.Order(t)
	return known && order < 0
}

// precedes gives a pin whose tag is gone the benefit of the doubt, and a live one none.
func (p Pinned) precedes(t *Target) bool {
	order, known := p.Order(t)
	return t.Name != p.Name && (known && order > 0 || !known && p.TagGone)
}

func (p Pinned) hasUnknownTokens() bool {
	return p.Kind == tag.Release && p.Stream != "" && !p.IsGeneric
}

func (p Pinned) current(message string) Choice {
	if p.Missing {
		message = "the pin is gone from the registry, and " + message + "; choose a tag with imagebump bump"
	}
	return Choice{Status: Current, Reason: reason.UpToDate, Message: message}
}

func update(why reason.Code, to *Target, message string) Choice {
	return Choice{Status: Update, Reason: why, Message: message, To: to}
}

func held(why reason.Code, format string, args ...any) Choice {
	return Choice{Status: Held, Reason: why, Message: fmt.Sprintf(format, args...)}
}

func (c Choice) waiting(t *Target) Choice {
	c.To = t
	return c
}

func (c Candidate) refusal() Choice { return held(c.reason, "%s %s", c.Tag, c.Why) }
