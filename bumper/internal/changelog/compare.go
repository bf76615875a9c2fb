package changelog

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/base/suggest"
	"github.com/imagebump/imagebump/internal/base/yamlfile"
)

// A Fault is something wrong at a line of the new changelog.
type Fault struct {
	Line                int
	Message, Suggestion string
}

// An Added entry is one that the old changelog lacks. Its nodes know their lines.
type Added struct {
	Line            int
	Keys, Scenarios []*yamlfile.Node
	Link            *yamlfile.Node // Nil when absent.
}

// A Diff is what a change did to the changelog.
type Diff struct {
	Rewritten  *Fault // The first old line that changed.
	Invalid    []Fault
	Unreadable bool // It does not parse, so Added says nothing.
	Added      []Added
}

// Compare reads the change from before to after.
func Compare(path string, before, after []byte, optionalFields []string) Diff {
	oldLines, newLines := slices.Collect(strings.Lines(string(before))), slices.Collect(strings.Lines(string(after)))
	diff := Diff{Rewritten: firstRewrite(oldLines, newLines)}
	if diff.Rewritten == nil {
		diff.Invalid = layoutFaults(oldLines, newLines)
	}
	file, err := yamlfile.Parse(path, after)
	if err != nil {
		diff.Unreadable = true
		if fault, ok := err.(*yamlfile.Error); ok && diff.Rewritten == nil { //nolint:errorlint // Parse does not wrap.
			diff.Invalid = []Fault{{Line: fault.Line, Message: fault.Message}}
		}
		return diff
	}
	isOld := func(item *yamlfile.Node) bool { return startOf(item) <= len(oldLines) }
	if diff.Rewritten != nil {
		isOld = resemblesOneOf(path, before)
	}
	previous := 0
	for _, item := range items(file) {
		if start := startOf(item); !isOld(item) {
			diff.Added = append(diff.Added, Added{start, item.Get("config-keys").List(), item.Get("scenario-type").List(), item.Get("pr-link")})
			diff.Invalid = append(diff.Invalid, fieldFaults(item, optionalFields)...)
			if previous > 0 && diff.Rewritten == nil {
				diff.Invalid = append(diff.Invalid, separatorFaults(newLines, start, len(oldLines))...)
			}
		} else if line := lastLine(item); line > len(oldLines) && diff.Rewritten == nil {
			diff.Rewritten = &Fault{Line: line, Message: "this line extends an old entry; put the change into a new entry at the end"}
		}
		previous++
	}
	return diff
}

func startOf(item *yamlfile.Node) int {
	if len(item.Pairs) > 0 {
		return item.Pairs[0].Line
	}
	return item.Line
}

func lastLine(item *yamlfile.Node) int {
	last := item.Line
	for _, pair := range item.Pairs {
		last = max(last, pair.Line)
		for _, value := range pair.Value.Items {
			last = max(last, value.Line)
		}
	}
	return last
}

// resemblesOneOf recognises old entries that have moved or been touched up.
func resemblesOneOf(path string, before []byte) func(*yamlfile.Node) bool {
	marks := func(item *yamlfile.Node) []string {
		keys, descriptions, link := texts(item.Get("config-keys")), texts(item.Get("description")), item.Get("pr-link").Text()
		return []string{keys + descriptions, keys + link, descriptions + link}
	}
	known := map[string]bool{}
	if old, err := yamlfile.Parse(path, before); err == nil {
		for _, item := range items(old) {
			for _, mark := range marks(item) {
				known[mark] = true
			}
		}
	}
	return func(item *yamlfile.Node) bool {
		return slices.ContainsFunc(marks(item), func(mark string) bool { return known[mark] })
	}
}

func texts(list *yamlfile.Node) string {
	var joined strings.Builder
	for _, item := range list.List() {
		joined.WriteString(item.Text() + "\n")
	}
	return joined.String()
}

