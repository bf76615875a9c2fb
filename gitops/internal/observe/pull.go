package observe

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/gitops/internal/decide"
	"github.com/imagebump/imagebump/gitops/internal/sweep"
	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/github"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/text"
)

// A pullReader gathers the facts of one open pull request of ours.
type pullReader struct {
	*index
	sweeps   *SweepReader
	claims   *claims
	evidence EvidenceReader
}

// read leaves the sweep unreadable whatever fails, and on that nothing is done.
func (r pullReader) read(ctx context.Context, p *decide.Pull) error {
	if err := r.completeTargets(ctx, p); err != nil {
		return err
	}
	r.readStanding(ctx, p)
	if settled, err := r.readHead(ctx, p); !settled {
		return err
	}
	r.readPreflight(ctx, p)

	seen, err := r.sweeps.Read(ctx, *p)
	if github.Status(err) == http.StatusNotFound { // A forge without check runs.
		return nil
	}
	p.Events, p.Comments = seen.Events, seen.Comments
	p.Reopened = p.Reopened || slices.ContainsFunc(p.Events, func(e github.Event) bool { return e.Kind == github.Reopened })
	state, isGreen := seen.State, seen.State == sweep.Green
	switch {
	case err != nil:
	case state == sweep.Failed || isGreen && len(r.job.Policy.Results) > 0:
		state, err = r.readEnded(ctx, p, seen.Reading)
	case isGreen && r.job.Policy.RebuildGreen && !p.HumanCommits:
		state, err = r.readEnded(ctx, p, seen.Reading)
		err = cmp.Or(err, r.readConflict(ctx, p))
	case state == sweep.Never && !p.HumanCommits:
		err = r.readUnswept(ctx, p)
	}
	if err == nil {
		p.Sweep = state
	}
	return err
}

// completeTargets reads from a pull request's commit the targets that its marker had no room for.
func (r pullReader) completeTargets(ctx context.Context, p *decide.Pull) error {
	head := r.heads[p.Branch]
	if !p.Marker.Partial || !head.Ours {
		return nil
	}
	diff, err := r.Diff(ctx, head.Parents[0], head.Hash)
	if err != nil {
		return err
	}
	p.Marker = p.Marker.Completed(r.job.Source.Images(diff.Before, diff.Paths), r.job.Source.Images(diff.After, diff.Paths))
	p.MarkerLost = p.Marker.Partial
	return nil
}

func (r pullReader) readStanding(ctx context.Context, p *decide.Pull) {
	standings := lists.Map(p.Marker.Targets, func(t bump.Target) bump.Standing { return r.job.Source.Assess(ctx, t) })
	p.Standing, p.Remaining = decide.Combine(p.Marker, standings)
	p.Outside = p.Filtered && !slices.ContainsFunc(standings, func(s bump.Standing) bool { return !s.Filtered })
	p.Manual = p.Marker.Manual
	p.Reopened = p.Marker.Reopened || p.Marker.Closed != ""
	p.CheapChecks = r.job.Policy.RebuildGreen
	p.Rested = r.evidence.Now.Sub(p.Created) >= r.job.Policy.NightlyInterval
}

// readHead reports false while the pull request and its branch disagree.
func (r pullReader) readHead(ctx context.Context, p *decide.Pull) (settled bool, err error) {
	if r.heads[p.Branch].Hash != p.Head {
		heads, err := r.fetchBranches(ctx)
		if err != nil {
			return false, err
		}
		r.heads = heads
		fresh, err := r.Await(ctx, p.Number, func(now github.Pull) bool { return now.Head == heads[p.Branch].Hash })
		if err != nil || !fresh.Open {
			return false, unlessLagging(err)
		}
		p.Pull = fresh
	}
	p.Commit = r.heads[p.Branch]
	p.HumanCommits = !p.Commit.Ours
	if p.HumanCommits || p.Marker.LinkFile == "" {
		return true, nil
	}
	data, err := r.ReadFile(ctx, p.Commit.Hash, p.Marker.LinkFile)
	p.LinkPending = bytes.HasSuffix(bytes.TrimSpace(data), []byte(" "+p.Marker.Placeholder))
	return err == nil, err
}

func unlessLagging(err error) error {
	if errors.Is(err, ErrLagging) {
		return nil
	}
	return err
}

// readPreflight checks an open pull request's own targets, which need not be the plan's.
func (r pullReader) readPreflight(ctx context.Context, p *decide.Pull) {
	if p.Unknown || p.Filtered || p.MarkerLost || p.HumanCommits {
		return
	}
	p.Checked = true
	for _, t := range p.Remaining {
		found := r.job.Source.Preflight(ctx, t)
		p.Held, p.Suspects = p.Held || found.Holds, lists.Add(p.Suspects, found.Suspects...)
		p.Checked = p.Checked && !found.Unchecked
		for _, line := range found.Repairs {
			p.LacksRepair = p.LacksRepair || !p.Manual && !strings.Contains(p.Commit.Message, text.Inert(line))
		}
		for _, f := range found.Findings {
			if !f.IsToldIn(p.Body) {
				p.Findings = lists.Add(p.Findings, f.Words)
			}
		}
	}
	p.RisksRepair = !p.Checked && text.HasRepair(p.Commit.Message)
}
