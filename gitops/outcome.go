package gitops

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/imagebump/imagebump/gitops/internal/decide"
	"github.com/imagebump/imagebump/gitops/internal/sweep"
	"github.com/imagebump/imagebump/internal/base/bump"
	"github.com/imagebump/imagebump/internal/base/git"
	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/reason"
	"github.com/imagebump/imagebump/internal/base/text"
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
	ActionRetry    Action = "retry"    // Run a sweep again that the cluster made fail.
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
	Targets []Target `json:"-"` // Which key goes to which of them.
	Action  Action   `json:"action"`
	Reason  string   `json:"reason"`
	Message string   `json:"message"`
	Branch  string   `json:"branch"`
	Title   string   `json:"title"`

	Number int       `json:"number,omitempty"`
	URL    string    `json:"url,omitempty"`
	Opened time.Time `json:"opened,omitzero"`
	// Sweep is "never", "running", "green", "failed", "stopped", "expired" or "unreadable".
	Sweep  string `json:"sweep,omitempty"`
	Points int    `json:"points,omitempty"` // How many the sweep measures.

	// Verdict is "regressed", "incomplete", "improved", "same", "no-baseline" or "unreadable".
	Verdict    string      `json:"verdict,omitempty"`
	Comparison *Comparison `json:"comparison,omitempty"`
	ImageGone  bool        `json:"image_gone,omitempty"` // Though the sweep is green.
	// Cause is "cluster", "image", "engine", "changelog" or "unknown", for a sweep that failed.
	Cause   string `json:"cause,omitempty"`
	LogLine string `json:"log_line,omitempty"`

	WaitsFor string    `json:"waits_for,omitempty"` // A pull request as #12, a family, or a SKU.
	Beside   string    `json:"beside,omitempty"`    // A pull request of the same family that stays open.
	Until    time.Time `json:"until,omitzero"`
	Error    string    `json:"error,omitempty"` // Why the action, or a look before it, failed.
}

func (c Change) outcome(d decide.Decision) Outcome {
	o := Outcome{
		Family: c.Family, Branch: c.Branch, Title: c.Title, Targets: c.Targets, Keys: []string{}, Images: []string{},
		Action: Action(d.Action), Reason: string(d.Reason), WaitsFor: d.WaitsFor, Until: d.Until, Message: text.Reason(d.Reason, d.WaitsFor, d.Until).EN,
	}
	for _, t := range c.Targets {
		o.Keys, o.Images = append(o.Keys, t.Key), lists.Add(o.Images, t.To)
	}
	return o
}

func (p *pull) outcome(d decide.Decision) Outcome {
	o := Change{Family: p.Marker.Family, Branch: p.Branch, Title: p.Title, Targets: exported(p.Marker.Targets)}.outcome(d)
	o.Number, o.URL, o.Opened, o.Sweep = p.Number, p.URL, p.Created, string(p.Sweep)
	if p.diagnosis != nil {
		o.Cause, o.LogLine = cmp.Or(p.diagnosis.Cause, "unknown"), p.diagnosis.Line
	}
	if p.judgement != nil {
		o.Verdict, o.Comparison = string(p.judgement.Verdict), &p.judgement.Comparison
	}
	if o.ImageGone = p.Sweep == sweep.Green && p.Pruned; o.ImageGone && d.Reason == reason.SweepGreen {
		o.Message = "its sweep is green, but " + text.ImageGone.EN
	}
	return o
}

func (c Change) failure(err error) Outcome {
	outcome := c.outcome(decide.Because(decide.Wait, reason.Unknown))
	outcome.Error = err.Error()
	return outcome
}

// result is the outcome of a decision that has been acted on.
func (p *pull) result(d decide.Decision, err error) Outcome {
	if errors.Is(err, errOvertaken) {
		return p.outcome(decide.Because(decide.None, reason.Overtaken))
	}
	if errors.Is(err, errAfterRefusal) {
		return p.outcome(decide.Because(decide.Wait, reason.Refused))
	}
	if errors.Is(err, git.ErrWorkflows) && p.Number == 0 {
		d = decide.Because(decide.Wait, reason.NoPermission)
	}
	outcome := p.outcome(d)
	if err != nil {
		outcome.Error = err.Error()
	}
	return outcome
}

func (o Outcome) beside(earlier string) Outcome {
	if earlier != "" {
		o.Beside, o.Message = earlier, o.Message+"; "+earlier+" of the same family stays open"
	}
	return o
}

// told adds what each pull request's sweep costs, and words it for the repository.
func told(source Source, inspector bump.Inspector, policy Policy, outcomes []Outcome) []Outcome {
	for i, o := range outcomes {
		for _, key := range slices.Concat(o.Keys, inspector.Riders(o.Keys)) {
			outcomes[i].Points += benchmarksOf(source).Points(key)
		}
		if words, differs := text.OfChecks(reason.Code(o.Reason)); differs && policy.OrdinaryChecks && !o.ImageGone {
			outcomes[i].Message = words.EN
		}
	}
	return outcomes
}
