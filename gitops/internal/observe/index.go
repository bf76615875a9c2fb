package observe

import (
	"context"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/gitops/internal/decide"
	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/gitops/internal/sweep"
	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/git"
	"github.com/imagebump/imagebump/internal/github"
)

// An index sorts the pull requests that lists have shown into ours and other people's.
// Snapshots share its ledger and its heads, so it replaces them and never changes them.
type index struct {
	*Repo
	job     decide.Job
	ledger  *decide.Ledger
	heads   map[string]git.Commit // By branch.
	entered map[int]bool          // The pull requests that have been sorted.
}

// enter adds pull requests to the ledger, and reports whether it lacked one of ours.
func (x *index) enter(ctx context.Context, pulls []github.Pull) (learnt bool) {
	l := decide.Ledger{Open: slices.Clone(x.ledger.Open), Closed: slices.Clone(x.ledger.Closed), Others: slices.Clone(x.ledger.Others)}
	for _, p := range pulls {
		if i := slices.IndexFunc(l.Others, func(other github.Pull) bool { return other.Number == p.Number }); i >= 0 && p.Open {
			l.Others[i] = p // Its head may have moved.
		}
		if x.entered[p.Number] {
			continue
		}
		x.entered[p.Number] = true
		entry, isOurs := x.recognise(ctx, p)
		learnt = learnt || isOurs
		switch {
		case isOurs && p.Open:
			l.Open = append(l.Open, entry)
		case isOurs:
			l.Closed = append(l.Closed, entry)
		case p.Open:
			l.Others = append(l.Others, p)
		}
	}
	slices.SortFunc(l.Closed, func(a, b *decide.Entry) int { return a.Number - b.Number })
	x.ledger = &l
	return learnt
}

// recognise goes by the branch: only somebody who may push can make one here, so a fork cannot pose as us.
func (x *index) recognise(ctx context.Context, p github.Pull) (entry *decide.Entry, isOurs bool) {
	if !p.Local || !strings.HasPrefix(p.Branch, decide.BranchPrefix) || p.Base != x.BaseName {
		return nil, false
	}
	m, _ := marker.Read(p.Body)
	if len(m.Targets) > 0 && !x.inScope(ctx, p, m) {
		return nil, false
	}
	entry = &decide.Entry{Pull: p, Marker: m, Facts: decide.Facts{Sweep: sweep.Unreadable}, Dormant: p.Draft && !x.job.Policy.DraftsSweep}
	if p.Open && len(m.Targets) == 0 {
		x.Log.Warn("a pull request on one of our branches has lost its marker; it counts for the budget and is left to people", "pr", p.URL)
		entry.MarkerLost, entry.Marker = true, x.guessMarker(ctx, p)
	}
	return entry, true
}

// inScope reports whether a pull request of the bot's is for this run's folder.
// A marker of the first release has no scope, so the files of its commit tell.
func (x *index) inScope(ctx context.Context, p github.Pull, m marker.Marker) bool {
	head := x.heads[p.Branch]
	if m.Scope != "" || !p.Open || !head.Ours {
		return m.Scope == "" || m.Scope == x.Scope()
	}
	paths, err := x.Git.Modified(ctx, head.Parents[0], head.Hash)
	return err == nil && len(paths) > 0 && (m.LinkFile == "" || slices.Contains(paths, m.LinkFile))
}

// guessMarker takes the targets from the wanted change whose keys the pull request
// moves, or failing that whose family its branch is named after.
func (x *index) guessMarker(ctx context.Context, p github.Pull) marker.Marker {
	var keys []string
	if head := x.heads[p.Branch]; head.Ours {
		keys, _ = x.movedBetween(ctx, head.Parents[0], head.Hash) // The name will have to do.
	}
	guess := marker.Marker{Family: strings.TrimPrefix(p.Branch, decide.BranchPrefix)}
	for _, c := range x.job.Source.Changes() {
		moves := slices.ContainsFunc(c.Targets, func(t bump.Target) bool { return slices.Contains(keys, t.Key) })
		if moves || c.Branch == p.Branch || len(keys) == 0 && isOfFamily(p.Branch, c) {
			guess.Family, guess.Targets = c.Family, append(guess.Targets, c.Targets...)
		}
	}
	return guess
}

// isOfFamily reports whether a branch may be for a change's family, on any tag.
func isOfFamily(branch string, c bump.Change) bool {
	return strings.HasPrefix(branch, decide.BranchPrefix+c.Family+"-")
}

func (x *index) movedBetween(ctx context.Context, from, to string) ([]string, error) {
	diff, err := x.Diff(ctx, from, to)
	if err != nil || len(diff.Paths) == 0 {
		return nil, err
	}
	return x.job.Source.Moved(diff.Before, diff.After, diff.Paths), nil
}
