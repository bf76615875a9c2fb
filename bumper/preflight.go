package bumper

import (
	"github.com/imagebump/imagebump/bumper/internal/gate"
	"github.com/imagebump/imagebump/internal/lint"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/text"
)

// Preflight says how a move is checked against the engine's source and the pin's launch files.
type Preflight = gate.Settings

// Hardware says what some pins run on.
type Hardware struct {
	Pins   string // A filter.
	GPU    string // Such as "v100" or "sm_70". May be empty.
	Driver string // NVIDIA's, such as "570.86". May be empty.
}

// An Analyzer is what one check of the preflight came to.
type Analyzer struct {
	Name   string `json:"name"`
	Status string `json:"status"`        // "passed", "found" or "skipped"
	Why    string `json:"why,omitempty"` // It was skipped, wholly or in part.
}

func analyzerOf(o lint.Outcome) Analyzer {
	a := Analyzer{Name: o.Name, Status: "passed"}
	if o.Skipped != nil {
		a.Status, a.Why = "skipped", o.Skipped.Error()
	}
	if o.Found {
		a.Status = "found"
	}
	return a
}

// Details are what a plan knows of a pin beyond its [Result].
type Details struct {
	Engine    string     `json:"-"`                   // As bump names it.
	Preflight string     `json:"preflight,omitempty"` // What was checked, or why not.
	Coverage  string     `json:"coverage,omitempty"`  // How much of its launches was read: full, partial or none.
	Unchecked bool       `json:"-"`                   // The source could not be had or understood.
	Repairs   []string   `json:"-"`                   // Each as in "--old → --new" or "--old dropped".
	Notes     []Note     `json:"notes,omitempty"`
	Analyzers []Analyzer `json:"analyzers,omitempty"`
	Release   string     `json:"release,omitempty"` // The newest usable release that a nightly or a custom build could leave for.
}

// A Note is something that a reviewer should know of a move. Each finding that holds a pin is one too.
type Note struct {
	Kind     string `json:"kind"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	Message  string `json:"message"`
	Evidence string `json:"evidence,omitempty"` // As path@version in the engine's source.
}

// WithCoverage is [Plan.Details] with the coverage of a pin that had no preflight, for which it reads the launches.
func (p *Plan) WithCoverage(key string) Details {
	m, details := p.moves[key], p.Details(key)
	if m.Coverage != "" || m.Pin == nil {
		return details
	}
	details.Coverage = string(launch.None)
	if p.planner.tree.products.EngineOf(m.Pin.Image) != "" {
		launches := m.Pin.Launches()
		details.Coverage = string(launch.CoverageOf(launches))
		details.Notes = append(details.Notes, lists.Map(lint.NotRead(launch.Gaps(launches)), noteOf)...)
	}
	return details
}

// Details returns nothing for a key that is not in the plan.
func (p *Plan) Details(key string) Details {
	m := p.moves[key]
	details := Details{
		Preflight: text.Bare(m.Checked), Unchecked: m.Unchecked, Coverage: string(m.Coverage),
		Analyzers: lists.Map(m.Outcomes, analyzerOf), Release: p.Release(key),
	}
	for _, d := range m.Diagnostics {
		if !d.Severity.HoldsPin() || d.Subject != "" {
			details.Notes = append(details.Notes, noteOf(d))
		}
	}
	if m.Moves() {
		details.Repairs = lists.Map(m.Repairs, gate.Repair.String)
	}
	if m.From.Product != nil {
		details.Engine = m.From.Product.Engine
	}
	return details
}

func noteOf(d lint.Diagnostic) Note {
	at := d.Site.Place()
	return Note{Kind: string(d.Rule), File: at.Path, Line: at.Line, Message: d.Message, Evidence: d.Evidence.String()}
}
