package decide

import (
	"slices"
	"strings"
	"time"

	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/git"
	"github.com/imagebump/imagebump/internal/github"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/text"
	"github.com/imagebump/imagebump/internal/verdict"
)

// BranchPrefix begins the name of every branch of the bot's.
const BranchPrefix = "imagebump/"

// A Ledger is the pull requests of a repository, as a run has left them so far.
type Ledger struct {
	Open, Closed []*Entry      // Ours, oldest first.
	Others       []github.Pull // Open.
}

// An Entry is a pull request of ours, and what admission needs to know of it.
// Ledgers share their entries, so one is replaced and never changed.
type Entry struct {
	github.Pull
	Facts
	Marker       marker.Marker
	Dormant      bool          // A draft, where drafts start no sweep.
	Cause        verdict.Cause // Of a failed sweep.
	RefusedFlags []string      // By the engine, in that sweep.
	Incomplete   bool          // Its verdict is.
	Fingerprint  string        // Of that sweep's error.
	Closer       Closer        // Of one that is closed without a reason of ours.
	Unjudged     bool          // It is green, and its results are yet to be had.
}

// A Closer is who has closed a pull request.
type Closer int

// The closers.
const (
	NotAsked Closer = iota
	Person
	OtherBot // Such as one that closes what is stale.
)

// Name is how a reason refers to a pull request, which in a dry run has no number.
func (p *Entry) Name() string {
	if p.Number == 0 {
		return p.Marker.Family
	}
	return text.PullNumber(p.Number)
}

func (p *Entry) target(matches func(bump.Target) bool) (bump.Target, bool) {
	if i := slices.IndexFunc(p.Marker.Targets, matches); i >= 0 {
		return p.Marker.Targets[i], true
	}
	return bump.Target{}, false
}

// Has reports whether one of its targets matches.
func (p *Entry) Has(matches func(bump.Target) bool) bool {
	return slices.ContainsFunc(p.Marker.Targets, matches)
}

// Offers reports whether it takes a target's key to that target's image.
func (p *Entry) Offers(t bump.Target) bool {
	return p.Has(func(ours bump.Target) bool { return ours.Key == t.Key && bump.SameImage(ours.To, t.To) })
}

// isNamedFor goes by the branch of a pull request whose targets are lost with its marker.
func (p *Entry) isNamedFor(part string) bool {
	return len(p.Marker.Targets) == 0 && strings.Contains(p.Branch+"-", "-"+part+"-")
}

// wasFor is like isNamedFor, for a change's family.
func (p *Entry) wasFor(c bump.Change) bool {
	return len(p.Marker.Targets) == 0 && strings.HasPrefix(p.Branch, BranchPrefix+c.Family+"-")
}

func (p *Entry) concerns(c bump.Change) bool {
	return p.Marker.Family == c.Family || p.Has(func(ours bump.Target) bool {
		return slices.ContainsFunc(c.Targets, func(t bump.Target) bool { return t.Key == ours.Key })
	})
}

// With returns a ledger that has an entry in place of the one with its number.
// An entry without a number is a further one.
func (l *Ledger) With(entry Entry) *Ledger {
	isSame := func(p *Entry) bool { return p.Number == entry.Number && p.Number != 0 }
	open, closed := slices.Clone(l.Open), slices.Clone(l.Closed)
	list := &closed
	if entry.Open || entry.Number == 0 {
		list = &open
	} else {
		open = slices.DeleteFunc(open, isSame)
	}
	if i := slices.IndexFunc(*list, isSame); i >= 0 {
		(*list)[i] = &entry
	} else {
		*list = append(*list, &entry)
	}
	return &Ledger{Open: open, Closed: closed, Others: l.Others}
}

// WithoutClosed returns a ledger in which nothing was ever declined.
func (l *Ledger) WithoutClosed() *Ledger { return &Ledger{Open: l.Open, Others: l.Others} }

// Covering returns the open pull request of a change's family or keys, or nil.
func (l *Ledger) Covering(c bump.Change) *Entry {
	if i := slices.IndexFunc(l.Open, func(p *Entry) bool { return p.concerns(c) }); i >= 0 {
		return l.Open[i]
	}
	return nil
}

