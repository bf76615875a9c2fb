package gitops

import (
	"context"
	"fmt"
	"time"
)

// abandoned is the age of a head commit beyond which a pull request is ignored.
const abandoned = 30 * 24 * time.Hour

func (o *observer) claimedKeys(ctx context.Context) (_ map[string]int, err error) {
	if o.claimed == nil && !o.alongside {
		o.claimed, err = o.findRivals(ctx)
	}
	return o.claimed, err
}

// findRivals returns, for each key whose image somebody else's open pull request
// changes, the oldest such. One fetch reads them all, and costs no API request.
func (o *observer) findRivals(ctx context.Context) (map[string]int, error) {
	const pulls = "refs/pull/"
	refs := []string{branches + o.baseName}
	var numbers []int
	for _, p := range o.ledger.Others {
		// A push updates a pull request, so one that is long untouched needs no fetch.
		if p.Base == o.baseName && (p.Updated.IsZero() || o.now.Sub(p.Updated) <= abandoned) {
			// As a pattern, a ref that is absent does not fail the rest.
			refs, numbers = append(refs, fmt.Sprintf("%s%d/head*", pulls, p.Number)), append(numbers, p.Number)
		}
	}
	rivals := map[string]int{}
	if len(numbers) == 0 {
		return rivals, nil
	}
	if err := o.scratch.FetchHistory(ctx, refs...); err != nil {
		return nil, err
	}
	heads, err := o.scratch.Heads(ctx, pulls)
	if err != nil {
		return nil, err
	}
	for _, number := range numbers {
		head := heads[fmt.Sprintf("%d/head", number)]
		if o.now.Sub(head.Time) > abandoned {
			continue
		}
		keys, err := o.changedBy(ctx, head.Hash)
		if err != nil {
			return nil, fmt.Errorf("reading pull request %d: %w", number, err)
		}
		for _, key := range keys {
			if rivals[key] == 0 {
				rivals[key] = number
			}
		}
	}
	return rivals, nil
}

func (o *observer) changedBy(ctx context.Context, head string) ([]string, error) {
	fork, err := o.scratch.MergeBase(ctx, o.baseTip, head)
	if err != nil { // It shares no history with the base, so it cannot be merged.
		return nil, ctx.Err()
	}
	paths, err := o.scratch.Modified(ctx, fork, head)
	if err != nil || len(paths) == 0 {
		return nil, err
	}
	before, err := o.scratch.Tree(ctx, fork)
	if err != nil {
		return nil, err
	}
	after, err := o.scratch.Tree(ctx, head)
	if err != nil {
		return nil, err
	}
	return o.source.Changed(before, after, paths), nil
}
