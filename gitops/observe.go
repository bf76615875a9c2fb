package gitops

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/imagebump/imagebump/gitops/internal/sweep"
	"github.com/imagebump/imagebump/internal/forge"
	"github.com/imagebump/imagebump/internal/git"
	"github.com/imagebump/imagebump/internal/retry"
)

const branchPrefix = "imagebump/"

// A pull is a pull request of ours, and what was observed of it.
type pull struct {
	forge.Pull
	marker marker
	facts

	head        git.Commit
	remaining   []Target // Those that the base still lacks.
	linkPending bool
	needsLabel  bool
	dormant     bool // A draft, where drafts start no sweep.
	labelEvents int
	diagnosis   *diagnosis
}

// survey reads the branches and then the pull requests. In that order, a branch
// that another run is at work on either shows its pull request or loses us the lease.
func (r *run) survey(ctx context.Context) error {
	if err := r.fetchBranches(ctx); err != nil {
		return err
	}
	all, err := r.forge.Pulls(ctx)
	if err != nil {
		return err
	}
	for _, p := range all {
		m, marked := readMarker(p.Body)
		// Only somebody who may push can make a branch here, so a fork cannot pose as us.
		onOurBranch := p.Local && strings.HasPrefix(p.Branch, branchPrefix)
		switch ours := onOurBranch && marked && len(m.Targets) > 0 && p.Base == r.baseName; {
		case ours && !r.inScope(ctx, p, m):
			if p.Open {
				r.others = append(r.others, p)
			}
		case ours && p.Open:
			r.open = append(r.open, &pull{Pull: p, marker: m, facts: facts{sweep: sweep.Unreadable}, dormant: p.Draft && !r.policy.DraftsSweep})
		case p.Open:
			r.others = append(r.others, p)
		case ours:
			r.closed = append(r.closed, &pull{Pull: p, marker: m})
		case onOurBranch && p.Base == r.baseName: // A person has rewritten its body, marker and all.
			r.closed = append(r.closed, &pull{Pull: p})
		}
	}
	r.observed = slices.Clone(r.open)
	return nil
}

func (r *run) fetchBranches(ctx context.Context) (err error) {
	if err = r.scratch.Fetch(ctx, branches+r.baseName, branches+branchPrefix+"*"); err == nil {
		r.heads, err = r.scratch.Heads(ctx, branches)
	}
	return err
}

// observe gathers the facts of an open pull request. Whatever fails leaves its
// sweep unreadable, on which nothing is done.
func (r *run) observe(ctx context.Context, p *pull) error {
	standings := make([]Standing, len(p.marker.Targets))
	for i, t := range p.marker.Targets {
		standings[i] = r.source.Assess(ctx, t)
	}
	p.Standing, p.remaining = combine(p.marker, standings)
	p.manual, p.reopened = p.marker.Manual, p.marker.Reopened || p.marker.Closed != ""
	p.rested = r.now.Sub(p.Created) >= r.policy.NightlyInterval

	if settled, err := r.observeHead(ctx, p); !settled {
		return err
	}
	state, failed, err := r.readSweep(ctx, p)
	switch {
	case forge.Status(err) == http.StatusNotFound: // A forge without check runs.
		return nil
	case err != nil:
		return err
	case state == sweep.Failed:
		p.diagnosis, err = r.readDiagnosis(ctx, p, failed)
		p.diagnosed = err == nil && p.diagnosis.posted
	case state == sweep.Never && !p.humanCommits:
		err = errors.Join(r.observeConflict(ctx, p), r.observeLabel(ctx, p))
	}
	if err == nil {
		p.sweep = state
	}
	return err
}

// observeHead reports false while the pull request and its branch disagree.
func (r *run) observeHead(ctx context.Context, p *pull) (bool, error) {
	if r.heads[p.Branch].Hash != p.Head {
		if err := r.fetchBranches(ctx); err != nil {
			return false, err
		}
		fresh, err := r.await(ctx, p.Number, func(now forge.Pull) bool { return now.Head == r.heads[p.Branch].Hash })
		if err != nil || !fresh.Open {
			return false, ignore(errLagging, err)
		}
		p.Pull = fresh
	}
	p.head = r.heads[p.Branch]
	if p.humanCommits = !p.head.Ours; p.humanCommits || p.marker.LinkFile == "" {
		return true, nil
	}
	data, err := r.linkFile(ctx, p)
	p.linkPending = bytes.HasSuffix(bytes.TrimSpace(data), []byte(" "+p.marker.Placeholder))
	return err == nil, err
}