var (
	linkLine = regexp.MustCompile(`^(\s*(?:- )?pr-link:[ \t]*|\s+)["']?([^\s"']+)["']?([ \t]*\r?\n?)$`)
	// PullURL matches the URL of a pull request, and captures its repository and number.
	PullURL = regexp.MustCompile(`^https?://\S+?/([^/\s]+/[^/\s]+)/pulls?/(\d+)$`)
)

func firstRewrite(oldLines, newLines []string) *Fault {
	for i, old := range oldLines {
		if i >= len(newLines) {
			return &Fault{max(i, 1), "old lines were removed from the end; the changelog is append-only, so restore them", strings.TrimRight(old, "\r\n")}
		}
		now := newLines[i]
		if !strings.HasSuffix(old, "\n") {
			now = strings.TrimRight(now, "\r\n")
		}
		if now != old && !correctsLink(old, now, oldLines[max(i-1, 0)]) {
			what := "an old line changed"
			if strings.Join(strings.Fields(old), "") == strings.Join(strings.Fields(now), "") {
				what = "the white space of an old line changed"
			}
			return &Fault{i + 1, what + "; the changelog is append-only to the byte, so restore it and add entries at the end", strings.TrimRight(old, "\r\n")}
		}
	}
	return nil
}

func correctsLink(old, now, above string) bool {
	was, is := linkLine.FindStringSubmatch(old), linkLine.FindStringSubmatch(now)
	return was != nil && is != nil && was[1] == is[1] && was[2] != is[2] && was[3] == is[3] && PullURL.MatchString(is[2]) &&
		(strings.Contains(was[1], "pr-link") || strings.TrimSpace(above) == "pr-link:")
}

func layoutFaults(oldLines, newLines []string) []Fault {
	added := newLines[len(oldLines):]
	if len(added) == 0 {
		return nil
	}
	var faults []Fault
	usesCR := len(oldLines) > 0 && strings.HasSuffix(oldLines[0], "\r\n")
	if i := slices.IndexFunc(added, func(line string) bool {
		return strings.Contains(line, "\t") || !usesCR && strings.Contains(line, "\r")
	}); i >= 0 {
		faults = append(faults, Fault{Line: len(oldLines) + i + 1, Message: "the new lines have a tab or a carriage return; use spaces and plain line ends"})
	}
	if last := added[len(added)-1]; !strings.HasSuffix(last, "\n") || strings.TrimSpace(last) == "" {
		faults = append(faults, Fault{Line: len(newLines), Message: "the file must end in exactly one newline, right after the last entry"})
	}
	return faults
}

// separatorFaults wants one empty line above an entry and its comments. More
// are the old file's fault when they were there before.
func separatorFaults(lines []string, start, oldCount int) []Fault {
	above := start - 2
	for above >= 0 && (strings.HasPrefix(strings.TrimSpace(lines[above]), "#") || strings.TrimSpace(lines[above]) == "-") {
		above--
	}
	blank := func(i int) bool { return i >= 0 && strings.TrimSpace(lines[i]) == "" }
	isNew := above >= oldCount
	if !blank(above) || isNew && (blank(above-1) || strings.Trim(lines[above], "\r\n") != "") {
		return []Fault{{Line: start, Message: "exactly one empty line must separate this entry from the one before"}}
	}
	return nil
}

func fieldFaults(item *yamlfile.Node, optional []string) []Fault {
	fields := append([]string{"config-keys", "description", "pr-link"}, optional...)
	var faults []Fault
	for _, pair := range item.Pairs {
		if !slices.Contains(fields, pair.Key) {
			faults = append(faults, Fault{Line: pair.Line, Message: fmt.Sprintf("unknown field %q; %s", pair.Key, suggest.Hint(pair.Key, fields))})
		}
	}
	for _, required := range fields[:3] {
		if len(faults) == 0 && len(item.Get(required).List()) == 0 {
			faults = append(faults, Fault{Line: startOf(item), Message: "the entry has no " + required})
		}
	}
	return faults
}
