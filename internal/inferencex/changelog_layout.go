package inferencex

import (
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/reason"
)

var (
	linkLine = regexp.MustCompile(`^(\s*(?:- )?pr-link:[ \t]*|\s+)["']?([^\s"']+)["']?([ \t]*\r?\n?)$`)
	// PullURL matches the URL of a pull request, and captures its repository and number.
	PullURL = regexp.MustCompile(`^https?://\S+?/([^/\s]+/[^/\s]+)/pulls?/(\d+)$`)
)

// firstRewrite finds a change to old bytes that leaves the entries' meaning alone.
func firstRewrite(oldLines, newLines []string) *ChangelogFault {
	for i, old := range oldLines {
		if i >= len(newLines) {
			return &ChangelogFault{Rule: reason.ChangelogRewritten, Line: max(i, 1), Message: "old lines were removed from the end; the changelog is append-only, so restore them"}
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
			return &ChangelogFault{Rule: reason.ChangelogRewritten, Line: i + 1, Message: what + "; the merge script wants the old bytes as they were, so restore it", Suggestion: strings.TrimRight(old, "\r\n")}
		}
	}
	return nil
}

func correctsLink(old, now, above string) bool {
	was, is := linkLine.FindStringSubmatch(old), linkLine.FindStringSubmatch(now)
	return was != nil && is != nil && was[1] == is[1] && was[2] != is[2] && was[3] == is[3] && PullURL.MatchString(is[2]) &&
		(strings.Contains(was[1], "pr-link") || strings.TrimSpace(above) == "pr-link:")
}

func layoutFaults(oldLines, newLines []string) []ChangelogFault {
	added := newLines[len(oldLines):]
	if len(added) == 0 {
		return nil
	}
	var faults []ChangelogFault
	usesCR := len(oldLines) > 0 && strings.HasSuffix(oldLines[0], "\r\n")
	if i := slices.IndexFunc(added, func(line string) bool {
		return strings.Contains(line, "\t") || !usesCR && strings.Contains(line, "\r")
	}); i >= 0 {
		faults = append(faults, ChangelogFault{Rule: reason.ChangelogInvalid, Line: len(oldLines) + i + 1, Message: "the new lines have a tab or a carriage return; use spaces and plain line ends"})
	}
	if last := added[len(added)-1]; !strings.HasSuffix(last, "\n") || strings.TrimSpace(last) == "" {
		faults = append(faults, ChangelogFault{Rule: reason.ChangelogInvalid, Line: len(newLines), Message: "the file must end in exactly one newline, right after the last entry"})
	}
	return faults
}

// separatorFaults wants one empty line above an entry and its comments. More
// are the old file's fault when they were there before.
func separatorFaults(lines []string, start, oldCount int) []ChangelogFault {
	above := start - 2
	for above >= 0 && (strings.HasPrefix(strings.TrimSpace(lines[above]), "#") || strings.TrimSpace(lines[above]) == "-") {
		above--
	}
	blank := func(i int) bool { return i >= 0 && strings.TrimSpace(lines[i]) == "" }
	isNew := above >= oldCount
	if !blank(above) || isNew && (blank(above-1) && above-1 >= oldCount || strings.Trim(lines[above], "\r\n") != "") {
		return []ChangelogFault{{Rule: reason.ChangelogInvalid, Line: start, Message: "exactly one empty line must separate this entry from the one before"}}
	}
	return nil
}
