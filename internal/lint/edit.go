package lint

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
)

// Edits returns the ways in which the fix may be written. For a drop, [Fix.IsMadeIn] tells which is right.
func (f Fix) Edits() (edits []site.Edit) {
	if f.To != "" {
		return []site.Edit{launch.Flag{Site: f.Site}.Renamed(f.To)}
	}
	for style := range site.StyleCount {
		cut := &site.Cut{Style: style, Values: f.Values}
		if f.Stays {
			cut.Key = f.Key
		}
		edits = append(edits, site.Edit{Site: f.Site, Cut: cut})
	}
	return edits
}

// IsMadeIn reports whether launches that were read after a drop differ from those before in that alone.
func (f Fix) IsMadeIn(before, after []*launch.Launch) bool {
	wanted := lists.Map(before, func(l *launch.Launch) string {
		kept := lists.Where(l.Variables, func(v launch.Variable) bool { return !f.IsVariable() || !v.Overlaps(f.Site) })
		dropped := ""
		if f.Stays && f.Reaches(l) {
			dropped = f.Key
		}
		return meaning(l, f.Applied(l, l.AsCommand(l.Entry)), kept, dropped)
	})
	got := lists.Map(after, func(l *launch.Launch) string { return meaning(l, l.AsCommand(l.Entry), l.Variables, "") })
	slices.Sort(wanted)
	slices.Sort(got)
	return slices.Equal(slices.Compact(wanted), slices.Compact(got))
}

// meaning spells all that a launch does, without one key of any JSON.
func meaning(l *launch.Launch, c engine.Command, variables []launch.Variable, without string) string {
	words := c.Words
	if c.Config != nil {
		words = append(slices.Clone(words), engine.Word{Text: strconv.FormatBool(c.Config.IsMapping)})
		for _, s := range c.Config.Settings {
			words = append(append(words, s.Key, engine.Word{Text: strconv.Itoa(int(s.Shape))}), s.Values...)
		}
	}
	var all strings.Builder
	fmt.Fprintln(&all, l.Engine, l.Entry, l.Intruder != nil, len(l.Gaps), len(l.Patches), l.Machine.GPUs, l.Machine.HasDefaultMemory)
	for _, word := range words {
		name, object, _ := strings.Cut(word.Text, "{")
		members := engine.Members("{" + object)
		if len(members) == 0 {
			fmt.Fprintln(&all, word.Text)
		}
		for _, m := range members {
			hasMembers := slices.ContainsFunc(members, func(other engine.Member) bool { return strings.HasPrefix(other.Key, m.Key+".") })
			if !hasMembers && m.JSON != "{}" && !strings.HasPrefix(m.Key+".", without+".") {
				fmt.Fprintln(&all, name, m)
			}
		}
	}
	for _, v := range variables {
		fmt.Fprintln(&all, v.Name, v.Value)
	}
	for _, program := range l.Programs {
		fmt.Fprintln(&all, program.Words[0])
	}
	return all.String()
}
