package observe

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/git"
	"github.com/imagebump/imagebump/internal/github"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/text"
)

// abandoned is the age of a head commit beyond which a pull request is ignored.
const abandoned = 30 * 24 * time.Hour

// claims are the keys whose image other people's open pull requests change. One
// fetch reads them all, and costs no API request.
type claims struct {
	*index
	now    time.Time
	byHead map[string][]string
}

// live returns the pull requests that count. A push updates one, so one that is long untouched needs no fetch.
func (c *claims) live() []github.Pull {
	return lists.Where(c.ledger.Others, func(p github.Pull) bool {
		return !c.job.Alongside && p.Base == c.BaseName && (p.Updated.IsZero() || c.now.Sub(p.Updated) <= abandoned)
	})
}

func (c *claims) unread() []github.Pull {
	return lists.Where(c.live(), func(p github.Pull) bool {
		_, read := c.byHead[p.Head]
		return !read
	})
}

func (c *claims) areRead() bool { return len(c.unread()) == 0 }

// keys returns the oldest pull request that changes each key.
func (c *claims) keys() map[string]int {
	claimed := map[string]int{}
	for _, p := range c.live() {
		for _, key := range c.byHead[p.Head] {
			claimed[key] = cmp.Or(claimed[key], p.Number)
		}
	}
	return claimed
}

func (c *claims) claimant(ctx context.Context, targets []bump.Target) (string, error) {
	if err := c.read(ctx); err != nil {
		return "", err
	}
	claimed := c.keys()
	for _, t := range targets {
		if number := claimed[t.Key]; number != 0 {
			return text.PullNumber(number), nil
		}
	}
	return "", nil
}

func (c *claims) read(ctx context.Context) error {
	unread := c.unread()
	if len(unread) == 0 {
		return nil
	}
	name := func(p github.Pull) string { return fmt.Sprintf("%d/head", p.Number) }
	fetch := func(refspecs []string) (map[string]git.Commit, error) {
		if err := c.Git.FetchHistory(ctx, append(refspecs, Branches+c.BaseName)...); err != nil {
			return nil, err
		}
		return c.Git.Heads(ctx, PullRefs)
	}
	// As a pattern, a ref that is absent does not fail the rest.
	heads, err := fetch(lists.Map(unread, func(p github.Pull) string { return PullRefs + name(p) + "*" }))
	if hidden := lists.Where(unread, func(p github.Pull) bool { return heads[name(p)].Hash == "" }); err == nil && len(hidden) > 0 {
		if heads, err = fetch(lists.Map(hidden, func(p github.Pull) string { return p.Head + ":" + PullRefs + name(p) })); err != nil {
			err = fmt.Errorf("origin does not show pull request %d, which may change the same image: %w", hidden[0].Number, err)
		}
	}
	if err != nil {
		return err
	}
	for _, p := range unread {
		var keys []string
		if head := heads[name(p)]; c.now.Sub(head.Time) <= abandoned {
			if keys, err = c.movedBy(ctx, head.Hash); err != nil {
				return fmt.Errorf("reading pull request %d: %w", p.Number, err)
			}
		}
		c.byHead[p.Head] = keys
	}
	return nil
}

func (c *claims) movedBy(ctx context.Context, head string) ([]string, error) {
	fork, err := c.Git.MergeBase(ctx, c.BaseTip, head)
	if err != nil { // In doubt, every image in which it differs from the base is its doing.
		fork = c.BaseTip
	}
	return c.movedBetween(ctx, fork, head)
}
