// Package gate judges a choice by what the repository says: it passes it, adds
// to it, or holds it. Every command uses the one list here.
package gate

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/imagebump/imagebump/bumper/internal/choose"
	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/lint"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/repo"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/tag"
	"github.com/imagebump/imagebump/internal/text"
)

// A Move is a pin, and the choice for it.
type Move struct {
	Pin *repo.Pin
	choose.Choice
	Verdict
}

// Moves reports whether the pin goes anywhere.
func (m Move) Moves() bool { return m.Status == choose.Update }

// Family is the same for the moves that share a pull request. Outside recipes
// those are the moves to one image, whatever its version.
func (m Move) Family() string {
	family := m.Pin.Family
	if m.Pin.Plain && m.From.Product != nil {
		family = m.imageFamily()
	}
	if family == "" || m.Pin.Group == "" {
		return family
	}
	return family + "-" + m.Pin.Group
}

func (m Move) imageFamily() string {
	image := cmp.Or(m.To, &m.From.Target)
	name, kind := path.Base(image.Product.Repository), image.Variant.String()+" "+image.Stream
	if image.Product.Generic {
		name = image.Product.Engine
	} else if image.Product.IsOther { // It may have the name of the engine's own.
		name = strings.FieldsFunc(image.Product.Repository, func(r rune) bool { return strings.ContainsRune("./:", r) })[0] + "-" + name
	}
	switch {
	case image.Kind.IsNightly():
		kind = "nightly " + image.Stream
	case image.Kind != tag.Release:
		kind = image.Name
	}
	words := strings.FieldsFunc(kind, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	words = lists.Where(words, func(word string) bool { return word != "v" })
	if strings.HasPrefix(m.Pin.Key, ".github/workflows/") { // These take a permission that the others must not wait for.
		words = append(words, "workflows")
	}
	return strings.Join(lists.Add([]string{name}, words...), "-")
}

// A Verdict is what the gates have to say of a move.
type Verdict struct {
	Diagnostics      []lint.Diagnostic
	Edits            []site.Edit
	Repairs          []Repair
	Tuned            []text.Tuned
	Checked          text.Phrase     // What the preflight compared, or why it could not.
	Coverage         launch.Coverage // Empty unless the preflight ran.
	Outcomes         []lint.Outcome
	FromCUDA, ToCUDA string // As the source or the images tell; empty where they do not.
	Unchecked        bool   // The source could not be had or understood.
	Failure          error  // Of the source, for which the move waits.

	suits func(lint.Fix) bool // On the target. Nil unless the preflight ran.
}

func found(all ...lint.Diagnostic) Verdict { return Verdict{Diagnostics: all} }

func (v Verdict) and(more Verdict) Verdict {
	if v.suits == nil {
		v.suits = more.suits
	}
	return Verdict{
		Diagnostics: append(v.Diagnostics, more.Diagnostics...),
		Edits:       append(v.Edits, more.Edits...),
		Repairs:     append(v.Repairs, more.Repairs...),
		Tuned:       append(v.Tuned, more.Tuned...),
		Checked:     cmp.Or(v.Checked, more.Checked),
		Coverage:    cmp.Or(v.Coverage, more.Coverage),
		Outcomes:    append(v.Outcomes, more.Outcomes...),
		FromCUDA:    cmp.Or(v.FromCUDA, more.FromCUDA),
		ToCUDA:      cmp.Or(v.ToCUDA, more.ToCUDA),
		Unchecked:   v.Unchecked || more.Unchecked,
		Failure:     cmp.Or(v.Failure, more.Failure),
		suits:       v.suits,
	}
}

// An Env is what the gates know beyond one move.
type Env struct {
	Pins      []*repo.Pin
	Dead      []*repo.Pin // Those whose image is gone, and that a whole-curve entry would list.
	Holds     Holds
	Include   []string // The opt-in kinds.
	Together  []repo.Filter
	Preflight Preflight
	Waivers
}

// Waivers are what a person, or an earlier decision, has settled already.
type Waivers struct {
	IgnoreHolds   bool
	SkipPreflight bool                   // Its objections become notes.
	DropRejected  bool                   // What the target rejects goes, even if it did something.
	OptedIn       []string               // Keys.
	Asked         map[string]bump.Target // By key, for the moves of a pull request that is being made again.
}

// A gate looks at one move, and has no effects.
type gate func(context.Context, Env, Move) Verdict

// gates are in the order in which their objections matter, the cheap ones first.
var gates = []gate{inRelease, onHold, optIn, sites, Foretell, tune}

// Pass runs the gates until one objects, which holds the move.
func Pass(ctx context.Context, env Env, m Move) Move {
	for _, g := range gates {
		m.Verdict = m.and(g(ctx, env, m))
		if d, holds := lint.FirstHold(m.Diagnostics); holds {
			return m.held(d)
		}
		if m.Failure != nil {
			m.Choice = choose.Choice{Status: choose.Unknown, Reason: reason.LookupFailed, From: m.From, Message: m.Failure.Error() + "; " + text.SourceAdvice}
			return m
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
	return found(lint.Found(reason.OptIn, lint.Wait, site.Site{}, "%s recipes are opt-in; add --include %s, or `include` in the config", strings.Join(kinds, " and "), strings.Join(kinds, ",")))
}

// held keeps the pin where it is, and so repairs nothing.
func (m Move) held(why lint.Diagnostic) Move {
	m.Choice = m.Hold(why.Rule, why.Message+further(m.Diagnostics, why))
	m.Diagnostics = lists.Where(m.Diagnostics, func(d lint.Diagnostic) bool { return d.Rule != reason.FlagRenamed && d.Rule != reason.FlagDropped })
	m.Diagnostics = lists.Add(m.Diagnostics, why)
	return m
}

// CanDrop reports whether all that holds a move would go if a person agreed to drop it.
func (m Move) CanDrop() bool {
	holds := lists.Where(m.Diagnostics, func(d lint.Diagnostic) bool { return d.Severity.HoldsPin() })
	return len(holds) > 0 && !slices.ContainsFunc(holds, func(d lint.Diagnostic) bool { return d.Drop == nil })
}

// further names what else holds a pin, so that nobody mends one thing only to meet the next.
func further(all []lint.Diagnostic, told lint.Diagnostic) string {
	const most = 10
	var others []string
	for _, d := range all {
		if d.Severity.HoldsPin() && d.Subject != "" && d.Subject != told.Subject {
			others = lists.Add(others, d.Fault)
		}
	}
	if len(others) > most {
		others = append(others[:most], fmt.Sprintf("and %d more", len(others)-most))
	}
	if len(others) == 0 {
		return ""
	}
	return ". Also: " + strings.Join(others, "; ")
}
