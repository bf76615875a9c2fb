package verdict

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/lists"
)

// A Move is one key's change of image.
type Move struct {
	Key, SKU, From, To string
	// Demands are what its recipe asks a sweep to measure. Nil if that is not known.
	Demands []bump.Demand
}

// has reports whether a word is a part of the move's key.
func (m Move) has(word string) bool {
	return strings.Contains("-"+strings.ToLower(m.Key)+"-", "-"+word+"-")
}

// A Side says which of two sweeps some rows are from.
type Side struct {
	Image func(Move) string
	// LoneEvals count though no benchmark beside them proves their image.
	LoneEvals bool
}

// Select returns the rows that were measured on a side's image, each point once.
// An eval names no image, so it goes with the benchmarks of its recipe.
func Select(rows []Row, moves []Move, side Side, same func(a, b string) bool) (selected []Row) {
	owners := map[RecipeID][]Move{}
	benchmarked, onImage := map[RecipeID]bool{}, map[RecipeID]bool{}
	for _, row := range lists.Where(rows, func(row Row) bool { return !row.IsEval() }) {
		if owners[row.RecipeID] == nil {
			owners[row.RecipeID] = likeliest(moves, row.RecipeID)
		}
		benchmarked[row.forEvals()] = true
		if m, found := lists.Find(owners[row.RecipeID], func(m Move) bool { return same(row.Image, side.Image(m)) }); found {
			row.Image, onImage[row.forEvals()] = side.Image(m), true
			selected = append(selected, row)
		}
	}
	counts := func(recipe RecipeID) bool {
		switch {
		case benchmarked[recipe]:
			return onImage[recipe]
		case slices.ContainsFunc(slices.Collect(maps.Keys(onImage)), recipe.couldBe):
			return true
		}
		return side.LoneEvals && (len(benchmarked) == 0 || slices.ContainsFunc(moves, recipe.isOf))
	}
	for _, row := range rows {
		if row.IsEval() && row.Value != noScore && counts(row.forEvals()) {
			selected = append(selected, row)
		}
	}
	return distinct(selected)
}

// forEvals drops what the row of an eval may not say.
func (r RecipeID) forEvals() RecipeID {
	r.Disagg, r.Agentic = false, false
	return r
}

// likeliest returns the moves whose keys are most like a recipe's name.
func likeliest(moves []Move, r RecipeID) (best []Move) {
	most, parts := math.MinInt, r.parts()
	for _, m := range moves {
		likeness := 0
		for _, part := range parts {
			if m.has(part) {
				likeness++
			}
		}
		for _, kind := range []string{"mtp", "agentic", "disagg"} {
			if m.has(kind) && !slices.Contains(parts, kind) && !strings.Contains(r.Framework, kind) && (kind != "mtp" || r.Speculation == "") {
				likeness--
			}
		}
		if likeness > most {
			most, best = likeness, nil
		}
		if likeness == most {
			best = append(best, m)
		}
	}
	return best
}

// point is a row without what was measured.
func (r Row) point() Row {
	return Row{RecipeID: r.RecipeID, Setting: r.Setting, Conc: r.Conc, Task: r.Task}
}

func byPoint(a, b Row) int {
	return cmp.Or(cmp.Compare(a.String(), b.String()), cmp.Compare(a.Task, b.Task), cmp.Compare(a.Setting, b.Setting), cmp.Compare(a.Conc, b.Conc))
}

// distinct gives a point that was measured several times its median, and so one vote.
func distinct(rows []Row) []Row {
	slices.SortStableFunc(rows, byPoint)
	return lists.Map(lists.Runs(rows, func(a, b Row) bool { return a.point() == b.point() }), func(repeats []Row) Row {
		if measured := lists.Where(repeats, Row.hasFigure); len(measured) > 0 { // A job that was run again counts as it ended.
			repeats = measured
		}
		middle := func(figure func(Row) float64) float64 {
			rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.6g", median(lists.Map(repeats, figure))), 64) // More would only fill the marker.
			return rounded
		}
		row := repeats[0]
		row.Value = middle(func(r Row) float64 { return r.Value })
		row.TPOT = middle(func(r Row) float64 { return r.TPOT })
		row.Tail = middle(func(r Row) float64 { return r.Tail })
		row.FirstToken = middle(func(r Row) float64 { return r.FirstToken })
		row.Error = middle(func(r Row) float64 { return r.Error })
		row.Failed = middle(func(r Row) float64 { return r.Failed })
		return row
	})
}

func (r Row) hasFigure() bool { return r.IsEval() || r.Value > 0 }

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// MissingRows returns the rows that a baseline has nothing for so far: no benchmark
// of their recipe, or for an eval no eval.
func MissingRows(rows, baseline []Row) []Row {
	type kind struct {
		recipe RecipeID
		isEval bool
	}
	known := map[kind]bool{}
	for _, row := range baseline {
		known[kind{row.RecipeID, row.IsEval()}] = true
	}
	return lists.Where(rows, func(row Row) bool { return !known[kind{row.RecipeID, row.IsEval()}] })
}

// couldBe reports whether a recipe agrees with another in all that it states.
func (r RecipeID) couldBe(other RecipeID) bool {
	return !slices.ContainsFunc(r.parts(), func(part string) bool { return !slices.Contains(other.parts(), part) })
}
