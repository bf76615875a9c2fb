package bumper

import (
	"context"

	"github.com/imagebump/imagebump/bumper/internal/analysis"
	"github.com/imagebump/imagebump/bumper/internal/diagnostic"
	"github.com/imagebump/imagebump/bumper/internal/launch"
	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/reason"
	"github.com/imagebump/imagebump/internal/base/text"
)

// Preflight says how a move is checked against the engine's source and the pin's launch files.
type Preflight struct {
	Source   Source // Nil for none: flags are then not checked.
	Off      bool   // Of all checks.
	Required bool   // A pin whose flags could not be checked waits.
	NoRepair bool   // A flag that was renamed holds its pin too.
	Graduate bool   // A nightly moves to the release that has its commit.
}

// A Source reads the engines' git repositories, which are named as owner/name.
// Its methods are called concurrently. An error means that nothing is known.
type Source interface {
	// Tags lists the names of the tags.
	Tags(ctx context.Context, repository string) ([]string, error)
	// Resolve returns the commit of a tag, of a hash that may be short, or of the
	// main branch on a day such as 2026-08-18.
	Resolve(ctx context.Context, repository, revision string) (string, error)
	// Contains reports whether a commit descends from another.
	Contains(ctx context.Context, repository, commit, ancestor string) (bool, error)
	// Extract returns what extract makes of the wanted files below some folders of a
	// commit. It may keep the result under the commit and the name.
	Extract(ctx context.Context, repository, commit, name string, folders []string, wants func(path string) bool, extract func(files map[string][]byte) []byte) ([]byte, error)
}

// Details are what a plan knows of a pin beyond its [Result].
type Details struct {
	Engine    string `json:"-"`                   // As bump names it.
	Preflight string `json:"preflight,omitempty"` // What was checked, or why not.
	Coverage  string `json:"coverage,omitempty"`  // How much of its launches was read: full, partial or none.
	Unchecked bool   `json:"-"`                   // The source could not be had or understood.
	Notes     []Note `json:"notes,omitempty"`
	Release   string `json:"release,omitempty"` // The newest usable release that has a nightly's commit.
}

// A Note is something that a reviewer should know of a move. Each finding that holds a pin is one too.
type Note struct {
	Kind     string `json:"kind"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	Message  string `json:"message"`
	Evidence string `json:"evidence,omitempty"` // As path@version in the engine's source.
}

// NoteRenamed is the kind of a note that states a repair. The manual lists the others.
const NoteRenamed = string(reason.FlagRenamed)

// Details returns nothing for a key that is not in the plan.
func (p *Plan) Details(key string) Details {
	m := p.moves[key]
	details := Details{Preflight: text.Bare(m.Checked), Unchecked: m.Unchecked}
	told := lists.Where(m.Diagnostics, func(d diagnostic.Diagnostic) bool { return !d.Severity.HoldsPin() || d.Subject != "" })
	if m.Coverage == "" && m.Pin != nil { // There was no preflight.
		m.Coverage = launch.None
		if p.planner.tree.products.EngineOf(m.Pin.Image) != "" {
			m.Coverage, told = launch.CoverageOf(m.Pin.Launches()), append(told, analysis.NotRead(launch.Gaps(m.Pin.Launches()))...)
		}
	}
	details.Coverage = string(m.Coverage)
	for _, d := range told {
		at := d.Site.Place()
		details.Notes = append(details.Notes, Note{Kind: string(d.Rule), File: at.Path, Line: at.Line, Message: d.Message, Evidence: d.Evidence.String()})
	}
	if m.From.Product != nil {
		details.Engine = m.From.Product.Engine
	}
	if m.Release != nil {
		details.Release = m.From.Spell(m.Release).String()
	}
	return details
}
