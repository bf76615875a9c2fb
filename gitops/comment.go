package gitops

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/internal/base/forge"
	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/text"
)

// A comment is the bot's one of a kind on a pull request. It is zero if there is none yet.
type comment struct {
	forge.Post
	marker.Marker
}

func (c comment) exists() bool { return c.Kind != "" }

// ourComments ignores strangers, who could otherwise silence the bot, hold up a
// canary or forge a baseline.
func (r *Repo) ourComments(ctx context.Context, p forge.Pull) (ours []comment, err error) {
	posts, err := r.forge.Comments(ctx, p.Number)
	for _, post := range posts {
		m, _ := marker.Read(post.Body)
		isQuoted := strings.Contains(post.Body, "> <!-- imagebump:")
		if m.Kind != "" && !isQuoted && (p.Local && post.Author == p.Author || r.trusts(ctx, post)) {
			ours = append(ours, comment{post, m})
		}
	}
	return ours, err
}

// comments returns the bot's first of each kind.
func (r *Repo) comments(ctx context.Context, p forge.Pull) (map[string]comment, error) {
	all, err := r.ourComments(ctx, p)
	byKind := map[string]comment{}
	for _, c := range slices.Backward(all) {
		byKind[c.Kind] = c
	}
	return byKind, err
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
	if err := r.forge.Comment(ctx, p.Number, body); err != nil {
		return err
	}
	return r.deleteTwins(ctx, p, kind)
}

// deleteTwins keeps only the first comment of a kind. Runs that post at once
// cannot see each other beforehand, but the last of them sees all afterwards.
func (r *Repo) deleteTwins(ctx context.Context, p forge.Pull, kind string) error {
	all, err := r.ourComments(ctx, p)
	alike := lists.Where(all, func(c comment) bool { return c.Kind == kind })
	for i, twin := range alike {
		if i > 0 && twin.Author == alike[0].Author {
			err = cmp.Or(err, r.forge.DeleteComment(ctx, twin.ID))
		}
	}
	return err
}

// supersede withdraws a comment that a later attempt has proven wrong.
func (w *writer) supersede(ctx context.Context, p *pull, kind string, news text.Phrase) error {
	if old := p.comments[kind]; !old.exists() || old.Superseded {
		return nil
	}
	body := marker.Marker{Kind: kind, Superseded: true}.Below(news.Comment(w.policy.voice()))
	return w.say(ctx, p.Pull.Pull, kind, body)
}
