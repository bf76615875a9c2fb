package text

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/bmatcuk/doublestar/v4"
)

// Nearest returns up to limit of the choices, the closest to word first.
func Nearest(word string, choices []string, limit int) []string {
	distance := make(map[string]int, len(choices))
	for _, choice := range choices {
		distance[choice] = Distance(word, choice)
	}
	sorted := slices.SortedFunc(slices.Values(choices), func(a, b string) int {
		return cmp.Or(cmp.Compare(distance[a], distance[b]), cmp.Compare(a, b))
	})
	sorted = slices.Compact(sorted)
	return sorted[:min(limit, len(sorted))]
}

// DidYouMean ends an error about a word that is not among the choices: it names the
// likely one, or all of them when none is close.
func DidYouMean(word string, choices []string) string {
	for _, near := range Nearest(word, choices, 1) {
		if Distance(word, near) <= max(2, len(near)/3) {
			return `did you mean "` + near + `"?`
		}
	}
	return "use one of " + strings.Join(choices, ", ")
}

// Distance counts the edits between two words, whatever their letter case.
func Distance(a, b string) int {
	const longest = 128 // The comparison is quadratic, and no name is longer.
	a, b = a[:min(len(a), longest)], b[:min(len(b), longest)]
	return levenshtein.ComputeDistance(strings.ToLower(a), strings.ToLower(b))
}

// Matches reports whether a name fits a pattern in the dialect of the paths' patterns.
// A name has no folders, so * also takes a slash. A malformed pattern matches nothing.
func Matches(pattern, name string) bool {
	flat := strings.NewReplacer("/", "\x00")
	matched, _ := doublestar.Match(flat.Replace(pattern), flat.Replace(name))
	return matched
}
