package lint

import (
	"context"
	"slices"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/text"
)

// patches notes a launch file that changes the engine, and objects to one that
// was written for the very image that the pin leaves.
var patches = Analyzer{Name: "patches", CanHold: mayBePatched, Run: func(_ context.Context, p *Pass) error {
	if p.Lints {
		return nil
	}
	var patches []site.Site
	for _, l := range p.Launches() {
		patches = lists.Add(patches, l.Patches...)
	}
	for _, at := range patches {
		p.Report(Said(reason.PatchedEngine, Note, at, text.PatchesEngine(at.File.Path, at.Line)).About(at.File.Path))
		if line := p.mentionIn(at.File); line > 0 {
			p.Report(Found(reason.PatchedEngine, Block, at,
				"%s patches the engine, and line %d names the pinned image; port or drop the patch, and then run imagebump bump, with --skip-preflight if the name stays", at.Place(), line))
		}
	}
	return nil
}}

func mayBePatched(s Subject) bool {
	if s.Patchers == nil || withSource(s) { // Then the launches are read anyway.
		return true
	}
	return slices.ContainsFunc(s.Patchers(), func(file *site.File) bool { return s.mentionIn(file) > 0 })
}
