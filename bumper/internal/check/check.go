// Package check judges a change that somebody else made, by the rules that the
// bot itself follows.
package check

import (
	"cmp"
	"context"
	"io/fs"
	"slices"

	"github.com/imagebump/imagebump/bumper/internal/choose"
	"github.com/imagebump/imagebump/bumper/internal/gate"
	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lint"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/repo"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/yaml"
)

// A Side is one state of the repository.
type Side struct {
	Files fs.FS
	Pins  []*repo.Pin
}

// A Change is two states, and what is known of its pull request.
type Change struct {
	Base, Head  Side
	Repository  string
	Number      int
	URL         string
	Title, Body *string
}

// Rules are what a change is judged by.
type Rules struct {
	Products engine.Products
	Subject  func(*repo.Pin) choose.Subject
	Gates    gate.Env

	Changelog       string
	EntryFields     []string
	AgenticScenario string
	Languages       []string
}

// A checker is a change, indexed, with its rules.
type checker struct {
	Change
	Rules
	keys        []string // Of the head.
	before, now map[string]*repo.Pin
}

// Run returns the findings in the order of their places, and then those of lint. Faults that the base
// already has are not the change's.
func Run(ctx context.Context, survey *choose.Survey, rules Rules, change Change) ([]lint.Diagnostic, error) {
	c := checker{Change: change, Rules: rules, before: repo.ByKey(change.Base.Pins), now: repo.ByKey(change.Head.Pins), keys: repo.Keys(change.Head.Pins)}
	found := make([][]lint.Diagnostic, len(change.Head.Pins))
	linted := make([][]lint.Diagnostic, len(found))
	const atOnce = 48                                          // The registry bounds its own requests.
	_ = lists.Parallel(len(found), atOnce, func(i int) error { // A failure is a finding.
		found[i] = c.pin(ctx, survey, change.Head.Pins[i])
		linted[i] = notAmong(found[i], c.launches(ctx, change.Head.Pins[i]))
		return nil
	})
	ofChangelog, err := c.changelog()
	if err != nil {
		return nil, err
	}
	findings := append(slices.Concat(found...), ofChangelog...)
	slices.SortStableFunc(findings, func(a, b lint.Diagnostic) int {
		return cmp.Or(cmp.Compare(a.Site.Place().Path, b.Site.Place().Path), a.Site.Line-b.Site.Line)
	})
	// Pins that share an anchor or a companion share its fault.
	findings = slices.CompactFunc(findings, func(a, b lint.Diagnostic) bool {
		return a.Site.Place() == b.Site.Place() && a.Rule == b.Rule && a.Subject == b.Subject && a.Key != b.Key && a.Rule != reason.ChangelogMissing
	})
	return slices.Concat(findings, lint.Distinct(slices.Concat(linted...)), c.languages()), ctx.Err()
}

// readIfPresent returns nothing for a file that is not in the repository.
func readIfPresent(fsys fs.FS, name string) ([]byte, error) {
	if path, err := site.Resolve(fsys, name); err == nil {
		return yaml.ReadBytes(fsys, path)
	}
	return nil, nil
}
