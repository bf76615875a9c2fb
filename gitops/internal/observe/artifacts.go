package observe

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/internal/github"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/verdict"
)

// readPull returns the rows of a pull request's sweep: from our comment, or else from its artifacts.
func (r EvidenceReader) readPull(ctx context.Context, number int) ([]verdict.Row, verdict.Problem) {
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
func (r EvidenceReader) runWithResults(ctx context.Context, p github.Pull) (github.Run, verdict.Problem) {
	const mostTried = 30
	runs, err := r.Forge.Runs(ctx, p.Head)
	commits, commitsErr := r.Forge.Commits(ctx, p.Number)
	if err == nil && len(commits) > 1 {
		var onBranch []github.Run
		onBranch, err = r.Forge.BranchRuns(ctx, p.Branch)
		runs = append(runs, lists.Where(onBranch, func(run github.Run) bool { return run.Commit != p.Head && slices.Contains(commits, run.Commit) })...)
	}
	if err := cmp.Or(err, commitsErr); err != nil {
		return github.Run{}, problemOf(err)
	}
	ended := func(conclusion string) []github.Run {
		return lists.Where(runs, func(run github.Run) bool { return run.Conclusion == conclusion })
	}
	for _, run := range lists.First(slices.Concat(ended("success"), ended("failure"), ended("cancelled")), mostTried) {
		switch artifacts, err := r.resultArtifacts(ctx, run); {
		case err != nil:
			return github.Run{}, problemOf(err)
		case len(artifacts) > 0:
			return run, verdict.Problem{}
		}
	}
	return github.Run{}, verdict.Problem{Code: verdict.Absent}
}

func (r EvidenceReader) resultArtifacts(ctx context.Context, run github.Run) ([]github.Artifact, error) {
	all, err := r.Forge.Artifacts(ctx, run.ID)
	if err == nil && len(all) == 0 && run.Conclusion == "success" { // Or a run that failed could stand in for it.
		all, err = r.Forge.Artifacts(ctx, run.ID)
	}
	return lists.Where(all, func(a github.Artifact) bool { return r.Policy.HasResults(a.Name) }), err
}

// readRun returns all rows or none, since a part could hide a regression.
func (r EvidenceReader) readRun(ctx context.Context, run github.Run) ([]verdict.Row, verdict.Problem) {
	artifacts, err := r.resultArtifacts(ctx, run)
	switch {
	case err != nil:
		return nil, problemOf(err)
	case len(artifacts) == 0:
		return nil, verdict.Problem{Code: verdict.Absent}
	case len(artifacts) > verdict.MostArchives:
		return nil, verdict.Problem{Code: verdict.TooLarge}
	case slices.ContainsFunc(artifacts, func(a github.Artifact) bool { return a.Expired }):
		return nil, verdict.Problem{Code: verdict.Expired}
	}
	var reader verdict.RowReader
	for _, a := range artifacts {
		archive, err := r.Forge.Download(ctx, a, verdict.LargestArchive)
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
	if errors.Is(err, github.ErrTooLarge) {
		return verdict.Problem{Code: verdict.TooLarge}
	}
	lasting := map[int]verdict.ProblemCode{http.StatusForbidden: verdict.Forbidden, http.StatusNotFound: verdict.Absent, http.StatusGone: verdict.Expired}
	return verdict.Problem{Code: cmp.Or(lasting[github.Status(err)], verdict.Unreachable)}
}
