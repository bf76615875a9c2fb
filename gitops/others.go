package gitops

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/imagebump/imagebump/internal/base/forge"
	"github.com/imagebump/imagebump/internal/base/git"
	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/text"
)

const (
	// abandoned is the age of a head commit beyond which a pull request is ignored.
	abandoned = 30 * 24 * time.Hour
	pullRefs  = "refs/pull/"
)

// claimedKeys returns, for each key whose image somebody else's open pull request
// changes, the oldest such. One fetch reads them all, and costs no API request.
func (o *observer) claimedKeys(ctx context.Context) (map[string]int, error) {
	// A push updates a pull request, so one that is long untouched needs no fetch.
	others := lists.Where(o.ledger.Others, func(p forge.Pull) bool {
		return !o.alongside && p.Base == o.baseName && (p.Updated.IsZero() || o.now.Sub(p.Updated) <= abandoned)
	})
	if err := o.readClaims(ctx, lists.Where(others, func(p forge.Pull) bool {
		_, read := o.claims[p.Head]
		return !read
	})); err != nil {
		return nil, err
	}
	claimed := map[string]int{}
	for _, p := range others {
		for _, key := range o.claims[p.Head] {
			claimed[key] = cmp.Or(claimed[key], p.Number)
		}
	}
	return claimed, nil
}

func (o *observer) readClaims(ctx context.Context, unread []forge.Pull) error {
	if len(unread) == 0 {
		return nil
	}
	name := func(p forge.Pull) string { return fmt.Sprintf("%d/head", p.Number) }
	fetch := func(refspecs []string) (map[string]git.Commit, error) {
		if err := o.scratch.FetchHistory(ctx, append(refspecs, branches+o.baseName)...); err != nil {
			return nil, err
		}
		return o.scratch.Heads(ctx, pullRefs)
	}
	// As a pattern, a ref that is absent does not fail the rest.
	heads, err := fetch(lists.Map(unread, func(p forge.Pull) string { return pullRefs + name(p) + "*" }))
	if hidden := lists.Where(unread, func(p forge.Pull) bool { return heads[name(p)].Hash == "" }); err == nil && len(hidden) > 0 {
		if heads, err = fetch(lists.Map(hidden, func(p forge.Pull) string { return p.Head + ":" + pullRefs + name(p) })); err != nil {
			err = fmt.Errorf("origin does not show pull request %d, which may change the same image: %w", hidden[0].Number, err)
		}
	}
	if err != nil {
		return err
	}
	for _, p := range unread {
		var keys []string
		if head := heads[name(p)]; o.now.Sub(head.Time) <= abandoned {
			if keys, err = o.movedBy(ctx, head.Hash); err != nil {
				return fmt.Errorf("reading pull request %d: %w", p.Number, err)
			}
		}
		o.claims[p.Head] = keys
	}
	return nil
}

func (o *observer) movedBy(ctx context.Context, head string) ([]string, error) {
	fork, err := o.scratch.MergeBase(ctx, o.baseTip, head)
	if err != nil { // In doubt, every image in which it differs from the base is its doing.
		fork = o.baseTip
	}
	return o.movedBetween(ctx, fork, head)
}

func (o *observer) movedBetween(ctx context.Context, from, to string) ([]string, error) {
	paths, err := o.scratch.Modified(ctx, from, to)
	if err != nil || len(paths) == 0 {
		return nil, err
	}
	before, beforeErr := o.scratch.Tree(ctx, from)
	after, afterErr := o.scratch.Tree(ctx, to)
	if err := cmp.Or(beforeErr, afterErr); err != nil {
		return nil, err
	}
	return o.source.Changed(before, after, paths), nil
}

// claimant names somebody else's pull request that changes one of p's images, or returns "".
func (o *observer) claimant(ctx context.Context, p *pull) (string, error) {
	if p.Marker.Manual && !p.justOpened { // Its maker has seen the others.
		return "", nil
	}
	claimed, err := o.claimedKeys(ctx)
	for _, t := range p.Marker.Targets {
		if number := claimed[t.Key]; number != 0 {
			return text.PullNumber(number), nil
		}
	}
	return "", err
}
