package evidence

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/gitops/internal/results"
	"github.com/imagebump/imagebump/internal/base/forge"
	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/verdict"
)

// readPull returns the rows of a pull request's sweep: from our comment, or else from its artifacts.
func (r Reader) readPull(ctx context.Context, number int) ([]results.Row, verdict.Problem) {
	p, err := r.Forge.Pull(ctx, number)
	if err != nil {
		return nil, problemOf(err)
	}
	ours, err := r.Comments(ctx, p)
	if err == nil && len(ours) == 0 { // One empty answer is no proof.
		ours, err = r.Comments(ctx, p)
	}
	if err != nil {
		return nil, problemOf(err)
	}
	if kept := ours[marker.KindVerdict].Results; kept != nil && len(kept.After) > 0 {
		return kept.After, verdict.Problem{}
	}
	run, problem := r.runWithResults(ctx, p)
	const longestRetention = 90 * 24 * time.Hour
	if problem.Code == verdict.Absent && !p.Open && r.Now.Sub(p.Closed) > longestRetention {
		problem.Code = verdict.Expired
	}
	if run.ID == 0 {
		return nil, problem
	}
	return r.readRun(ctx, run)
}

// runWithResults finds the newest, and prefers one that succeeded. It need not
// be on the head: people merge the base in after a sweep.
func (r Reader) runWithResults(ctx context.Context, p forge.Pull) (forge.Run, verdict.Problem) {
	const mostTried = 30
	runs, err := r.Forge.Runs(ctx, p.Head)
	commits, commitsErr := r.Forge.Commits(ctx, p.Number)
	if err == nil && len(commits) > 1 {
		var onBranch []forge.Run
		onBranch, err = r.Forge.BranchRuns(ctx, p.Branch)
		runs = append(runs, lists.Where(onBranch, func(run forge.Run) bool { return run.Commit != p.Head && slices.Contains(commits, run.Commit) })...)
	}
	if err := cmp.Or(err, commitsErr); err != nil {
		return forge.Run{}, problemOf(err)
	}
	ended := func(conclusion string) []forge.Run {
		return lists.Where(runs, func(run forge.Run) bool { return run.Conclusion == conclusion })
	}
	for _, run := range lists.First(slices.Concat(ended("success"), ended("failure"), ended("cancelled")), mostTried) {
		switch artifacts, err := r.resultArtifacts(ctx, run); {
		case err != nil:
			return forge.Run{}, problemOf(err)
		case len(artifacts) > 0:
			return run, verdict.Problem{}
		}
	}
	return forge.Run{}, verdict.Problem{Code: verdict.Absent}
}

func (r Reader) resultArtifacts(ctx context.Context, run forge.Run) ([]forge.Artifact, error) {
	all, err := r.Forge.Artifacts(ctx, run.ID)
	if err == nil && len(all) == 0 && run.Conclusion == "success" { // Or a run that failed could stand in for it.
		all, err = r.Forge.Artifacts(ctx, run.ID)
	}
	return lists.Where(all, func(a forge.Artifact) bool { return r.Policy.HasResults(a.Name) }), err
}

// readRun returns all rows or none, since a part could hide a regression.
func (r Reader) readRun(ctx context.Context, run forge.Run) ([]results.Row, verdict.Problem) {
	artifacts, err := r.resultArtifacts(ctx, run)
	switch {
	case err != nil:
		return nil, problemOf(err)
	case len(artifacts) == 0:
		return nil, verdict.Problem{Code: verdict.Absent}
	case len(artifacts) > results.MostArchives:
		return nil, verdict.Problem{Code: verdict.TooLarge}
	case slices.ContainsFunc(artifacts, func(a forge.Artifact) bool { return a.Expired }):
		return nil, verdict.Problem{Code: verdict.Expired}
	}
	var reader results.Reader
	for _, a := range artifacts {
		archive, err := r.Forge.Download(ctx, a, results.LargestArchive)
		if err != nil {
			return nil, problemOf(err)
		}
		if problem := reader.Add(a.Name, archive); problem.Code != "" {
			return nil, problem
		}
	}
	return reader.Rows, verdict.Problem{}
}

func problemOf(err error) verdict.Problem {
	if errors.Is(err, forge.ErrTooLarge) {
		return verdict.Problem{Code: verdict.TooLarge}
	}
	lasting := map[int]verdict.ProblemCode{http.StatusForbidden: verdict.Forbidden, http.StatusNotFound: verdict.Absent, http.StatusGone: verdict.Expired}
	return verdict.Problem{Code: cmp.Or(lasting[forge.Status(err)], verdict.Unreachable)}
}
