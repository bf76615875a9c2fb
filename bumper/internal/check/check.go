// Package check judges a change that somebody else made, by the rules that the
// bot itself follows.
package check

import (
	"cmp"
	"context"
	"io/fs"
	"slices"

	"github.com/imagebump/imagebump/bumper/internal/choose"
	"github.com/imagebump/imagebump/bumper/internal/diagnostic"
	"github.com/imagebump/imagebump/bumper/internal/gate"
	"github.com/imagebump/imagebump/bumper/internal/pin"
	"github.com/imagebump/imagebump/bumper/internal/product"
	"github.com/imagebump/imagebump/bumper/internal/site"
	"github.com/imagebump/imagebump/internal/base/parallel"
	"github.com/imagebump/imagebump/internal/base/reason"
	"github.com/imagebump/imagebump/internal/base/yamlfile"
)

// A Side is one state of the repository.
type Side struct {
	Files fs.FS
	Pins  []*pin.Pin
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
	Products product.Set
	Subject  func(*pin.Pin) choose.Subject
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
	before, now map[string]*pin.Pin
}

// Run returns the findings in the order of their places, and then those of lint. Faults that the base
// already has are not the change's.
func Run(ctx context.Context, survey *choose.Survey, rules Rules, change Change) ([]diagnostic.Diagnostic, error) {
	c := checker{Change: change, Rules: rules, before: pin.ByKey(change.Base.Pins), now: pin.ByKey(change.Head.Pins), keys: pin.Keys(change.Head.Pins)}
	found := make([][]diagnostic.Diagnostic, len(change.Head.Pins))
	linted := make([][]diagnostic.Diagnostic, len(found))
	const atOnce = 48                                        // The registry bounds its own requests.
	_ = parallel.For(len(found), atOnce, func(i int) error { // A failure is a finding.
		found[i] = c.pin(ctx, survey, change.Head.Pins[i])
		linted[i] = notAmong(found[i], c.launches(ctx, change.Head.Pins[i]))
		return nil
	})
	ofChangelog, err := c.changelog()
	if err != nil {
		return nil, err
	}
	findings := append(slices.Concat(found...), ofChangelog...)
	slices.SortStableFunc(findings, func(a, b diagnostic.Diagnostic) int {
		return cmp.Or(cmp.Compare(a.Site.Place().Path, b.Site.Place().Path), a.Site.Line-b.Site.Line)
	})
	// Pins that share an anchor or a companion share its fault.
	findings = slices.CompactFunc(findings, func(a, b diagnostic.Diagnostic) bool {
		return a.Site.Place() == b.Site.Place() && a.Rule == b.Rule && a.Subject == b.Subject && a.Key != b.Key && a.Rule != reason.ChangelogMissing
	})
	return slices.Concat(findings, diagnostic.Distinct(slices.Concat(linted...)), c.languages()), ctx.Err()
}

// readIfPresent returns nothing for a file that is not in the repository.
func readIfPresent(fsys fs.FS, name string) ([]byte, error) {
	if path, err := site.Resolve(fsys, name); err == nil {
		return yamlfile.ReadBytes(fsys, path)
	}
	return nil, nil
}
