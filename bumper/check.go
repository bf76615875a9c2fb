package bumper

import (
	"bytes"
	"context"
	"io/fs"

	"github.com/imagebump/imagebump/bumper/internal/check"
	"github.com/imagebump/imagebump/bumper/internal/choose"
	"github.com/imagebump/imagebump/bumper/internal/diagnostic"
	"github.com/imagebump/imagebump/bumper/internal/pin"
	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/yamlfile"
)

// A Proposal is somebody's change, and what is known of its pull request.
type Proposal struct {
	Base, Head  fs.FS
	Repository  string  // owner/name; empty when unknown.
	Number      int     // 0 when unknown.
	URL         string  // The pull request's, to suggest as its pr-link.
	Title, Body *string // Nil when unknown.
}

// Severity says whether a finding fails the check.
type Severity string

// The severities of a finding.
const (
	SeverityError   Severity = "error"
	SeverityWarning Severity = "warning"
)

// A Finding is one fault of a proposal.
type Finding struct {
	Rule       string   `json:"rule"`
	Severity   Severity `json:"severity"`
	File       string   `json:"file"`
	Line       int      `json:"line"`
	Key        string   `json:"key"`
	Message    string   `json:"message"`
	Suggestion string   `json:"suggestion,omitempty"`
}

// Check judges what a proposal changes, by the rules that the bot itself follows.
// Faults that the base already has are not the proposal's.
func Check(ctx context.Context, reg Registry, rules Rules, proposal Proposal) ([]Finding, error) {
	head, err := Load(proposal.Head, rules)
	if err != nil {
		return nil, err
	}
	rules, gates := head.rules, head.gates()
	gates.Preflight.NoRepair = true // The author has to.
	findings, err := check.Run(ctx, choose.NewSurvey(reg, head.products), check.Rules{
		Products: head.products, Subject: head.subject, Gates: gates,
		Changelog: rules.Changelog, EntryFields: rules.EntryFields, AgenticScenario: rules.Layout.AgenticScenario, Languages: rules.Languages,
	}, check.Change{
		Base: check.Side{Files: proposal.Base, Pins: basePins(proposal.Base, head)}, Head: check.Side{Files: proposal.Head, Pins: head.pins},
		Repository: proposal.Repository, Number: proposal.Number, URL: proposal.URL, Title: proposal.Title, Body: proposal.Body,
	})
	return lists.Map(findings, findingOf), err
}

func findingOf(d diagnostic.Diagnostic) Finding {
	finding := Finding{
		Rule: string(d.Rule), Severity: SeverityWarning, File: d.Site.Place().Path, Line: d.Site.Line,
		Key: d.Key, Message: d.Message, Suggestion: d.Suggestion,
	}
	if d.Severity.FailsCheck() {
		finding.Severity = SeverityError
	}
	return finding
}

// basePins forgives a base that does not parse, since the proposal may be its
// repair. A recipe whose image stands in such a file counts as unchanged.
func basePins(fsys fs.FS, head *Tree) (pins []*pin.Pin) {
	scanner := head.rules.finder(fsys, false)
	paths, _ := scanner.Paths()
	if all, err := scanner.Pins(paths); err == nil {
		return all
	}
	for _, path := range paths {
		found, err := scanner.Pins([]string{path})
		if err != nil {
			data, _ := yamlfile.ReadBytes(fsys, path)
			found = lists.Where(head.pins, func(p *pin.Pin) bool { return p.Place().Path == path && bytes.Contains(data, []byte(p.Sites[0].Text)) })
		}
		pins = append(pins, found...)
	}
	return pins
}
