package bumper

import (
	"fmt"
	"slices"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo"
	"github.com/imagebump/imagebump/internal/tag"
)

// A Group gives some pins pull requests of their own.
type Group struct {
	Name    string
	Pins    string // A filter.
	Follows string // Another group, which must have a version before this one takes it. May be empty.
}

// assignGroups puts each pin into the first that it matches.
func assignGroups(t *Tree) {
	for _, g := range slices.Backward(t.rules.Groups) {
		members := t.filter(g.Pins)
		for _, p := range lists.Where(t.pins, func(p *repo.Pin) bool { return members.Matches(p.Key) }) {
			p.Group = g.Name
		}
	}
}

// notYetLed says why a pin must wait with a tag for the group that it follows, or returns "".
func notYetLed(t *Tree, p *repo.Pin, name string) string {
	g, _ := lists.Find(t.rules.Groups, func(g Group) bool { return g.Name == p.Group })
	home := t.products.Of(p.Image)
	if g.Follows == "" || home == nil {
		return ""
	}
	wanted := home.Parse(name)
	isLed := slices.ContainsFunc(t.pins, func(leader *repo.Pin) bool {
		if leader.Group != g.Follows {
			return false
		}
		theirs := t.products.Of(leader.Image)
		if theirs == nil || theirs.Engine != home.Engine {
			return false
		}
		has := theirs.Parse(leader.Image.Tag)
		return has.Name == name || wanted.Kind == tag.Release && has.Kind == tag.Release && has.Version.Compare(wanted.Version) == 0
	})
	if isLed {
		return ""
	}
	return fmt.Sprintf("waits for the group %s, which %s follows, to have it on the base branch", g.Follows, g.Name)
}
