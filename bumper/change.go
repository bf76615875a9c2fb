package bumper

import (
	"slices"
	"time"

	"github.com/imagebump/imagebump/bumper/internal/gate"
	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/tag"
	"github.com/imagebump/imagebump/internal/text"
)

// A Change is one pull request's worth of moves.
type Change struct {
	Family  string
	Branch  string
	Title   string
	Targets []bump.Target // By key.

	tree  *Tree
	moves []gate.Move
	now   time.Time
}

// Body returns the description in Markdown, one section for each language.
func (c Change) Body() []string { return c.pull(notes).Body() }

// CommitMessage returns the message of the change's one commit.
func (c Change) CommitMessage() string { return c.pull(notes).CommitMessage() }

func (p planner) change(moves []gate.Move) Change {
	c := Change{Family: moves[0].Family(), Branch: branchOf(moves[0]), Targets: lists.Map(moves, p.targetOf), tree: p.tree, moves: moves, now: p.now}
	c.Title = c.pull(func(gate.Move) []text.Phrase { return nil }).Title() // The notes would take a look at the files.
	return c
}

func (p planner) targetOf(m gate.Move) bump.Target {
	rolling := m.To.Kind == tag.Floating
	return bump.Target{
		Key: m.Pin.Key, SKU: m.Pin.SKU, From: m.Pin.Image.String(), To: m.Reference().String(),
		Trial: trialOf(m), Nightly: m.To.Kind.IsNightly() || rolling, Rolling: rolling,
		DropsRejected: slices.ContainsFunc(m.Repairs, func(r gate.Repair) bool { return r.Told().IsAsked }), Tuning: p.gates.Asked[m.Pin.Key].Tuning,
	}
}

// A File is one file before and after a change.
type File struct {
	Path     string
	Old, New []byte

	// Changelog marks the file whose last placeholder is to become the pull request's URL.
	Changelog bool
	Warning   string
}

func fileOf(r site.Rewrite) File { return File{Path: r.Path, Old: r.Data, New: r.New} }

// Files returns what the change rewrites, with the changelog last.
func (c Change) Files() ([]File, error) { return files([]Change{c}) }

// Files returns what all changes together rewrite, with one entry for each.
func (p *Plan) Files() ([]File, error) { return files(p.Changes) }

func files(changes []Change) ([]File, error) {
	if len(changes) == 0 {
		return nil, nil
	}
	var edits []site.Edit
	for _, c := range changes {
		for _, m := range c.moves {
			edits = append(edits, m.Edits...)
		}
	}
	rewrites, err := site.Apply(edits)
	all, tree := lists.Map(rewrites, fileOf), changes[0].tree
	if err != nil || tree.rules.Changelog == "" {
		return all, err
	}

	log, err := tree.changelog()
	if err != nil {
		return nil, err
	}
	file := File{Path: log.Path, Old: log.Data, Changelog: true}
	if log.LacksNewline() {
		file.Warning = log.Path + " lacks its final newline, so one is added before the entry"
	}
	file.New = log.Append(log.Data, lists.Map(changes, Change.entry)...)
	return append(all, file), nil
}
