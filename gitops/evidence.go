package gitops

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/gitops/internal/results"
	"github.com/imagebump/imagebump/internal/base/bump"
	"github.com/imagebump/imagebump/internal/base/forge"
	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/text"
	"github.com/imagebump/imagebump/internal/base/verdict"
)

// gather reads the results of a run, and finds those of the old images. Given a
// zero run, it looks for one, and returns what it finds.
func (o *observer) gather(ctx context.Context, p forge.Pull, run forge.Run, moves []results.Move) (*results.Evidence, forge.Run) {
	e := &results.Evidence{Edition: results.Edition}
	if run.ID == 0 {
		if run, e.Problem = o.runWithResults(ctx, p); run.ID == 0 {
			return e, run
		}
	}
	e.Run, e.Attempt, e.RunURL = run.ID, run.Attempt, run.URL
	rows, problem := o.readRun(ctx, run)
	newImages := results.Side{Image: func(m results.Move) string { return m.To }, LoneEvals: true}
	if e.After = results.Select(rows, moves, newImages, bump.SameImage); len(e.After) == 0 {
		e.Problem = cmp.Or(problem, verdict.Problem{Code: verdict.OtherImage})
		return e, run
	}
	return o.withBaseline(ctx, *e, p.Number, moves), run
}

// withBaseline looks for the baseline of results that are known.
func (o *observer) withBaseline(ctx context.Context, e results.Evidence, number int, moves []results.Move) *results.Evidence {
	const roomInComment = 45_000
	e.Before, e.Baselines, e.Problem = nil, nil, verdict.Problem{}
	o.addBaseline(ctx, &e, number, moves)
	if len(marker.Marker{Results: &e}.String()) > roomInComment {
		e.Before, e.After, e.Baselines, e.Problem = nil, nil, nil, verdict.Problem{Code: verdict.TooLarge}
	}
	return &e
}

// earlierSweeps returns the other pull requests that have swept one of the keys, newest first.
func (o *observer) earlierSweeps(number int, keys ...string) []int {
	return lists.Where(o.known.SweptIn(keys), func(earlier int) bool { return earlier != number })
}

func keysOf(moves []results.Move) []string {
	return lists.Map(moves, func(m results.Move) string { return m.Key })
}

// addBaseline takes each recipe from the newest earlier sweep that ran it on its old image.
func (o *observer) addBaseline(ctx context.Context, e *results.Evidence, number int, moves []results.Move) {
	const mostTried = 12
	var newest verdict.Problem
	for _, earlier := range lists.First(o.earlierSweeps(number, keysOf(moves)...), mostTried) {
		lacksBenchmarks := slices.ContainsFunc(results.Missing(e.After, e.Before), func(r results.Row) bool { return !r.IsEval() })
		if !lacksBenchmarks && !slices.Contains(o.known.SweptIn(results.Unserved(moves, e.Before)), earlier) {
			continue
		}
		rows, problem := o.readPull(ctx, earlier)
		problem.Detail = strings.TrimSpace(text.PullNumber(earlier) + " " + problem.Detail)
		if problem.Code == verdict.Unreachable { // An older sweep must not stand in for it.
			e.Before, e.Baselines, e.Problem = nil, nil, problem
			return
		}
		if problem.MayPass() {
			e.Problem = cmp.Or(e.Problem, problem)
		}
		problem.Code = cmp.Or(problem.Code, verdict.OtherImage)
		newest = cmp.Or(newest, problem)

		// Only a key's last sweep is sure to have run the image that the key has now.
		isLast := slices.ContainsFunc(moves, func(m results.Move) bool { return slices.Index(o.earlierSweeps(number, m.Key), earlier) == 0 })
		oldImages := results.Side{Image: func(m results.Move) string { return m.From }, LoneEvals: isLast}
		rows = results.Baseline(results.Select(rows, moves, oldImages, bump.SameImage), e.After, moves)
		if rows = results.Missing(rows, e.Before); len(rows) > 0 {
			e.Before, e.Baselines = append(e.Before, rows...), append(e.Baselines, earlier)
		}
	}
	if len(e.Before) == 0 {
		e.Problem = cmp.Or(e.Problem, newest, verdict.Problem{Code: verdict.NoEarlier})
	}
}

// readPull returns the rows of a pull request's sweep: from our comment, or else from its artifacts.
func (o *observer) readPull(ctx context.Context, number int) ([]results.Row, verdict.Problem) {
	p, err := o.forge.Pull(ctx, number)
	if err != nil {
		return nil, problemOf(err)
	}
	ours, err := o.comments(ctx, p)
	if err == nil && len(ours) == 0 { // One empty answer is no proof.
		ours, err = o.comments(ctx, p)
	}
	if err != nil {
		return nil, problemOf(err)
	}
	if kept := ours[marker.KindVerdict].Results; kept != nil && len(kept.After) > 0 {
		return kept.After, verdict.Problem{}
	}
	run, problem := o.runWithResults(ctx, p)
	const longestRetention = 90 * 24 * time.Hour
	if problem.Code == verdict.Absent && !p.Open && o.now.Sub(p.Closed) > longestRetention {
		problem.Code = verdict.Expired
	}
	if run.ID == 0 {
		return nil, problem
	}
	return o.readRun(ctx, run)
}

// runWithResults finds the newest, and prefers one that succeeded. It need not
// be on the head: people merge the base in after a sweep.
func (o *observer) runWithResults(ctx context.Context, p forge.Pull) (forge.Run, verdict.Problem) {
	const mostTried = 30
	runs, err := o.forge.Runs(ctx, p.Head)
	commits, commitsErr := o.forge.Commits(ctx, p.Number)
	if err == nil && len(commits) > 1 {
		var onBranch []forge.Run
		onBranch, err = o.forge.BranchRuns(ctx, p.Branch)
		runs = append(runs, lists.Where(onBranch, func(r forge.Run) bool { return r.Commit != p.Head && slices.Contains(commits, r.Commit) })...)
	}
	if err := cmp.Or(err, commitsErr); err != nil {
		return forge.Run{}, problemOf(err)
	}
	ended := func(conclusion string) []forge.Run {
		return lists.Where(runs, func(r forge.Run) bool { return r.Conclusion == conclusion })
	}
	for _, run := range lists.First(slices.Concat(ended("success"), ended("failure"), ended("cancelled")), mostTried) {
		switch artifacts, err := o.resultArtifacts(ctx, run); {
		case err != nil:
			return forge.Run{}, problemOf(err)
		case len(artifacts) > 0:
			return run, verdict.Problem{}
		}
	}
	return forge.Run{}, verdict.Problem{Code: verdict.Absent}
}

func (o *observer) resultArtifacts(ctx context.Context, run forge.Run) ([]forge.Artifact, error) {
	all, err := o.forge.Artifacts(ctx, run.ID)
	if err == nil && len(all) == 0 && run.Conclusion == "success" { // Or a run that failed could stand in for it.
		all, err = o.forge.Artifacts(ctx, run.ID)
	}
	return lists.Where(all, func(a forge.Artifact) bool { return matchesAny(o.policy.Results, a.Name) }), err
}

// readRun returns all rows or none, since a part could hide a regression.
func (o *observer) readRun(ctx context.Context, run forge.Run) ([]results.Row, verdict.Problem) {
	artifacts, err := o.resultArtifacts(ctx, run)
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
		archive, err := o.forge.Download(ctx, a, results.LargestArchive)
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
