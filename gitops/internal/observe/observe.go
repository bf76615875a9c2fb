// Package observe reads GitHub and git into snapshots. It writes nothing.
//
// [List] reads what every run needs, and asks nothing of a plan. An [Observer] then
// looks at each pull request of ours, and answers the questions that decisions raise.
package observe

import (
	"context"
	"maps"

	"github.com/imagebump/imagebump/gitops/internal/decide"
	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/git"
	"github.com/imagebump/imagebump/internal/github"
	"github.com/imagebump/imagebump/internal/lists"
)

// A Listing is the branches and the open pull requests.
type Listing struct {
	heads map[string]git.Commit
	open  []github.Pull
}

// List reads the branches and then the open pull requests. In that order, a branch that
// another run is at work on either shows its pull request or loses us the lease.
func List(ctx context.Context, repo *Repo) (*Listing, error) {
	heads, err := repo.fetchBranches(ctx)
	if err != nil {
		return nil, err
	}
	return listWith(ctx, repo, heads)
}

// ListAtOnce is [List] for a repository that has only just been opened, and so has its branches fetched.
func ListAtOnce(ctx context.Context, repo *Repo) (*Listing, error) {
	return listWith(ctx, repo, repo.firstHeads)
}

func listWith(ctx context.Context, repo *Repo, heads map[string]git.Commit) (*Listing, error) {
	open, err := repo.Forge.OpenPulls(ctx)
	if err == nil && len(open) == 0 { // One empty answer is no proof.
		open, err = repo.Forge.OpenPulls(ctx)
	}
	if err != nil {
		return nil, err
	}
	return &Listing{heads: heads, open: open}, nil
}

// An Observer remembers what one run has read.
type Observer struct {
	Sweeps *SweepReader

	job     decide.Job
	index   *index
	history *history
	claims  *claims
	known   decide.Snapshot // The answers so far.
}

// New starts from a listing. It observes no pull request yet.
func New(ctx context.Context, repo *Repo, listing *Listing, job decide.Job) *Observer {
	now := repo.Clock.Now()
	x := &index{Repo: repo, job: job, heads: listing.heads, ledger: &decide.Ledger{}, entered: map[int]bool{}}
	x.enter(ctx, listing.open)
	return &Observer{
		Sweeps:  &SweepReader{Repo: repo, policy: job.Policy},
		job:     job,
		index:   x,
		history: &history{index: x, now: now, noneListed: len(listing.open) == 0},
		claims:  &claims{index: x, now: now, byHead: map[string][]string{}},
		known:   decide.Snapshot{Now: now, Base: repo.BaseName, Scope: repo.Scope()},
	}
}

// Observe gathers the facts of those of our open pull requests that are wanted.
func (o *Observer) Observe(ctx context.Context, wanted func(*decide.Entry) bool) {
	reader := pullReader{
		index: o.index, sweeps: o.Sweeps, claims: o.claims,
		evidence: EvidenceReader{Repo: o.index.Repo, Policy: o.job.Policy, Known: o.job.Source, Inspector: o.job.Source, Now: o.known.Now},
	}
	for _, entry := range lists.Where(o.index.ledger.Open, wanted) {
		p := decide.Pull{Entry: *entry}
		p.Err = reader.read(ctx, &p)
		o.known.Pulls = append(o.known.Pulls, p)
		o.Record(p.Entry)
	}
	for i, p := range o.known.Pulls {
		o.known.Pulls[i].Cure = reader.cureFor(ctx, p, o.known.Pulls)
	}
}

// Snapshot returns what is known now.
func (o *Observer) Snapshot() decide.Snapshot {
	s := o.known
	s.Ledger, s.Heads = o.index.ledger, o.index.heads
	if s.Claims == nil && o.claims.areRead() {
		s.Claims = &decide.Answer[map[string]int]{Value: o.claims.keys()}
	}
	return s
}

// Answer reads what a question asks for, so that the next snapshot has it, or its failure.
func (o *Observer) Answer(ctx context.Context, q decide.Question) {
	switch q.Topic {
	case decide.ClosedPulls:
		_ = o.history.readLatestClosed(ctx) // It is tried again, and a failure told, before anything opens.
		o.known.ClosedRead = true
	case decide.WhoClosed:
		closer, err := o.history.closer(ctx, &q.Closed)
		if err != nil {
			o.known.Closers = with(o.known.Closers, q.Closed.Number, err)
			return
		}
		q.Closed.Closer = closer
		o.Record(q.Closed)
	case decide.Claims:
		if err := o.claims.read(ctx); err != nil {
			o.known.Claims = &decide.Answer[map[string]int]{Err: err}
		}
	case decide.Queue:
		count, err := o.index.Forge.Queued(ctx)
		o.known.Queued = &decide.Answer[int]{Value: count, Err: err}
	case decide.Doubts:
		switch learnt, err := o.history.investigate(ctx, q.Change); {
		case err != nil:
			o.known.Refuted = with(o.known.Refuted, q.Place, err)
		case !learnt: // Or what was learnt may settle the matter.
			o.known.Confirmed = with(o.known.Confirmed, decide.Name(q.Change.Targets), true)
		}
	case decide.Usable, decide.Retarget:
		o.known = answerFromSource(ctx, o.known, o.job.Source, q)
	}
}

func answerFromSource(ctx context.Context, s decide.Snapshot, source bump.Source, q decide.Question) decide.Snapshot {
	targets := q.Change.Targets
	if q.Topic == decide.Usable {
		standing := source.Assess(ctx, targets[0])
		s.Usable = with(s.Usable, targets[0], !standing.Unknown && !standing.Reached && !standing.Pruned && !standing.Held)
		return s
	}
	change, err := source.Retarget(ctx, targets)
	s.Retargeted = with(s.Retargeted, decide.Name(targets), decide.Answer[bump.Change]{Value: change, Err: err})
	return s
}

// with returns a copy of a map that has one more item, since earlier snapshots have the map.
func with[K comparable, V any](items map[K]V, key K, value V) map[K]V {
	more := map[K]V{}
	maps.Copy(more, items)
	more[key] = value
	return more
}

// Nowhere observes a repository without pull requests, for a preview.
type Nowhere struct {
	Source bump.Source
	known  decide.Snapshot
}

// Snapshot returns what is known now.
func (n *Nowhere) Snapshot() decide.Snapshot {
	s := n.known
	s.Ledger, s.ClosedRead, s.Claims = &decide.Ledger{}, true, &decide.Answer[map[string]int]{}
	return s
}

// Answer is [Observer.Answer].
func (n *Nowhere) Answer(ctx context.Context, q decide.Question) {
	if q.Topic == decide.Doubts {
		n.known.Confirmed = with(n.known.Confirmed, decide.Name(q.Change.Targets), true)
	} else {
		n.known = answerFromSource(ctx, n.known, n.Source, q)
	}
}
