package gitops

import (
	"context"
	"fmt"
	"slices"
)

// Propose opens a pull request for each change, because a person asked. It knows
// no budget, canary or earlier decline, but never opens the same one twice.
// [Repo.Reconcile] looks after these too, and never replaces them.
func (r *Repo) Propose(ctx context.Context, job Job) ([]Outcome, error) {
	run := newRun(ctx, r, job)
	if err := run.survey(ctx); err != nil {
		return nil, err
	}
	var outcomes []Outcome
	seen := map[*pull]bool{}
	for _, change := range job.Source.Changes() {
		var fresh []Target
		for _, t := range change.Targets {
			i := slices.IndexFunc(run.observed, func(p *pull) bool {
				return p.has(func(theirs Target) bool { return theirs.Key == t.Key && theirs.To == t.To })
			})
			if i < 0 {
				fresh = append(fresh, t)
			} else if p := run.observed[i]; !seen[p] {
				seen[p], outcomes = true, append(outcomes, run.resume(ctx, p))
			}
		}
		if len(fresh) > 0 && ctx.Err() == nil {
			outcomes = append(outcomes, run.propose(ctx, change, fresh))
		}
	}
	run.warnOfToken()
	return outcomes, ctx.Err()
}

// resume finishes a pull request that an interrupted bump left, and else only names it.
func (r *run) resume(ctx context.Context, p *pull) Outcome {
	if err := r.observe(ctx, p); err != nil {
		return r.report(p, because(ActionNone, "exists"), err)
	}
	if d := decide(p.facts); d.action == ActionFinish {
		return r.lookAfter(ctx, p, d)
	}
	return p.outcome(because(ActionNone, "exists"))
}

func (r *run) propose(ctx context.Context, change Change, targets []Target) Outcome {
	if len(targets) < len(change.Targets) {
		rest, err := r.source.Retarget(ctx, targets)
		if err != nil {
			return change.failure(err)
		}
		change = rest
	}
	change = r.scoped(change)
	// The name may be taken by a pull request for other keys, or by a person's work.
	for n, name := 2, change.Branch; r.isTaken(change.Branch); n++ {
		change.Branch = fmt.Sprintf("%s-%d", name, n)
	}
	d, err := r.rightOfWay(change, because(ActionOpen, "requested"))
	switch {
	case err != nil:
		return change.failure(err)
	case d.action != ActionOpen:
		return change.outcome(d)
	}
	earlier := r.covering(change)
	outcome := r.openNew(ctx, change, d)
	if earlier != nil {
		outcome.Message += "; " + earlier.name() + " of the same family stays open"
	}
	return outcome
}

func (r *run) isTaken(branch string) bool {
	head, exists := r.heads[branch]
	return exists && !head.Ours || slices.ContainsFunc(r.open, func(p *pull) bool { return p.Branch == branch })
}
