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

	"github.com/imagebump/imagebump/gitops/internal/admit"
	"github.com/imagebump/imagebump/gitops/internal/decide"
	"github.com/imagebump/imagebump/gitops/internal/diagnosis"
	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/gitops/internal/sweep"
	"github.com/imagebump/imagebump/internal/base/forge"
	"github.com/imagebump/imagebump/internal/base/git"
)

// A pull is a pull request of ours, and what was observed of it.
type pull struct {
	*admit.Pull

	head        git.Commit
	remaining   []marker.Target // Those that the base still lacks.
	linkPending bool
	needsLabel  bool
	labelEvents int
	diagnosis   *diagnosis.Diagnosis
}

// survey reads the branches and then the pull requests. In that order, a branch
// that another run is at work on either shows its pull request or loses us the lease.
func (o *observer) survey(ctx context.Context) error {
	if err := o.fetchBranches(ctx); err != nil {
		return err
	}
	all, err := o.forge.Pulls(ctx)
	if err != nil {
		return err
	}
	for _, p := range all {
		m, marked := marker.Read(p.Body)
		// Only somebody who may push can make a branch here, so a fork cannot pose as us.
		onOurBranch := p.Local && strings.HasPrefix(p.Branch, admit.BranchPrefix)
		switch ours := onOurBranch && marked && len(m.Targets) > 0 && p.Base == o.baseName; {
		case ours && !o.inScope(ctx, p, m):
			if p.Open {
				o.ledger.Others = append(o.ledger.Others, p)
			}
		case ours && p.Open:
			entry := &admit.Pull{Pull: p, Marker: m, Facts: decide.Facts{Sweep: sweep.Unreadable}, Dormant: p.Draft && !o.policy.DraftsSweep}
			o.ledger.Open, o.observed = append(o.ledger.Open, entry), append(o.observed, &pull{Pull: entry})
		case p.Open:
			o.ledger.Others = append(o.ledger.Others, p)
		case ours:
			o.ledger.Closed = append(o.ledger.Closed, &admit.Pull{Pull: p, Marker: m})
		case onOurBranch && p.Base == o.baseName: // A person has rewritten its body, marker and all.
			o.ledger.Closed = append(o.ledger.Closed, &admit.Pull{Pull: p})
		}
	}

	return nil
}

func (o *observer) fetchBranches(ctx context.Context) (err error) {
	if err = o.scratch.Fetch(ctx, branches+o.baseName, branches+admit.BranchPrefix+"*"); err == nil {
		o.heads, err = o.scratch.Heads(ctx, branches)
	}
	return err
}

// observe gathers the facts of an open pull request. Whatever fails leaves its
// sweep unreadable, on which nothing is done.
func (o *observer) observe(ctx context.Context, p *pull) error {
	standings := make([]decide.Standing, len(p.Marker.Targets))
	for i, t := range p.Marker.Targets {
		standings[i] = decide.Standing(o.source.Assess(ctx, Target(t)))
	}
	p.Standing, p.remaining = decide.Combine(p.Marker, standings)
	p.Manual, p.Reopened = p.Marker.Manual, p.Marker.Reopened || p.Marker.Closed != ""
	p.Rested = o.now.Sub(p.Created) >= o.policy.NightlyInterval

	if settled, err := o.observeHead(ctx, p); !settled {
		return err
	}
	state, failed, err := o.readSweep(ctx, p)
	switch {
	case forge.Status(err) == http.StatusNotFound: // A forge without check runs.
		return nil
	case err != nil:
		return err
	case state == sweep.Failed:
		err = o.diagnose(ctx, p, failed)
	case state == sweep.Never && !p.HumanCommits:
		err = errors.Join(o.observeConflict(ctx, p), o.observeLabel(ctx, p))
	}
	if err == nil {
		p.Sweep = state
	}
	return err
}

// observeHead reports false while the pull request and its branch disagree.
func (o *observer) observeHead(ctx context.Context, p *pull) (bool, error) {
	if o.heads[p.Branch].Hash != p.Head {
		if err := o.fetchBranches(ctx); err != nil {
			return false, err
		}
		fresh, err := o.await(ctx, p.Number, func(now forge.Pull) bool { return now.Head == o.heads[p.Branch].Hash })
		if err != nil || !fresh.Open {
			return false, ignore(errLagging, err)
		}
		p.Pull.Pull = fresh
	}
	p.head = o.heads[p.Branch]
	p.HumanCommits = !p.head.Ours
	if p.HumanCommits || p.Marker.LinkFile == "" {
		return true, nil
	}
	data, err := o.linkFile(ctx, p)
	p.linkPending = bytes.HasSuffix(bytes.TrimSpace(data), []byte(" "+p.Marker.Placeholder))
	return err == nil, err
}

