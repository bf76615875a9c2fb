package gitops

import (
	"context"
	"time"

	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/gitops/internal/results"
	"github.com/imagebump/imagebump/gitops/internal/sweep"
	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/text"
	"github.com/imagebump/imagebump/internal/base/verdict"
)

// A Comparison sets the results of a sweep beside those of the old image. The
// manual's page on verdicts lists its fields.
type Comparison = verdict.Comparison

// judge takes the evidence from our comment on this attempt, and failing that from the artifacts.
func (o *observer) judge(ctx context.Context, p *pull) {
	const patience = 24 * time.Hour // With a store that fails.
	e := p.comments[marker.KindVerdict].Results
	isRecent := o.now.Sub(p.run.Updated) < patience
	isCurrent := e != nil && (p.run.ID == 0 || e.Run == p.run.ID && e.Attempt == p.run.Attempt)
	if !isCurrent || e.Problem.Code == verdict.Unreachable {
		e, _ = o.gather(ctx, p.Pull.Pull, p.run, movesOf(p.Marker.Targets))
	}
	p.evidence, p.comparison = e, new(results.Compare(*e, o.policy.regression()))
	p.Regressed, p.Unjudged = p.comparison.Verdict == verdict.Regressed, e.Problem.Code == verdict.Unreachable && isRecent
}

func movesOf(targets []marker.Target) []results.Move {
	return lists.Map(targets, func(t marker.Target) results.Move { return results.Move{Key: t.Key, From: t.From, To: t.To} })
}

func (p Policy) verdictComment(e *results.Evidence, j text.Judgement) string {
	return marker.Marker{Kind: marker.KindVerdict, Results: e}.Below(j.Comment(p.voice()))
}

// postVerdict writes only if the comment would change.
func (w *writer) postVerdict(ctx context.Context, p *pull) error {
	if p.comparison == nil {
		return nil
	}
	body := w.policy.verdictComment(p.evidence, text.Judgement{Comparison: *p.comparison, Green: true, ImageGone: p.Pruned, UseCommand: w.policy.UseCommand})
	if sameText(p.comments[marker.KindVerdict].Body, body) {
		return nil
	}
	return w.say(ctx, p.Pull.Pull, marker.KindVerdict, body)
}

// report keeps the comments of a pull request that is otherwise left alone in step with its sweep.
func (w *writer) report(ctx context.Context, p *pull) error {
	switch {
	case p.Unknown || p.Filtered || p.MarkerLost:
	case p.Sweep == sweep.Green:
		if err := w.postVerdict(ctx, p); err != nil {
			return err
		}
		return w.supersede(ctx, p, marker.KindDiagnosis, text.PassedLater)
	case p.Sweep == sweep.Failed && (len(p.comments) > 0 || p.MayRetry): // A person in charge gets no first comment.
		return w.postDiagnosis(ctx, p)
	}
	return nil
}
