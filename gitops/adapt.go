package gitops

import (
	"context"
	"io/fs"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/base/bump"
	"github.com/imagebump/imagebump/internal/base/lists"
)

// An adapter is a released [Source] as the one internal kind. It settles once which
// of the optional interfaces the source has.
type adapter struct {
	Benchmarks
	bump.Inspector
	source    Source
	rechecker Rechecker // Nil for none.
	anyway    func(context.Context, []Target) (Change, error)
}

func adapt(source Source, inspector bump.Inspector) adapter {
	a := adapter{Benchmarks: noBenchmarks{}, Inspector: inspector, source: source}
	a.anyway = func(ctx context.Context, targets []Target) (Change, error) { return source.Retarget(ctx, targets) }
	if inspector == nil {
		a.Inspector = assessor{source: source}
	}
	if known, ok := source.(Benchmarks); ok {
		a.Benchmarks = known
	}
	if overrider, ok := source.(Overrider); ok {
		a.anyway = overrider.RetargetAnyway
	}
	a.rechecker, _ = source.(Rechecker)
	return a
}

func (a adapter) Changes() []bump.Change { return lists.Map(a.source.Changes(), Change.internal) }

func (a adapter) Has(image, sku string) bool { return a.source.Has(image, sku) }

func (a adapter) Changed(before, after fs.FS, paths []string) []string {
	return a.source.Changed(before, after, paths)
}

func (a adapter) Assess(ctx context.Context, earlier bump.Target) bump.Standing {
	s := a.source.Assess(ctx, exported(earlier))
	return bump.Standing{
		Filtered: s.Filtered, Gone: s.Gone, Unknown: s.Unknown, Held: s.Held, Equal: s.Equal, Reached: s.Reached, Pruned: s.Pruned,
		NewerRelease: s.NewerRelease, NewerNightly: s.NewerNightly,
	}
}

func (a adapter) Retarget(ctx context.Context, targets []bump.Target) (bump.Change, error) {
	change, err := a.source.Retarget(ctx, lists.Map(targets, exported))
	return change.internal(), err
}

func (a adapter) RetargetAnyway(ctx context.Context, targets []bump.Target) (bump.Change, error) {
	change, err := a.anyway(ctx, lists.Map(targets, exported))
	return change.internal(), err
}

func (a adapter) Recheck(ctx context.Context, later bump.LaterBase) (func(bump.Target) bool, error) {
	if a.rechecker == nil {
		keys, err := later.Moved()
		return func(t bump.Target) bool { return slices.Contains(keys, t.Key) }, err
	}
	overtaken, err := a.rechecker.Recheck(ctx, later.Files, later.Root)
	return func(t bump.Target) bool { return overtaken(exported(t)) }, err
}

// An assessor stands in for the inspector that a program written for an earlier release does not give.
type assessor struct {
	bump.Nothing
	source Source
}

// IsNewest asks in the order that such a program's source has been promised.
func (a assessor) IsNewest(ctx context.Context, target bump.Target, offered []bump.Target) bool {
	var last Standing
	for _, t := range append(slices.Clone(offered), target) {
		last = a.source.Assess(ctx, exported(t))
	}
	return !last.Unknown
}

type noBenchmarks struct{}

func (noBenchmarks) Model(key string) string    { return strings.Split(key, "-")[0] }
func (noBenchmarks) Points(string) int          { return 0 }
func (noBenchmarks) Passes(string, string) bool { return false }
func (noBenchmarks) SweptIn([]string) []int     { return nil }

func (t Target) internal() bump.Target {
	return bump.Target{Key: t.Key, SKU: t.SKU, From: t.From, To: t.To, Trial: t.Trial, Nightly: t.Nightly, Rolling: t.Rolling}
}

func exported(t bump.Target) Target {
	return Target{Key: t.Key, SKU: t.SKU, From: t.From, To: t.To, Trial: t.Trial, Nightly: t.Nightly, Rolling: t.Rolling}
}

func (c Change) internal() bump.Change {
	change := bump.Change{Family: c.Family, Branch: c.Branch, Title: c.Title, Targets: lists.Map(c.Targets, Target.internal)}
	change.Content = func() (bump.Content, error) {
		made, err := c.Content()
		return bump.Content{Body: made.Body, Message: made.Message, Files: made.Files, LinkFile: made.LinkFile, Placeholder: made.Placeholder}, err
	}
	return change
}
