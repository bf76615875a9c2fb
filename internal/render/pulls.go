package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/gitops"
	"github.com/imagebump/imagebump/internal/job"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/text"
	"github.com/imagebump/imagebump/internal/verdict"
)

func cost(r job.Result) []string {
	switch {
	case r.Sweeps() > 0 && r.Plain:
		return []string{text.Count(r.Sweeps(), "pull request") + "."}
	case r.Sweeps() == 1:
		return []string{"1 pull request, which is a GPU sweep."}
	case r.Sweeps() > 1:
		return []string{text.Count(r.Sweeps(), "pull request") + ", each of which is a GPU sweep."}
	case len(r.Files) > 0:
		return []string{text.Count(len(r.Files), "file") + " to edit in the work tree."}
	case r.Count(bumper.StatusCurrent) == len(r.Recipes):
		return []string{"Nothing to do: every " + r.Noun() + " is there already."}
	}
	return nil
}

func opened(r job.Result) outline {
	o := outline{headline: text.Count(r.Sweeps(), "pull request") + " opened"}
	var rows []row
	for _, pull := range r.PullRequests {
		rows = append(rows, row{key: pull.Family, note: cmp.Or(pull.Error, pull.URL, pull.Message)})
	}
	if len(r.Files) > 0 {
		o.headline = text.Count(len(r.Files), "file") + " edited"
	}
	for _, file := range r.Files {
		rows = append(rows, row{key: file.Path})
		if file.Changelog {
			o.footer = []string{"Once the pull request exists, put its URL in place of the new pr-link in " + file.Path + "."}
		}
	}
	o.add("", group{rows: rows})
	return o
}

// tallies spell each action as planned and as done, in the order of the title.
var tallies = []struct {
	action        gitops.Action
	planned, done string
}{
	{gitops.ActionOpen, "to open", "opened"},
	{gitops.ActionFinish, "to finish", "finished"},
	{gitops.ActionRebuild, "to rebuild", "rebuilt"},
	{gitops.ActionRelabel, "to relabel", "relabelled"},
	{gitops.ActionDiagnose, "to diagnose", "diagnosed"},
	{gitops.ActionRetry, "to retry", "retried"},
	{gitops.ActionReplace, "to replace", "replaced"},
	{gitops.ActionClose, "to close", "closed"},
	{gitops.ActionNone, "left alone", "left alone"},
	{gitops.ActionHold, "held", "held"},
	{gitops.ActionWait, "waiting", "waiting"},
}

func pullsTitle(r job.Result) string {
	counts, failed := map[gitops.Action]int{}, 0
	for _, o := range r.PullRequests {
		if o.Error != "" {
			failed++
		} else {
			counts[o.Action]++
		}
	}
	var parts []string
	for _, t := range tallies {
		words := t.planned
		if r.Applied {
			words = t.done
		}
		if counts[t.action] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[t.action], words))
		}
	}
	if failed > 0 {
		parts = append(parts, fmt.Sprintf("%d failed", failed))
	}
	return "Pull requests: " + strings.Join(parts, ", ")
}

// waitSummaries leave out what each waits for.
var waitSummaries = map[string]string{
	string(reason.Canary): "a canary goes first for their image and SKU", string(reason.SKULimit): "their SKU has its fill of pull requests (limits.per-sku)",
}

// pulls puts those on which something happens first.
func pulls(r job.Result) []group {
	recipes := map[string]bumper.Result{}
	for _, recipe := range r.Recipes {
		recipes[recipe.Key] = recipe
	}
	var active, idle []group
	for _, o := range r.PullRequests {
		g := group{badge: string(o.Action), name: o.Family, url: o.URL, note: o.Message, tone: good}
		for _, t := range o.Targets {
			g.rows = append(g.rows, move(t.Key, cmp.Or(recipes[t.Key].Current, t.From), t.To))
		}
		if len(g.rows) == 0 { // They were lost with its marker.
			g.name, g.rows = "", []row{{key: o.Branch}}
		}
		switch {
		case o.Error != "":
			g.note, g.tone = "failed: "+o.Error, bad
		case o.Action == gitops.ActionWait || o.Action == gitops.ActionHold:
			g.tone = caution
		case o.Action == gitops.ActionNone:
			g.tone = plain
		case o.Action == gitops.ActionOpen && o.Beside == "": // The rows say why.
			g.note = ""
		}
		if note := sweepNote(o); o.Error == "" && (o.Comparison != nil || o.Cause != "") {
			g.note += ". " + note
		} else if o.Error == "" {
			g.note = strings.TrimSpace(g.note + " " + note)
		}
		if o.ImageGone || o.Verdict == string(verdict.Regressed) {
			g.tone = bad
		}
		if o.Action == gitops.ActionWait && o.Error == "" {
			g.topic, g.summary = o.Reason, o.Message
			if o.WaitsFor != "" {
				g.summary = cmp.Or(waitSummaries[o.Reason], o.Reason)
			}
		}
		if o.Action == gitops.ActionWait {
			idle = append(idle, g)
		} else {
			active = append(active, g)
		}
	}
	return slices.Concat(active, idle, leftOut(r))
}

// leftOut accounts for the updates that no pull request has.
func leftOut(r job.Result) []group {
	covered := map[string]bool{}
	for _, o := range r.PullRequests {
		for _, key := range o.Keys {
			covered[key] = true
		}
	}
	g := group{badge: string(gitops.ActionWait), tone: caution, note: "its family's pull request was opened without it, or this image was declined for it"}
	for _, recipe := range r.Recipes {
		if recipe.Status == bumper.StatusUpdate && !covered[recipe.Key] && len(covered) > 0 {
			g.rows = append(g.rows, move(recipe.Key, recipe.Current, recipe.Target))
		}
	}
	return []group{g}
}
