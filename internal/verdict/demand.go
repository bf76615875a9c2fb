package verdict

import (
	"encoding/json"
	"regexp"
	"slices"

	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/lists"
)

// Baseline returns the rows of an earlier sweep that bear on the moves. That sweep
// may have measured other recipes too, and points that have since been retired.
func Baseline(earlier, after []Row, moves []Move) (rows []Row) {
	measured := map[RecipeID]bool{}
	for _, row := range after {
		measured[row.RecipeID], measured[row.forEvals()] = true, true
	}
	for _, row := range lists.Where(earlier, Row.hasFigure) {
		owners := lists.Where(moves, row.isOf)
		if len(owners) == 0 && measured[row.RecipeID] {
			owners = likeliest(moves, row.RecipeID)
		}
		if len(owners) > 0 {
			row.Retired = !slices.ContainsFunc(owners, func(m Move) bool { return m.asksFor(row) })
			rows = append(rows, row)
		}
	}
	return rows
}

// Unserved returns the keys of the moves that a baseline has no benchmark for.
func Unserved(moves []Move, baseline []Row) (keys []string) {
	for _, m := range moves {
		serves := func(row Row) bool {
			return !row.IsEval() && slices.ContainsFunc(likeliest(moves, row.RecipeID), func(owner Move) bool { return owner.Key == m.Key })
		}
		if !slices.ContainsFunc(baseline, serves) {
			keys = append(keys, m.Key)
		}
	}
	return keys
}

// isOf goes by what a move's recipe states, and failing that by its key.
func (r RecipeID) isOf(m Move) bool {
	if m.Demands == nil {
		return !slices.ContainsFunc(r.parts(), func(part string) bool { return !m.has(part) && part != m.SKU })
	}
	agree := func(a, b string) bool { return a == b || a == "" || b == "" }
	return slices.ContainsFunc(m.Demands, func(d bump.Demand) bool {
		asked := rowOf(d)
		return agree(r.Model, asked.Model) && agree(r.Precision, asked.Precision) && agree(r.SKU, m.SKU) &&
			agree(r.Framework, asked.Framework) && r.Speculation == asked.Speculation && (d.Agentic || !r.Agentic)
	})
}

// asksFor says yes unless the recipe proves otherwise, since a no hides a missing point.
func (m Move) asksFor(row Row) bool {
	demands := lists.Where(m.Demands, func(d bump.Demand) bool {
		return rowOf(d).Speculation == row.Speculation && (d.Agentic == row.Agentic || row.IsEval())
	})
	if len(demands) == 0 { // The row is the move's own, so its recipe spells these otherwise.
		demands = m.Demands
	}
	return demands == nil || slices.ContainsFunc(demands, func(d bump.Demand) bool {
		asked := rowOf(d)
		agree := func(words *regexp.Regexp) bool {
			ours, theirs := words.FindAllString(asked.Setting, -1), words.FindAllString(row.Setting, -1)
			return slices.Equal(ours, theirs)
		}
		statesSizes := d.Fields["tp"] != "" || d.Fields["decode_tp"] != ""
		statesLengths := d.Fields["isl"] != "" && lengths.MatchString(row.Setting)
		switch {
		case len(d.Concurrencies) > 0 && row.Conc > 0 && !slices.Contains(d.Concurrencies, row.Conc):
			return false
		case statesSizes && !agree(sizes):
			return false
		case row.IsEval(): // Its row names no workload.
			return true
		case d.Fields["kv_offloading"] != "" && !agree(offloading):
			return false
		}
		return !statesLengths || agree(lengths)
	})
}

// The words of a setting that a search space spells too.
var (
	lengths    = regexp.MustCompile(`\S*→\S*`)
	sizes      = regexp.MustCompile(`\b(prefill|decode|dpa|tp\d+|ep\d+)\b|×\d+`)
	offloading = regexp.MustCompile(`offload-\S+`)
)

// rowOf returns the row that a demand would yield, without its figures.
func rowOf(d bump.Demand) Row {
	f := fields{}
	for name, value := range d.Fields {
		f[name], _ = json.Marshal(value) // A string cannot fail.
	}
	return f.row()
}

// Better returns the fresh evidence, with the kept one's rows where it has lost them.
func Better(kept, fresh Evidence, moves []Move) *Evidence {
	kept.Before = Baseline(kept.Before, kept.After, moves) // An earlier edition has other recipes' rows too.
	switch {
	case len(fresh.After) == 0 && len(kept.After) > 0:
		return &kept
	case len(MissingRows(kept.Before, fresh.Before)) > 0:
		fresh.Before, fresh.Baselines, fresh.Published = kept.Before, kept.Baselines, kept.Published
	}
	return &fresh
}
