package gitops

import (
	"cmp"
	"context"
	"time"

	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/gitops/internal/results"
	"github.com/imagebump/imagebump/gitops/internal/sweep"
	"github.com/imagebump/imagebump/internal/base/bump"
	"github.com/imagebump/imagebump/internal/base/forge"
	"github.com/imagebump/imagebump/internal/base/git"
	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/text"
	"github.com/imagebump/imagebump/internal/base/verdict"
)

// A Comparison sets the results of a sweep beside those of the old image. The
// manual's page on verdicts lists its fields.
type Comparison = verdict.Comparison

const (
	// lookAgainFor is how long results that are lacking are looked for.
	lookAgainFor = 7 * 24 * time.Hour
	// followersWaitFor is how long they keep a canary's followers waiting.
	followersWaitFor = 24 * time.Hour
)

// judge takes the evidence from our comment on this attempt, and failing that from the artifacts.
func (o *observer) judge(ctx context.Context, p *pull) {
	said := p.comments[marker.KindVerdict]
	e := said.Results
	if e != nil && (said.Head != "" && said.Head != p.swept || p.run.ID != 0 && (e.Run != p.run.ID || e.Attempt != p.run.Attempt)) {
		e = nil // It is of another sweep.
	}
	if e == nil || isOpen(e, o.now) {
		e = o.improve(ctx, p.Pull.Pull, p.run, o.movesOf(ctx, p.swept, p.Marker.Targets), e)
	}
	j := o.judgement(e, o.unusable(ctx, p))
	j.Green, j.ImageGone = true, p.Pruned
	p.evidence, p.judgement = e, &j
	p.Regressed, p.Incomplete = j.Verdict == verdict.Regressed, j.Verdict == verdict.Incomplete

	keys := lists.Map(p.Marker.Targets, func(t bump.Target) string { return t.Key })
	mayRegress := e.Problem.Code == verdict.Unreachable || len(o.earlierSweeps(p.Number, keys...)) > 0
	p.Unjudged = e.Problem.MayPass() && len(e.Before) == 0 && mayRegress && o.now.Sub(e.Since) < followersWaitFor
}

// isOpen reports whether another look at the artifacts is due.
func isOpen(e *results.Evidence, now time.Time) bool {
	mayGrow := e.Problem.MayPass() || e.Edition < results.Edition
	return mayGrow && (e.Since.IsZero() || now.Sub(e.Since) < lookAgainFor) || e.Problem.Code == verdict.Unreachable
}

// improve gathers evidence. What it fails to find takes nothing from kept, which may be nil.
func (o *observer) improve(ctx context.Context, p forge.Pull, run forge.Run, moves []results.Move, kept *results.Evidence) *results.Evidence {
	var e *results.Evidence
	if kept != nil && len(kept.After) > 0 && kept.Edition == results.Edition {
		e = o.withBaseline(ctx, *kept, p.Number, moves)
	} else {
		e, _ = o.gather(ctx, p, run, moves)
	}
	if kept == nil {
		kept = &results.Evidence{}
	}
	e = results.Better(*kept, *e, moves)
	e.Since = time.Time{}
	if e.Problem.MayPass() || e.Edition < results.Edition {
		e.Since = cmp.Or(kept.Since, o.now.UTC().Truncate(time.Second))
	}
	return e
}

func (o *observer) judgement(e *results.Evidence, unusable text.Phrase) text.Judgement {
	j := text.Judgement{Comparison: results.Compare(*e, o.policy.regression()), UseCommand: o.policy.UseCommand, Unusable: unusable}
	if e.Problem.MayPass() && e.Problem.Code != verdict.Unreachable && !e.Since.IsZero() && isOpen(e, o.now) {
		j.Until = e.Since.Add(lookAgainFor)
	}
	return j
}

// unusable says why a green run cannot be reused for a merge. It is empty if it can.
func (o *observer) unusable(ctx context.Context, p *pull) text.Phrase {
	if o.policy.UseCommand == "" {
		return text.Phrase{}
	}
	if p.checksGone {
		return text.RunDeleted
	}
	if label, found := lists.Find(o.policy.UnusableLabels, func(label string) bool { return p.HasLabel(label) || p.hadLabel(label, p.run.Created) }); found {
		return text.UnusableLabel(label)
	}
	fork, err := o.forkOf(ctx, p)
	if err != nil {
		return text.BaseUnread
	}
	for _, t := range p.Marker.Targets {
		switch path, err := o.inspector.Retuned(fork, t.Key); {
		case err != nil:
			return text.BaseUnread
		case path != "":
			return text.Retuned(path)
		}
	}
	return text.Phrase{}
}

func (p *pull) hadLabel(label string, at time.Time) bool {
	earlier := lists.Where(p.labelEvents(label), func(e forge.Event) bool { return !e.At.After(at) })
	return len(earlier) > 0 && earlier[len(earlier)-1].Kind == forge.Labelled
}

// forkOf returns the files of the base as the swept commit has them.
func (o *observer) forkOf(ctx context.Context, p *pull) (*git.Tree, error) {
	if p.head.Ours {
		return o.scratch.Tree(ctx, p.head.Parents[0])
	}
	fork, err := o.scratch.MergeBase(ctx, o.baseTip, p.swept)
	if err != nil { // The history is shallow.
		if err := o.scratch.FetchHistory(ctx, branches+o.baseName, branches+p.Branch); err != nil {
			return nil, err
		}
		if fork, err = o.scratch.MergeBase(ctx, o.baseTip, p.swept); err != nil {
			return nil, err
		}
	}
	return o.scratch.Tree(ctx, fork)
}

// movesOf adds what the recipes ask for at a commit. Where that cannot be read, they ask for everything.
func (o *observer) movesOf(ctx context.Context, commit string, targets []bump.Target) []results.Move {
	files, err := o.scratch.Tree(ctx, commit)
	return lists.Map(targets, func(t bump.Target) results.Move {
		m := results.Move{Key: t.Key, SKU: t.SKU, From: t.From, To: t.To}
		if err == nil {
			m.Demands = o.inspector.Demands(files, t.Key)
		}
		return m
	})
}

func (p Policy) verdictComment(head string, e *results.Evidence, j text.Judgement) string {
	return marker.Marker{Kind: marker.KindVerdict, Head: head, Results: e}.Below(j.Comment(p.voice()))
}

// postVerdict writes only if the comment would change.
func (w *writer) postVerdict(ctx context.Context, p *pull) error {
	if p.judgement == nil {
		return nil
	}
	body := w.policy.verdictComment(p.swept, p.evidence, *p.judgement)
	if sameText(p.comments[marker.KindVerdict].Body, body) {
		return nil
	}
	return w.say(ctx, p.Pull.Pull, marker.KindVerdict, body)
}

// report keeps the comments of a pull request that is otherwise left alone in step with its sweep.
func (w *writer) report(ctx context.Context, p *pull) error {
	if p.Unknown || p.Filtered || p.MarkerLost || p.Sweep == sweep.Unreadable {
		return nil
	}
	if err := w.postFindings(ctx, p); err != nil {
		return err
	}
	switch {
	case p.Sweep == sweep.Green:
		if err := w.postVerdict(ctx, p); err != nil {
			return err
		}
		return w.supersede(ctx, p, marker.KindDiagnosis, text.PassedLater)
	case p.Sweep == sweep.Failed && (p.comments[marker.KindVerdict].exists() || p.comments[marker.KindDiagnosis].exists() || p.MayRetry): // A person in charge gets no first comment.
		return w.postDiagnosis(ctx, p)
	}
	return nil
}
