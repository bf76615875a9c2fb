package yaml

import (
	"regexp"
	"strings"
)

// lookAlikes are slips that an editor hides, and that a parser describes badly.
var lookAlikes = []struct {
	pattern *regexp.Regexp
	cause   string
}{
	{regexp.MustCompile(`(?m)^ *\t[ \t]*[^\s#]`), "the line is indented with a tab; use spaces"},
	{regexp.MustCompile(`(?m)^[ -]*([\w.-]+:)?[\x{a0}\x{3000}]`), "the line has a no-break or full-width space; use a plain one"},
	{regexp.MustCompile(`(?m)^[ -]*[\w.-]+：`), "the key ends in a full-width colon; use a plain colon and a space"},
	{regexp.MustCompile("(?m)^```"), "the line is a Markdown fence; remove it"},
}

// lookAlike names a slip in text that does not parse, and its line from 0.
func lookAlike(source string) (line int, cause string) {
	for _, slip := range lookAlikes {
		if at := slip.pattern.FindStringIndex(source); at != nil {
			return strings.Count(source[:at[0]], "\n"), slip.cause
		}
	}
	return 0, ""
}
