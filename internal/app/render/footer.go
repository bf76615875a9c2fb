package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/app/job"
	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/text"
)

// withoutFloating counts the floating pins in one line for each engine.
func withoutFloating(r job.Result) (rest []bumper.Result, lines []string) {
	counts := map[string]int{}
	for _, p := range r.Recipes {
		if p.Reason == bumper.ReasonFloatingTag && !p.Missing {
			counts[r.Details[p.Key].Engine]++
		} else {
			rest = append(rest, p)
		}
	}
	for _, engine := range slices.Sorted(maps.Keys(counts)) {
		lines = append(lines, fmt.Sprintf("Floating: %s. To pin: imagebump bump %s latest --override-pins", text.Count(counts[engine], "pin"), engine))
	}
	return rest, lines
}

func untracked(result job.Result) []string {
	recipes := result.Recipes
	var repositories []string
	count := 0
	for _, r := range recipes {
		if r.Status == bumper.StatusSkipped {
			count, repositories = count+1, lists.Add(repositories, r.Repository())
		}
	}
	if count == 0 {
		return nil
	}
	return []string{fmt.Sprintf("Untracked: %s on %s. --verbose lists them; `images` in the config tracks them.",
		text.Count(count, result.Noun()), strings.Join(repositories, ", "))}
}

// idle says why the recipes that a run does not list stay as they are.
func idle(r job.Result) (lines []string) {
	if len(r.PullRequests) == 0 && r.Count(bumper.StatusUnknown) == 0 {
		lines = append(lines, "Nothing to do: no "+r.Noun()+" has an update in scope, and no pull request of ours is open.")
	}
	counts := map[string]int{}
	for _, recipe := range r.Recipes {
		if recipe.Status == bumper.StatusHeld {
			counts[recipe.Reason]++
		}
	}
	var parts []string
	for _, reason := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[reason], reason))
	}
	if len(parts) > 0 {
		lines = append(lines, "Held: "+strings.Join(parts, ", ")+". --verbose gives each "+r.Noun()+"'s reason.")
	}
	return lines
}
