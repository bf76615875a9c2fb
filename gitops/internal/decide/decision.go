// Package decide says what a run does: from a snapshot and the wanted changes to a list of steps. It has no effects,
// and a dry run is that list. [Fate] is the table for an open pull request.
package decide

import (
	"time"

	"github.com/imagebump/imagebump/internal/reason"
)

// An Action is what is done about a pull request.
type Action string

// The actions.
const (
	Open     Action = "open"
	Finish   Action = "finish"   // Take the steps that an opening left out.
	Rebuild  Action = "rebuild"  // Make the same change again on today's base.
	Relabel  Action = "relabel"  // Take the sweep label off and put it back.
	Diagnose Action = "diagnose" // Comment on a failed sweep.
	Retry    Action = "retry"    // Run a sweep again that the cluster made fail.
	Replace  Action = "replace"  // Close, in favour of a newer image.
	Close    Action = "close"
	Wait     Action = "wait" // A wanted pull request does not open yet.
	Hold     Action = "hold" // A person has taken charge.
	None     Action = "none"
)

// A Decision is an action with its reason.
type Decision struct {
	Action   Action
	Reason   reason.Code
	WaitsFor string
	Until    time.Time
}

// Because gives an action its reason.
func Because(action Action, why reason.Code) Decision { return Decision{Action: action, Reason: why} }

// WaitFor keeps a change from opening.
func WaitFor(why reason.Code, what string) Decision {
	return Decision{Action: Wait, Reason: why, WaitsFor: what}
}

// Closes reports whether the action closes the pull request.
func (a Action) Closes() bool { return a == Close || a == Replace }

// StartsSweep reports whether the action pushes or labels so that a sweep begins.
func (a Action) StartsSweep() bool { return a == Finish || a == Rebuild || a == Relabel }

// UsesCluster reports whether the action starts a sweep in any way: so, by opening, or by running one again.
func (a Action) UsesCluster() bool { return a == Open || a == Retry || a.StartsSweep() }
