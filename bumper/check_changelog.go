package bumper

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/imagebump/imagebump/internal/inferencex"
	"github.com/imagebump/imagebump/internal/lint"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/repo"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/text"
	"github.com/imagebump/imagebump/internal/yaml"
)

var revertTitle = regexp.MustCompile(`(?i)^\s*(\[[^\]]*\]\s*|\w+(\([^)]*\))?:\s*)*revert\b`)

func (c checker) changelog() ([]lint.Diagnostic, error) {
	path := c.head.rules.Changelog
	if path == "" {
		return nil, nil
	}
	before, _ := readIfPresent(c.Base, path)
	after, err := readIfPresent(c.Head, path)
	if fault, ok := errors.AsType[*yaml.Error](err); ok && fault.Line > 0 {
		return []lint.Diagnostic{c.fault(reason.ChangelogInvalid, inferencex.ChangelogFault{Line: fault.Line, Message: fault.Message})}, nil
	} else if err != nil {
		return nil, err
	}
	var diff inferencex.ChangelogDiff
	if !bytes.Equal(before, after) {
		diff = inferencex.CompareChangelogs(path, before, after, c.head.rules.EntryFields)
	}
	var findings []lint.Diagnostic
	for _, fault := range diff.Faults {
		finding := c.fault(fault.Rule, fault)
		if !fault.Fatal {
			finding.Severity = lint.Warning
		}
		findings = append(findings, finding)
	}
	if err := c.boundSearches(diff.Added); err != nil {
		return nil, err
	}
	covered, changed := map[string]bool{}, repo.Changed(c.head.pins, c.before)
	for _, entry := range diff.Added {
		keys, faults := c.entryKeys(entry, changed)
		for _, key := range keys {
			covered[key] = true
		}
		findings = append(append(findings, faults...), c.link(entry.Link)...)
	}
	isRewritten := slices.ContainsFunc(diff.Faults, func(f inferencex.ChangelogFault) bool { return f.Fatal })
	for _, key := range lists.Where(changed, func(key string) bool { return !covered[key] && !diff.Unreadable }) {
		// A key that was added to an old entry has its finding already.
		if !isRewritten || bytes.Count(after, []byte(key)) <= bytes.Count(before, []byte(key)) {
			findings = append(findings, c.missingEntry(c.head.byKey[key]))
		}
	}
	if c.Title != nil && revertTitle.MatchString(*c.Title) { // A revert takes an entry out, and adds none.
		for i, f := range findings {
			if f.Rule == reason.ChangelogMissing || f.Rule == reason.ChangelogRewritten {
				findings[i].Severity = lint.Warning
			}
		}
	}
	return findings, nil
}

func (c checker) fault(rule reason.Code, f inferencex.ChangelogFault) lint.Diagnostic {
	return lint.Found(rule, lint.Error, (&site.File{Path: c.head.rules.Changelog}).Line(f.Line), "%s", f.Message).Suggesting(f.Suggestion)
}

// boundSearches refuses entries whose patterns and unknown keys would take too
// long, since each is compared with every recipe.
func (c checker) boundSearches(entries []inferencex.Listed) error {
	const mostComparisons, longestKey = 500_000, 1000
	comparisons := 0
	for _, entry := range entries {
		for _, key := range lists.Where(entry.Keys, func(key inferencex.EntryValue) bool { return c.head.byKey[key.Text] == nil }) {
			if comparisons += max(len(c.head.keys), 100); comparisons > mostComparisons || len(key.Text) > longestKey {
				return &yaml.Error{Path: c.head.rules.Changelog, Line: key.Line, Message: "the new entries pass the limit on patterns and unknown keys; name the recipes by their whole keys"}
			}
		}
	}
	return nil
}

