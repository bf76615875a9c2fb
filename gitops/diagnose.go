package gitops

import (
	"cmp"
	"context"
	"errors"

	"github.com/imagebump/imagebump/gitops/internal/decide"
	"github.com/imagebump/imagebump/gitops/internal/diagnosis"
	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/gitops/internal/sweep"
	"github.com/imagebump/imagebump/internal/base/forge"
	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/secret"
	"github.com/imagebump/imagebump/internal/base/text"
)

// diagnose takes the cause from our comment on this attempt, and failing that from the logs.
func (o *observer) diagnose(ctx context.Context, p *pull, failed []forge.Check) (err error) {
	p.attempt = marker.Attempt{Run: p.run.ID, Number: p.run.Attempt}
	for _, check := range failed {
		p.attempt.Job = max(p.attempt.Job, check.ID)
	}
	said := p.comments[marker.KindDiagnosis]
	namesNoAttempt := said.Attempt == marker.Attempt{} && said.Head == "" && p.run.Attempt <= 1 && !p.HumanCommits
	isOfAttempt := said.Attempt.Is(p.attempt) && cmp.Or(said.Head, p.swept) == p.swept
	p.Diagnosed = said.exists() && !said.Superseded && (isOfAttempt || namesNoAttempt || p.checksGone)
	if p.Diagnosed {
		p.diagnosis = &diagnosis.Diagnosis{Diagnosis: text.Diagnosis{Cause: said.Cause}, Signature: said.Signature, Line: said.Line, Flags: said.Flags}
	} else if p.diagnosis, err = o.readLogs(ctx, failed); err != nil {
		return err
	}
	p.Cause, p.RefusedFlags = diagnosis.Cause(p.diagnosis.Cause), p.diagnosis.Flags
	p.Failure = p.diagnosis.Fingerprint()
	// GitHub counts the attempts, so no interruption can make us lose count.
	p.MayRetry = p.Cause == diagnosis.Cluster && p.run.ID != 0 && max(p.run.Attempt, 1) <= o.policy.Retries && (!p.Diagnosed || !said.NoRetry) && p.attempt.Job != 0 &&
		(o.policy.SweepLabel == "" || o.policy.labelled(p.Labels))
	if p.MayRetry {
		p.ClaimedBy, err = o.claimant(ctx, p)
	}
	return err
}

func (o *observer) readLogs(ctx context.Context, failed []forge.Check) (*diagnosis.Diagnosis, error) {
	const jobsRead = 3
	var jobs []text.Job
	var logs []string
	for _, check := range lists.First(failed, jobsRead) {
		if check.ID == 0 { // A commit status has no log.
			jobs, logs = append(jobs, text.Job{Name: check.Name, URL: check.URL, NoLog: true}), append(logs, "")
			continue
		}
		log, err := o.forge.Log(ctx, check.ID)
		// A log that has expired, or that the token may not read, will not come later either.
		if err != nil && !isLasting(err) {
			return nil, err
		}
		jobs, logs = append(jobs, text.Job{Name: check.Name, URL: check.URL, NoLog: err != nil}), append(logs, secret.Mask(log, o.token))
	}
	d := diagnosis.Find(o.policy.signatures(), jobs, logs)
	d.Failed, d.Line = len(failed), text.Quoted(d.Line)
	return &d, nil
}

func (w *writer) postDiagnosis(ctx context.Context, p *pull) error {
	d := p.diagnosis
	if d == nil || p.Diagnosed {
		return nil
	}
	for _, other := range w.observed {
		if other != p && other.diagnosis != nil && d.IsLike(*other.diagnosis) {
			d.Siblings = append(d.Siblings, other.Number)
		}
	}
	d.Retries = decide.Fate(p.Facts).Action == decide.Retry
	m := marker.Marker{Kind: marker.KindDiagnosis, Head: p.swept, Cause: d.Cause, Signature: d.Signature, Attempt: p.attempt, Line: d.Line, Flags: d.Flags}
	if err := w.say(ctx, p.Pull.Pull, m.Kind, m.Below(d.Sections(w.policy.voice()))); err != nil {
		return err
	}
	return w.supersede(ctx, p, marker.KindVerdict, text.FailedLater)
}

var errNoRetry = errors.New("GitHub refused to run the sweep again")

// retry runs a sweep again. Its refusal ends no other write, since it takes a permission of its own.
func (w *writer) retry(ctx context.Context, p *pull) error {
	if err := w.postDiagnosis(ctx, p); err != nil {
		return err
	}
	if err := w.confirmWanted(ctx, p); err != nil {
		return err
	}
	if err := w.confirm(ctx, p); err != nil {
		return err
	}
	if now, err := w.sweepRun(ctx, sweep.Reading{Commit: p.run.Commit, Suite: p.run.Suite}); err != nil || now.Attempt != p.run.Attempt || !now.Finished() {
		return cmp.Or(err, errOvertaken)
	}
	why := text.RetryForbidden
	switch err := w.forge.Rerun(ctx, p.run); {
	case errors.Is(err, forge.ErrRunning):
		return errOvertaken
	case errors.Is(err, forge.ErrTooOld):
		why = text.RetryTooLate
		w.log.Warn("a sweep was not run again: "+err.Error(), "pr", p.URL)
	case isLasting(err):
		w.log.Warn("a sweep was not run again; for that the token needs write access to Actions, or set sweep.retries to 0", "pr", p.URL)
	default:
		return err
	}
	ours, err := w.comments(ctx, p.Pull.Pull)
	if said := ours[marker.KindDiagnosis]; err == nil && said.exists() {
		said.NoRetry = true
		err = w.forge.EditComment(ctx, said.ID, said.Into(text.WithoutRetry(said.Body, why, w.policy.voice())))
	}
	return cmp.Or(err, errNoRetry)
}
