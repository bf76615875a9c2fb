package gitops

import (
	"cmp"
	"slices"
	"time"

	"github.com/imagebump/imagebump/gitops/internal/decide"
	"github.com/imagebump/imagebump/gitops/internal/sweep"
	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/dashboard"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/text"
	"github.com/imagebump/imagebump/internal/verdict"
)

// An Action is what is done about a pull request.
type Action = decide.Action

// The actions. Package decide explains each.
const (
	ActionOpen     = decide.Open
	ActionFinish   = decide.Finish
	ActionRebuild  = decide.Rebuild
	ActionRelabel  = decide.Relabel
	ActionDiagnose = decide.Diagnose
	ActionRetry    = decide.Retry
	ActionReplace  = decide.Replace
	ActionClose    = decide.Close
	ActionWait     = decide.Wait
	ActionHold     = decide.Hold
	ActionNone     = decide.None
)

// An Outcome is what was done about one pull request, or would be, and why.
type Outcome struct {
	Family  string        `json:"family"`
	Keys    []string      `json:"keys"`
	Images  []string      `json:"images"`
	Targets []bump.Target `json:"-"` // Which key goes to which of them.
	Action  Action        `json:"action"`
	Reason  string        `json:"reason"`
	Message string        `json:"message"`
	Branch  string        `json:"branch"`
	Title   string        `json:"title"`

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
	Box      string    `json:"-"`                   // Names the dashboard's checkbox for it.
	CureBox  string    `json:"-"`                   // Names the one that makes the fix of MendedIn here.
	MendedIn int       `json:"mended_in,omitempty"` // A pull request that failed in the same way, and that a person has mended.
	Done     []string  `json:"-"`                   // The boxes whose work it shows, whichever run did that.
	Until    time.Time `json:"until,omitzero"`
	Error    string    `json:"error,omitempty"` // Why the action, or a look before it, failed.
}

// outcomes words steps for the caller.
func outcomes(list []decide.Step, job Job) []Outcome {
	return lists.Map(list, func(step decide.Step) Outcome {
		o := outcomeOf(step)
		for _, key := range slices.Concat(o.Keys, job.Source.Riders(o.Keys)) {
			o.Points += job.Source.Points(key)
		}
		if words, differs := text.OfChecks(step.Reason); differs && job.Policy.Voice.Checks && !o.ImageGone {
			o.Message = words.EN
		}
		return o
	})
}

func outcomeOf(step decide.Step) Outcome {
	o := Outcome{
		Action: step.Action, Reason: string(step.Reason), WaitsFor: step.WaitsFor, Until: step.Until, Beside: step.Beside, Box: step.Box,
		Message: text.Reason(step.Reason, step.WaitsFor, step.Until).EN, Keys: []string{}, Images: []string{},
	}
	change := step.Change
	if p := step.Pull; p != nil {
		change = bump.Change{Family: p.Marker.Family, Branch: p.Branch, Title: p.Title, Targets: p.Marker.Targets}
		o.addPull(step)
	}
	o.Family, o.Branch, o.Title, o.Targets = change.Family, change.Branch, change.Title, change.Targets
	for _, t := range change.Targets {
		o.Keys, o.Images = append(o.Keys, t.Key), lists.Add(o.Images, t.To)
	}
	if step.Beside != "" {
		o.Message += "; " + step.Beside + " of the same family stays open"
	}
	if step.Err != nil {
		o.Error = step.Err.Error()
	}
	return o
}

func (o *Outcome) addPull(step decide.Step) {
	p := step.Pull
	o.Number, o.URL, o.Opened, o.Sweep = p.Number, p.URL, p.Created, string(p.Sweep)
	if p.Number != 0 {
		o.Done = []string{p.Marker.Box}
	}
	for attempt := 1; attempt < p.Run.Attempt; attempt++ {
		o.Done = append(o.Done, dashboard.RerunBox(p.Run.ID, attempt))
	}
	if p.Cure != nil {
		o.CureBox, o.MendedIn = step.CureBox, p.Cure.Number
	}
	if slices.ContainsFunc(p.Marker.Targets, func(t bump.Target) bool { return t.Tuning != "" }) {
		o.Done = append(o.Done, dashboard.CureBox(p.Number))
	}
	if step.Action == decide.Retry || step.Action == decide.Rebuild && step.Reason == reason.Ticked && step.Err == nil {
		o.Sweep = string(sweep.Running)
	}
	if p.Failure != nil {
		o.Cause, o.LogLine = cmp.Or(p.Failure.Cause, "unknown"), p.Failure.Line
	}
	if p.Verdict != nil {
		o.Verdict, o.Comparison = string(p.Verdict.Verdict), &p.Verdict.Comparison
	}
	o.ImageGone = p.Sweep == sweep.Green && p.Pruned
	if o.ImageGone && step.Reason == reason.SweepGreen {
		o.Message = "its sweep is green, but " + verdict.ImageGone.EN
	}
}
