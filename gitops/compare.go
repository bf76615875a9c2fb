package gitops

import (
	"context"
	"fmt"
	"io/fs"
	"strings"

	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/gitops/internal/results"
	"github.com/imagebump/imagebump/internal/base/forge"
	"github.com/imagebump/imagebump/internal/base/git"
	"github.com/imagebump/imagebump/internal/base/text"
)

// A Review asks for the verdict on anybody's pull request.
type Review struct {
	Number int
	Policy Policy
	Post   bool // As its one verdict comment.
	// Inspect gets the files before and after the pull request. It returns the
	// keys that were swept, and what the earlier state knows of them.
	Inspect func(before, after fs.FS) ([]Target, Benchmarks, error)
}

// A Reviewed is the answer to a [Review].
type Reviewed struct {
	Comparison
	Green   bool   // The sweep is.
	Comment string // In Markdown, without the marker.
}

// Compare judges a pull request's sweep, open or merged, against the old images'.
func (r *Repo) Compare(ctx context.Context, review Review) (Reviewed, error) {
	found, err := r.forge.Pull(ctx, review.Number)
	if err != nil {
		return Reviewed{}, err
	}
	before, after, err := r.sides(ctx, found)
	if err != nil {
		return Reviewed{}, fmt.Errorf("reading pull request %d: %w", found.Number, err)
	}
	targets, known, err := review.Inspect(before, after)
	if err != nil {
		return Reviewed{}, err
	}
	o := &observer{Repo: r, policy: review.Policy, now: r.clock.Now(), known: known}
	e, run := o.gather(ctx, found, forge.Run{}, movesOf(stored(targets)))
	ours, err := r.comments(ctx, found)
	if err != nil {
		return Reviewed{}, err
	}
	// What the comment keeps outlasts the artifacts.
	if kept := ours[marker.KindVerdict].Results; kept != nil && (run.ID == 0 || kept.Run == run.ID && kept.Attempt == run.Attempt) && len(kept.Before)+len(kept.After) > len(e.Before)+len(e.After) {
		e = kept
	}
	j := text.Judgement{Comparison: results.Compare(*e, o.policy.regression()), Green: found.Open && run.Conclusion == "success", UseCommand: o.policy.UseCommand}
	if review.Post {
		err = r.say(ctx, found, marker.KindVerdict, o.policy.verdictComment(e, j))
	}
	return Reviewed{j.Comparison, j.Green, strings.Join(j.Comment(o.policy.voice()), "\n")}, err
}

// sides returns the files where a pull request left its base, and at its head.
func (r *Repo) sides(ctx context.Context, p forge.Pull) (before, after *git.Tree, err error) {
	ref := fmt.Sprintf("%s%d/head", pullRefs, p.Number)
	if r.scratch.FetchHistory(ctx, ref, branches+r.baseName) != nil { // Some origins hide that ref.
		if err := r.scratch.FetchHistory(ctx, p.Head+":"+ref, branches+r.baseName); err != nil {
			return nil, nil, err
		}
	}
	fork, err := r.scratch.MergeBase(ctx, r.baseTip, p.Head)
	if fork == p.Head { // It has been merged.
		fork, err = r.scratch.MergeBase(ctx, p.BaseCommit, p.Head)
	}
	if err == nil {
		before, err = r.scratch.Tree(ctx, fork)
	}
	if err == nil {
		after, err = r.scratch.Tree(ctx, p.Head)
	}
	return before, after, err
}
