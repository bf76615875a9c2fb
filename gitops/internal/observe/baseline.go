package observe

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/github"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/text"
	"github.com/imagebump/imagebump/internal/verdict"
)

// gather reads the results of a run, and finds those of the old images. Given a
// zero run, it looks for one, and returns what it finds.
func (r EvidenceReader) gather(ctx context.Context, p github.Pull, run github.Run, moves []verdict.Move) (*verdict.Evidence, github.Run) {
	e := &verdict.Evidence{Edition: verdict.Edition}
	if run.ID == 0 {
		if run, e.Problem = r.runWithResults(ctx, p); run.ID == 0 {
			return e, run
		}
	}
	e.Run, e.Attempt, e.RunURL = run.ID, run.Attempt, run.URL
	rows, problem := r.readRun(ctx, run)
	newImages := verdict.Side{Image: func(m verdict.Move) string { return m.To }, LoneEvals: true}
	if e.After = verdict.Select(rows, moves, newImages, bump.SameImage); len(e.After) == 0 {
		e.Problem = cmp.Or(problem, verdict.Problem{Code: verdict.OtherImage})
		return e, run
	}
	return r.withBaseline(ctx, *e, p.Number, moves), run
}

// withBaseline looks for the baseline of results that are known.
func (r EvidenceReader) withBaseline(ctx context.Context, e verdict.Evidence, number int, moves []verdict.Move) *verdict.Evidence {
	const roomInComment = 45_000
	e.Before, e.Baselines, e.Published, e.Problem = nil, nil, "", verdict.Problem{}
	r.addBaseline(ctx, &e, number, moves)
	r.addPublished(ctx, &e, moves)
	if len(marker.Marker{Results: &e}.String()) > roomInComment {
		e.Before, e.After, e.Baselines, e.Problem = nil, nil, nil, verdict.Problem{Code: verdict.TooLarge}
	}
	return &e
}

// earlierSweeps returns the other pull requests that have swept one of the keys, newest first.
func (r EvidenceReader) earlierSweeps(number int, keys ...string) []int {
	return lists.Where(r.Known.SweptIn(keys), func(earlier int) bool { return earlier != number })
}

func keysOf(moves []verdict.Move) []string {
	return lists.Map(moves, func(m verdict.Move) string { return m.Key })
}

// addBaseline takes each recipe from the newest earlier sweep that ran it on its old image.
func (r EvidenceReader) addBaseline(ctx context.Context, e *verdict.Evidence, number int, moves []verdict.Move) {
	const mostTried = 12
	var newest verdict.Problem
	for _, earlier := range lists.First(r.earlierSweeps(number, keysOf(moves)...), mostTried) {
		lacksBenchmarks := slices.ContainsFunc(verdict.MissingRows(e.After, e.Before), func(row verdict.Row) bool { return !row.IsEval() })
		if !lacksBenchmarks && !slices.Contains(r.Known.SweptIn(verdict.Unserved(moves, e.Before)), earlier) {
			continue
		}
		rows, problem := r.readPull(ctx, earlier)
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
		isLast := slices.ContainsFunc(moves, func(m verdict.Move) bool { return slices.Index(r.earlierSweeps(number, m.Key), earlier) == 0 })
		oldImages := verdict.Side{Image: func(m verdict.Move) string { return m.From }, LoneEvals: isLast}
		rows = verdict.Baseline(verdict.Select(rows, moves, oldImages, bump.SameImage), e.After, moves)
		if rows = verdict.MissingRows(rows, e.Before); len(rows) > 0 {
			e.Before, e.Baselines = append(e.Before, rows...), append(e.Baselines, earlier)
		}
	}
	if len(e.Before) == 0 {
		e.Problem = cmp.Or(e.Problem, newest, verdict.Problem{Code: verdict.NoEarlier})
	}
}
