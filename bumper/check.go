package bumper

import (
	"bytes"
	"cmp"
	"context"
	"io/fs"
	"slices"

	"github.com/imagebump/imagebump/bumper/internal/choose"
	"github.com/imagebump/imagebump/bumper/internal/gate"
	"github.com/imagebump/imagebump/internal/lint"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/repo"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/yaml"
)

// A Proposal is somebody's change, and what is known of its pull request.
type Proposal struct {
	Base, Head  fs.FS
	Repository  string  // owner/name; empty when unknown.
	Number      int     // 0 when unknown.
	URL         string  // The pull request's, to suggest as its pr-link.
	Title, Body *string // Nil when unknown.
}

// A checker is a proposal, with the pins before and after it.
type checker struct {
	Proposal
	head   *Tree
	before map[string]*repo.Pin
	gates  gate.Env
	survey *choose.Survey
}

// Check judges what a proposal changes, by the rules that the bot itself follows. Faults that the base already has
// are not the proposal's. The findings are in the order of their places, and then come those of lint.
func Check(ctx context.Context, reg Registry, rules Rules, proposal Proposal) ([]Finding, error) {
	head, err := Load(proposal.Head, rules)
	if err != nil {
		return nil, err
	}
	base := basePins(proposal.Base, head)
	rules.withLaunches(proposal.Base, lists.Where(base, func(p *repo.Pin) bool { return p.Launches == nil }))
	c := checker{Proposal: proposal, head: head, before: repo.ByKey(base), gates: head.gates(), survey: choose.NewSurvey(reg, head.products)}
	c.gates.Preflight.NoRepair = true // The author has to.

	found := make([][]lint.Diagnostic, len(head.pins))
	linted := make([][]lint.Diagnostic, len(head.pins))
	_ = lists.Parallel(len(head.pins), pinsAtOnce, func(i int) error { // A failure is a finding.
		found[i] = c.pin(ctx, head.pins[i])
		linted[i] = notAmong(found[i], c.launches(ctx, head.pins[i]))
		return nil
	})
	ofChangelog, err := c.changelog()
	if err != nil {
		return nil, err
	}
	placed := byPlace(append(slices.Concat(found...), ofChangelog...))
	return lists.Map(slices.Concat(placed, lint.Distinct(slices.Concat(linted...)), c.languages()), findingOf), ctx.Err()
}

// byPlace sorts findings, and keeps one of those that pins share through an anchor or a companion.
func byPlace(findings []lint.Diagnostic) []lint.Diagnostic {
	slices.SortStableFunc(findings, func(a, b lint.Diagnostic) int {
		return cmp.Or(cmp.Compare(a.Site.Place().Path, b.Site.Place().Path), a.Site.Line-b.Site.Line)
	})
	return slices.CompactFunc(findings, func(a, b lint.Diagnostic) bool {
		return a.Site.Place() == b.Site.Place() && a.Rule == b.Rule && a.Subject == b.Subject && a.Key != b.Key && a.Rule != reason.ChangelogMissing
	})
}

// readIfPresent returns nothing for a file that is not in the repository.
func readIfPresent(fsys fs.FS, name string) ([]byte, error) {
	if path, err := site.Resolve(fsys, name); err == nil {
		return yaml.ReadBytes(fsys, path)
	}
	return nil, nil
}

// basePins forgives a base that does not parse, since the proposal may be its
// repair. A recipe whose image stands in such a file counts as unchanged.
func basePins(fsys fs.FS, head *Tree) (pins []*repo.Pin) {
	scanner := head.rules.finder(fsys)
	paths, _ := scanner.Paths()
	if all, err := scanner.Pins(paths); err == nil {
		return all
	}
	for _, path := range paths {
		found, err := scanner.Pins([]string{path})
		if err != nil {
			data, _ := yaml.ReadBytes(fsys, path)
			found = lists.Where(head.pins, func(p *repo.Pin) bool { return p.Place().Path == path && bytes.Contains(data, []byte(p.Sites[0].Text)) })
		}
		pins = append(pins, found...)
	}
	return pins
}
