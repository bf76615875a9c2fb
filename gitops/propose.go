package gitops

import (
	"context"
	"fmt"
	"slices"

	"github.com/imagebump/imagebump/gitops/internal/admit"
	"github.com/imagebump/imagebump/gitops/internal/decide"
	"github.com/imagebump/imagebump/internal/base/bump"
	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/reason"
)

// A Proposal is the pull requests that a person's request would open.
type Proposal struct {
	Outcomes []Outcome // What [Proposal.Apply] would do.

	run   run
	steps []step
}

// A step opens a change or finishes a pull request. With neither, its outcome is final.
type step struct {
	outcome Outcome
	change  *Change
	resumed *pull
}

// Propose opens a pull request for each change, because a person asked. It knows
// no budget, canary or earlier decline, but never opens the same one twice.
// [Repo.Reconcile] looks after these too, and never replaces them.
func (r *Repo) Propose(ctx context.Context, job Job) ([]Outcome, error) {
	proposal, err := r.Prepare(ctx, job)
	switch {
	case err != nil:
		return nil, err
	case job.DryRun:
		return proposal.Outcomes, nil
	}
	return proposal.Apply(ctx)
}

// Prepare is the first half of [Repo.Propose], so that a person can confirm. It writes nothing.
func (r *Repo) Prepare(ctx context.Context, job Job) (*Proposal, error) {
	run, err := r.start(ctx, job)
	if err != nil {
		return nil, err
	}
	proposal := &Proposal{run: run}
	var taken []*pull
	for _, change := range job.Source.Changes() {
		var fresh []Target
		for _, t := range change.Targets {
			p, exists := lists.Find(run.observed, func(p *pull) bool {
				return p.Has(func(theirs bump.Target) bool { return theirs.Key == t.Key && bump.SameImage(theirs.To, t.To) })
			})
			if !exists {
				fresh = append(fresh, t)
			} else if !slices.Contains(taken, p) {
				taken, proposal.steps = append(taken, p), append(proposal.steps, proposal.resume(ctx, p))
			}
		}
		if len(fresh) > 0 {
			proposal.steps = append(proposal.steps, proposal.propose(ctx, change, fresh))
		}
	}
	proposal.Outcomes = told(job.Source, run.inspector, job.Policy, lists.Map(proposal.steps, func(s step) Outcome { return s.outcome }))
	return proposal, ctx.Err()
}

// Apply does what Outcomes say, and no more. A step that has been overtaken
// meanwhile is left out, and says so.
func (p *Proposal) Apply(ctx context.Context) (outcomes []Outcome, err error) {
	for _, s := range p.steps {
		outcome := s.outcome
		switch {
		case ctx.Err() != nil:
			return outcomes, ctx.Err()
		case s.resumed != nil:
			outcome = p.run.lookAfter(ctx, s.resumed, decide.Fate(s.resumed.Facts))
		case s.change != nil:
			outcome = p.run.open(ctx, *s.change, decide.Because(decide.Open, reason.Requested)).beside(s.outcome.Beside)
		}
		outcomes = append(outcomes, outcome)
	}
	p.run.warnOfToken()
	return outcomes, ctx.Err()
}

// resume finishes a pull request that an interrupted bump left, and else only names it.
func (p *Proposal) resume(ctx context.Context, existing *pull) step {
	err := p.run.observe(ctx, existing)
	if d := decide.Fate(existing.Facts); err == nil && d.Action == decide.Finish {
		return step{outcome: existing.outcome(d), resumed: existing}
	}
	return step{outcome: existing.result(decide.Because(decide.None, reason.Exists), err)}
}

func (p *Proposal) propose(ctx context.Context, change Change, targets []Target) step {
	if len(targets) < len(change.Targets) {
		rest, err := p.run.source.Retarget(ctx, targets)
		if err != nil {
			return step{outcome: change.failure(err)}
		}
		change = rest
	}
	for n, name := 2, change.Branch; p.isTaken(change.Branch); n++ {
		change.Branch = fmt.Sprintf("%s-%d", name, n)
	}
	change, d, err := p.run.clear(ctx, change, decide.Because(decide.Open, reason.Requested))
	switch {
	case err != nil:
		return step{outcome: change.failure(err)}
	case d.Action != decide.Open:
		return step{outcome: change.outcome(d)}
	}
	outcome := newPull(change, p.run.policy).outcome(d)
	if earlier := p.run.ledger.Covering(change.wanted()); earlier != nil {
		outcome = outcome.beside(earlier.Name())
	}
	return step{outcome: outcome, change: &change}
}

// isTaken recognises the branch of a pull request for other keys, or of a person's work.
func (p *Proposal) isTaken(branch string) bool {
	head, exists := p.run.heads[branch]
	return exists && !head.Ours ||
		slices.ContainsFunc(p.run.ledger.Open, func(ours *admit.Pull) bool { return ours.Branch == branch }) ||
		slices.ContainsFunc(p.steps, func(s step) bool { return s.outcome.Branch == branch })
}
