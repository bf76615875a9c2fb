package lint

import (
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/repo/site"
)

var ignoreComment = regexp.MustCompile(`(?i)#.*\bimagebump:\s*ignore\s+([\w, -]+)`)

// isIgnored reports whether `# imagebump: ignore RULE` stands on a diagnostic's line, or on a line of its own above.
// A command that is continued with backslashes can have no comment inside, so one above its first line counts.
func isIgnored(rule reason.Code, at site.Site) bool {
	file := at.File
	if file == nil {
		return false
	}
	ignores := func(line string) bool {
		if !strings.Contains(line, "#") { // Far quicker than the pattern.
			return false
		}
		comment := ignoreComment.FindStringSubmatch(line)
		return comment != nil && slices.Contains(strings.Fields(strings.ReplaceAll(comment[1], ",", " ")), string(rule))
	}
	above := at.Line - 1
	for strings.HasSuffix(file.Text(above), `\`) {
		above--
	}
	return ignores(file.Text(at.Line)) || strings.HasPrefix(strings.TrimSpace(file.Text(above)), "#") && ignores(file.Text(above))
}
