package lint

import (
	"cmp"
	"context"
	"slices"
	"sort"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/tag"
)

// A history is what other releases make of a word that one refuses.
type history struct {
	since  string // As in ", which is gone since v0.17.0".
	stayOn string // The last release that takes the word, if it refuses nothing new.
	taker  *engine.Version
}

// advised adds what is known of a fault from other versions, and how it can be mended. Each piece of advice is tried first.
func (f Fault) advised(ctx context.Context, pinned, version engine.Version) Fault {
	if f.refused != nil && f.Stops && f.refused.Word.Origin >= 0 {
		f.history = f.historyOn(ctx, pinned, version)
	}
	if f.history.taker != nil && f.refused.Kind == engine.Ambiguous { // It was a name of its own.
		f.Why, f.Advice = "", "remove it"
	}
	f.mending = f.mendingOn(ctx, pinned, version)
	f.Advice = cmp.Or(f.mending.advice, f.Advice)
	return f
}

// isTakenBy reports whether a version acts on the word that another refuses.
func (f Fault) isTakenBy(ctx context.Context, v engine.Version) bool {
	read, err := parse(ctx, v, f.launch)
	if err != nil {
		return false
	}
	use, isUsed := read.useAt(f.refused.Word.Origin)
	isUnread := isUsed && (use.Flag.Type == engine.Unread && f.refused.Value.Text != "" || f.refused.Key != "" && !declares(use.Flag, *f.refused))
	if f.refused.Kind == engine.NoSuchFlag {
		return isUsed
	}
	return isUsed && !isUnread && !slices.ContainsFunc(read.faultsAt(f.refused.Word.Origin), func(other engine.Fault) bool { return other.Key == "" || other.Key == f.refused.Key })
}

// declares is false where a version's source does not show that it takes a key, or its value.
func declares(flag *engine.Flag, f engine.Fault) bool {
	key, isDeclared := flag.Keys[f.Key]
	return isDeclared && (f.Kind != engine.NoSuchChoice || len(key.Choices) > 0)
}

func (f Fault) historyOn(ctx context.Context, pinned, version engine.Version) (h history) {
	takes := func(v engine.Version) bool { return f.isTakenBy(ctx, v) }
	// A slip of the hand has no history.
	if slices.Contains([]engine.Kind{engine.StrayWord, engine.NeedsAnother, engine.BelowAnother, engine.BadConfig, engine.OutOfBounds, engine.ValueMissing}, f.refused.Kind) {
		return h
	}
	before := earlier(ctx, version)
	last := search(before, takes)
	if last < 0 {
		later := lists.Where(version.Releases(ctx), func(v engine.Version) bool { return v.IsAfter(version) })
		slices.Reverse(later)
		if first := search(later, takes); first >= 0 {
			h.since = ", which came with " + later[first].Tag.Name
		}
		return h
	}

	h.taker, h.since = &before[last], ", which "+before[last].Tag.Name+" still took"
	if next := append([]engine.Version{version}, before...)[last]; next.Follows(before[last]) {
		h.since = ", which is gone since " + next.Revision()
	}
	there, _ := parse(ctx, before[last], f.launch) // It has been read.
	today, err := parse(ctx, pinned, f.launch)
	isMended := pinned.Revision() != version.Revision() || len(there.faultsAt(f.refused.Word.Origin)) == 0
	if err == nil && isMended && there.isNoWorseThan(today) {
		h.stayOn = before[last].Tag.Name
	}
	return h
}

// earlier returns the releases before a version, the newest first.
func earlier(ctx context.Context, version engine.Version) []engine.Version {
	return lists.Where(version.Releases(ctx), func(v engine.Version) bool {
		return version.Tag.Kind != tag.Release || version.Tag.IsGeneric || version.IsAfter(v)
	})
}

// search returns the place of the first version that has something, or -1. It looks at each that is built in. A look at
// another costs a fetch, so there its steps grow until one has it, and then it halves the rest. That can miss what only a few had.
func search(versions []engine.Version, has func(engine.Version) bool) int {
	const longestStep = 8
	lacks := -1
	for step := 1; lacks < len(versions)-1; step = min(step*2, longestStep) {
		if versions[lacks+1].IsBuiltIn() {
			step = 1
		}
		next := min(lacks+step, len(versions)-1)
		if has(versions[next]) {
			return lacks + 1 + sort.Search(next-lacks-1, func(i int) bool { return has(versions[lacks+1+i]) })
		}
		lacks = next
	}
	return -1
}
