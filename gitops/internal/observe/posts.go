package observe

import (
	"context"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/internal/github"
)

// trusts reports whether a post may be the bot's own.
func (r *Repo) trusts(ctx context.Context, post github.Post) bool {
	return !post.Stranger || post.Author == r.Forge.Login(ctx)
}

// AllComments returns the bot's, oldest first. It ignores strangers, who could
// otherwise silence the bot, hold up a canary or forge a baseline.
func (r *Repo) AllComments(ctx context.Context, p github.Pull) (ours []marker.Comment, err error) {
	posts, err := r.Forge.Comments(ctx, p.Number)
	for _, post := range posts {
		m, _ := marker.Read(post.Body)
		isQuoted := strings.Contains(post.Body, "> <!-- imagebump:")
		if m.Kind != "" && !isQuoted && (p.Local && post.Author == p.Author || r.trusts(ctx, post)) {
			ours = append(ours, marker.Comment{Post: post, Marker: m})
		}
	}
	return ours, err
}

// Comments returns the bot's first of each kind.
func (r *Repo) Comments(ctx context.Context, p github.Pull) (marker.Comments, error) {
	all, err := r.AllComments(ctx, p)
	byKind := marker.Comments{}
	for _, c := range slices.Backward(all) {
		byKind[c.Kind] = c
	}
	return byKind, err
}
