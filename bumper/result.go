package bumper

import (
	"slices"
	"time"

	"github.com/imagebump/imagebump/bumper/internal/choose"
	"github.com/imagebump/imagebump/bumper/internal/gate"
	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lint"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/tag"
	"github.com/imagebump/imagebump/internal/text"
)

// Status is the outcome for one recipe.
type Status = choose.Status

// The statuses of a recipe.
const (
	StatusUpdate  = choose.Update  // A proven newer image, in scope.
	StatusCurrent = choose.Current // Nothing newer exists.
	StatusHeld    = choose.Held    // A rule keeps the pin.
	StatusSkipped = choose.Skipped // Not a tracked image.
	StatusUnknown = choose.Unknown // A look-up failed.
)

// A Result is what was found for one recipe.
type Result struct {
	Key     string `json:"key"`
	File    string `json:"file"`
	Line    int    `json:"line"` // Of the image.
	Runner  string `json:"runner"`
	SKU     string `json:"sku"`
	Family  string `json:"family"`
	Status  Status `json:"status"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
	Advice  string `json:"-"` // With which the message ends, where a finding holds the pin.
	Current string `json:"current"`
	// Target is the image that the recipe moves to, or that waits while it is held.
	Target  string    `json:"target,omitempty"`
	Digest  string    `json:"digest,omitempty"`
	Pushed  time.Time `json:"pushed,omitzero"`
	Missing bool      `json:"missing"` // The pinned digest, or without one the tag, is gone from the registry.
	// Kinds are those that `include` must have before it moves by itself, such as "agentic".
	Kinds []string `json:"kinds,omitempty"`
}

// LeftOut says how many stale recipes stay because they are opt-in, and how to include them. It is empty if none does.
func LeftOut(recipes []Result) text.Phrase {
	left := lists.Where(recipes, func(r Result) bool { return r.Reason == string(reason.OptIn) })
	if len(left) == 0 {
		return text.Phrase{}
	}
	kinds := lists.Add(nil, slices.Concat(lists.Map(left, func(r Result) []string { return r.Kinds })...)...)
	return text.LeftOut(len(left), slices.Sorted(slices.Values(kinds)))
}

func resultOf(m gate.Move) Result {
	p := m.Pin
	r := Result{
		Key: p.Key, File: p.Place().Path, Line: p.Place().Line, Runner: p.Runner, SKU: p.SKU, Family: m.Family(),
		Status: m.Status, Reason: string(m.Reason), Message: m.Message, Current: p.Image.String(), Missing: m.From.Missing, Kinds: p.Kinds,
	}
	if d, holds := lint.FirstHold(m.Diagnostics); holds {
		r.Advice = d.Advice
	}
	if m.To != nil {
		r.Target, r.Digest, r.Pushed = m.Reference().String(), m.To.Record.Digest, m.To.Record.Pushed
	}
	return r
}

// Repository returns the repository of the pinned image, in its plain spelling.
func (r Result) Repository() string { return tag.ParseReference(r.Current).Repository() }

// Entry returns the one under `images` in the config that would track the pinned image.
func (r Result) Entry() string { return engine.ConfigEntry(r.Repository()) }
