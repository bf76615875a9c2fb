package bumper

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/imagebump/imagebump/bumper/internal/tag"
	"github.com/imagebump/imagebump/internal/text"
)

// A Change is one pull request's worth of moves.
type Change struct {
	Family  string
	Branch  string
	Title   string
	Targets []Target // By key.

	subjects []*subject
	pull     func() text.Pull
}

// A Target is one recipe's move.
type Target struct {
	Key, SKU string
	From, To string // Images, as the recipe spells them.
	// Trial is the same for the targets that one canary speaks for: an image on a
	// SKU, or for nightlies a stream on a SKU.
	Trial   string
	Nightly bool // To is a nightly, or a floating tag's digest.
	Rolling bool // To is a floating tag's digest.
}

// Body returns the description in Markdown, one section for each language.
func (c Change) Body() []string { return c.pull().Body() }

// CommitMessage returns the message of the change's one commit.
func (c Change) CommitMessage() string { return c.pull().CommitMessage() }

func newChange(subjects []*subject) Change {
	first := subjects[0]
	c := Change{Family: first.Family, Branch: branchName(first), subjects: subjects}
	c.pull = sync.OnceValue(func() text.Pull { return describe(subjects, true) })
	c.Title = describe(subjects, false).Title()
	for _, s := range subjects {
		t := s.target
		trial := t.Name
		if t.Kind.IsNightly() {
			trial = t.Stream + " (" + t.Kind.String() + ")"
		}
		if t.Kind == tag.Release && t.Name == s.pin.Name { // The version was swept before, on another digest.
			trial += "@" + t.image.Digest
		}
		c.Targets = append(c.Targets, Target{
			Key: s.Key, SKU: s.SKU, From: s.Image.String(), To: s.reference(t).String(),
			Trial:   cmp.Or(t.product.sameAs, t.product.repository) + ":" + trial + " on " + s.SKU,
			Nightly: t.Kind.IsNightly() || t.Kind == tag.Floating,
			Rolling: t.Kind == tag.Floating,
		})
	}
	return c
}

var notInBranch = regexp.MustCompile(`[^\w.-]+|\.{2,}|^\.|\.(lock)?$`)

func branchName(s *subject) string {
	const longestFamily, shortDigest = 100, len("sha256:") + 12
	name := s.Family[:min(len(s.Family), longestFamily)] + "-" + s.target.Name
	if s.target.Kind == tag.Floating || s.target.Name == s.pin.Name { // Its name alone would be the same each time.
		name += "-" + s.target.image.Digest[len("sha256:"):shortDigest]
	}
	return "imagebump/" + notInBranch.ReplaceAllString(name, "-")
}

func byUrgency(a, b Change) int {
	urgency := func(c Change) (alive int, oldest time.Time) {
		if !slices.ContainsFunc(c.subjects, func(s *subject) bool { return s.missing }) {
			alive = 1
		}
		return alive, slices.MinFunc(c.subjects, func(a, b *subject) int { return a.pinTime().Compare(b.pinTime()) }).pinTime()
	}
	aliveA, oldestA := urgency(a)
	aliveB, oldestB := urgency(b)
	return cmp.Or(aliveA-aliveB, oldestA.Compare(oldestB), cmp.Compare(a.Family, b.Family))
}

