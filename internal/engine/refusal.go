package engine

import (
	"maps"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/text"
)

// A Use is a flag as a launch passes it.
type Use struct {
	Name   string
	Values []string          // What it may be given. A part that is not known is a zero byte.
	Keys   []string          // Of its JSON, with dots.
	Fields map[string]string // The values of those keys that are strings.
}

// A Refusal is what of a use a version does not take. It is zero if the version takes it all.
type Refusal struct {
	What      string // Such as "--flag", "--flag value" or "--flag.key".
	IsName    bool   // It is the flag itself.
	WantsJSON bool
	Instead   []string // What the version takes in its place.
	Path      string   // Of the source that shows it.
}

// Refuses judges a use by this version alone.
func (a *Accepts) Refuses(use Use) Refusal {
	flag := a.Lookup(use.Name)
	switch {
	case use.Name == "--help":
		return Refusal{}
	case flag == nil:
		return Refusal{What: use.Name, IsName: true, Instead: slices.Sorted(maps.Keys(a.byName)), Path: a.Home}
	}
	for _, value := range use.Values {
		if len(flag.Choices) > 0 && isKnown(value) && !slices.Contains(flag.Choices, value) {
			return Refusal{What: use.Name + " " + value, Instead: flag.Choices, Path: a.PathOf(use.Name)}
		}
		if flag.OnlyJSON && isKnown(value) && strings.Contains(value, "=") && !strings.HasPrefix(strings.TrimSpace(value), "{") {
			return Refusal{What: use.Name + " " + value, WantsJSON: true, Path: a.PathOf(use.Name)}
		}
	}
	for _, key := range use.Keys {
		choices, value := flag.KeyChoices[key], use.Fields[key]
		switch {
		case flag.lacksKey(key) && flag.isStrict(key):
			return Refusal{What: use.Name + "." + key, Instead: flag.Keys, Path: a.PathOf(use.Name)}
		case len(choices) > 0 && isKnown(value) && !slices.Contains(choices, value):
			return Refusal{What: use.Name + "." + key + " " + value, Instead: choices, Path: a.PathOf(use.Name)}
		}
	}
	return Refusal{}
}

// Ignores returns what of a use the version takes and then does not heed.
func (a *Accepts) Ignores(use Use) (ignored []string) {
	flag := a.Lookup(use.Name)
	if flag == nil {
		return nil
	}
	for _, value := range use.Values {
		if flag.Replaced[value] != "" {
			ignored = append(ignored, use.Name+" "+value)
		}
	}
	for _, key := range use.Keys {
		if flag.lacksKey(key) && !flag.isStrict(key) {
			ignored = append(ignored, use.Name+"."+key)
		}
	}
	return ignored
}

func (f *Flag) isStrict(key string) bool {
	parent, _, isNested := strings.Cut(key, ".")
	return isNested && slices.Contains(f.Strict, parent) || !isNested && slices.Contains(f.Strict, "")
}

// Lost returns what of a use the earlier version takes and the later does not, or "".
func Lost(earlier, later *Accepts, use Use) string {
	parts := []Use{{Name: use.Name}}
	for _, value := range use.Values {
		parts = append(parts, Use{Name: use.Name, Values: []string{value}})
	}
	for _, key := range use.Keys {
		parts = append(parts, Use{Name: use.Name, Keys: []string{key}, Fields: use.Fields})
	}
	lost, _ := lists.Find(parts, func(part Use) bool { return earlier.Refuses(part).What == "" && later.Refuses(part).What != "" })
	if lost.Name == "" {
		return ""
	}
	return later.Refuses(lost).What
}

func isKnown(value string) bool { return value != "" && !strings.Contains(value, "\x00") }

// lacksKey lets anything do below a key whose own keys are not known.
func (f *Flag) lacksKey(key string) bool {
	if len(f.Keys) == 0 || slices.Contains(f.Keys, strings.ReplaceAll(key, "-", "_")) {
		return false
	}
	parent, _, isNested := strings.Cut(key, ".")
	return !isNested || slices.ContainsFunc(f.Keys, func(other string) bool { return strings.HasPrefix(other, parent+".") })
}

// Doubt says why a flag that this version seems to lack may only be out of our sight, or returns nil.
func (a *Accepts) Doubt() error {
	switch {
	case len(a.Missing) > 0:
		return text.PartMoved(a.Missing[0])
	case len(a.Opaque) > 0:
		return text.FlagsAddedUnseen(a.Opaque[0])
	}
	return nil
}

// DoubtAfter is Doubt for a version that is compared with an earlier one. What neither shows us makes no difference.
func (a *Accepts) DoubtAfter(earlier *Accepts) error {
	const fewLost = 5
	if part, gone := lists.Find(earlier.Parts, func(part string) bool { return !slices.Contains(a.Parts, part) }); gone {
		return text.PartMoved(part)
	}
	if place, found := lists.Find(a.Opaque, func(place string) bool { return !slices.Contains(earlier.Opaque, place) }); found {
		return text.FlagsAddedUnseen(place)
	}
	// Over many releases an engine replaces half of its flags, but their number only grows.
	before, fewer := len(earlier.Flags), len(earlier.Flags)-len(a.Flags)
	lost := len(lists.Where(earlier.Flags, func(f Flag) bool { return !slices.ContainsFunc(f.Names, a.Has) }))
	if fewer > fewLost && fewer*3 > before || lost*4 >= before*3 {
		return text.FlagsRearranged(lost, before)
	}
	return nil
}
