package verdict

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/imagebump/imagebump/internal/lists"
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
	Published string `json:"published,omitempty"` // The API that some of Before is from.
	// Problem is why After is empty, or else why Before lacks a sweep.
	Problem Problem `json:"problem,omitzero"`
	// Since is when a problem that may pass was first met.
	Since time.Time `json:"since,omitzero"`
	// Edition is lower than [Edition] where an earlier release has left rows out.
	Edition int `json:"edition,omitempty"`
}

// Edition is that of the evidence that is gathered now. Without one, it lacks
// scores of 0, points without throughput, and failed requests.
const Edition = 2

// Limits say what counts as a regression.
type Limits struct {
	Throughput float64 // A fall of a recipe's median, in percent.
	Accuracy   float64 // A fall of an eval's score, in points.
	Point      float64 // A fall of two of a recipe's points, in percent.
	Latency    float64 // A rise of a recipe's median time per output token, in percent.
	Tail       float64 // A rise of an agentic recipe's median P90 end-to-end latency, in percent.
	Errors     float64 // A point's failed requests, in percent.
}

const (
	improvement    = 5 // Percent.
	standardErrors = 3
	fallenPoints   = 2    // One alone falls by chance.
	tolerance      = 1e-6 // So that exactly 5% is 5%.
)

// Compare pairs the points, and judges.
func Compare(e Evidence, limits Limits) Comparison {
	c := Comparison{Problem: e.Problem, Run: e.Run, RunURL: e.RunURL, Baselines: e.Baselines, Published: e.Published}
	for _, p := range pairs(e.Before, e.After) {
		if p.IsEval() {
			c.Evals = append(c.Evals, p.eval(e.Before, limits))
		} else {
			c.Points = append(c.Points, p.benchmark(limits))
		}
	}
	for _, points := range lists.Runs(c.Points, func(a, b Point) bool { return a.Recipe == b.Recipe }) {
		if paired := lists.Where(points, Point.Paired); len(paired) > 0 {
			c.Recipes = append(c.Recipes, summarize(paired, limits))
		} else if slices.ContainsFunc(points, func(p Point) bool { return p.After != nil }) {
			c.Uncompared = append(c.Uncompared, points[0].Recipe)
		}
	}
	slices.SortFunc(c.Recipes, func(a, b Recipe) int {
		return cmp.Or(cmp.Compare(a.Change, b.Change), cmp.Compare(a.Name, b.Name))
	})
	c.Verdict = judge(c, len(e.After) > 0)
	if c.Verdict == NoBaseline && c.Problem.Code == "" {
		c.Problem.Code = NoPairs
	}
	return c
}

// summarize judges one recipe by its paired points.
func summarize(paired []Point, limits Limits) Recipe {
	rounded := func(change float64) float64 { return math.Round(change*100) / 100 }
	r := Recipe{Name: paired[0].Recipe, Pairs: len(paired)}

	for _, p := range paired {
		if p.Change() <= -limits.Point+tolerance {
			r.FallenPoints++
		}

	}

	change := median(lists.Map(paired, Point.Change))
	r.Change = rounded(change)
	if change <= -limits.Throughput+tolerance {
		r.Signs = append(r.Signs, ThroughputFell)
	}
	if r.FallenPoints >= fallenPoints {
		r.Signs = append(r.Signs, PointsFell)
	}
	medianRise := func(figure func(*Figures) float64) *float64 {
		var rises []float64
		for _, p := range paired {
			if before, after := figure(p.Before), figure(p.After); before > 0 && after > 0 {
				rises = append(rises, 100*(after/before-1))
			}
		}
		if len(rises) == 0 {
			return nil
		}
		return new(rounded(median(rises)))
	}
	r.Latency = medianRise(func(f *Figures) float64 { return f.TPOT })
	r.Tail = medianRise(func(f *Figures) float64 { return f.Tail })
	r.FirstToken = medianRise(func(f *Figures) float64 { return f.FirstToken })
	if r.Latency != nil && *r.Latency >= limits.Latency {
		r.Signs = append(r.Signs, LatencyRose)
	}
	if r.Tail != nil && *r.Tail >= limits.Tail {
		r.Signs = append(r.Signs, TailRose)
	}
	r.Regressed = len(r.Signs) > 0
	return r
}

func judge(c Comparison, hasResults bool) Verdict {
	switch {
	case !hasResults:
		return Unreadable
	case slices.ContainsFunc(c.Recipes, func(r Recipe) bool { return r.Regressed }),
		slices.ContainsFunc(c.Evals, func(e Eval) bool { return e.Regressed }):
		return Regressed
	case slices.ContainsFunc(c.Points, func(p Point) bool { return p.Lack != "" }),
		slices.ContainsFunc(c.Evals, func(e Eval) bool { return e.Lack != "" }):
		return Incomplete
	case len(c.Recipes) == 0:
		return NoBaseline
	case c.Recipes[len(c.Recipes)-1].Change >= improvement:
		return Improved
	}
	return Same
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

func (r *Row) figures() *Figures {
	if r == nil {
		return nil
	}
	return &Figures{Throughput: r.Value, TPOT: r.TPOT, Tail: r.Tail, FirstToken: r.FirstToken, Failed: r.Failed}
}

func (r *Row) score() *Score {
	if r == nil {
		return nil
	}
	return &Score{Value: r.Value, Error: r.Error}
}

func (p pair) isMissing() bool { return p.after == nil && !p.before.Retired }

func (p pair) benchmark(limits Limits) Point {
	point := Point{Recipe: p.String(), Setting: p.setting(), Before: p.before.figures(), After: p.after.figures()}
	point.Workload, point.Concurrency = p.workload(), p.Conc
	switch {
	case p.isMissing():
		point.Lack = Missing
	case p.after == nil:
	case p.after.Value == 0:
		point.Lack = NoThroughput
	case p.after.Failed > limits.Errors+tolerance && (p.before == nil || p.after.Failed > p.before.Failed):
		point.Lack = FailedRequests
	}
	return point
}

// eval measures a fall against the standard error of the difference, where both sides have one.
func (p pair) eval(baseline []Row, limits Limits) Eval {
	if p.before == nil {
		p.before = lowestScore(baseline, p.Row)
	}
	e := Eval{Recipe: p.String(), Setting: p.setting(), Before: p.before.score(), After: p.after.score()}
	if p.isMissing() {
		e.Lack = Missing
	}
	if e.Before == nil || e.After == nil {
		return e
	}
	noise := 0.0
	if e.Before.Error > 0 && e.After.Error > 0 {
		noise = math.Hypot(e.Before.Error, e.After.Error)
	}
	fall := e.Before.Value - e.After.Value
	e.Regressed = 100*fall >= limits.Accuracy-tolerance && fall >= standardErrors*noise-tolerance
	return e
}

// lowestScore stands in for an eval's own pair: accuracy hardly depends on the concurrency.
func lowestScore(baseline []Row, eval Row) *Row {
	alike := lists.Where(baseline, func(r Row) bool { return r.RecipeID == eval.RecipeID && r.Task == eval.Task })
	if len(alike) == 0 {
		return nil
	}
	return new(slices.MinFunc(alike, func(a, b Row) int { return cmp.Compare(a.Value, b.Value) }))
}
