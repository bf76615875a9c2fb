package gitops

import (
	"bytes"
	"cmp"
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
	"github.com/imagebump/imagebump/gitops/internal/results"
	"github.com/imagebump/imagebump/gitops/internal/sweep"
	"github.com/imagebump/imagebump/internal/base/bump"
	"github.com/imagebump/imagebump/internal/base/forge"
	"github.com/imagebump/imagebump/internal/base/git"
	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/text"
)

// A pull is a pull request of ours, and what was observed of it.
type pull struct {
	*admit.Pull

	head        git.Commit
	remaining   []bump.Target // Those that the base still lacks.
	events      []forge.Event
	linkPending bool
	needsLabel  bool
	checked     bool          // By the preflight, in this run.
	findings    []text.Phrase // Of that, which its description lacks.
	justOpened  bool          // This run is opening it.

	// Of a sweep that has ended.
	run        forge.Run
	attempt    marker.Attempt
	comments   map[string]comment
	diagnosis  *diagnosis.Diagnosis
	evidence   *results.Evidence
	judgement  *text.Judgement
	swept      string // The commit.
	checksGone bool   // Only our comment tells of the sweep.
}

// observe gathers the facts of an open pull request. Whatever fails leaves its
// sweep unreadable, on which nothing is done.
func (o *observer) observe(ctx context.Context, p *pull) error {
	if err := o.completeTargets(ctx, p); err != nil {
		return err
	}
	standings := lists.Map(p.Marker.Targets, func(t bump.Target) bump.Standing { return bump.Standing(o.source.Assess(ctx, Target(t))) })
	p.Standing, p.remaining = decide.Combine(p.Marker, standings)
	p.Manual, p.Reopened = p.Marker.Manual, p.Marker.Reopened || p.Marker.Closed != ""
	p.CheapChecks = o.policy.RebuildGreen
	p.Rested = o.now.Sub(p.Created) >= o.policy.NightlyInterval
	if settled, err := o.observeHead(ctx, p); !settled {
		return err
	}
	o.observePreflight(ctx, p)
	reading, events, err := o.readSweep(ctx, p)
	if forge.Status(err) == http.StatusNotFound { // A forge without check runs.
		return nil
	}
	p.events = events
	p.Reopened = p.Reopened || slices.ContainsFunc(events, func(e forge.Event) bool { return e.Kind == forge.Reopened })
	switch {
	case err != nil:
	case reading.State == sweep.Failed || reading.State == sweep.Green && len(o.policy.Results) > 0:
		reading.State, err = o.observeEnded(ctx, p, reading)
	case reading.State == sweep.Green && o.policy.RebuildGreen && !p.HumanCommits:
		reading.State, err = o.observeEnded(ctx, p, reading)
		err = cmp.Or(err, o.observeConflict(ctx, p))
	case reading.State == sweep.Never && !p.HumanCommits:
		err = o.observeUnswept(ctx, p)
	}
	if err == nil {
		p.Sweep = reading.State
	}
	return err
}

// completeTargets reads from a pull request's commit the targets that its marker had no room for.
func (o *observer) completeTargets(ctx context.Context, p *pull) error {
	head := o.heads[p.Branch]
	if !p.Marker.Partial || !head.Ours {
		return nil
	}
	paths, err := o.scratch.Modified(ctx, head.Parents[0], head.Hash)
	before, beforeErr := o.scratch.Tree(ctx, head.Parents[0])
	after, afterErr := o.scratch.Tree(ctx, head.Hash)
	if err := cmp.Or(err, beforeErr, afterErr); err != nil {
		return err
	}
	p.Marker = p.Marker.Completed(o.inspector.Images(before, paths), o.inspector.Images(after, paths))
	p.MarkerLost = p.Marker.Partial
	return nil
}

// observeEnded diagnoses or judges a sweep. It may find that another attempt has begun.
func (o *observer) observeEnded(ctx context.Context, p *pull, reading sweep.Reading) (state sweep.State, err error) {
	p.swept, p.checksGone = reading.Commit, reading.Remembered
	if p.run, err = o.sweepRun(ctx, reading); err != nil || p.run.ID != 0 && !p.run.Finished() {
		return sweep.Running, err
	}
	p.comments, err = o.comments(ctx, p.Pull.Pull)
	switch {
	case err != nil:
	case reading.State == sweep.Failed:
		err = o.diagnose(ctx, p, reading.Failed)
	case !p.MarkerLost && len(o.policy.Results) > 0:
		o.judge(ctx, p)
	}
	return reading.State, err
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
func (o *observer) observeLabel(p *pull) {
	p.Unfinished = p.linkPending
	label := o.policy.SweepLabel
	if label == "" || o.policy.labelled(p.Labels) && !p.HasLabel(label) {
		return
	}
	events := p.labelEvents(label)
	var last forge.Event
	if len(events) > 0 {
		last = events[len(events)-1]
	}
	switch relabel := p.Marker.Relabel; {
	case !p.HasLabel(label):
		p.needsLabel = len(events) == 0 || relabel > 0 && len(events) == relabel+1 && last.Actor == p.Author
		p.LabelRemoved, p.Unfinished = !p.needsLabel, p.Unfinished || p.needsLabel
	case last.Kind == forge.Labelled && !p.Dormant && p.Mergeable != nil && *p.Mergeable && (relabel == 0 || relabel == len(events)):
		p.Idle = min(o.now.Sub(last.At), o.now.Sub(p.head.Time))
	}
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

func (o *observer) observeUnswept(ctx context.Context, p *pull) (err error) {
	if err := o.observeConflict(ctx, p); err != nil {
		return err
	}
	o.observeLabel(p)
	unswept := p.Facts
	unswept.Sweep = sweep.Never
	if decide.Fate(unswept).Action.StartsSweep() {
		p.ClaimedBy, err = o.claimant(ctx, p)
	}
	return err
}

func (p *pull) labelEvents(label string) []forge.Event {
	return lists.Where(p.events, func(e forge.Event) bool { return strings.EqualFold(e.Label, label) })
}
