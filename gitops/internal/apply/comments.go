package apply

import (
	"cmp"
	"context"

	"github.com/imagebump/imagebump/gitops/internal/decide"
	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/gitops/internal/observe"
	"github.com/imagebump/imagebump/gitops/internal/sweep"
	"github.com/imagebump/imagebump/internal/github"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/text"
	"github.com/imagebump/imagebump/internal/verdict"
)

// keepCommentsInStep serves a pull request that is otherwise left alone.
func (a *Applier) keepCommentsInStep(ctx context.Context, p *pull) error {
	if p.Unknown || p.Filtered || p.MarkerLost || p.Sweep == sweep.Unreadable {
		return nil
	}
	if err := cmp.Or(a.postFindings(ctx, p), a.postCure(ctx, p)); err != nil {
		return err
	}
	hasBeenTold := p.Comments[marker.KindVerdict].Exists() || p.Comments[marker.KindDiagnosis].Exists()
	switch {
	case p.Sweep == sweep.Green:
		if err := a.postVerdict(ctx, p); err != nil {
			return err
		}
		return a.supersede(ctx, p, marker.KindDiagnosis, verdict.PassedLater)
	case p.Sweep == sweep.Failed && (hasBeenTold || p.MayRetry): // A person in charge gets no first comment.
		return a.postDiagnosis(ctx, p)
	}
	return nil
}

func (a *Applier) postDiagnosis(ctx context.Context, p *pull) error {
	if p.Failure == nil || p.Diagnosed {
		return nil
	}
	d := p.Failure.Diagnosis
	d.Siblings, d.Retries = p.siblings, decide.Fate(p.Facts).Action == decide.Retry
	d.Suspects = p.Suspects
	m := marker.Marker{
		Kind: marker.KindDiagnosis, Head: p.Swept, Attempt: p.Failure.Attempt,
		Cause: d.Cause, Signature: d.Signature, Line: d.Line, Flags: d.Flags,
	}
	if err := say(ctx, a.Repo, p.Entry.Pull, m.Kind, m.Below(d.Sections(a.policy.Voice))); err != nil {
		return err
	}
	return a.supersede(ctx, p, marker.KindVerdict, verdict.FailedLater)
}

func (a *Applier) postVerdict(ctx context.Context, p *pull) error {
	return PostVerdict(ctx, a.Repo, p.Pull, a.policy.Voice)
}

// PostVerdict writes only if there is a verdict, and its comment would change.
func PostVerdict(ctx context.Context, repo *observe.Repo, p decide.Pull, voice text.Voice) error {
	if p.Verdict == nil {
		return nil
	}
	judgement, posted := p.Verdict.Judgement, p.Comments[marker.KindVerdict].Body
	if judgement.Suspects = p.Suspects; len(p.Suspects) == 0 { // The source may be out of reach, which undoes nothing.
		posted = text.WithoutSuspects(posted)
	}
	body := marker.Marker{Kind: marker.KindVerdict, Head: p.Swept, Results: p.Verdict.Evidence}.Below(judgement.Comment(voice))
	if marker.SameText(posted, body) {
		return nil
	}
	return say(ctx, repo, p.Pull, marker.KindVerdict, body)
}

// postFindings tells what the description does not. While the flags cannot be
// checked, what was said before stands.
func (a *Applier) postFindings(ctx context.Context, p *pull) error {
	switch {
	case !p.Checked && (len(p.Findings) == 0 || p.Comments[marker.KindFindings].Exists()):
		return nil
	case len(p.Findings) == 0:
		return a.supersede(ctx, p, marker.KindFindings, text.FindingsGone)
	}
	body := marker.Marker{Kind: marker.KindFindings}.Below(text.LaterFindings(p.Findings, a.policy.Voice))
	return say(ctx, a.Repo, p.Entry.Pull, marker.KindFindings, body)
}

func (a *Applier) postCure(ctx context.Context, p *pull) error {
	if p.Cure == nil || p.Cure.IsTold {
		return nil
	}
	m := marker.Marker{Kind: marker.KindMend, Head: p.Swept, MendedIn: p.Cure.Number, Tuning: p.Cure.Tuning}
	hasBox := p.Cure.Tuning != "" && a.guard.dashboard != nil
	return say(ctx, a.Repo, p.Entry.Pull, m.Kind, m.Below(text.Mended(p.Cure.Number, p.Cure.Diff, hasBox, a.policy.Voice)))
}

// supersede withdraws a comment that a later attempt has proven wrong.
func (a *Applier) supersede(ctx context.Context, p *pull, kind string, news text.Phrase) error {
	if !p.Comments[kind].Stands() {
		return nil
	}
	said := p.Comments[kind] // How it had failed tells whom a person's fix may help.
	body := marker.Marker{Kind: kind, Superseded: true, Head: said.Head, Cause: said.Cause, Signature: said.Signature, Line: said.Line}.Below(news.Comment(a.policy.Voice))
	return say(ctx, a.Repo, p.Entry.Pull, kind, body)
}

// say makes the one comment of a kind have this body. It looks first, since
// another run may have been quicker.
func say(ctx context.Context, repo *observe.Repo, p github.Pull, kind, body string) error {
	ours, err := repo.Comments(ctx, p)
	switch old := ours[kind]; {
	case err != nil || marker.SameText(old.Body, body):
		return err
	case old.Exists():
		return repo.Forge.EditComment(ctx, old.ID, body)
	}
	if err := repo.Forge.Comment(ctx, p.Number, body); err != nil {
		return err
	}
	return deleteTwins(ctx, repo, p, kind)
}

// deleteTwins keeps only the first comment of a kind. Runs that post at once
// cannot see each other beforehand, but the last of them sees all afterwards.
func deleteTwins(ctx context.Context, repo *observe.Repo, p github.Pull, kind string) error {
	all, err := repo.AllComments(ctx, p)
	alike := lists.Where(all, func(c marker.Comment) bool { return c.Kind == kind })
	for i, twin := range alike {
		if i > 0 && twin.Author == alike[0].Author {
			err = cmp.Or(err, repo.Forge.DeleteComment(ctx, twin.ID))
		}
	}
	return err
}
