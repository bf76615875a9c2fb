package gitops

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/imagebump/imagebump/gitops/internal/admit"
	"github.com/imagebump/imagebump/gitops/internal/decide"
	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/gitops/internal/sweep"
	"github.com/imagebump/imagebump/internal/base/bump"
	"github.com/imagebump/imagebump/internal/base/forge"
	"github.com/imagebump/imagebump/internal/base/git"
)

// An observer reads a repository, and writes nothing to it.
type observer struct {
	*Repo
	source    Source
	known     Benchmarks
	inspector bump.Inspector
	policy    Policy
	alongside bool
	now       time.Time

	ledger     *admit.Ledger
	heads      map[string]git.Commit // By branch.
	observed   []*pull               // Ours that were open at the start.
	entered    map[int]bool          // The pull requests in the ledger.
	noneListed bool                  // As open.
	leftOut    forge.Pull            // Of a list that should have had it.
	history    history
	noStatuses bool                // The token may not read them.
	claims     map[string][]string // The keys that other people's pull requests change, by head.
}

func (o *observer) fetchBranches(ctx context.Context) (err error) {
	if err = o.scratch.Fetch(ctx, branches+o.baseName, branches+admit.BranchPrefix+"*"); err == nil {
		o.heads, err = o.scratch.Heads(ctx, branches)
	}
	return err
}

// survey reads the branches and then the open pull requests. In that order, a branch
// that another run is at work on either shows its pull request or loses us the lease.
func (o *observer) survey(ctx context.Context) error {
	if err := o.fetchBranches(ctx); err != nil {
		return err
	}
	open, err := o.forge.OpenPulls(ctx)
	if err == nil && len(open) == 0 { // One empty answer is no proof.
		open, err = o.forge.OpenPulls(ctx)
	}
	o.noneListed = len(open) == 0
	for _, ours := range o.enter(ctx, open) {
		o.observed = append(o.observed, &pull{Pull: ours})
	}
	return err
}

// enter adds pull requests to the ledger, and returns those of ours that it lacked.
func (o *observer) enter(ctx context.Context, pulls []forge.Pull) (learnt []*admit.Pull) {
	l := o.ledger
	for _, p := range pulls {
		if i := slices.IndexFunc(l.Others, func(other forge.Pull) bool { return other.Number == p.Number }); i >= 0 && p.Open {
			l.Others[i] = p // Its head may have moved.
		}
		if o.entered[p.Number] {
			continue
		}
		o.entered[p.Number] = true
		m, _ := marker.Read(p.Body)
		// Only somebody who may push can make a branch here, so a fork cannot pose as us.
		if !p.Local || !strings.HasPrefix(p.Branch, admit.BranchPrefix) || p.Base != o.baseName || len(m.Targets) > 0 && !o.inScope(ctx, p, m) {
			if p.Open {
				l.Others = append(l.Others, p)
			}
			continue
		}
		entry := &admit.Pull{Pull: p, Marker: m, Facts: decide.Facts{Sweep: sweep.Unreadable}, Dormant: p.Draft && !o.policy.DraftsSweep}
		learnt = append(learnt, entry)
		if !p.Open {
			l.Closed = append(l.Closed, entry)
			continue
		}
		if len(m.Targets) == 0 {
			o.log.Warn("a pull request on one of our branches has lost its marker; it counts for the budget and is left to people", "pr", p.URL)
			entry.MarkerLost, entry.Marker = true, o.guessMarker(ctx, p)
		}
		l.Open = append(l.Open, entry)
	}
	slices.SortFunc(l.Closed, func(a, b *admit.Pull) int { return a.Number - b.Number })
	return learnt
}

// guessMarker takes the targets from the wanted change whose keys the pull request
// moves, or failing that whose family its branch is named after.
func (o *observer) guessMarker(ctx context.Context, p forge.Pull) marker.Marker {
	var keys []string
	if head := o.heads[p.Branch]; head.Ours {
		keys, _ = o.movedBetween(ctx, head.Parents[0], head.Hash) // The name will have to do.
	}
	guess := marker.Marker{Family: strings.TrimPrefix(p.Branch, admit.BranchPrefix)}
	for _, c := range o.source.Changes() {
		moves := slices.ContainsFunc(c.Targets, func(t Target) bool { return slices.Contains(keys, t.Key) })
		if moves || c.Branch == p.Branch || len(keys) == 0 && isOfFamily(p.Branch, c) {
			guess.Family, guess.Targets = c.Family, append(guess.Targets, stored(c.Targets)...)
		}
	}
	return guess
}

// isOfFamily reports whether a branch may be for a change's family, on any tag.
func isOfFamily(branch string, c Change) bool {
	return strings.HasPrefix(branch, admit.BranchPrefix+c.Family+"-")
}
