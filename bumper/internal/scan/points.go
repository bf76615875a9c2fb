package scan

import (
	"strconv"

	"github.com/imagebump/imagebump/internal/base/yamlfile"
)

// sweepSize counts a recipe's benchmark points, and the jobs that measure them.
// A multi-node job measures all concurrencies of its row.
func sweepSize(body *yamlfile.Node, multinode bool) (points, jobs int) {
	for _, space := range body.Find("search-space") {
		for _, row := range space.List() {
			points, jobs = points+concurrencies(row), jobs+1
		}
	}
	if multinode {
		return points, jobs
	}
	return points, points
}

// concurrencies counts a list, or a range that doubles and always has its end.
func concurrencies(row *yamlfile.Node) int {
	if list := row.Get("conc-list"); list != nil {
		return len(list.List())
	}
	start, _ := strconv.ParseInt(row.Get("conc-start").Text(), 10, 32) // What is no number counts as one point.
	end, _ := strconv.ParseInt(row.Get("conc-end").Text(), 10, 32)
	count := 1
	for conc := start; conc > 0 && conc < end; conc *= 2 {
		count++
	}
	return count
}
