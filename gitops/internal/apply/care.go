package apply

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"

	"github.com/imagebump/imagebump/gitops/internal/decide"
	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/gitops/internal/sweep"
	"github.com/imagebump/imagebump/internal/git"
	"github.com/imagebump/imagebump/internal/github"
	"github.com/imagebump/imagebump/internal/text"
	"github.com/imagebump/imagebump/internal/verdict"
)

// relabel notes its intent first, so that a later run can tell our removal from a person's.
func (a *Applier) relabel(ctx context.Context, p *pull) error {
	if err := a.guard.confirmWanted(ctx, p); err != nil {
		return err
	}
	if p.Marker.Relabel == 0 {
		if err := a.guard.confirm(ctx, p); err != nil {
			return err
		}
		p.Marker.Relabel = len(p.LabelEvents(a.policy.SweepLabel))
		if err := a.saveMarker(ctx, p); err != nil {
			return err
		}
	}
	if err := a.guard.confirm(ctx, p); err != nil {
		return err
	}
	if err := a.Forge.RemoveLabel(ctx, p.Number, a.policy.SweepLabel); err != nil {
		return err
	}
	return a.Forge.AddLabels(ctx, p.Number, a.policy.SweepLabel)
}

// close writes its reason and the closure at once, so any closure without one is a person's.
func (a *Applier) close(ctx context.Context, p *pull, d decide.Decision) error {
	if err := a.guard.confirmNoPause(ctx); err != nil {
		return err
	}
	if err := a.guard.confirm(ctx, p); err != nil {
		return err
	}
	if d.Action == decide.Replace {
		if err := cmp.Or(a.postDiagnosis(ctx, p), a.postVerdict(ctx, p)); err != nil {
			return err
		}
	}
	err := say(ctx, a.Repo, p.Entry.Pull, marker.KindClosing, marker.Marker{Kind: marker.KindClosing}.Below(text.Closing(d.Reason, a.policy.Voice)))
	if err == nil {
		err = a.guard.confirm(ctx, p) // The comments took seconds.
	}
	if err != nil {
		return err
	}
	closing := *p
	closing.Open, closing.Marker.Closed = false, d.Reason
	if err := a.saveMarker(ctx, &closing); err != nil {
		return err
	}
	*p = closing
	err = a.Git.Push(ctx, p.Branch, "", p.Commit.Hash)
	if errors.Is(err, git.ErrMoved) { // A person's last-second commit stays on its branch.
		return nil
	}
	if err == nil {
		a.observer.RecordDeletion(p.Branch)
	}
	return err
}

// noteReopening takes our reason out of the marker, so that the next closure counts as a person's.
func (a *Applier) noteReopening(ctx context.Context, p *pull) error {

	p.Marker.Closed, p.Marker.Reopened = "", true
	return a.saveMarker(ctx, p)
}

func (a *Applier) saveMarker(ctx context.Context, p *pull) error {
	p.Body = p.Marker.Into(p.Body)
	return a.Forge.Edit(ctx, p.Entry.Pull)
}

var errNoRetry = errors.New("GitHub refused to run the sweep again")

// retry runs a sweep again. Its refusal ends no other write, since it takes a permission of its own.
func (a *Applier) retry(ctx context.Context, p *pull) error {
	if err := a.postDiagnosis(ctx, p); err != nil {
		return err
	}
	if err := a.guard.confirmWanted(ctx, p); err != nil {
		return err
	}
	if err := a.guard.confirm(ctx, p); err != nil {
		return err
	}
	if err := a.claimRetry(ctx, p); err != nil {
		return err
	}
	why := verdict.RetryForbidden
	switch err := a.Forge.Rerun(ctx, p.Run); {
	case errors.Is(err, github.ErrRunning):
		return errOvertaken
	case errors.Is(err, github.ErrTooOld):
		why = verdict.RetryTooLate
		a.Log.Warn("a sweep was not run again: "+err.Error(), "pr", p.URL)
	case github.IsLasting(err):
		a.Log.Warn("a sweep was not run again; for that the token needs write access to Actions, or set sweep.retries to 0", "pr", p.URL)
	default:
		return err
	}
	err := a.amendDiagnosis(ctx, p, func(said *marker.Comment) {
		said.Retried, said.NoRetry = false, true
		said.Body = verdict.WithoutRetry(said.Body, why, a.policy.Voice)
	})
	return cmp.Or(err, errNoRetry)
}

func (a *Applier) amendDiagnosis(ctx context.Context, p *pull, amend func(*marker.Comment)) error {
	ours, err := a.Comments(ctx, p.Entry.Pull)
	said := ours[marker.KindDiagnosis]
	if err != nil || !said.Exists() {
		return err
	}
	before := said.Body
	amend(&said)
	if body := said.Into(said.Body); !marker.SameText(body, before) {
		return a.Forge.EditComment(ctx, said.ID, body)
	}
	return nil
}

// claimRetry lets only one of several runs ask for the next attempt. GitHub has no
// conditional write, so each signs the diagnosis, waits, and sees whose name has stayed.
func (a *Applier) claimRetry(ctx context.Context, p *pull) error {
	isStillFailed := func() error {
		now, err := a.observer.Sweeps.Run(ctx, sweep.Reading{Commit: p.Run.Commit, Suite: p.Run.Suite})
		if err != nil || now.Attempt != p.Run.Attempt || !now.Finished() {
			return cmp.Or(err, errOvertaken)
		}
		return nil
	}
	if err := isStillFailed(); err != nil {
		return err
	}
	claim := rand.Text()
	if err := a.amendDiagnosis(ctx, p, func(said *marker.Comment) { said.Retried, said.Claim = true, claim }); err != nil {
		return err
	}
	if err := a.Forge.Pace(ctx); err != nil {
		return err
	}
	ours, err := a.Comments(ctx, p.Entry.Pull)
	if said := ours[marker.KindDiagnosis]; err != nil || said.Exists() && said.Claim != claim {
		return cmp.Or(err, errOvertaken)
	}
	return isStillFailed()
}
