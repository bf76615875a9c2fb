package site

import (
	"bytes"
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

var needsNoQuotes = regexp.MustCompile(`^[\w./:,+=-]*$`)

// WaysToAdd returns the edits that may put a flag or a variable before the one whose name is at a
// site, each in another style. They go by the text alone, so the caller reads the result back.
func (s Site) WaysToAdd(name, value string) (edits []Edit) {
	lead, newline := s.lead()
	quote := lead[len(strings.TrimRight(lead, `"'`)):]
	next := quote + newline + lead
	inShell, inYAML := shellWord(value), value
	if !needsNoQuotes.MatchString(value) {
		inYAML = strconv.Quote(value)
	}
	word, joined := strings.TrimSpace(name+" "+inShell), strings.TrimSuffix(name+"="+value, "=")

	var ways []string
	switch trimmed := strings.TrimSpace(lead); {
	case !strings.HasPrefix(name, "-"):
		indent := strings.Repeat(" ", max(strings.Index(lead, "name"), 0))
		ways = []string{
			name + ": " + strconv.Quote(value) + newline + lead,
			name + quote + newline + indent + "value: " + strconv.Quote(value) + newline + lead,
			name + "=" + inShell + ` \` + newline + lead, name + "=" + inShell + next, name + "=" + inShell + " ",
		}
		if strings.HasPrefix(trimmed, "export") {
			ways = ways[3:]
		}
	case !strings.HasPrefix(s.Text, "-"):
		ways = []string{strings.TrimLeft(name, "-") + ": " + cmp.Or(inYAML, "true") + newline + lead}
	case trimmed == "" && strings.HasSuffix(strings.TrimRight(string(s.File.Data[:s.Offset]), " \t\r\n"), `\`):
		ways = []string{word + ` \` + newline + lead}
	case trimmed == "":
		ways = []string{word + newline + lead, word + " "}
	default:
		ways = []string{word + " ", joined + next, joined + quote + ", " + quote}
	}
	for _, way := range ways {
		edits = append(edits, Edit{Site: s.File.At(s.Offset, ""), New: way, IsReadBack: true})
	}
	return edits
}

// Exporting returns the edit that exports a variable on a line before that of a site.
func (s Site) Exporting(name, value string) Edit {
	lead, newline := s.lead()
	indent := lead[:indentOf(lead)]
	return Edit{Site: s.File.At(s.Offset-len(lead), ""), New: indent + "export " + name + "=" + shellWord(value) + newline, IsReadBack: true}
}

// Revalued returns the edit that changes the first such value after a name. It reports false if there is none close by.
func (s Site) Revalued(old, value string) (Edit, bool) {
	const farthest = 200
	start := s.Offset + len(s.Text)
	at := bytes.Index(s.File.Data[start:], []byte(old))
	return Edit{Site: s.File.At(start+at, old), New: value, IsReadBack: true}, old != "" && 0 <= at && at < farthest
}

// lead returns what stands before a site on its line, and the file's line ending.
func (s Site) lead() (lead, newline string) {
	before := string(s.File.Data[:s.Offset])
	if newline = "\n"; bytes.Contains(s.File.Data, []byte("\r\n")) {
		newline = "\r\n"
	}
	return before[lineStart(before, len(before)):], newline
}

func shellWord(value string) string {
	if needsNoQuotes.MatchString(value) {
		return value
	}
	return "'" + strings.ReplaceAll(value, "'", `'\''`) + "'"
}