func (o *observer) linkFile(ctx context.Context, p *pull) ([]byte, error) {
	tree, err := o.scratch.Tree(ctx, p.head.Hash)
	if err != nil {
		return nil, err
	}
	return fs.ReadFile(tree, p.Marker.LinkFile)
}

// readSweep looks below the head too when people have added commits, since the
// swept commit need not be the head.
func (o *observer) readSweep(ctx context.Context, p *pull) (sweep.State, []forge.Check, error) {
	const commitsRead = 10
	labelled, commits := o.policy.labelled(p.Labels), []string{p.Head}
	if p.HumanCommits {
		all, err := o.forge.Commits(ctx, p.Number)
		if err != nil {
			return sweep.Unreadable, nil, err
		}
		slices.Reverse(all)
		commits = slices.Compact(append(commits, all[:min(len(all), commitsRead)]...))
	}
	for _, commit := range commits {
		checks, err := o.forge.Checks(ctx, commit)
		if err != nil {
			return sweep.Unreadable, nil, err
		}
		reading := o.policy.sweepRules().Read(checks, o.policy.sweepLabels(p.Labels))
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

func (o *observer) observeConflict(ctx context.Context, p *pull) error {
	if len(p.head.Parents) == 1 && p.head.Parents[0] == o.baseTip {
		p.Mergeable = new(true)
		return nil
	}
	fresh, err := o.await(ctx, p.Number, func(now forge.Pull) bool { return now.Mergeable != nil })
	p.Mergeable, p.Conflicts = fresh.Mergeable, fresh.Mergeable != nil && !*fresh.Mergeable
	return ignore(errLagging, err)
}

// observeLabel tells a label that is still to come from one that a person took off.
func (o *observer) observeLabel(ctx context.Context, p *pull) error {
	p.Unfinished = p.linkPending
	label := o.policy.SweepLabel
	if label == "" || o.policy.labelled(p.Labels) && !p.HasLabel(label) {
		return nil
	}
	events, err := o.forge.LabelEvents(ctx, p.Number, label)
	if err != nil {
		return err
	}
	p.labelEvents = len(events)
	var last forge.LabelEvent
	if len(events) > 0 {
		last = events[len(events)-1]
	}
	switch relabel := p.Marker.Relabel; {
	case !p.HasLabel(label):
		p.needsLabel = len(events) == 0 || relabel > 0 && len(events) == relabel+1 && last.Actor == p.Author
		p.LabelRemoved, p.Unfinished = !p.needsLabel, p.Unfinished || p.needsLabel
	case last.Added && !p.Dormant && p.Mergeable != nil && *p.Mergeable && (relabel == 0 || relabel == len(events)):
		p.Idle = min(o.now.Sub(last.At), o.now.Sub(p.head.Time))
	}
	return nil
}

var errLagging = errors.New("GitHub does not show the pushed commit yet; the next run finishes this pull request")

// await reads a pull request until it is ready or closed, for about 15 seconds.
func (o *observer) await(ctx context.Context, number int, ready func(forge.Pull) bool) (forge.Pull, error) {
	for pause := 250 * time.Millisecond; ; pause *= 2 {
		p, err := o.forge.Pull(ctx, number)
		if err != nil || !p.Open || ready(p) {
			return p, err
		}
		if pause > 8*time.Second {
			return p, errLagging
		}
		if err := o.clock.Sleep(ctx, pause); err != nil {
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

// newPull is the pull request that a change is to become.
func newPull(change Change, policy Policy) *pull {
	return &pull{Pull: &admit.Pull{
		Pull:    forge.Pull{Branch: change.Branch, Title: change.Title, Draft: policy.Draft},
		Facts:   decide.Facts{Sweep: sweep.Never},
		Marker:  marker.Marker{Family: change.Family, Targets: stored(change.Targets)},
		Dormant: policy.opensDormant(),
	}}
}

// An observer reads a repository, and writes nothing to it.
type observer struct {
	*Repo
	source    Source
	policy    Policy
	alongside bool
	now       time.Time

	ledger   *admit.Ledger
	heads    map[string]git.Commit // By branch.
	observed []*pull               // Ours that were open at the start.
	claimed  map[string]int        // Nil until it is needed.
}
