// Package render shows results as a table for a terminal, as Markdown or as JSON.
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

// An outline is what the table and the Markdown both show.
type outline struct {
	headline string
	sections []section
	room     int      // The lines that its table may take.
	footer   []string // Each is a line, perhaps with lines of YAML below it.
}

type section struct {
	title  string
	groups []group
	folded bool // Markdown shows it on a click.
}

// A group is a pull request, or the recipes that share a reason.
type group struct {
	badge, name, url string
	tone             tone
	note             string
	rows             []row

	// Groups of one topic may be folded into one, which has the summary and their names.
	topic, summary string
	names          []string
	more           int // Rows or names that are left out.
}

type row struct{ key, from, to, note string }

type tone int

const (
	plain tone = iota
	good
	caution
	bad
)

func (o *outline) add(title string, groups ...group) {
	o.addSection(section{title: title, groups: groups})
}

func (o *outline) addFolded(title string, groups ...group) {
	o.addSection(section{title, groups, true})
}

func (o *outline) addSection(s section) {
	s.groups = lists.Where(s.groups, func(g group) bool { return len(g.rows) > 0 })
	if len(s.groups) > 0 {
		o.sections = append(o.sections, s)
	}
}

// A View says which command's result is shown.
type View int

// The views of a result.
const (
	Report View = iota // Every recipe.
	Run                // The pull requests, and what needs attention.
	Bump               // The recipes that were asked for.
	Opened             // What came of a bump whose plan was shown.
)

func outlineOf(p Printer, r job.Result, view View) outline {
	if view == Opened {
		return opened(r)
	}
	o := outline{headline: Total(r), room: mostLines}
	if r.Plain && view == Report {
		o.room = mostPlainLines
	}
	if r.Plain && view != Bump && !p.Verbose {
		r.Recipes, o.footer = withoutFloating(r)
	}
	if view != Bump {
		o.add("Dead pins: the image is gone from the registry", deadPins(r.Recipes)...)
	}
	o.add("Could not be looked up", byReason(r.Recipes, bumper.StatusUnknown)...)
	o.add(pullsTitle(r), pulls(r)...)
	if view == Bump && len(r.PullRequests) == 0 {
		o.add("Edits", families(r.Recipes)...)
	}
	if view == Run && !p.Verbose {
		o.footer = append(o.footer, idle(r)...)
	} else {
		held := r.Recipes
		if view == Report && !p.Verbose {
			held = lists.Where(held, func(r bumper.Result) bool { return r.Reason != string(reason.CustomBuild) })
			o.footer = append(o.footer, customBuilds(len(r.Recipes)-len(held), r.Noun())...)
		}
		o.addSection(section{"Held", byReason(held, bumper.StatusHeld), view != Bump})
		o.addFolded("Current", byReason(r.Recipes, bumper.StatusCurrent)...)
	}
	if p.Verbose {
		o.addFolded("Untracked", byReason(r.Recipes, bumper.StatusSkipped)...)
	} else if view == Report {
		o.footer = append(o.footer, untracked(r)...)
	}
	if view == Report {
		o.footer = append(o.footer, "Preset: "+r.Preset+". imagebump config shows the settings.")
	}
	o.footer = append(o.footer, preflight(r, p.Verbose)...)
	if r.Dashboard != "" {
		o.footer = append(o.footer, "Dashboard: "+r.Dashboard)
	}
	if view == Bump {
		o.footer = append(o.footer, cost(r)...)
	}
	return o
}

// customBuilds only counts them, since nothing is to be done about most.
func customBuilds(count int, noun string) []string {
	if count == 0 {
		return nil
	}
	return []string{"Held as custom-build: " + text.Count(count, noun) + ". --verbose lists them."}
}

// Total sums up the recipes in one line.
func Total(r job.Result) string {
	var parts []string
	for _, kind := range []struct {
		status bumper.Status
		words  string
	}{
		{bumper.StatusUpdate, "to update"}, {bumper.StatusCurrent, "current"}, {bumper.StatusHeld, "held"},
		{bumper.StatusSkipped, "untracked"}, {bumper.StatusUnknown, "unknown"},
	} {
		if n := r.Count(kind.status); n > 0 || kind.status == bumper.StatusUpdate {
			parts = append(parts, fmt.Sprintf("%d %s", n, kind.words))
		}
	}
	line := text.Count(len(r.Recipes), r.Noun()) + ": " + strings.Join(parts, ", ")
	if dead := r.DeadPins(); dead > 0 {
		line += "; " + text.Count(dead, "dead pin")
	}
	return line
}

// short drops the repository, which the key and the family imply, and most of a digest.
func short(image string) string {
	const digestShown = len("sha256:") + 12
	name, digest, pinned := strings.Cut(image, "@")
	if at := strings.LastIndex(name, ":"); at > strings.LastIndex(name, "/") {
		name = name[at+1:]
	}
	if pinned {
		name += "@" + digest[:min(len(digest), digestShown)]
	}
	return name
}

func move(key, from, to string) row {
	r := row{key: key, from: short(from), to: short(to)}
	if to != "" && strings.Split(from, ":")[0] != strings.Split(to, ":")[0] {
		r.to = to
	}
	return r
}

// deadPins groups them by what is to become of them.
func deadPins(recipes []bumper.Result) []group {
	dead := lists.Where(recipes, func(r bumper.Result) bool { return r.Missing })
	return lists.Map(lists.GroupBy(dead, func(r bumper.Result) string { return r.Reason }), func(alike []bumper.Result) group {
		why, rows := alike[0].Reason, lists.Map(alike, func(r bumper.Result) row { return row{key: r.Key, from: short(r.Current)} })
		return group{badge: string(alike[0].Status), note: why, tone: bad, topic: why, summary: why, rows: rows}
	})
}

func moveOf(r bumper.Result) row { return move(r.Key, r.Current, r.Target) }

// byReason groups the recipes of a status. What all of a group have to say is said once.
func byReason(recipes []bumper.Result, status bumper.Status) []group {
	members := map[string][]bumper.Result{}
	for _, r := range recipes {
		if r.Status == status {
			id := r.Reason + "\x00" + r.Message
			members[id] = append(members[id], r)
		}
	}
	var groups []group
	for _, id := range slices.Sorted(maps.Keys(members)) {
		first := members[id][0]
		g := group{badge: first.Reason, note: first.Message, tone: tones[status]}
		if status == bumper.StatusHeld {
			g.topic, g.summary = first.Reason, "imagebump explain KEY says why, and what to do"
		}
		g.rows = lists.Map(members[id], moveOf)
		groups = append(groups, g)
	}
	last := func(g group) int { return strings.Count(g.badge, string(reason.OptIn)) } // It is the longest, and the least urgent.
	slices.SortStableFunc(groups, func(a, b group) int { return last(a) - last(b) })
	return groups
}

var tones = map[bumper.Status]tone{bumper.StatusHeld: caution, bumper.StatusUnknown: bad, bumper.StatusCurrent: good}

func families(recipes []bumper.Result) []group {
	moving := lists.Where(recipes, func(r bumper.Result) bool { return r.Status == bumper.StatusUpdate })
	return lists.Map(lists.GroupBy(moving, func(r bumper.Result) string { return r.Family }), func(family []bumper.Result) group {
		return group{badge: "edit", name: family[0].Family, tone: good, rows: lists.Map(family, moveOf)}
	})
}
