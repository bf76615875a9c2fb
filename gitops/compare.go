package gitops

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"strings"

	"github.com/imagebump/imagebump/gitops/internal/admit"
	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/gitops/internal/results"
	"github.com/imagebump/imagebump/internal/base/bump"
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
	Inspect   func(before, after fs.FS) ([]Target, Benchmarks, error)
	Inspector bump.Inspector // As in a [Job].
}

// A Reviewed is the answer to a [Review].
type Reviewed struct {
	Comparison
	Green   bool   // The sweep is.
	Comment string // In Markdown, without the marker.
	Advice  string // What a maintainer does next, in English.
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
	o := &observer{Repo: r, policy: review.Policy, now: r.clock.Now(), known: known, inspector: orNothing(review.Inspector)}
	moves := o.movesOf(ctx, found.Head, stored(targets))
	e, run := o.gather(ctx, found, forge.Run{}, moves)
	ours, err := r.comments(ctx, found)
	if err != nil {
		return Reviewed{}, err
	}
	// What the comment keeps outlasts the artifacts.
	said := ours[marker.KindVerdict]
	if kept := said.Results; kept != nil && (run.ID == 0 || kept.Run == run.ID && kept.Attempt == run.Attempt) {
		e = results.Better(*kept, *e, moves)
	}

	p := &pull{Pull: &admit.Pull{Pull: found, Marker: marker.Marker{Targets: stored(targets)}}, run: run, swept: cmp.Or(run.Commit, said.Head)}
	j := o.judgement(e, text.Phrase{})
	if j.Green = found.Open && run.Conclusion == "success"; j.Green {
		if p.events, err = r.forge.Events(ctx, found.Number); err != nil {
			return Reviewed{}, err
		}
		j.Unusable = o.unusable(ctx, p)
	}
	if review.Post {
		err = r.say(ctx, found, marker.KindVerdict, o.policy.verdictComment(p.swept, e, j))
	}
	return Reviewed{Comparison: j.Comparison, Green: j.Green, Comment: strings.Join(j.Comment(o.policy.voice()), "\n"), Advice: text.Bare(j.Advice())}, err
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
