package repo

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/text"
)

// A Filter selects recipes by key. All of its terms must match.
type Filter struct {
	terms []*regexp.Regexp
	Named []string // Whole keys, which are included whatever their kind.
}

// NewFilter needs the keys, since a term that is a whole key means that one alone.
func NewFilter(terms, keys []string) Filter {
	var f Filter
	for term := range strings.FieldsSeq(strings.Join(terms, " ")) {
		var alternatives []string
		for word := range strings.SplitSeq(term, ",") {
			if i := slices.IndexFunc(keys, func(key string) bool { return strings.EqualFold(key, word) }); i >= 0 {
				f.Named = append(f.Named, keys[i])
				alternatives = append(alternatives, "^"+globPattern(word)+"$")
			} else {
				alternatives = append(alternatives, "(^|[-/:])"+globPattern(strings.TrimSuffix(word, "/"))+"([-/:]|$)")
			}
		}
		f.terms = append(f.terms, regexp.MustCompile("(?i)"+strings.Join(alternatives, "|")))
	}
	return f
}

// Matches reports whether the filter selects a key.
func (f Filter) Matches(key string) bool {
	return !slices.ContainsFunc(f.terms, func(term *regexp.Regexp) bool { return !term.MatchString(key) })
}

func globPattern(glob string) string {
	return strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(glob, "?")), `\*`, ".*")
}

// NoMatch names the keys whose parts come closest to the terms.
func NoMatch(what string, terms, keys []string) error {
	distance := make(map[string]int, len(keys))
	for _, key := range keys {
		parts := append(strings.Split(key, "-"), key)
		for _, term := range terms {
			word, _, _ := strings.Cut(strings.ReplaceAll(term, "*", ""), ",")
			distance[key] += text.Distance(word, text.Nearest(word, parts, 1)[0])
		}
	}
	near := slices.Clone(keys)
	slices.SortStableFunc(near, func(a, b string) int { return distance[a] - distance[b] })
	return fmt.Errorf("no %s matches %q; the nearest keys are %s", what, strings.Join(terms, " "), strings.Join(near[:min(3, len(near))], ", "))
}
