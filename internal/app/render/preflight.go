package render

import (
	"fmt"
	"slices"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/app/job"
	"github.com/imagebump/imagebump/internal/base/text"
)

// preflight sums up what only the JSON, explain and the pull requests say in full.
func preflight(r job.Result) (lines []string) {
	var renamed, graduates, unchecked int
	for _, recipe := range r.Recipes {
		details := r.Details[recipe.Key]
		if slices.ContainsFunc(details.Notes, func(n bumper.Note) bool { return n.Kind == bumper.NoteRenamed }) {
			renamed++
		}
		if details.Release != "" && recipe.Reason != bumper.ReasonGraduated {
			graduates++
		}
		if details.Unchecked && recipe.Status == bumper.StatusUpdate {
			unchecked++
		}
	}
	if renamed > 0 {
		lines = append(lines, fmt.Sprintf("Flags renamed: in the launch files of %s. imagebump explain KEY shows which.", text.Count(renamed, "pin")))
	}
	if unchecked > 0 {
		lines = append(lines, fmt.Sprintf("Flags not checked: for %s. imagebump explain KEY says why.", text.Count(unchecked, "update")))
	}
	if graduates > 0 {
		lines = append(lines, fmt.Sprintf("Already in a release: %s. `nightlies: graduate` in the config moves them there.", text.Count(graduates, "nightly pin")))
	}
	return lines
}
