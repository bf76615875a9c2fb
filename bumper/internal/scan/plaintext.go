package scan

import (
	"fmt"
	"regexp"
	"slices"
	"sync"

	"github.com/imagebump/imagebump/bumper/internal/pin"
	"github.com/imagebump/imagebump/bumper/internal/shell"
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
	file := textFile{&pin.File{Path: name, Data: data}}
	p := newPassage(string(data), file.site)
	if comment := map[format]*regexp.Regexp{asYAML: templateComment, asJSON: jsonComment}[kind]; comment != nil {
		p.text = comment.ReplaceAllStringFunc(p.text, blank)
	}
	variables := sync.OnceValue(func() map[string][]pin.Site {
		all := map[string][]pin.Site{}
		p.addVariables(all)
		return all
	})
	found := slices.Concat(p.references(s.Products, variables), p.marked(s.Products), p.splitImages(s.Products))
	slices.SortStableFunc(found, func(a, b finding) int { return a.sites[0].Offset - b.sites[0].Offset })

	script := sync.OnceValues(func() (*pin.Launch, shell.Script) { return scriptLaunch(file) })
	stages := sync.OnceValue(func() []stage { return stagesOf(file, p) })
	for i, f := range found {
		switch kind {
		case asScript, byShebang:
			found[i].launch, _ = script()
		case asDockerfile:
			found[i].launch = launchAt(stages(), f.offset)
		default:
		}
	}
	file.Verify = func(changed []byte, edits []pin.Edit) error {
		return verifyText(found, s.findInText(name, changed, kind), edits)
	}
	return found
}

// verifyText proves that a file has the same pins, and that each edit is read back as a part of one, or as its flag.
func verifyText(before, after []finding, edits []pin.Edit) error {
	texts, launches := map[int]string{}, map[*pin.Launch]bool{nil: true}
	for _, f := range after {
		for _, site := range f.sites {
			texts[site.Offset] = site.Text
		}
		if !launches[f.launch] {
			launches[f.launch] = true
			for _, flag := range f.launch.Flags {
				texts[flag.Offset] = flag.Text
			}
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