// entryKeys returns the recipes that an entry sweeps or was meant to.
func (c checker) entryKeys(entry inferencex.Listed, changed []string) (keys []string, findings []lint.Diagnostic) {
	for _, node := range entry.Keys {
		matched := []string{node.Text}
		if c.head.byKey[node.Text] == nil {
			matched = lists.Where(c.head.keys, func(key string) bool { return text.Matches(node.Text, key) })
		}
		if len(matched) == 0 {
			// The author most likely meant a recipe that the proposal moves.
			matched = text.Nearest(node.Text, changed, 1)
			if len(matched) == 0 || text.Distance(node.Text, matched[0]) > len(matched[0])/3 {
				matched = text.Nearest(node.Text, c.head.keys, 1)
			}
			unknown := c.fault(reason.ChangelogInvalid, inferencex.ChangelogFault{Line: node.Line, Message: fmt.Sprintf("no recipe has the key %q", node.Text), Suggestion: matched[0]})
			unknown.Key = node.Text
			findings = append(findings, unknown)
		}
		keys = append(keys, matched...)
	}
	if len(entry.Scenarios) == 0 || len(findings) > 0 || len(keys) == 0 {
		return keys, findings
	}
	var offered, asked []string
	for _, key := range keys {
		offered = lists.Add(offered, c.head.byKey[key].Scenarios...)
	}
	for _, node := range entry.Scenarios {
		asked = append(asked, node.Text)
		if !slices.Contains(offered, node.Text) {
			message := fmt.Sprintf("the scenario-type %q selects nothing: the entry's recipes have %s", node.Text, cmp.Or(strings.Join(offered, ", "), "none"))
			findings = append(findings, c.fault(reason.ChangelogInvalid, inferencex.ChangelogFault{Line: node.Line, Message: message, Suggestion: strings.Join(text.Nearest(node.Text, offered, 1), "")}))
		}
	}
	if len(findings) > 0 {
		return keys, findings
	}
	return lists.Where(keys, func(key string) bool {
		return slices.ContainsFunc(c.head.byKey[key].Scenarios, func(scenario string) bool { return slices.Contains(asked, scenario) })
	}), nil
}

// link accepts what the maintainers' merge script accepts.
func (c checker) link(node inferencex.EntryValue) []lint.Diagnostic {
	link := node.Text
	if link == "" { // The entry is invalid already.
		return nil
	}
	finding := c.fault(reason.PRLink, inferencex.ChangelogFault{Line: node.Line})
	if c.URL != "" {
		finding.Suggestion = "pr-link: " + c.URL
	}
	switch m := inferencex.PullURL.FindStringSubmatch(link); {
	case link == "XXX" || strings.HasSuffix(link, "/pull/XXX"):
		finding.Severity, finding.Message = lint.Warning, "the pr-link is still XXX; the merge script fills it in, a merge by hand does not"
	case m == nil:
		finding.Message = fmt.Sprintf("the merge script refuses the pr-link %q; write this pull request's URL", link)
	case c.Number != 0 && (m[2] != strconv.Itoa(c.Number) || c.Repository != "" && !strings.EqualFold(m[1], c.Repository)):
		finding.Message = fmt.Sprintf("the pr-link is to pull request %s of %s, and this is %d", m[2], m[1], c.Number)
	default:
		return nil
	}
	return []lint.Diagnostic{finding}
}

func (c checker) missingEntry(r *repo.Pin) lint.Diagnostic {
	name := r.Image.Repository()
	if p := c.head.products.Of(r.Image); p != nil {
		name = p.Phrase(p.Parse(r.Image.Tag))
	}
	entry := inferencex.Entry{
		Keys:         []string{r.Key},
		Descriptions: []string{fmt.Sprintf("Update %s image from %s to %s", name, cmp.Or(c.before[r.Key].Image.Tag, "no tag"), cmp.Or(r.Image.Tag, r.Image.Digest, "no tag"))},
		Link:         cmp.Or(c.URL, "XXX"),
	}
	if slices.Equal(r.Scenarios, []string{c.head.rules.Layout.AgenticScenario}) {
		entry.Scenarios = r.Scenarios
	}
	return lint.Diagnostic{
		Rule: reason.ChangelogMissing, Severity: lint.Error, Site: r.Sites[0], Key: r.Key,
		Message:    "the image changed, but no new entry of " + c.head.rules.Changelog + " sweeps this recipe; append one",
		Suggestion: strings.Join(entry.Lines(), "\n"),
	}
}
