package repo

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/repo/site"
)

// A passage is text in which images may be named: a whole file, or one YAML value.
type passage struct {
	raw    string
	text   string // The same with its comments blanked.
	siteOf func(offset int, text string) site.Site
}

func newPassage(raw string, siteOf func(int, string) site.Site) passage {
	return passage{raw, blankComments(raw), siteOf}
}

// blankComments keeps every offset. Slurm's directives only look like comments.
func blankComments(raw string) string {
	var out strings.Builder
	for line := range strings.Lines(raw) {
		code := line[:commentStart(line)]
		rest := strings.TrimSuffix(line[len(code):], "\n")
		out.WriteString(code + strings.Repeat(" ", len(rest)) + line[len(code)+len(rest):])
	}
	return out.String()
}

func commentStart(line string) int {
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '"' || c == '\'':
			if i == 0 || !isWordByte(line[i-1]) { // Not the apostrophe of "it's".
				i += 1 + strings.IndexByte(line[i+1:], c)
			}
		case c != '#' || i == 0 && strings.HasPrefix(line, "#SBATCH"):
		case i == 0 || line[i-1] == ' ' || line[i-1] == '\t' || line[:i] == "\ufeff":
			return i
		}
	}
	return len(line)
}

func isWordByte(c byte) bool {
	return c == '_' || unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c))
}

// lineAround returns what stands before and after an offset on its line, within reason.
func (p passage) lineAround(offset int) (before, after string) {
	const reach = 400
	before, after = p.text[max(offset-reach, 0):offset], p.text[offset:min(offset+reach, len(p.text))]
	after, _, _ = strings.Cut(after, "\n")
	return before[strings.LastIndexByte(before, '\n')+1:], after
}

func submatch(pattern *regexp.Regexp, text string) string {
	if m := pattern.FindStringSubmatch(text); m != nil {
		return m[1]
	}
	return ""
}

// all finds the pins of a passage in each of their forms.
func (p passage) all(products engine.Products, set func() variables) []finding {
	return slices.Concat(p.references(products, set), p.marked(products), p.splitImages(products))
}
