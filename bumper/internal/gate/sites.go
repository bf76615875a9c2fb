package gate

import (
	"context"
	"strings"

	"github.com/imagebump/imagebump/internal/lint"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/repo"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/text"
)

// sites moves every place that spells the pin's image, or holds the pin if one cannot.
func sites(_ context.Context, _ Env, m Move) (v Verdict) {
	if !m.Moves() {
		return v
	}
	v = moveAll(m, m.Pin.Sites)
	for _, link := range m.Pin.Links {
		v = v.and(moveCompanion(m, link))
	}
	return v
}

func moveCompanion(m Move, link repo.Link) (v Verdict) {
	if _, err := link.Resolve(); err != nil && link.External {
		return v
	} else if err != nil {
		return found(lint.Found(reason.CompanionMissing, lint.Wait, site.Site{}, "its companion %s %v", link.Path, err).
			Advising("if it lives in another repository and takes the recipe's image, list it under companions.external"))
	}
	companion, err := link.Open()
	if err != nil {
		return found(lint.Found(reason.CompanionInvalid, lint.Error, site.Site{}, "its companion cannot be read: %v", err))
	}
	if value, differs := companion.Differing(m.Pin.Image, link.Selectors); differs {
		return found(lint.Found(reason.CompanionMismatch, lint.Error, value, "%s has %s, not the recipe's image", value.Place(), value.Text).Advising("make them agree first"))
	}
	v = moveAll(m, repo.Spelling(companion.Images, m.Pin.Image))
	moved, _ := Versions(m, companion)
	v.Edits = append(v.Edits, moved...)
	for _, value := range companion.Images {
		if image := value.Image(); image.Tag == "" && image.Digest != "" && m.Pin.Image.Digest == "" && image.Repository() == m.Pin.Image.Repository() {
			v = v.and(found(lint.Said(reason.OldTag, lint.Note, value, text.DigestAlone(value.File.Path, value.Line))))
		}
	}
	return v
}

func moveAll(m Move, sites []site.Site) (v Verdict) {
	for _, value := range sites {
		edit, err := value.MoveTo(m.Pin.Image, value.InItsForm(m.Pin.Image, m.Reference(), m.To.Record.Digest))
		if err != nil {
			return found(lint.Found(reason.Uneditable, lint.Wait, value, "%s: %v", value.Place(), err))
		}
		v.Edits = append(v.Edits, edit)
	}
	return v
}

// Versions moves a companion's identity.frameworks entries that spell the old tag
// or version, and returns the others. One that runs an alias stays as it is.
func Versions(m Move, c *repo.Companion) (moved []site.Edit, stale []site.Site) {
	if len(repo.Spelling(c.Images, m.Pin.Image)) == 0 || m.From.Product == nil {
		return nil, nil
	}
	from, to := m.From.Tag, m.To.Tag
	bare := func(version string) string { return strings.TrimPrefix(version, "v") }
	successors := map[string]string{}
	for _, pair := range [][2]string{{from.Name, to.Name}, {from.Version.Text, to.Version.Text}, {bare(from.Version.Text), bare(to.Version.Text)}} {
		if pair[0] != "" && pair[1] != "" {
			successors[pair[0]] = pair[1]
		}
	}
	for _, value := range c.Versions[strings.ReplaceAll(m.From.Product.Engine, "-", "_")] {
		switch successor := successors[value.Text]; {
		case successor == value.Text:
		case successor != "" && value.Editable():
			moved = append(moved, site.Edit{Site: value, New: successor})
		default:
			stale = append(stale, value)
		}
	}
	return moved, stale
}
