// Package gate judges a choice by what the repository says: it passes it, adds
// to it, or holds it. Every command uses the one list here.
package gate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/bumper/internal/choose"
	"github.com/imagebump/imagebump/bumper/internal/filter"
	"github.com/imagebump/imagebump/bumper/internal/pin"
	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/reason"
)

// A Move is a pin, and the choice for it.
type Move struct {
	Pin *pin.Pin
	choose.Choice
	Verdict
}

// Moves reports whether the pin goes anywhere.
func (m Move) Moves() bool { return m.Status == choose.Update }

// A Verdict is what the gates have to say of a move.
type Verdict struct {
	Objections []Objection
	Edits      []pin.Edit
}

// An Objection keeps a pin where it is.
type Objection struct {
	Reason  reason.Code
	Message string
	Site    pin.Site // What is objected to, where that is one value.
}

func object(why reason.Code, site pin.Site, format string, args ...any) Verdict {
	return Verdict{Objections: []Objection{{why, fmt.Sprintf(format, args...), site}}}
}

func (v Verdict) and(more Verdict) Verdict {
	return Verdict{
		Objections: append(v.Objections, more.Objections...),
		Edits:      append(v.Edits, more.Edits...),
	}
}

// An Env is what the gates know beyond one move.
type Env struct {
	Pins     []*pin.Pin
	Holds    Holds
	Include  []string // The opt-in kinds.
	Together []filter.Filter
	Waivers
}

// Waivers are what a person, or an earlier decision, has settled already.
type Waivers struct {
	IgnoreHolds bool
	OptedIn     []string // Keys.
}

// A gate looks at one move, and has no effects.
type gate func(context.Context, Env, Move) Verdict

// gates are in the order in which their objections matter, the cheap ones first.
var gates = []gate{onHold, optIn, sites}

// Pass runs the gates until one objects, which holds the move.
func Pass(ctx context.Context, env Env, m Move) Move {
	for _, g := range gates {
		m.Verdict = m.and(g(ctx, env, m))
		if len(m.Objections) > 0 {
			m.Choice = m.Hold(m.Objections[0].Reason, m.Objections[0].Message)
			break
		}
	}
	return m
}

// Audit runs every gate on a move that somebody has made already.
func Audit(ctx context.Context, env Env, m Move) (all Verdict) {
	for _, g := range gates {
		all = all.and(g(ctx, env, m))
	}
	return all
}

func optIn(_ context.Context, env Env, m Move) Verdict {
	kinds := lists.Where(m.Pin.Kinds, func(kind string) bool { return !slices.Contains(env.Include, kind) })
	if !m.Moves() || len(kinds) == 0 || slices.Contains(env.OptedIn, m.Pin.Key) {
		return Verdict{}
	}
	return object(reason.OptIn, pin.Site{}, "%s recipes are opt-in; add --include %s, or `include` in the config", strings.Join(kinds, " and "), strings.Join(kinds, ","))
}
