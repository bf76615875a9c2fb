package gate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/imagebump/imagebump/internal/lint"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/repo"
	"github.com/imagebump/imagebump/internal/repo/site"
)

// A tie binds pins that move in one change, or not at all.
type tie struct {
	reason reason.Code
	what   string   // What they share.
	shared location // The bytes that spell the image for all of them, if they share those.
	pins   []*repo.Pin
}

type location struct {
	path   string
	offset int
}

// Group holds the moves that a tie keeps back. It returns all moves, and those
// that go ahead sorted into changes: one for each family, or for tied families.
func Group(env Env, moves []Move) ([]Move, [][]Move) {
	moves = slices.Clone(moves)
	moving := map[*repo.Pin]*Move{}
	for i := range moves {
		if moves[i].Moves() {
			moving[moves[i].Pin] = &moves[i]
		}
	}
	ties := findTies(env, lists.Where(moves, Move.Moves))
	for settled := false; !settled; { // Holding one pin can strain its other ties.
		settled = true
		hold := func(p *repo.Pin, why reason.Code, severity lint.Severity, message string) {
			*moving[p] = moving[p].held(lint.Diagnostic{Rule: why, Severity: severity, Message: message})
			delete(moving, p)
			settled = false
		}
		for _, t := range ties {
			for p, message := range t.strain(moving) {
				hold(p, t.reason, lint.Wait, message)
			}
		}
		for _, m := range moves {
			if message := m.unmet(moving); message != "" && moving[m.Pin] != nil {
				hold(m.Pin, reason.FlagRejected, lint.Error, message)
			}
			if dead, stays := lists.Find(env.deadSiblings(m.Pin), func(p *repo.Pin) bool { return moving[p] == nil }); stays && moving[m.Pin] != nil {
				hold(m.Pin, reason.DeadSibling, lint.Block, fmt.Sprintf("its sweep would also run %s, which is on the same curve, and whose image is gone from the registry; move both, or that one first", dead.Key))
			}
		}
	}

	for _, m := range lists.Where(moves, Move.Moves) {
		ties = append(ties, &tie{pins: append([]*repo.Pin{m.Pin}, env.deadSiblings(m.Pin)...)})
		for _, r := range m.Repairs {
			ties = append(ties, &tie{pins: append([]*repo.Pin{m.Pin}, r.Needs...)})
		}
	}
	leader := map[string]string{}
	groupOf := func(p *repo.Pin) string {
		family := p.Family
		if m := moving[p]; m != nil {
			family = m.Family()
		}
		for leader[family] != "" {
			family = leader[family]
		}
		return family
	}
	for _, t := range ties {
		for _, p := range t.pins[1:] {
			if a, b := groupOf(t.pins[0]), groupOf(p); a != b && moving[p] != nil {
				leader[max(a, b)] = min(a, b)
			}
		}
	}
	ahead := lists.Where(moves, Move.Moves)
	slices.SortFunc(ahead, func(a, b Move) int {
		return cmp.Or(cmp.Compare(groupOf(a.Pin), groupOf(b.Pin)), cmp.Compare(a.Pin.Key, b.Pin.Key))
	})
	return moves, lists.Runs(ahead, func(a, b Move) bool { return groupOf(a.Pin) == groupOf(b.Pin) })
}

// deadSiblings returns the pins without an image that a sweep of p would run too.
func (env Env) deadSiblings(p *repo.Pin) []*repo.Pin {
	return repo.RestOfCurves(env.Dead, []*repo.Pin{p})
}

// findTies looks at all pins, since an edit would also move those outside a filter.
func findTies(env Env, moving []Move) []*tie {
	var all []*tie
	ties, edited := map[location]*tie{}, map[string]bool{}
	for _, m := range moving {
		for _, e := range m.Edits {
			if at := (location{e.File.Path, e.Offset}); ties[at] == nil {
				ties[at], edited[at.path] = &tie{reason: reason.SharedCompanion, what: at.path, shared: at}, true
				if at.path == m.Pin.Place().Path {
					ties[at].reason, ties[at].what = reason.SharedAnchor, "its image, through an anchor,"
				}
				if e.Part != site.Whole {
					ties[at].what = "its tag"
				}
				all = append(all, ties[at])
			}
		}
	}
	for _, p := range env.Pins {
		sites := slices.Clone(p.Sites)
		for _, link := range p.Links {
			if path, _ := link.Resolve(); edited[path] {
				if companion, err := link.Open(); err == nil {
					sites = append(sites, repo.Spelling(companion.Images, p.Image)...)
				}
			}
		}
		for _, value := range sites {
			if t := ties[location{value.File.Path, value.Offset}]; t != nil && (len(t.pins) == 0 || t.pins[len(t.pins)-1] != p) {
				t.pins = append(t.pins, p)
			}
		}
	}
	for _, f := range env.Together {
		members := lists.Where(env.Pins, func(p *repo.Pin) bool { return f.Matches(p.Key) })
		all = append(all, &tie{reason: reason.Together, what: "an entry of `together`", pins: members})
	}
	return lists.Where(all, func(t *tie) bool { return len(t.pins) > 1 })
}

// strain says, for each moving pin of a tie that cannot hold, why it must stay.
func (t *tie) strain(moving map[*repo.Pin]*Move) map[*repo.Pin]string {
	destination := func(p *repo.Pin) string {
		switch m := moving[p]; {
		case m == nil:
			return ""
		case t.shared.path != "":
			edit, _ := lists.Find(m.Edits, func(e site.Edit) bool { return t.shared == location{e.File.Path, e.Offset} })
			return edit.New
		}
		return "anywhere"
	}
	first := destination(t.pins[0])
	odd, strained := lists.Find(t.pins, func(p *repo.Pin) bool { return destination(p) != first })
	if !strained {
		return nil
	}
	cure := "move both, or neither"
	if t.shared.path != "" {
		cure = "move both to one image, or give each its own"
	}
	objections := map[*repo.Pin]string{}
	for _, p := range lists.Where(t.pins, func(p *repo.Pin) bool { return moving[p] != nil }) {
		other, fate := t.pins[0], "stays"
		if destination(p) == first {
			other = odd
		}
		if theirs := moving[other]; theirs != nil {
			fate = "needs " + theirs.To.Name
		}
		objections[p] = fmt.Sprintf("it shares %s with %s, which %s; %s", t.what, other.Key, fate, cure)
	}
	return objections
}

// MayBeTied returns a pin and those that could have a say in its move.
func MayBeTied(env Env, p *repo.Pin) []*repo.Pin {
	return lists.Where(env.Pins, func(other *repo.Pin) bool {
		together := slices.ContainsFunc(env.Together, func(f repo.Filter) bool { return f.Matches(other.Key) })
		sibling := env.Preflight.Library.HasSource() && other.Image.Repository() == p.Image.Repository() && other.SKU == p.SKU // It may share a launch file.
		onCurve := p.Is(repo.Agentic) && other.Curve == p.Curve
		return together || sibling || onCurve || p.Plain && other.Place().Path == p.Place().Path || other.Place() == p.Place() || other.Image.Same(p.Image) && len(p.Links) > 0
	})
}
