package gitops

import (
	"context"
	"slices"
	"time"

	"github.com/imagebump/imagebump/gitops/internal/admit"
	"github.com/imagebump/imagebump/gitops/internal/decide"
	"github.com/imagebump/imagebump/internal/base/bump"
	"github.com/imagebump/imagebump/internal/base/lists"
)

// An opener is where admitted changes go: a repository, or nowhere in a preview.
type opener interface {
	// clear returns the change as it would open, and the decision unless other
	// people's work is in the way.
	clear(ctx context.Context, change Change, opening decide.Decision) (Change, decide.Decision, error)
	// investigate reports whether a closer look has added to the ledger.
	investigate(ctx context.Context, change Change) (bool, error)
	// closer asks who has closed a pull request.
	closer(ctx context.Context, p *admit.Pull) (admit.Closer, error)
	// open enters the pull request in the ledger, if one may have come of it.
	open(ctx context.Context, change Change, d decide.Decision) Outcome
}

// A queue gives each change without a pull request its turn.
type queue struct {
	ledger *admit.Ledger
	limits admit.Limits
	source Source
	opener
}

func (q queue) serve(ctx context.Context) (outcomes []Outcome) {
	changes, waiting := q.source.Changes(), map[int]Change{}
	for _, i := range q.ledger.Turns(lists.Map(changes, Change.wanted)) {
		wanted := changes[i]
		if p := q.ledger.Covering(wanted.wanted()); ctx.Err() != nil || p != nil && p.Marker.Family == wanted.Family {
			continue
		}
		switch change, d, err := q.admit(ctx, wanted); {
		case err != nil:
			outcomes = append(outcomes, change.failure(err))
		case d.Action == decide.Open:
			outcomes = append(outcomes, q.open(ctx, change, d))
		default:
			waiting[len(outcomes)] = wanted
			outcomes = append(outcomes, change.outcome(d))
		}
	}
	// Later openings can change what an earlier change waits for. Saying now what
	// the next run would say spares that run an edit of the dashboard.
	for i, wanted := range waiting {
		if change, d, err := q.weigh(ctx, wanted); err == nil && d.Action != decide.Open {
			outcomes[i] = change.outcome(d)
		}
	}
	return outcomes
}

// admit decides whether a change may open now. It may return another in its
// place: without the targets that were declined, or on the canary's image.
func (q queue) admit(ctx context.Context, wanted Change) (Change, decide.Decision, error) {
	for {
		change, d, err := q.weigh(ctx, wanted)
		if err != nil || d.Action != decide.Open {
			return change, d, err
		}
		if learnt, err := q.investigate(ctx, change); err != nil || !learnt {
			return change, d, err
		}
	}
}

func (q queue) weigh(ctx context.Context, change Change) (Change, decide.Decision, error) {
	for p := q.ledger.Unexplained(change.wanted(), q.limits); p != nil; p = q.ledger.Unexplained(change.wanted(), q.limits) {
		closer, err := q.closer(ctx, p)
		if err != nil {
			return change, decide.Decision{}, err
		}
		p.Closer = closer
	}
	a := q.ledger.Admit(change.wanted(), q.limits, admit.Base{Has: q.source.Has, Model: benchmarksOf(q.source).Model, Passes: benchmarksOf(q.source).Passes, Usable: func(t bump.Target, image string) bool {
		t.To = image
		s := q.source.Assess(ctx, Target(t))
		return !s.Unknown && !s.Reached && !s.Pruned && !s.Held
	}})
	if targets := exported(a.Targets); !slices.Equal(targets, change.Targets) {
		adjusted, err := q.source.Retarget(ctx, targets)
		switch {
		case err != nil && a.Refusal.Reason != "": // The rest cannot move without the declined.
			return change, a.Refusal, nil
		case err != nil:
			return change, decide.Decision{}, err
		}
		change = adjusted
	}
	if a.Action != decide.Open {
		return change, a.Decision, nil
	}
	return q.clear(ctx, change, a.Decision)
}

// Preview says which changes would open and which would wait in a repository
// without pull requests. It needs no GitHub.
func Preview(ctx context.Context, source Source, policy Policy) []Outcome {
	ledger := &admit.Ledger{}
	return told(source, bump.Nothing{}, policy, queue{ledger, policy.limits(time.Time{}), source, nowhere{ledger, policy}}.serve(ctx))
}

// nowhere opens pull requests only in its ledger.
type nowhere struct {
	ledger *admit.Ledger
	policy Policy
}

func (nowhere) clear(_ context.Context, change Change, d decide.Decision) (Change, decide.Decision, error) {
	return change, d, nil
}

func (nowhere) investigate(context.Context, Change) (bool, error) { return false, nil }

func (nowhere) closer(context.Context, *admit.Pull) (admit.Closer, error) { return admit.Person, nil }

func (n nowhere) open(_ context.Context, change Change, d decide.Decision) Outcome {
	p := newPull(change, n.policy)
	n.ledger.Open = append(n.ledger.Open, p.Pull)
	return p.outcome(d)
}
