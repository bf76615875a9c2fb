package lint

import (
	"bytes"
	"cmp"
	"context"
	"regexp"
	"slices"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/tag"
	"github.com/imagebump/imagebump/internal/text"
)

// mentions notes what may have to move with the image, and does not.
var mentions = Analyzer{Name: "mentions", Run: func(_ context.Context, p *Pass) error {
	const mostFiles = 5
	if !p.ChangesVersion() || p.Lints {
		return nil
	}
	if l, found := lists.Find(p.Launches(), func(l *launch.Launch) bool { return l.Dynamo != nil }); found {
		p.Report(Said(reason.Dynamo, Note, *l.Dynamo, text.DynamoPinned(l.Dynamo.File.Path, l.Dynamo.Line)))
	}
	files := p.Scripts(func(file *site.File) bool { return p.mentionIn(file) > 0 })
	for _, file := range lists.First(files, mostFiles) {
		line := p.mentionIn(file)
		p.Report(Said(reason.OldTag, Note, file.Line(line), text.Mention(file.Path, line)))
	}
	return nil
}}

// mentionIn returns the first line of a file that names the old tag or its commit, or 0.
// The pin's own sites do not count, since they move.
func (s Subject) mentionIn(file *site.File) int {
	const shortHash = 7
	if s.Pinned.Tag.Kind == tag.Floating {
		return 0
	}
	hash := s.Pinned.Tag.Hash[:min(len(s.Pinned.Tag.Hash), shortHash)]
	if !bytes.Contains(file.Data, []byte(cmp.Or(hash, s.Pinned.Tag.Name))) {
		return 0
	}
	named := regexp.MustCompile(`(^|[^\w.])` + regexp.QuoteMeta(s.Pinned.Tag.Name) + `($|[^\w.-]|\.($|\W))`)
	for number, line := range file.Lines() {
		moves := slices.ContainsFunc(s.Sites, func(at site.Site) bool { return at.Place() == site.Place{Path: file.Path, Line: number} })
		if !moves && (hash != "" && bytes.Contains(line, []byte(hash)) || bytes.Contains(line, []byte(s.Pinned.Tag.Name)) && named.Match(line)) {
			return number
		}
	}
	return 0
}
