package observe

import (
	"cmp"
	"context"
	"time"

	"github.com/imagebump/imagebump/gitops/internal/decide"
	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/git"
	"github.com/imagebump/imagebump/internal/github"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/text"
	"github.com/imagebump/imagebump/internal/verdict"
)

const (
	// lookAgainFor is how long results that are lacking are looked for.
	lookAgainFor = 7 * 24 * time.Hour
	// followersWaitFor is how long they keep a canary's followers waiting.
	followersWaitFor = 24 * time.Hour
)

// Judge takes the evidence from our comment on this attempt, and failing that from the artifacts.
func (r EvidenceReader) Judge(ctx context.Context, p decide.Pull) *decide.Verdict {
	e := keptFor(p)
	if e == nil || isOpen(e, r.Now) {
		e = r.improve(ctx, p.Pull, p.Run, r.movesOf(ctx, p.Swept, p.Marker.Targets), e)
	}
	v := &decide.Verdict{Judgement: r.judgement(e), Evidence: e}
	v.Green, v.ImageGone, v.Unusable = true, p.Pruned, r.unusable(ctx, p)

	mayRegress := e.Problem.Code == verdict.Unreachable || r.Policy.Published != "" || len(r.earlierSweeps(p.Number, bump.Keys(p.Marker.Targets)...)) > 0
	v.Pending = e.Problem.MayPass() && len(e.Before) == 0 && mayRegress && r.Now.Sub(e.Since) < followersWaitFor
	return v
}

// Review judges anybody's pull request, open or merged, and says which commit was swept.
func (r EvidenceReader) Review(ctx context.Context, pull github.Pull, targets []bump.Target) (p decide.Pull, err error) {
	p.Pull, p.Marker.Targets = pull, targets
	moves := r.movesOf(ctx, pull.Head, targets)
	e, run := r.gather(ctx, pull, github.Run{}, moves)
	if p.Comments, err = r.Comments(ctx, pull); err != nil {
		return p, err
	}
	p.Run, p.Swept = run, cmp.Or(run.Commit, p.Comments[marker.KindVerdict].Head)
	if kept := keptFor(p); kept != nil { // It outlasts the artifacts.
		e = verdict.Better(*kept, *e, moves)
	}

	p.Verdict = &decide.Verdict{Judgement: r.judgement(e), Evidence: e}
	if pull.Open && run.Conclusion == "success" {
		p.Events, err = r.Forge.Events(ctx, pull.Number)
		p.Verdict.Green, p.Verdict.Unusable = true, r.unusable(ctx, p)
	}
	return p, err
}

// keptFor returns the evidence in our comment, unless that is of another sweep.
func keptFor(p decide.Pull) *verdict.Evidence {
	said := p.Comments[marker.KindVerdict]
	switch e := said.Results; {
	case e == nil, said.Head != "" && said.Head != p.Swept:
		return nil
	case p.Run.ID != 0 && (e.Run != p.Run.ID || e.Attempt != p.Run.Attempt):
		return nil
	}
	return said.Results
}

// isOpen reports whether another look at the artifacts is due.
func isOpen(e *verdict.Evidence, now time.Time) bool {
	mayGrow := e.Problem.MayPass() || e.Edition < verdict.Edition
	return mayGrow && (e.Since.IsZero() || now.Sub(e.Since) < lookAgainFor) || e.Problem.Code == verdict.Unreachable
}

// improve gathers evidence. What it fails to find takes nothing from kept, which may be nil.
func (r EvidenceReader) improve(ctx context.Context, p github.Pull, run github.Run, moves []verdict.Move, kept *verdict.Evidence) *verdict.Evidence {
	var e *verdict.Evidence
	if kept != nil && len(kept.After) > 0 && kept.Edition == verdict.Edition {
		e = r.withBaseline(ctx, *kept, p.Number, moves)
	} else {
		e, _ = r.gather(ctx, p, run, moves)
	}
	if kept == nil {
		kept = &verdict.Evidence{}
	}
	e = verdict.Better(*kept, *e, moves)
	e.Since = time.Time{}
	if e.Problem.MayPass() || e.Edition < verdict.Edition {
		e.Since = cmp.Or(kept.Since, r.Now.UTC().Truncate(time.Second))
	}
	return e
}

func (r EvidenceReader) judgement(e *verdict.Evidence) verdict.Judgement {
	j := verdict.Judgement{Comparison: verdict.Compare(*e, r.Policy.Regression), UseCommand: r.Policy.UseCommand}
	if e.Problem.MayPass() && e.Problem.Code != verdict.Unreachable && !e.Since.IsZero() && isOpen(e, r.Now) {
		j.Until = e.Since.Add(lookAgainFor)
	}
	return j
}

// unusable says why a green run cannot be reused for a merge. It is empty if it can.
func (r EvidenceReader) unusable(ctx context.Context, p decide.Pull) text.Phrase {
	if r.Policy.UseCommand == "" {
		return text.Phrase{}
	}
	if p.ChecksGone {
		return verdict.RunDeleted
	}
	if label, found := lists.Find(r.Policy.UnusableLabels, func(label string) bool { return p.HasLabel(label) || p.HadLabel(label, p.Run.Created) }); found {
		return verdict.UnusableLabel(label)
	}
	fork, err := r.forkOf(ctx, p)
	if err != nil {
		return verdict.BaseUnread
	}
	for _, t := range p.Marker.Targets {
		switch path, err := r.Inspector.Retuned(fork, t.Key); {
		case err != nil:
			return verdict.BaseUnread
		case path != "":
			return verdict.Retuned(path)
		}
	}
	return text.Phrase{}
}

// movesOf adds what the recipes ask for at a commit. Where that cannot be read, they ask for everything.
func (r EvidenceReader) movesOf(ctx context.Context, commit string, targets []bump.Target) []verdict.Move {
	files, err := r.Git.Tree(ctx, commit)
	return lists.Map(targets, func(t bump.Target) verdict.Move {
		m := verdict.Move{Key: t.Key, SKU: t.SKU, From: t.From, To: t.To}
		if err == nil {
			m.Demands = r.Inspector.Demands(files, t.Key)
		}
		return m
	})
}

// forkOf returns the files of the base as the swept commit has them.
func (r EvidenceReader) forkOf(ctx context.Context, p decide.Pull) (*git.Tree, error) {
	if p.Commit.Ours {
		return r.Git.Tree(ctx, p.Commit.Parents[0])
	}
	return r.Fork(ctx, p.Branch, p.Swept)
}
