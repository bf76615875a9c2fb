package render

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
)

// What a report may take, unless --verbose asks for all. One of recipes lists many pull requests.
const mostLines, mostPlainLines = 100, 50

// fitted folds an outline step by step, the least urgent first, until its table is short enough.
func fitted(p Printer, o outline) string {
	folds := []func(section) section{countIdle, joinGroups, keep(12), keep(6), keep(3), keep(1)}
	shown := asTable(p, o)
	for i := 0; i < len(folds) && strings.Count(shown, "\n") > o.room; i++ {
		if o.sections = lists.Map(o.sections, folds[i]); i == 0 {
			o.footer = append(o.footer, "This is folded to fit. --verbose lists everything.")
		}
		shown = asTable(p, o)
	}
	return shown
}

// countIdle only counts what is current, or waits to be opted in.
func countIdle(s section) section {
	s.groups = lists.Map(s.groups, func(g group) group {
		if g.badge == string(reason.OptIn) || g.badge == string(reason.UpToDate) {
			g.name, g.rows = fmt.Sprintf("%d:", len(g.rows)), nil
		}
		return g
	})
	return s
}

// joinGroups names those that wait or are held for one reason in one paragraph.
func joinGroups(s section) section {
	var joined []group
	for _, g := range s.groups {
		if g.topic == "" || len(g.rows) == 0 {
			joined = append(joined, g)
			continue
		}
		i := slices.IndexFunc(joined, func(other group) bool { return other.topic == g.topic && other.names != nil })
		if i < 0 {
			i, joined = len(joined), append(joined, group{badge: g.badge, tone: g.tone, topic: g.topic, note: g.summary})
		}
		if g.name != "" {
			joined[i].names = append(joined[i].names, g.name)
		} else {
			joined[i].names = append(joined[i].names, lists.Map(g.rows, func(r row) string { return r.key })...)
		}
	}
	s.groups = joined
	return s
}

// keep shortens each list to its first items.
func keep(most int) func(section) section {
	return func(s section) section {
		s.groups = lists.Map(s.groups, func(g group) group {
			g.more += max(len(g.rows)-most, 0) + max(len(g.names)-most, 0)
			g.rows, g.names = lists.First(g.rows, most), lists.First(g.names, most)
			return g
		})
		return s
	}
}

var longHash = regexp.MustCompile(`\b([0-9a-f]{12})[0-9a-f]{28,}\b`)

// abridged keeps a terminal from wrapping a word within its hash.
func abridged(word string) string { return longHash.ReplaceAllString(word, "$1…") }
