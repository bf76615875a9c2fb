package job

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/gitops"
	"github.com/imagebump/imagebump/internal/git"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/text"
)

// A Bump is a person's request, and how to carry it out.
type Bump struct {
	bumper.Request
	Local, DryRun, Alongside bool
	// Confirm is shown the plan before anything is written. Its error ends the bump.
	Confirm func(plan Result) error
}

// Do opens the pull requests of a request, or edits the work tree.
func (b Bump) Do(ctx context.Context, j Job) (Result, error) {
	if b.Local && !b.DryRun {
		return b.editWorkTree(ctx, j)
	}
	if b.Local {
		return b.planWorkTree(ctx, j)
	}
	if b.DryRun {
		if _, err := j.target(ctx); err != nil {
			j.Log.Warn("planning from the work tree, without a look at open pull requests", "why", err)
			return b.planWorkTree(ctx, j)
		}
	}
	return j.onBase(ctx, func(repo *gitops.Repo, s session) (Result, error) {
		plan, err := s.tree.Bump(ctx, s.registry, j.Now(), b.Request)
		if err == nil {
			err = j.tryChangelog(plan)
		}
		if err != nil {
			return Result{}, err
		}
		result := s.result(plan)
		proposal, err := repo.Prepare(ctx, gitops.Job{Source: s.source(plan), Policy: s.Policy, Alongside: b.Alongside})
		if err != nil {
			return result, Failure{err}
		}
		result.PullRequests = proposal.Outcomes
		if b.DryRun || result.Sweeps() == 0 {
			return result, result.bumpError()
		}
		if err := b.Confirm(result); err != nil {
			return Result{}, err
		}
		result.Applied = true
		result.PullRequests, err = proposal.Apply(ctx)
		return result, cmp.Or(failure(err), result.bumpError())
	})
}

func (b Bump) planWorkTree(ctx context.Context, j Job) (Result, error) {
	s, err := j.openWorkTree(ctx)
	if err != nil {
		return Result{}, err
	}
	defer s.close()
	j.Log.Info("looking up images")
	plan, err := s.tree.Bump(ctx, s.registry, j.Now(), b.Request)
	if err != nil {
		return Result{}, err
	}
	files, err := j.warned(plan.Files())
	if err != nil {
		return Result{}, err
	}
	result := s.result(plan)
	if !b.Local {
		result.PullRequests = gitops.Preview(ctx, s.source(plan), gitops.Policy{Limits: gitops.Limits{}.Lifted()})
		for i := range result.PullRequests {
			o := &result.PullRequests[i]
			o.Reason, o.Message = string(reason.Requested), text.Reason(reason.Requested, "", o.Until).EN
		}
		return result, result.bumpError()
	}
	result.Files = files
	return result, result.bumpError()
}

func (b Bump) editWorkTree(ctx context.Context, j Job) (Result, error) {
	if err := j.checkDir(); err != nil {
		return Result{}, err
	}
	editor, err := j.openEditor(ctx)
	if err != nil {
		return Result{}, err
	}
	defer editor.Close()
	result, err := b.planWorkTree(ctx, j)
	if len(result.Files) == 0 {
		return result, err
	}
	if err := b.Confirm(result); err != nil {
		return Result{}, err
	}
	if err := editor.Replace(ctx, lists.Map(result.Files, asEdit)); err != nil {
		return result, Failure{err}
	}
	result.Applied = true
	return result, result.bumpError()
}

func asEdit(f bumper.File) git.FileEdit { return git.FileEdit{Path: f.Path, Old: f.Old, New: f.New} }

// Sweeps counts the pull requests that open or are finished, each of which starts one.
func (r Result) Sweeps() (n int) {
	for _, o := range r.PullRequests {
		if (o.Action == gitops.ActionOpen || o.Action == gitops.ActionFinish) && o.Error == "" {
			n++
		}
	}
	return n
}

// bumpError is nil when something moves, or when all is there already.
func (r Result) bumpError() error {
	underWay := func(o gitops.Outcome) bool { return o.Action != gitops.ActionWait && o.Action != gitops.ActionHold }
	switch err := r.failure(); {
	case err != nil:
		return err
	case len(r.PullRequests) > 0 && !slices.ContainsFunc(r.PullRequests, underWay):
		return errors.New("no pull request can open: " + r.PullRequests[0].Message + "; add --alongside to open ours all the same")
	case r.Count(bumper.StatusUpdate) == 0 && r.Count(bumper.StatusCurrent) < len(r.Recipes):
		first := r.Recipes[slices.IndexFunc(r.Recipes, func(r bumper.Result) bool { return r.Status != bumper.StatusCurrent })]
		return errors.New("no " + r.Noun() + " can move, so nothing was written; " + first.Key + ": " + first.Message)
	}
	return nil
}
