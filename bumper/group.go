package bumper

import (
	"cmp"
	"slices"

	"github.com/imagebump/imagebump/bumper/internal/recipe"
	"github.com/imagebump/imagebump/internal/yamlfile"
)

// A tie is a place that spells the image of several recipes. They move together
// and to one image, or not at all.
type tie struct {
	reason, what string
	recipes      []*recipe.Recipe
}

// ties returns those of the moving recipes. It looks at all recipes, since an
// edit would also move those outside a filter.
func (t *Tree) ties(moving []*subject) []*tie {
	var all []*tie
	byAnchor, byPath := map[*yamlfile.Node]*tie{}, map[string]*tie{}
	for _, s := range moving {
		if byAnchor[s.Node] == nil {
			byAnchor[s.Node] = &tie{reason: reasonSharedAnchor, what: "its image, through an anchor,"}
			all = append(all, byAnchor[s.Node])
		}
		for _, companion := range s.companions {
			if path := companion.File.Path + s.Image.Tag; byPath[path] == nil && len(companion.Spelling(s.Image)) > 0 {
				byPath[path] = &tie{reason: reasonSharedCompanion, what: companion.File.Path}
				all = append(all, byPath[path])
			}
		}
	}
	for _, r := range t.recipes {
		byAnchor[r.Node].join(r)
		if len(byPath) == 0 {
			continue
		}
		for _, link := range r.Companions {
			if path, err := t.companions[link.Path].resolve(); err == nil {
				byPath[path+r.Image.Tag].join(r)
			}
		}
	}
	for _, terms := range t.rules.Together {
		f := newFilter([]string{terms}, t.keys)
		all = append(all, &tie{reasonTogether, "an entry of `together`", where(t.recipes, func(r *recipe.Recipe) bool { return f.matches(r.Key) })})
	}
	return where(all, func(shared *tie) bool { return len(shared.recipes) > 1 })
}

func (t *tie) join(r *recipe.Recipe) {
	if t != nil {
		t.recipes = append(t.recipes, r)
	}
}

// group holds the recipes that a tie keeps back, and sorts the rest into pull
// requests: one for each family, and one for families that are tied.
func (p *Plan) group(subjects []*subject, together bool) [][]*subject {
	moves := func(s *subject) bool { return s.status == StatusUpdate }
	ties := p.survey.tree.ties(where(subjects, moves))
	for settled := false; !settled; { // Holding one recipe can strain its other ties.
		settled = !slices.ContainsFunc(ties, p.holdIfStrained)
	}

	leader := map[string]string{}
	find := func(family string) string {
		for leader[family] != "" {
			family = leader[family]
		}
		return family
	}
	for _, shared := range ties {
		for _, r := range shared.recipes[1:] {
			if a, b := find(shared.recipes[0].Family), find(r.Family); a != b && p.moving(r) != nil {
				leader[max(a, b)] = min(a, b)
			}
		}
	}
	groupOf := func(s *subject) string {
		if together {
			return ""
		}
		return find(s.Family)
	}
	moving := where(subjects, moves)
	slices.SortFunc(moving, func(a, b *subject) int { return cmp.Or(cmp.Compare(groupOf(a), groupOf(b)), cmp.Compare(a.Key, b.Key)) })
	return runs(moving, func(a, b *subject) bool { return groupOf(a) == groupOf(b) })
}

// moving returns nil for a recipe that stays.
func (p *Plan) moving(r *recipe.Recipe) *subject {
	if s := p.subjects[r.Key]; s != nil && s.status == StatusUpdate {
		return s
	}
	return nil
}

// holdIfStrained reports whether it had to hold a recipe of the tie.
func (p *Plan) holdIfStrained(shared *tie) bool {
	destination := func(r *recipe.Recipe) string {
		if s := p.moving(r); s != nil && shared.reason == reasonTogether {
			return "anywhere"
		} else if s != nil {
			to := s.reference(s.target)
			return to.Repository() + ":" + to.Tag + "@" + to.Digest
		}
		return ""
	}
	first := destination(shared.recipes[0])
	odd := slices.IndexFunc(shared.recipes, func(r *recipe.Recipe) bool { return destination(r) != first })
	if odd < 0 {
		return false
	}
	holds := map[*subject]verdict{}
	for _, r := range shared.recipes {
		other := shared.recipes[0]
		if destination(r) == first {
			other = shared.recipes[odd]
		}
		fate := "stays"
		if theirs := p.moving(other); theirs != nil {
			fate = "needs " + theirs.target.Name
		}
		if s := p.moving(r); s != nil {
			holds[s] = held(shared.reason, "it shares %s with %s, which %s; move both to one image, or give each its own", shared.what, other.Key, fate).waiting(s.target)
		}
	}
	for s, v := range holds {
		s.verdict = v
	}
	return true
}
