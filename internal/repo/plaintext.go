package repo

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/imagebump/imagebump/internal/repo/site"
)

var (
	templateComment = regexp.MustCompile(`(?s)\{\{-?\s*/\*.*?\*/\s*-?\}\}|\{#.*?#\}`)
	unitComment     = regexp.MustCompile(`(?m)^[ \t\x{feff}]*;.*`)
	jsonComment     = regexp.MustCompile(`(?m)(?:^|[\s\x{feff}])(?://.*|/\*(?s:.*?)\*/)`)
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

func textOf(file *site.File, kind syntax) passage {
	p := newPassage(string(file.Data), file.At)
	if comment := map[syntax]*regexp.Regexp{asYAML: templateComment, asJSON: jsonComment, asHCL: jsonComment, asText: unitComment}[kind]; comment != nil {
		p.text = comment.ReplaceAllStringFunc(p.text, blank)
	}
	return p
}

// findInText reads a file that is no YAML.
func (s *Scanner) findInText(name string, data []byte, kind syntax) (found []finding) {
	file := &site.File{Path: name, Data: data}
	file.Verify = func(changed []byte, edits []site.Edit) error {
		return verifyText(found, s.findInText(name, changed, kind), edits)
	}
	p := textOf(file, kind)
	if kind == onlyMarks {
		if slices.Contains([]string{".md", ".markdown", ".mdx", ".rst"}, path.Ext(name)) && !strings.Contains(p.raw, "<!-- imagebump:") { // Markdown quotes the other comments.
			return nil
		}
		return p.marked(s.Products)
	}
	set := sync.OnceValue(func() variables { return s.overridden(name, p.variablesOf(name, kind)) })
	found = slices.Concat(p.all(s.Products, set), s.usedByOthers(file, set), p.withoutLocal(set().siblings(s.Products)))
	if kind == asHCL {
		found = append(found, p.parameters(s.Products)...)
	}
	slices.SortStableFunc(found, func(a, b finding) int { return a.sites[0].Offset - b.sites[0].Offset })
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
