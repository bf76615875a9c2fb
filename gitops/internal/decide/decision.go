// Package decide has the table that settles the fate of an open pull request.
package decide

import (
	"time"

	"github.com/imagebump/imagebump/internal/reason"
)

// An Action is what is done about a pull request. It mirrors gitops.Action.
type Action string

// The actions.
const (
	Open     Action = "open"
	Finish   Action = "finish"
	Rebuild  Action = "rebuild"
	Relabel  Action = "relabel"
	Diagnose Action = "diagnose"
	Retry    Action = "retry"
	Replace  Action = "replace"
	Close    Action = "close"
	Wait     Action = "wait"
	Hold     Action = "hold"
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
