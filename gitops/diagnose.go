package gitops

import (
	"context"

	"github.com/imagebump/imagebump/gitops/internal/diagnosis"
	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/internal/base/forge"
	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/secret"
	"github.com/imagebump/imagebump/internal/base/text"
)

// findComment ignores strangers, who could otherwise silence the bot or hold up a canary.
func (r *Repo) findComment(ctx context.Context, p *pull, kind string) (marker.Marker, bool, error) {
	comments, err := r.forge.Comments(ctx, p.Number)
	for _, comment := range comments {
		if m, _ := marker.Read(comment.Body); m.Kind == kind && (comment.Author == p.Author || r.trusts(ctx, comment)) {
			return m, true, nil
		}
	}
	return marker.Marker{}, false, err
}

// diagnose takes the cause from our comment, and failing that from the logs.
func (o *observer) diagnose(ctx context.Context, p *pull, failed []forge.Check) error {
	const jobsRead = 3
	if m, found, err := o.findComment(ctx, p, marker.KindDiagnosis); err != nil || found {
		p.diagnosis, p.Diagnosed = &diagnosis.Diagnosis{Signature: m.Signature}, found
		p.Cause = diagnosis.Cause(m.Cause)
		return err
	}
	var jobs []text.Job
	var logs []string
	for _, check := range lists.First(failed, jobsRead) {
		log, err := o.forge.Log(ctx, check.ID)
		// A log that has expired, or that the token may not read, will not come later either.
		if err != nil && !isLasting(err) {
			return err
		}
		jobs, logs = append(jobs, text.Job{Name: check.Name, URL: check.URL, NoLog: err != nil}), append(logs, secret.Mask(log, o.token))
	}
	d := diagnosis.Find(o.policy.signatures(), jobs, logs)
	d.Failed = len(failed)
	p.diagnosis, p.Cause = &d, diagnosis.Cause(d.Cause)
	return nil
}

func (w *writer) postDiagnosis(ctx context.Context, p *pull) error {
	d := p.diagnosis
	if d == nil || p.Diagnosed {
		return nil
	}
	if _, found, err := w.findComment(ctx, p, marker.KindDiagnosis); err != nil || found { // Another run may have been quicker.
		return err
	}
	for _, other := range w.observed {
		if other != p && d.Signature != "" && other.diagnosis != nil && other.diagnosis.Signature == d.Signature {
			d.Siblings = append(d.Siblings, other.Number)
		}
	}
	m := marker.Marker{Kind: marker.KindDiagnosis, Cause: d.Cause, Signature: d.Signature}
	return w.forge.Comment(ctx, p.Number, m.Below(d.Sections(w.policy.voice())))
}
