package bumper

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"github.com/imagebump/imagebump/bumper/internal/gate"
	"github.com/imagebump/imagebump/internal/inferencex"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo"
	"github.com/imagebump/imagebump/internal/tag"
	"github.com/imagebump/imagebump/internal/text"
)

var notInBranch = regexp.MustCompile(`[^\w.-]+|\.{2,}|^\.|\.(lock)?$`)

// branchOf names the branch of a change after its first move.
func branchOf(m gate.Move) string {
	const longestFamily, shortDigest = 100, len("sha256:") + 12
	name := m.Family()[:min(len(m.Family()), longestFamily)] + "-" + m.To.Name
	if m.To.Kind == tag.Floating || m.To.Name == m.From.Name { // Its name alone would be the same each time.
		name += "-" + m.To.Record.Digest[len("sha256:"):shortDigest]
	}
	return "imagebump/" + notInBranch.ReplaceAllString(name, "-")
}

// trialOf is the same for the moves that one canary speaks for.
func trialOf(m gate.Move) string {
	trial := m.To.Name
	switch {
	case m.To.Kind.IsNightly():
		trial = m.To.Stream + " (" + m.To.Kind.String() + ")"
	case m.To.Kind == tag.Release && m.To.Name == m.From.Name: // The version was swept before, on another digest.
		trial += "@" + m.To.Record.Digest
	}
	return m.To.Product.FirstName() + ":" + trial + " on " + m.Pin.SKU
}

// pull gathers the facts for the text.
func (c Change) pull(notesOf func(gate.Move) []text.Phrase) text.Pull {
	pull := text.Pull{Conventions: c.tree.rules.Conventions, Now: c.now}
	if rest := c.restOfCurves(); len(rest) > 0 {
		pull.Notes = append(pull.Notes, text.WholeCurve(rest))
	}
	for _, m := range c.moves {
		ends := endsOf(m)
		i := slices.IndexFunc(pull.Moves, func(other text.Move) bool { return other.From == ends.From && other.To == ends.To })
		if i < 0 {
			i, pull.Moves = len(pull.Moves), append(pull.Moves, ends)
		}
		told := &pull.Moves[i]
		told.Keys, told.Files = append(told.Keys, m.Pin.Key), lists.Add(told.Files, m.Pin.Place().Path)
		told.Platforms, told.Runners = lists.Add(told.Platforms, m.From.Machine.Platforms()...), lists.Add(told.Runners, m.Pin.SKU)
		for _, companion := range m.Pin.Companions() {
			if len(repo.Spelling(companion.Images, m.Pin.Image)) > 0 {
				told.Companions = lists.Add(told.Companions, companion.File.Path)
			}
		}
		told.Notes = lists.Add(told.Notes, notesOf(m)...)
		pull.Changes = lists.Add(pull.Changes, noteWords(m, true)...)
		if m.Checked.EN != "" {
			pull.Checked = lists.Add(pull.Checked, m.Checked)
		}
		pull.Tuned = lists.Add(pull.Tuned, m.Tuned...)
		pull.Lead = lists.Add(pull.Lead, lists.Map(m.Tuned, text.Tuned.Words)...)
		for _, r := range m.Repairs {
			pull.Repairs = lists.Add(pull.Repairs, r.Told())
			if r.Told().IsAsked {
				pull.Lead = lists.Add(pull.Lead, r.Note().Words)
			}
		}
	}
	return pull
}

func endsOf(m gate.Move) text.Move {
	from, to := m.From, m.To
	ends := text.Move{
		Product:   to.Product.Phrase(to.Tag),
		From:      text.Image{Repository: from.Product.Repository, Tag: from.Name, Pushed: from.Time(), Gone: from.Missing},
		To:        text.Image{Repository: to.Product.Repository, Tag: to.Name, Digest: cmp.Or(m.Reference().Digest, to.Record.Digest), Pushed: to.Record.Pushed},
		Nightly:   to.Kind.IsNightly() || to.Kind == tag.Floating,
		Backwards: from.IsAfter(to),
	}
	if from.Kind == tag.Floating || from.Name == to.Name { // The tag's record is of the new digest, not of the pinned one.
		ends.From.Pushed, ends.From.Digest, ends.From.ByDigest = time.Time{}, from.Image.Digest, from.Image.Digest != ""
		ends.To.ByDigest = from.Kind != tag.Floating
	}
	ends.Release, ends.Compare = to.Product.Links(from.Tag, to.Tag)
	if ends.Backwards { // GitHub shows nothing between a version and an earlier one.
		_, ends.Compare = to.Product.Links(to.Tag, from.Tag)
	}
	return ends
}

// entry is the change's in the changelog.
func (c Change) entry() inferencex.Entry {
	entry := inferencex.Entry{Descriptions: c.pull(notes).Descriptions(), Link: c.tree.rules.Placeholder, Scenarios: []string{c.tree.rules.Layout.AgenticScenario}}
	for _, m := range c.moves {
		entry.Keys = append(entry.Keys, m.Pin.Key)
		if !slices.Equal(m.Pin.Scenarios, entry.Scenarios) { // It would leave another scenario unswept.
			entry.Scenarios = nil
		}
	}
	entry.Keys = append(entry.Keys, c.restOfCurves()...)
	return entry
}

// restOfCurves returns the keys that stay, and that the entry lists all the same.
func (c Change) restOfCurves() []string {
	if !c.tree.rules.wholeCurves() {
		return nil
	}
	return repo.Keys(repo.RestOfCurves(c.tree.pins, lists.Map(c.moves, func(m gate.Move) *repo.Pin { return m.Pin })))
}
