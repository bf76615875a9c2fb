package results

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/imagebump/imagebump/internal/base/lists"
)

// A Move is one key's change of image.
type Move struct{ Key, From, To string }

// Select returns the usable rows that were measured on the image that image
// names for their recipe's move, each point once. An eval names no image, so it
// goes with the benchmarks of its recipe.
func Select(rows []Row, moves []Move, image func(Move) string, same func(a, b string) bool) (selected []Row) {
	owners, benchmarked, measured := map[Recipe][]Move{}, map[Recipe]bool{}, map[Recipe]bool{}
	for _, row := range lists.Where(rows, func(row Row) bool { return row.Task == "" }) {
		if owners[row.Recipe] == nil {
			owners[row.Recipe], benchmarked[row.forEvals()] = likeliest(moves, row.Recipe), true
		}
		if m, found := lists.Find(owners[row.Recipe], func(m Move) bool { return same(row.Image, image(m)) }); found && row.Value > 0 {
			row.Image, measured[row.forEvals()] = image(m), true
			selected = append(selected, row)
		}
	}
	for _, row := range lists.Where(rows, func(row Row) bool { return row.Task != "" && row.Value > 0 }) {
		if recipe := row.forEvals(); measured[recipe] || !benchmarked[recipe] && slices.ContainsFunc(slices.Collect(maps.Keys(measured)), recipe.couldBe) {
			selected = append(selected, row)
		}
	}
	return distinct(selected)
}

// forEvals drops what the row of an eval may not say.
func (r Recipe) forEvals() Recipe {
	r.Disagg, r.Agentic = false, false
	return r
}

// likeliest returns the moves whose keys are most like a recipe's name.
func likeliest(moves []Move, r Recipe) (best []Move) {
	most, parts := math.MinInt, r.parts()
	for _, m := range moves {
		likeness := 0
		has := func(part string) bool { return strings.Contains("-"+strings.ToLower(m.Key)+"-", "-"+part+"-") }
		for _, part := range parts {
			if has(part) {
				likeness++
			}
		}
		for _, kind := range []string{"mtp", "agentic", "disagg"} {
			if has(kind) && !slices.Contains(parts, kind) && !strings.Contains(r.Framework, kind) && (kind != "mtp" || r.Speculation == "") {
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
	return Row{Recipe: r.Recipe, Setting: r.Setting, Conc: r.Conc, Task: r.Task}
}

func byPoint(a, b Row) int {
	return cmp.Or(cmp.Compare(a.String(), b.String()), cmp.Compare(a.Task, b.Task), cmp.Compare(a.Setting, b.Setting), cmp.Compare(a.Conc, b.Conc))
}

// distinct gives a point that was measured several times its median, and so one vote.
func distinct(rows []Row) []Row {
	slices.SortStableFunc(rows, byPoint)
	return lists.Map(lists.Runs(rows, func(a, b Row) bool { return a.point() == b.point() }), func(repeats []Row) Row {
		middle := func(figure func(Row) float64) float64 {
			rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.6g", median(lists.Map(repeats, figure))), 64) // More would only fill the marker.
			return rounded
		}
		row := repeats[0]
		row.Value, row.TPOT, row.Error = middle(func(r Row) float64 { return r.Value }), middle(func(r Row) float64 { return r.TPOT }), middle(func(r Row) float64 { return r.Error })
		return row
	})
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// Missing returns the rows of the recipes that a baseline lacks so far.
func Missing(rows, baseline []Row) []Row {
	known := map[Recipe]bool{}
	for _, row := range baseline {
		known[row.Recipe] = true
	}
	return lists.Where(rows, func(row Row) bool { return !known[row.Recipe] })
}

// couldBe reports whether a recipe agrees with another in all that it states.
func (r Recipe) couldBe(other Recipe) bool {
	return !slices.ContainsFunc(r.parts(), func(part string) bool { return !slices.Contains(other.parts(), part) })
}
