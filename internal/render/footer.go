package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/job"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/text"
)

// withoutFloating counts the floating pins in one line for each engine.
func withoutFloating(r job.Result) (rest []bumper.Result, lines []string) {
	counts := map[string]int{}
	for _, p := range r.Recipes {
		if p.Reason == string(reason.FloatingTag) && !p.Missing {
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

// untracked has a line for each repository, the most used first, with the entry of the config that would track it.
func untracked(result job.Result) []string {
	const most = 8
	counts := map[string]int{}
	var entries, repositories []string
	for _, r := range lists.Where(result.Recipes, func(r bumper.Result) bool { return r.Status == bumper.StatusSkipped }) {
		entries, repositories = lists.Add(entries, r.Entry()), lists.Add(repositories, r.Repository())
		counts[r.Entry()]++
	}
	total := text.Count(result.Count(bumper.StatusSkipped), result.Noun())
	switch {
	case len(entries) == 0:
		return nil
	case !result.Plain:
		return []string{fmt.Sprintf("Untracked: %s on %s. --verbose lists them; `images` in the config tracks them.", total, strings.Join(repositories, ", "))}
	}
	slices.SortStableFunc(entries, func(a, b string) int { return counts[b] - counts[a] })
	lines := lists.Map(lists.First(entries, most), func(entry string) string { return fmt.Sprintf("- %s  # %d", entry, counts[entry]) })
	if len(entries) > most {
		lines = append(lines, fmt.Sprintf("# and %d more, which --verbose lists", len(entries)-most))
	}
	return []string{fmt.Sprintf("Untracked: %s. imagebump init tracks the engines among them, as these lines of the config would:\nimages:\n  %s", total, strings.Join(lines, "\n  "))}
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
