package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/job"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/text"
)

// preflight sums up what only the JSON, explain and the pull requests say in full.
func preflight(r job.Result, verbose bool) (lines []string) {
	var repaired, graduates, returners int
	var repairs, unchecked, partly []string
	for _, recipe := range r.Recipes {
		details := r.Details[recipe.Key]
		if len(details.Repairs) > 0 {
			repaired, repairs = repaired+1, lists.Add(repairs, details.Repairs...)
		}
		if details.Release != "" && recipe.Reason == string(reason.CustomBuild) {
			returners++
		} else if details.Release != "" && recipe.Reason != string(reason.Graduated) {
			graduates++
		}
		switch {
		case recipe.Status != bumper.StatusUpdate || details.Preflight == "":
		case r.SourceOff || details.Unchecked || details.Coverage == "none":
			unchecked = append(unchecked, recipe.Key)
		case details.Coverage == "partial":
			partly = append(partly, recipe.Key)
		}
	}
	if repaired > 0 {
		lines = append(lines, fmt.Sprintf("Repaired in the launch files of %s: %s.", text.Count(repaired, "pin"), few(repairs, verbose)))
	}
	if len(unchecked) > 0 && r.SourceOff {
		lines = append(lines, "Flags not checked: reading the engines' source is off.")
	} else if len(unchecked) > 0 {
		lines = append(lines, fmt.Sprintf("Flags not checked: for %s. imagebump explain KEY says why.", updates(unchecked, verbose)))
	}
	if len(partly) > 0 {
		lines = append(lines, fmt.Sprintf("Launch only partly read: for %s. imagebump lint shows the gaps.", updates(partly, verbose)))
	}
	if returners > 0 {
		lines = append(lines, fmt.Sprintf("A release could replace: %s. imagebump explain KEY names it.", text.Count(returners, "custom build")))
	}
	if left := bumper.LeftOut(r.Recipes); left.EN != "" {
		lines = append(lines, left.EN)
	}
	if graduates > 0 {
		lines = append(lines, fmt.Sprintf("Already in a release: %s. `nightlies: graduate` in the config moves them there.", text.Count(graduates, "nightly pin")))
	}
	return lines
}

// updates counts some keys, and names the first few or all.
func updates(keys []string, all bool) string {
	return fmt.Sprintf("%s (%s)", text.Count(len(keys), "update"), few(keys, all))
}

func few(names []string, all bool) string {
	const most = 3
	if !all && len(names) > most {
		names = slices.Concat(names[:most], []string{"--verbose names the rest"})
	}
	return strings.Join(names, ", ")
}
