package results

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/base/verdict"
)

// Evidence is all that a verdict rests on. Its comment's marker stores it, which
// spares later runs the downloads, and outlasts the artifacts.
type Evidence struct {
	Run       int64  `json:"run,omitempty"`
	Attempt   int    `json:"attempt,omitempty"`
	RunURL    string `json:"run_url,omitempty"`
	After     []Row  `json:"after,omitempty"`
	Before    []Row  `json:"before,omitempty"`
	Baselines []int  `json:"baselines,omitempty"`
	// Problem is why After is empty, or else why Before is.
	Problem verdict.Problem `json:"problem,omitzero"`
}

// Limits say what counts as a regression.
type Limits struct {
	Throughput float64 // A fall of a recipe's median, in percent.
	Accuracy   float64 // A fall of an eval's score, in points.
}

const (
	improvement    = 5 // Percent.
	standardErrors = 3
	tolerance      = 1e-6 // So that exactly 5% is 5%.
)

// Compare pairs the points, and judges.
func Compare(e Evidence, limits Limits) verdict.Comparison {
	c := verdict.Comparison{Problem: e.Problem, Run: e.Run, RunURL: e.RunURL, Baselines: e.Baselines}
	changes := map[string][]float64{}
	for _, p := range pairs(e.Before, e.After) {
		if p.Task != "" {
			c.Evals = append(c.Evals, p.eval(limits))
			continue
		}
		point := verdict.Point{Recipe: p.String(), Setting: p.setting(), Before: p.before.figures(), After: p.after.figures()}
		if c.Points = append(c.Points, point); point.Paired() {
			changes[point.Recipe] = append(changes[point.Recipe], point.Change())
		}
	}
	for name, all := range changes {
		change := median(all)
		c.Recipes = append(c.Recipes, verdict.Recipe{Name: name, Pairs: len(all), Change: math.Round(change*100) / 100, Regressed: change <= -limits.Throughput+tolerance})
	}
	slices.SortFunc(c.Recipes, func(a, b verdict.Recipe) int {
		return cmp.Or(cmp.Compare(a.Change, b.Change), cmp.Compare(a.Name, b.Name))
	})
	c.Verdict = judge(c)
	if c.Verdict == verdict.NoBaseline && c.Problem.Code == "" {
		c.Problem.Code = verdict.NoPairs
	}
	return c
}

func judge(c verdict.Comparison) verdict.Verdict {
	switch {
	case !slices.ContainsFunc(c.Points, func(p verdict.Point) bool { return p.After != nil }):
		return verdict.Unreadable
	case slices.ContainsFunc(c.Recipes, func(r verdict.Recipe) bool { return r.Regressed }),
		slices.ContainsFunc(c.Evals, func(e verdict.Eval) bool { return e.Regressed }):
		return verdict.Regressed
	case len(c.Recipes) == 0:
		return verdict.NoBaseline
	case c.Recipes[len(c.Recipes)-1].Change >= improvement:
		return verdict.Improved
	}
	return verdict.Same
}

// A pair is a point, and its row in each sweep that has one.
type pair struct {
	Row
	before, after *Row
}

func pairs(before, after []Row) []pair {
	all := map[Row]pair{}
	for _, row := range before {
		all[row.point()] = pair{row.point(), &row, nil}
	}
	for _, row := range after {
		all[row.point()] = pair{row.point(), all[row.point()].before, &row}
	}
	return slices.SortedFunc(maps.Values(all), func(a, b pair) int { return byPoint(a.Row, b.Row) })
}

func (r Row) setting() string {
	return strings.Join(strings.Fields(fmt.Sprintf("%s %s c%d", r.Task, r.Setting, r.Conc)), " ")
}

func (r *Row) figures() *verdict.Figures {
	if r == nil {
		return nil
	}
	return &verdict.Figures{Throughput: r.Value, TPOT: r.TPOT}
}

func (r *Row) score() *verdict.Score {
	if r == nil {
		return nil
	}
	return &verdict.Score{Value: r.Value, Error: r.Error}
}

// eval measures a fall against the standard error of the difference.
func (p pair) eval(limits Limits) verdict.Eval {
	e := verdict.Eval{Recipe: p.String(), Setting: p.setting(), Before: p.before.score(), After: p.after.score()}
	if e.Before != nil && e.After != nil {
		fall, noise := e.Before.Value-e.After.Value, math.Hypot(e.Before.Error, e.After.Error)
		e.Regressed = noise > 0 && 100*fall >= limits.Accuracy-tolerance && fall >= standardErrors*noise-tolerance
	}
	return e
}
