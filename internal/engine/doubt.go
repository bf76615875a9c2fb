package engine

import (
	"slices"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/text"
)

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
