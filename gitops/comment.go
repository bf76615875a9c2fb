package gitops

import (
	"context"
	"strings"

	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/internal/base/forge"
	"github.com/imagebump/imagebump/internal/base/text"
)

// A comment is the bot's one of a kind on a pull request. It is zero if there is none yet.
type comment struct {
	forge.Post
	marker.Marker
}

func (c comment) exists() bool { return c.Kind != "" }

// comments returns the bot's, by kind. It ignores strangers, who could otherwise
// silence the bot, hold up a canary or forge a baseline.
func (r *Repo) comments(ctx context.Context, p forge.Pull) (map[string]comment, error) {
	posts, err := r.forge.Comments(ctx, p.Number)
	ours := map[string]comment{}
	for _, post := range posts {
		m, _ := marker.Read(post.Body)
		isQuoted := strings.Contains(post.Body, "> <!-- imagebump:")
		if m.Kind != "" && !isQuoted && !ours[m.Kind].exists() && (p.Local && post.Author == p.Author || r.trusts(ctx, post)) {
			ours[m.Kind] = comment{post, m}
		}
	}
	return ours, err
}

func sameText(a, b string) bool {
	tidy := func(s string) string { return strings.TrimSpace(strings.ReplaceAll(s, "\r\n", "\n")) }
	return tidy(a) == tidy(b)
}

// say makes the one comment of a kind have this body. It looks first, since
// another run may have been quicker.
func (r *Repo) say(ctx context.Context, p forge.Pull, kind, body string) error {
	ours, err := r.comments(ctx, p)
	switch old := ours[kind]; {
	case err != nil || sameText(old.Body, body):
		return err
	case old.exists():
		return r.forge.EditComment(ctx, old.ID, body)
	}
	return r.forge.Comment(ctx, p.Number, body)
}

// supersede withdraws a comment that a later attempt has proven wrong.
func (w *writer) supersede(ctx context.Context, p *pull, kind string, news text.Phrase) error {
	if old := p.comments[kind]; !old.exists() || old.Superseded {
		return nil
	}
	body := marker.Marker{Kind: kind, Superseded: true}.Below(news.Comment(w.policy.voice()))
	return w.say(ctx, p.Pull.Pull, kind, body)
}