func (r *run) linkFile(ctx context.Context, p *pull) ([]byte, error) {
	tree, err := r.scratch.Tree(ctx, p.head.Hash)
	if err != nil {
		return nil, err
	}
	return fs.ReadFile(tree, p.marker.LinkFile)
}

// readSweep looks below the head too when people have added commits, since the
// swept commit need not be the head.
func (r *run) readSweep(ctx context.Context, p *pull) (sweep.State, []forge.Check, error) {
	const commitsRead = 10
	labelled, commits := r.policy.labelled(p.Labels), []string{p.Head}
	if p.humanCommits {
		all, err := r.forge.Commits(ctx, p.Number)
		if err != nil {
			return sweep.Unreadable, nil, err
		}
		slices.Reverse(all)
		commits = slices.Compact(append(commits, all[:min(len(all), commitsRead)]...))
	}
	for _, commit := range commits {
		checks, err := r.forge.Checks(ctx, commit)
		if err != nil {
			return sweep.Unreadable, nil, err
		}
		reading := r.policy.sweepRules().Read(checks, r.policy.sweepLabels(p.Labels))
		state, failed := reading.State, reading.Failed
		if p.linkPending && !labelled && state != sweep.Running { // CI only objects to the placeholder.
			return sweep.Never, nil, nil
		}
		if state != sweep.Never {
			return state, failed, nil
		}
	}
	return sweep.Never, nil, nil
}

func (r *run) observeConflict(ctx context.Context, p *pull) error {
	if len(p.head.Parents) == 1 && p.head.Parents[0] == r.baseTip {
		p.Mergeable = new(true)
		return nil
	}
	fresh, err := r.await(ctx, p.Number, func(now forge.Pull) bool { return now.Mergeable != nil })
	p.Mergeable, p.conflicts = fresh.Mergeable, fresh.Mergeable != nil && !*fresh.Mergeable
	return ignore(errLagging, err)
}

// observeLabel tells a label that is still to come from one that a person took off.
func (r *run) observeLabel(ctx context.Context, p *pull) error {
	p.unfinished = p.linkPending
	label := r.policy.SweepLabel
	if label == "" || r.policy.labelled(p.Labels) && !p.HasLabel(label) {
		return nil
	}
	events, err := r.forge.LabelEvents(ctx, p.Number, label)
	if err != nil {
		return err
	}
	p.labelEvents = len(events)
	var last forge.LabelEvent
	if len(events) > 0 {
		last = events[len(events)-1]
	}
	switch relabel := p.marker.Relabel; {
	case !p.HasLabel(label):
		p.needsLabel = len(events) == 0 || relabel > 0 && len(events) == relabel+1 && last.Actor == p.Author
		p.labelRemoved, p.unfinished = !p.needsLabel, p.unfinished || p.needsLabel
	case last.Added && !p.dormant && p.Mergeable != nil && *p.Mergeable && (relabel == 0 || relabel == len(events)):
		p.idle = min(r.now.Sub(last.At), r.now.Sub(p.head.Time))
	}
	return nil
}

var errLagging = errors.New("GitHub does not show the pushed commit yet; the next run finishes this pull request")

// await reads a pull request until it is ready or closed, for about 15 seconds.
func (r *run) await(ctx context.Context, number int, ready func(forge.Pull) bool) (forge.Pull, error) {
	for pause := 250 * time.Millisecond; ; pause *= 2 {
		p, err := r.forge.Pull(ctx, number)
		if err != nil || !p.Open || ready(p) {
			return p, err
		}
		if pause > 8*time.Second {
			return p, errLagging
		}
		if err := retry.Sleep(ctx, pause); err != nil {
			return p, err
		}
	}
}

func ignore(harmless, err error) error {
	if errors.Is(err, harmless) {
		return nil
	}
	return err
}
