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
func mentions(_ context.Context, m Move) (found []Diagnostic, _ error) {
	const mostFiles = 5
	if !m.ChangesVersion() {
		return nil, nil
	}
	if l, isPinned := lists.Find(m.Launches, func(l *launch.Launch) bool { return l.Dynamo != nil }); isPinned {
		found = append(found, Said(reason.Dynamo, Note, *l.Dynamo, text.DynamoPinned(l.Dynamo.File.Path, l.Dynamo.Line)))
	}
	for _, file := range lists.First(lists.Where(m.Scripts(cmp.Or(m.shortHash(), m.From.Tag.Name)), func(file *site.File) bool { return m.mentionIn(file) > 0 }), mostFiles) {
		line := m.mentionIn(file)
		found = append(found, Said(reason.OldTag, Note, file.Line(line), text.Mention(file.Path, line)))
	}
	return found, nil
}

// mentionIn returns the first line of a file that names the old tag or its commit, or 0.
// The pin's own sites do not count, since they move.
func (m Move) mentionIn(file *site.File) int {
	if m.From.Tag.Kind == tag.Floating {
		return 0
	}
	hash := m.shortHash()
	if !bytes.Contains(file.Data, []byte(cmp.Or(hash, m.From.Tag.Name))) {
		return 0
	}
	named := regexp.MustCompile(`(^|[^\w.])` + regexp.QuoteMeta(m.From.Tag.Name) + `($|[^\w.-]|\.($|\W))`)
	for number, line := range file.Lines() {
		moves := slices.ContainsFunc(m.Sites, func(at site.Site) bool { return at.Place() == site.Place{Path: file.Path, Line: number} })
		if !moves && (hash != "" && bytes.Contains(line, []byte(hash)) || bytes.Contains(line, []byte(m.From.Tag.Name)) && named.Match(line)) {
			return number
		}
	}
	return 0
}

func (m Move) shortHash() string {
	const length = 7
	return m.From.Tag.Hash[:min(len(m.From.Tag.Hash), length)]
}
