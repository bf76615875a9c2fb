package inferencex

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/text"
	"github.com/imagebump/imagebump/internal/yaml"
)

// A ChangelogFault is something wrong at a line of the new changelog.
type ChangelogFault struct {
	Rule                reason.Code
	Fatal               bool // It breaks a sweep or rewrites history.
	Line                int
	Message, Suggestion string
}

// A EntryValue is a scalar of an entry.
type EntryValue struct {
	Text string
	Line int
}

// A Listed is an entry as a file has it.
type Listed struct {
	Line            int
	Keys, Scenarios []EntryValue
	Link            EntryValue

	description, rest string // Without white space. The rest is the optional fields.
	fields            []EntryValue
}

// A ChangelogDiff is what a change did to the changelog.
type ChangelogDiff struct {
	Faults     []ChangelogFault
	Added      []Listed
	Unreadable bool // It does not parse, so Added says nothing.
}

// ReadEntries returns the entries of a changelog.
func ReadEntries(path string, data []byte) ([]Listed, error) {
	file, err := yaml.Parse(path, data)
	if err != nil {
		return nil, err
	}
	values := func(list *yaml.Node) []EntryValue {
		return lists.Map(list.List(), func(n *yaml.Node) EntryValue { return EntryValue{n.Text(), n.Line} })
	}
	if slices.ContainsFunc(items(file), func(item *yaml.Node) bool { return !file.Visit(item) }) {
		return nil, file.Overrun()
	}
	entries := lists.Map(items(file), func(item *yaml.Node) Listed {
		e := Listed{Line: item.Line, Keys: values(item.Get("config-keys")), Scenarios: values(item.Get("scenario-type")), description: squeezed(values(item.Get("description")))}
		var rest strings.Builder
		for i, pair := range item.Pairs {
			if i == 0 {
				e.Line = pair.Line
			}
			e.fields = append(e.fields, EntryValue{pair.Key, pair.Line})
			if pair.Key == "pr-link" {
				e.Link = EntryValue{pair.Value.Text(), pair.Value.Line}
			} else if !slices.Contains(required, pair.Key) && file.Visit(pair.Value) {
				rest.WriteString(pair.Key + squeezed(values(pair.Value)))
			}
		}
		e.rest = rest.String()
		return e
	})
	return entries, file.Overrun()
}

var required = []string{"config-keys", "description", "pr-link"}

func squeezed(values []EntryValue) string {
	return strings.Join(lists.Map(values, func(v EntryValue) string { return strings.Join(strings.Fields(v.Text), "") }), "\n")
}

// content is all that an entry says but its link, which may be corrected later.
func (e Listed) content() string { return squeezed(e.Keys) + "\x00" + e.description + "\x00" + e.rest }

// marks recognise an old entry that has been touched up.
func (e Listed) marks() []string {
	return []string{squeezed(e.Keys) + "\x00" + e.description, squeezed(e.Keys) + "\x00" + e.Link.Text, e.description + "\x00" + e.Link.Text}
}

