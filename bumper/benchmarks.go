package bumper

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/inferencex"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo"
	"github.com/imagebump/imagebump/internal/repo/launch"
)

// Model returns the prefix of a recipe's model, or "" for a key that the tree lacks.
func (t *Tree) Model(key string) string { return cmp.Or(t.byKey[key], &repo.Pin{}).Model }

// Points returns how many benchmark points a sweep of a recipe measures.
func (t *Tree) Points(key string) int { return cmp.Or(t.byKey[key], &repo.Pin{}).Points }

// Passes reports whether a pin's launch files give the engine a flag.
func (t *Tree) Passes(key, flag string) bool {
	p := t.byKey[key]
	return p != nil && slices.ContainsFunc(p.Launches(), func(l *launch.Launch) bool { return l.Passes(strings.ReplaceAll(flag, "_", "-")) })
}

var pullLink = regexp.MustCompile(`/pulls?/(\d{1,9})\b`)

// SweptIn returns the pull requests that the changelog names for one of the keys, the last entry's first.
func (t *Tree) SweptIn(keys []string) (numbers []int) {
	for _, entry := range slices.Backward(t.entries()) {
		if m := pullLink.FindStringSubmatch(entry.Link.Text); m != nil && slices.ContainsFunc(keys, entry.Names) {
			number, _ := strconv.Atoi(m[1]) // The pattern has checked it.
			numbers = lists.Add(numbers, number)
		}
	}
	return numbers
}

// readEntries returns none for a changelog that cannot be read, which other commands report.
func (t *Tree) readEntries() []inferencex.Listed {
	log, err := t.changelog()
	if err != nil {
		return nil
	}
	entries, _ := inferencex.ReadEntries(log.Path, log.Data)
	return entries
}

// Swept returns the recipes that a later state of the tree moves, or names in new changelog entries.
func (t *Tree) Swept(later *Tree) (targets []bump.Target) {
	added := later.entries()[min(len(t.entries()), len(later.entries())):]
	for _, p := range later.pins {
		old := cmp.Or(t.byKey[p.Key], p)
		if !old.Image.Same(p.Image) || slices.ContainsFunc(added, func(e inferencex.Listed) bool { return e.Names(p.Key) }) {
			targets = append(targets, bump.Target{Key: p.Key, SKU: p.SKU, From: old.Image.String(), To: p.Image.String()})
		}
	}
	return targets
}
