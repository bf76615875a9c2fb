package lint

import (
	"context"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/text"
)

// patches notes a launch file that changes the engine, and objects to one that
// was written for the very image that the pin leaves.
func patches(_ context.Context, m Move) (found []Diagnostic, _ error) {
	var all []site.Site
	for _, l := range m.Launches {
		all = lists.Add(all, l.Patches...)
	}
	for _, at := range all {
		found = append(found, Said(reason.PatchedEngine, Note, at, text.PatchesEngine(at.File.Path, at.Line)).About(at.File.Path))
		if line := m.mentionIn(at.File); line > 0 {
			found = append(found, Found(reason.PatchedEngine, Block, at,
				"%s patches the engine, and line %d names the pinned image", at.Place(), line).
				Advising("port or drop the patch, and then run imagebump bump, with --skip-preflight if the name stays"))
		}
	}
	return found, nil
}
