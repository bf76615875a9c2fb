package gitops

import (
	"context"
	"fmt"
	"time"
)

// abandoned is the age of a head commit beyond which a pull request is ignored.
const abandoned = 30 * 24 * time.Hour

// findRivals returns, for each key whose image somebody else's open pull request
// changes, the oldest such. One fetch reads them all, and costs no API request.
func (r *run) findRivals(ctx context.Context) (map[string]int, error) {
	const pulls = "refs/pull/"
	refs := []string{branches + r.baseName}
	var numbers []int
	for _, p := range r.others {
		// A push updates a pull request, so one that is long untouched needs no fetch.
		if p.Base == r.baseName && (p.Updated.IsZero() || r.now.Sub(p.Updated) <= abandoned) {
			// As a pattern, a ref that is absent does not fail the rest.
			refs, numbers = append(refs, fmt.Sprintf("%s%d/head*", pulls, p.Number)), append(numbers, p.Number)
		}
	}
	rivals := map[string]int{}
	if len(numbers) == 0 {
		return rivals, nil
	}
	if err := r.scratch.FetchHistory(ctx, refs...); err != nil {
		return nil, err
	}
	heads, err := r.scratch.Heads(ctx, pulls)
	if err != nil {
		return nil, err
	}
	for _, number := range numbers {
		head := heads[fmt.Sprintf("%d/head", number)]
		if r.now.Sub(head.Time) > abandoned {
			continue
		}
		keys, err := r.changedBy(ctx, head.Hash)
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

func (r *run) changedBy(ctx context.Context, head string) ([]string, error) {
	fork, err := r.scratch.MergeBase(ctx, r.baseTip, head)
	if err != nil { // It shares no history with the base, so it cannot be merged.
		return nil, ctx.Err()
	}
	paths, err := r.scratch.Modified(ctx, fork, head)
	if err != nil || len(paths) == 0 {
		return nil, err
	}
	before, err := r.scratch.Tree(ctx, fork)
	if err != nil {
		return nil, err
	}
	after, err := r.scratch.Tree(ctx, head)
	if err != nil {
		return nil, err
	}
	return r.source.Changed(before, after, paths), nil
}
