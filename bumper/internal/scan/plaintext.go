package scan

import (
	"fmt"
	"regexp"
	"slices"
	"sync"

	"github.com/imagebump/imagebump/bumper/internal/site"
)

var (
	templateComment = regexp.MustCompile(`(?s)\{\{-?\s*/\*.*?\*/\s*-?\}\}|\{#.*?#\}`)
	jsonComment     = regexp.MustCompile(`(?m)(?:^|\s)(?://.*|/\*(?s:.*?)\*/)`)
)

func blank(comment string) string {
	spaces := []byte(comment)
	for i, c := range spaces {
		if c != '\n' {
			spaces[i] = ' '
		}
	}
	return string(spaces)
}

// findInText reads a file that is no YAML.
func (s *Scanner) findInText(name string, data []byte, kind format) []finding {
	file := &site.File{Path: name, Data: data}
	p := newPassage(string(data), file.At)
	if comment := map[format]*regexp.Regexp{asYAML: templateComment, asJSON: jsonComment}[kind]; comment != nil {
		p.text = comment.ReplaceAllStringFunc(p.text, blank)
	}
	variables := sync.OnceValue(func() map[string][]site.Site {
		all := map[string][]site.Site{}
		p.addVariables(all)
		return all
	})
	found := slices.Concat(p.references(s.Products, variables), p.marked(s.Products), p.splitImages(s.Products))
	slices.SortStableFunc(found, func(a, b finding) int { return a.sites[0].Offset - b.sites[0].Offset })

	file.Verify = func(changed []byte, edits []site.Edit) error {
		return verifyText(found, s.findInText(name, changed, kind), edits)
	}
	return found
}

// verifyText proves that a file has the same pins, and that each edit is read back as a part of one.
func verifyText(before, after []finding, edits []site.Edit) error {
	texts := map[int]string{}
	for _, f := range after {
		for _, value := range f.sites {
			texts[value.Offset] = value.Text
		}
	}
	shift := 0
	for _, e := range edits {
		if len(before) != len(after) || texts[e.Offset+shift] != e.New {
			return fmt.Errorf("%s: cannot change %q to %q in place; change it by hand", e.Place(), e.Text, e.New)
		}
		shift += len(e.New) - len(e.Text)
	}
	return nil
}