// CompareChangelogs reads the change from before to after, entry by entry.
func CompareChangelogs(path string, before, after []byte, optionalFields []string) (diff ChangelogDiff) {
	now, err := ReadEntries(path, after)
	if fault, ok := errors.AsType[*yaml.Error](err); ok {
		return ChangelogDiff{Faults: []ChangelogFault{{Rule: reason.ChangelogInvalid, Fatal: true, Line: fault.Line, Message: fault.Message}}, Unreadable: true}
	}
	lines := func(data []byte) []string {
		return slices.Collect(strings.Lines(strings.TrimPrefix(string(data), byteOrderMark)))
	}
	oldLines, newLines := lines(before), lines(after)
	old, err := ReadEntries(path, before)
	if err != nil { // The change repairs the file, so only what lies beyond the old end is new.
		old = lists.Where(now, func(e Listed) bool { return e.Line <= len(oldLines) })
	}
	m := match(old, now)
	for _, e := range m.added {
		diff.Added, diff.Faults = append(diff.Added, e), append(diff.Faults, e.fieldFaults(optionalFields)...)
		if e.Line < m.lastKept {
			diff.Faults = append(diff.Faults, ChangelogFault{Rule: reason.ChangelogMisplaced, Line: e.Line, Message: "this entry is in the middle of the file, where the merge script refuses it; move it to the end"})
		}
	}
	switch first := firstRewrite(oldLines, newLines); {
	case len(m.rewritten) > 0:
		diff.Faults = append(diff.Faults, m.rewritten[0])
	case len(m.added) > 0 && m.added[0].Line < m.lastKept: // Every line below it has moved.
	case first != nil:
		diff.Faults = append(diff.Faults, *first)
	default:
		diff.Faults = append(diff.Faults, layoutFaults(oldLines, newLines)...)
		for _, e := range m.added {
			if e.Line != now[0].Line {
				diff.Faults = append(diff.Faults, separatorFaults(newLines, e.Line, len(oldLines))...)
			}
		}
	}
	return diff
}

// A matching pairs the old entries with those of the new file.
type matching struct {
	added     []Listed
	rewritten []ChangelogFault
	lastKept  int // The line of the last old entry.
}

func match(old, now []Listed) (m matching) {
	rewritten := func(line int, what string) {
		m.rewritten = append(m.rewritten, ChangelogFault{Rule: reason.ChangelogRewritten, Fatal: true, Line: line, Message: what + "; the changelog is append-only, so restore it and add entries at the end"})
	}
	unmatched := map[string][]Listed{}
	for _, e := range old {
		unmatched[e.content()] = append(unmatched[e.content()], e)
	}
	var unknown []Listed
	for _, e := range now {
		same := unmatched[e.content()]
		if len(same) == 0 {
			unknown = append(unknown, e)
			continue
		}
		if same[0].Link.Text != e.Link.Text && !PullURL.MatchString(e.Link.Text) {
			rewritten(e.Line, "the pr-link of this old entry changed")
		}
		unmatched[e.content()], m.lastKept = same[1:], e.Line
	}
	lost := slices.SortedFunc(slices.Values(slices.Concat(slices.Collect(maps.Values(unmatched))...)), func(a, b Listed) int { return a.Line - b.Line })
	marks := map[string]bool{}
	for _, e := range lost {
		for _, mark := range e.marks() {
			marks[mark] = true
		}
	}
	for _, e := range unknown {
		if slices.ContainsFunc(e.marks(), func(mark string) bool { return marks[mark] }) {
			rewritten(e.Line, "this old entry changed")
		} else {
			m.added = append(m.added, e)
		}
	}
	if len(lost) > 0 {
		rewritten(lost[0].Line, "the old entry of "+cmp.Or(lost[0].Link.Text, "this line")+" was removed")
	}
	return m
}

func (e Listed) fieldFaults(optional []string) (faults []ChangelogFault) {
	known := slices.Concat(required, optional)
	const mostNamed = 5
	for _, field := range e.fields {
		if !slices.Contains(known, field.Text) && len(faults) < mostNamed {
			faults = append(faults, ChangelogFault{Rule: reason.ChangelogInvalid, Line: field.Line, Message: fmt.Sprintf("unknown field %q; %s", field.Text, text.DidYouMean(field.Text, known))})
		}
	}
	for i, present := range []bool{len(e.Keys) > 0, e.description != "", e.Link.Text != ""} {
		if !present {
			faults = append(faults, ChangelogFault{Rule: reason.ChangelogInvalid, Fatal: true, Line: e.Line, Message: "the entry has no " + required[i]})
		}
	}
	return faults
}

// Names reports whether one of the entry's keys, which may be patterns, is this one.
func (e Listed) Names(key string) bool {
	return slices.ContainsFunc(e.Keys, func(pattern EntryValue) bool {
		return text.Matches(pattern.Text, key)
	})
}
