package marker

import (
	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/dashboard"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/verdict"
)

// A wire is a marker as format v1 stores it. Released fields keep their names and
// meanings; a format that differs gets another version.
type wire struct {
	Family      string            `json:"family,omitempty"`
	Targets     []wireTarget      `json:"targets,omitempty"`
	Partial     bool              `json:"partial,omitempty"`
	LinkFile    string            `json:"link_file,omitempty"`
	Placeholder string            `json:"placeholder,omitempty"`
	Manual      bool              `json:"manual,omitempty"`
	Box         string            `json:"box,omitempty"`
	Closed      reason.Code       `json:"closed,omitempty"`
	Reopened    bool              `json:"reopened,omitempty"`
	Relabel     int               `json:"relabel,omitempty"`
	Kind        string            `json:"kind,omitempty"`
	Cause       string            `json:"cause,omitempty"`
	Signature   string            `json:"signature,omitempty"`
	Scope       string            `json:"scope,omitempty"`
	Attempt     Attempt           `json:"attempt,omitzero"`
	Line        string            `json:"line,omitempty"`
	Flags       []string          `json:"flags,omitempty"`
	Retried     bool              `json:"retried,omitempty"`
	Claim       string            `json:"claim,omitempty"`
	NoRetry     bool              `json:"no_retry,omitempty"`
	Results     *verdict.Evidence `json:"results,omitempty"`
	Superseded  bool              `json:"superseded,omitempty"`
	Head        string            `json:"head,omitempty"`
	MendedIn    int               `json:"mended_in,omitempty"`
	Tuning      bump.Tuning       `json:"tuning,omitempty"`
	Board       dashboard.Memory  `json:"board,omitzero"`
}

type wireTarget struct {
	Key     string `json:"key"`
	SKU     string `json:"sku"`
	From    string `json:"from"`
	To      string `json:"to"`
	Trial   string `json:"trial"`
	Nightly bool   `json:"nightly,omitempty"`
	Rolling bool   `json:"rolling,omitempty"`

	DropsRejected bool        `json:"drops_rejected,omitempty"`
	Tuning        bump.Tuning `json:"tuning,omitempty"`
}

func toWire(m Marker) wire {
	return wire{
		Family: m.Family, Targets: lists.Map(m.Targets, func(t bump.Target) wireTarget { return wireTarget(t) }),
		MendedIn: m.MendedIn, Tuning: m.Tuning,
		Partial: m.Partial, LinkFile: m.LinkFile, Placeholder: m.Placeholder, Manual: m.Manual, Closed: m.Closed, Reopened: m.Reopened, Relabel: m.Relabel,
		Kind: m.Kind, Head: m.Head, Cause: m.Cause, Signature: m.Signature, Scope: m.Scope, Board: m.Board, Box: m.Box, Claim: m.Claim,
		Attempt: m.Attempt, Line: m.Line, Flags: m.Flags, Retried: m.Retried, NoRetry: m.NoRetry, Results: m.Results, Superseded: m.Superseded,
	}
}

func (w wire) marker() Marker {
	return Marker{
		Family: w.Family, Targets: lists.Map(w.Targets, func(t wireTarget) bump.Target { return bump.Target(t) }),
		MendedIn: w.MendedIn, Tuning: w.Tuning,
		Partial: w.Partial, LinkFile: w.LinkFile, Placeholder: w.Placeholder, Manual: w.Manual, Closed: w.Closed, Reopened: w.Reopened, Relabel: w.Relabel,
		Kind: w.Kind, Head: w.Head, Cause: w.Cause, Signature: w.Signature, Scope: w.Scope, Board: w.Board, Box: w.Box, Claim: w.Claim,
		Attempt: w.Attempt, Line: w.Line, Flags: w.Flags, Retried: w.Retried, NoRetry: w.NoRetry, Results: w.Results, Superseded: w.Superseded,
	}
}
