package observe

import (
	"context"

	"github.com/imagebump/imagebump/gitops/internal/decide"
	"github.com/imagebump/imagebump/gitops/internal/sweep"
	"github.com/imagebump/imagebump/internal/github"
	"github.com/imagebump/imagebump/internal/verdict"
)

// readEnded diagnoses or judges a sweep. It may find that another attempt has begun.
func (r pullReader) readEnded(ctx context.Context, p *decide.Pull, reading sweep.Reading) (state sweep.State, err error) {
	p.Swept, p.ChecksGone = reading.Commit, reading.Remembered
	if p.Run, err = r.sweeps.Run(ctx, reading); err != nil || p.Run.ID != 0 && !p.Run.Finished() {
		return sweep.Running, err
	}
	if p.Comments == nil {
		p.Comments, err = r.Comments(ctx, p.Pull)
	}
	switch {
	case err != nil:
	case reading.State == sweep.Failed:
		err = r.readFailure(ctx, p, reading.Failed)
	case !p.MarkerLost && len(r.job.Policy.Results) > 0:
		p.Verdict = r.evidence.Judge(ctx, *p)
		p.Regressed = p.Verdict.Verdict == verdict.Regressed
		p.Incomplete = p.Verdict.Verdict == verdict.Incomplete
		p.Unjudged = p.Verdict.Pending
	}
	return reading.State, err
}

func (r pullReader) readFailure(ctx context.Context, p *decide.Pull, failed []github.Check) (err error) {
	if p.Failure, err = r.evidence.Diagnose(ctx, *p, failed); err != nil {
		return err
	}
	p.Diagnosed, p.Cause = p.Failure.Told, verdict.Cause(p.Failure.Cause)
	p.RefusedFlags, p.Fingerprint = p.Failure.Flags, p.Failure.Fingerprint()

	policy := r.job.Policy
	isJobOfRun := p.Run.ID != 0 && p.Failure.Attempt.Job != 0
	hasAttemptsLeft := max(p.Run.Attempt, 1) <= policy.Retries // GitHub counts them, so no interruption can make us lose count.
	isWanted := policy.SweepLabel == "" || policy.IsLabelled(p.Labels)
	p.MayRetry = p.Cause == verdict.Cluster && isJobOfRun && hasAttemptsLeft && isWanted && !p.Failure.NoRetry
	if p.MayRetry {
		return r.readClaimant(ctx, p)
	}
	return nil
}

func (r pullReader) readClaimant(ctx context.Context, p *decide.Pull) (err error) {
	if !p.Manual { // Or its maker has seen the others.
		p.ClaimedBy, err = r.claims.claimant(ctx, p.Marker.Targets)
	}
	return err
}

func (r pullReader) readUnswept(ctx context.Context, p *decide.Pull) error {
	if err := r.readConflict(ctx, p); err != nil {
		return err
	}
	r.readLabel(p)
	unswept := p.Facts
	unswept.Sweep = sweep.Never
	if decide.Fate(unswept).Action.StartsSweep() { // Only then are other people's pull requests worth a fetch.
		return r.readClaimant(ctx, p)
	}
	return nil
}

func (r pullReader) readConflict(ctx context.Context, p *decide.Pull) error {
	if len(p.Commit.Parents) == 1 && p.Commit.Parents[0] == r.BaseTip {
		p.Mergeable = new(true)
		return nil
	}
	fresh, err := r.Await(ctx, p.Number, func(now github.Pull) bool { return now.Mergeable != nil })
	p.Mergeable, p.Conflicts = fresh.Mergeable, fresh.Mergeable != nil && !*fresh.Mergeable
	return unlessLagging(err)
}

// readLabel tells a label that is still to come from one that a person took off.
func (r pullReader) readLabel(p *decide.Pull) {
	p.Unfinished = p.LinkPending
	label := r.job.Policy.SweepLabel
	if label == "" || r.job.Policy.IsLabelled(p.Labels) && !p.HasLabel(label) {
		return
	}
	events := p.LabelEvents(label)
	var last github.Event
	if len(events) > 0 {
		last = events[len(events)-1]
	}
	switch relabel := p.Marker.Relabel; {
	case !p.HasLabel(label):
		p.NeedsLabel = len(events) == 0 || relabel > 0 && len(events) == relabel+1 && last.Actor == p.Author
		p.LabelRemoved, p.Unfinished = !p.NeedsLabel, p.Unfinished || p.NeedsLabel
	case last.Kind == github.Labelled && !p.Dormant && p.Mergeable != nil && *p.Mergeable && (relabel == 0 || relabel == len(events)):
		p.Idle = min(r.evidence.Now.Sub(last.At), r.evidence.Now.Sub(p.Commit.Time))
	}
}