// WasReplaced reports whether the bot closed the family's last pull request to
// make way for this change, which then inherits its place in the budget.
func (l *Ledger) WasReplaced(c bump.Change) bool {
	for _, p := range slices.Backward(l.Closed) {
		if p.concerns(c) {
			return slices.Contains([]reason.Code{reason.Pruned, reason.NewerRelease, reason.NewerNightly}, p.Marker.Closed)
		}
	}
	return false
}

// declined says why a person's earlier verdict rules out a target. A merged
// target that is wanted again was reverted.
func (l *Ledger) declined(c bump.Change, t bump.Target, interval time.Duration, now time.Time) (Decision, bool) {
	for _, p := range slices.Backward(l.Closed) {
		if p.Marker.Closed != "" && !p.Merged {
			continue
		}
		ours := func(old bump.Target) bool { return old.Key == t.Key || p.Marker.Family == c.Family }
		sameTarget := func(old bump.Target) bool {
			return ours(old) && (bump.SameImage(old.To, t.To) || !t.Nightly && old.Trial == t.Trial)
		}
		if p.Merged && !p.Marker.Partial { // A sibling that it left out is new work, and no revert.
			ours = func(old bump.Target) bool { return old.Key == t.Key }
		}
		if p.Has(sameTarget) || len(p.Marker.Targets) == 0 && p.Branch == c.Branch {
			if p.Closer == OtherBot {
				return WaitFor(reason.Expired, p.Name()), true
			}
			return WaitFor(reason.Declined, p.Name()), true
		}
		rests := p.wasFor(c) && !p.Merged || p.Has(func(old bump.Target) bool {
			return ours(old) && old.Nightly && (!p.Merged || old.Rolling || bump.SameImage(old.From, t.From))
		})
		if until := p.Closed.Add(interval); t.Nightly && rests && p.Closer != OtherBot && now.Before(until) {
			return Decision{Action: Wait, Reason: reason.Resting, WaitsFor: p.Name(), Until: until}, true
		}
	}
	return Decision{}, false
}

// Unexplained returns a closed pull request that stands in a change's way, and of
// which nobody has asked who closed it. It returns nil if there is none.
func (l *Ledger) Unexplained(c bump.Change, limits Limits) *Entry {
	for _, t := range c.Targets {
		d, declined := l.declined(c, t, limits.NightlyInterval, limits.now)
		if !declined {
			continue
		}
		if p, _ := lists.Find(l.Closed, func(p *Entry) bool { return p.Name() == d.WaitsFor }); !p.Merged && p.Closer == NotAsked {
			return p
		}
	}
	return nil
}

// tried reports whether a key of a change has had a pull request for an image before.
func (l *Ledger) tried(c bump.Change, key, image string) bool {
	return slices.ContainsFunc(l.Closed, func(p *Entry) bool {
		return p.wasFor(c) && p.isNamedFor(tagOf(image)) || p.Has(func(old bump.Target) bool { return old.Key == key && bump.SameImage(old.To, image) })
	})
}

// LastOffer returns the target of a key in the last closed pull request that has one.
func (l *Ledger) LastOffer(key string) (bump.Target, bool) {
	for _, p := range slices.Backward(l.Closed) {
		if t, found := p.target(func(old bump.Target) bool { return old.Key == key }); found {
			return t, true
		}
	}
	return bump.Target{}, false
}

// User returns the open pull request, ours or not, whose branch this is.
func (l *Ledger) User(branch string) (string, bool) {
	for _, p := range l.Open {
		if p.Branch == branch {
			return p.Name(), true
		}
	}
	for _, p := range l.Others {
		if p.Local && p.Branch == branch {
			return text.PullNumber(p.Number), true
		}
	}
	return "", false
}

// IsLeftover recognises the branch of a pull request that the bot closed, and
// one that never got its pull request. A person's closure keeps its branch.
func (l *Ledger) IsLeftover(branch string, head git.Commit, now time.Time) bool {
	if _, used := l.User(branch); used || !head.Ours || !strings.HasPrefix(branch, BranchPrefix) {
		return false
	}
	for _, p := range slices.Backward(l.Closed) {
		if p.Branch == branch && p.Head == head.Hash {
			return p.Marker.Closed != ""
		}
	}
	return now.Sub(head.Time) > 24*time.Hour
}