// describe gathers the facts for the text. The notes need a look at the files.
func describe(subjects []*subject, withNotes bool) text.Pull {
	rules := subjects[0].tree.rules
	pull := text.Pull{Now: subjects[0].now, Conventions: text.Conventions{
		Prefix: rules.TitlePrefix, Languages: rules.Languages, Style: text.Style(rules.Style), Conventional: rules.ConventionalCommit, Disclosure: rules.Disclosure,
	}}
	if rest := restOfCurves(subjects); len(rest) > 0 {
		pull.Notes = append(pull.Notes, text.WholeCurve(rest))
	}
	for _, s := range subjects {
		move := s.move()
		i := slices.IndexFunc(pull.Moves, func(m text.Move) bool { return m.From == move.From && m.To == move.To })
		if i < 0 {
			i, pull.Moves = len(pull.Moves), append(pull.Moves, move)
		}
		m := &pull.Moves[i]
		m.Keys = append(m.Keys, s.Key)
		m.Platforms, m.Runners = appendNew(m.Platforms, s.runner.platform()), appendNew(m.Runners, s.SKU)
		for _, companion := range s.companions {
			if len(companion.Spelling(s.Image)) > 0 {
				m.Companions = appendNew(m.Companions, companion.File.Path)
			}
		}
		if withNotes {
			m.Notes = appendNew(m.Notes, s.notes()...)
		}
	}
	return pull
}

func appendNew[T comparable](items []T, more ...T) []T {
	for _, item := range more {
		if !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return items
}

func (s *subject) move() text.Move {
	t := s.target
	m := text.Move{
		Product:   t.product.phrase(t.Tag),
		From:      text.Image{Repository: s.home.repository, Tag: s.pin.Name, Pushed: s.pinTime(), Gone: s.missing},
		To:        text.Image{Repository: t.product.repository, Tag: t.Name, Digest: cmp.Or(s.reference(t).Digest, t.image.Digest), Pushed: t.image.Pushed},
		Nightly:   t.Kind.IsNightly() || t.Kind == tag.Floating,
		Backwards: s.goesBack(t),
	}
	if s.pin.Kind == tag.Floating { // The tag's record is of the new digest, not of the pinned one.
		m.From.Pushed = time.Time{}
		if s.Image.Digest != "" {
			m.From.Tag = strings.TrimPrefix(s.pin.Name+"@"+s.Image.Digest, "@")
		}
	}
	if s.pin.Kind != tag.Floating && s.pin.Name == t.Name {
		m.From.Pushed, m.From.Digest, m.From.ByDigest, m.To.ByDigest = time.Time{}, s.Image.Digest, s.Image.Digest != "", true
	}
	m.Release, m.Compare = t.product.links(s.pin, t.Tag)
	return m
}

// notes are what a reviewer should know about one recipe's move.
func (s *subject) notes() []text.Phrase {
	var notes []text.Phrase
	t := s.target
	if _, known := s.order(t); !known && s.tagGone && s.reason == reasonNewerNightly {
		notes = append(notes, text.OrderUnproven)
	}
	if s.pin.Kind != tag.Custom && s.pin.Variant != t.Variant {
		notes = append(notes, text.VariantChanged(s.pin.Variant.String(), t.Variant.String()))
	}
	said := func(t tag.Tag) bool { return t.Variant.Toolkit != "" || t.Kind == tag.Release }
	from, to := s.home.line(s.pin.Variant, s.pin.Version), t.product.line(t.Variant, t.Version)
	if from != to && said(s.pin) && said(t.Tag) {
		notes = append(notes, text.ToolkitChanged(from, to, s.pin.Variant.Toolkit == "" && t.Variant.Toolkit == ""))
	}
	if s.pin.Kind.IsNightly() && t.Kind.IsNightly() && !said(s.pin) && !said(t.Tag) {
		now, since := t.product.lineOn(cmp.Or(t.image.Pushed, t.Date))
		before, _ := s.home.lineOn(cmp.Or(s.pinTime(), since.AddDate(0, 0, -1)))
		switch {
		case before == now || before == "":
		case !s.pinTime().IsZero():
			notes = append(notes, text.ToolkitChanged(before, now, true))
		case s.now.Before(since.AddDate(0, 3, 0)):
			notes = append(notes, text.ToolkitMayHaveChanged(before, now, since))
		}
	}
	notes = append(notes, s.staleComments()...)
	for _, companion := range s.companions {
		_, stale := s.frameworkEdits(companion)
		notes = append(notes, stale...)
	}
	return notes
}
