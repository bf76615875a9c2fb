package gitops

import (
	"slices"
	"time"

	"github.com/imagebump/imagebump/internal/text"
)

// An Action is what is done about a pull request.
type Action string

// The actions.
const (
	ActionOpen     Action = "open"
	ActionFinish   Action = "finish"   // Take the steps that an opening left out.
	ActionRebuild  Action = "rebuild"  // Make the same change again on today's base.
	ActionRelabel  Action = "relabel"  // Take the sweep label off and put it back.
	ActionDiagnose Action = "diagnose" // Comment on a failed sweep.
	ActionReplace  Action = "replace"  // Close, in favour of a newer image.
	ActionClose    Action = "close"
	ActionWait     Action = "wait" // A wanted pull request does not open yet.
	ActionHold     Action = "hold" // A person has taken charge.
	ActionNone     Action = "none"
)

// An Outcome is what was done about one pull request, or would be, and why.
type Outcome struct {
	Family  string   `json:"family"`
	Keys    []string `json:"keys"`
	Images  []string `json:"images"`
	Action  Action   `json:"action"`
	Reason  string   `json:"reason"`
	Message string   `json:"message"`
	Branch  string   `json:"branch"`
	Title   string   `json:"title"`

	Number int       `json:"number,omitempty"`
	URL    string    `json:"url,omitempty"`
	Opened time.Time `json:"opened,omitzero"`
	// Sweep is "never", "running", "green", "failed", "stopped" or "unreadable".
	Sweep string `json:"sweep,omitempty"`

	WaitsFor string    `json:"waits_for,omitempty"` // A pull request as #12, a family, or a SKU.
	Until    time.Time `json:"until,omitzero"`
	Error    string    `json:"error,omitempty"` // Why the action, or a look before it, failed.
}

// A decision is an action with its reason, which package text spells out.
type decision struct {
	action   Action
	reason   string
	waitsFor string
	until    time.Time
}

func because(action Action, reason string) decision { return decision{action: action, reason: reason} }

func waitFor(reason, what string) decision {
	return decision{action: ActionWait, reason: reason, waitsFor: what}
}

func (o *Outcome) record(d decision) {
	o.Action, o.Reason, o.WaitsFor, o.Until = d.action, d.reason, d.waitsFor, d.until
	o.Message = text.Reason(d.reason, d.waitsFor, d.until).EN
}

func (c Change) outcome(d decision) Outcome {
	o := Outcome{Family: c.Family, Branch: c.Branch, Title: c.Title}
	for _, t := range c.Targets {
		if o.Keys = append(o.Keys, t.Key); !slices.Contains(o.Images, t.To) {
			o.Images = append(o.Images, t.To)
		}
	}
	o.record(d)
	return o
}

func (p *pull) outcome(d decision) Outcome {
	o := Change{Family: p.marker.Family, Branch: p.Branch, Title: p.Title, Targets: p.marker.Targets}.outcome(d)
	o.Number, o.URL, o.Opened, o.Sweep = p.Number, p.URL, p.Created, string(p.sweep)
	return o
}
