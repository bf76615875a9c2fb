package bumper

import (
	"bytes"
	"context"
	"io/fs"
	"strings"
	"unicode/utf8"

	"github.com/imagebump/imagebump/bumper/internal/check"
	"github.com/imagebump/imagebump/bumper/internal/choose"
	"github.com/imagebump/imagebump/internal/lint"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo"
	"github.com/imagebump/imagebump/internal/secret"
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

// Severity says whether a finding fails the check.
type Severity string

// The severities of a finding.
const (
	SeverityError   Severity = "error"
	SeverityWarning Severity = "warning"
)

// A Finding is one fault of a proposal or of a launch.
type Finding struct {
	Rule       string   `json:"rule"`
	Severity   Severity `json:"severity"`
	File       string   `json:"file"`
	Line       int      `json:"line"`
	Key        string   `json:"key"`
	Message    string   `json:"message"`
	Suggestion string   `json:"suggestion,omitempty"`

	Column    int    `json:"column,omitempty"`     // In characters, from 1.
	EndColumn int    `json:"end_column,omitempty"` // Just past the end.
	Evidence  string `json:"evidence,omitempty"`   // As path@version in the engine's source.
	Fixable   bool   `json:"fixable,omitempty"`    // lint --fix writes the suggestion.
	Fault     string `json:"-"`                    // The message without its advice.
	Advice    string `json:"-"`
	Excerpt   string `json:"-"` // The line.
	Subject   string `json:"-"` // The flag or the variable.
	Cause     string `json:"-"` // The same for the findings that one sentence explains; may be empty.
}

// Check judges what a proposal changes, by the rules that the bot itself follows.
// Faults that the base already has are not the proposal's.
func Check(ctx context.Context, reg Registry, rules Rules, proposal Proposal) ([]Finding, error) {
	head, err := Load(proposal.Head, rules)
	if err != nil {
		return nil, err
	}
	rules, gates, base := head.rules, head.gates(), basePins(proposal.Base, head)
	rules.withLaunches(proposal.Base, lists.Where(base, func(p *repo.Pin) bool { return p.Launches == nil }))
	gates.Preflight.NoRepair = true // The author has to.
	findings, err := check.Run(ctx, choose.NewSurvey(reg, head.products), check.Rules{
		Products: head.products, Subject: head.subject, Gates: gates,
		Changelog: rules.Changelog, EntryFields: rules.EntryFields, AgenticScenario: rules.Layout.AgenticScenario, Languages: rules.Languages,
	}, check.Change{
		Base: check.Side{Files: proposal.Base, Pins: base}, Head: check.Side{Files: proposal.Head, Pins: head.pins},
		Repository: proposal.Repository, Number: proposal.Number, URL: proposal.URL, Title: proposal.Title, Body: proposal.Body,
	})
	return lists.Map(findings, findingOf), err
}

func findingOf(d lint.Diagnostic) Finding {
	d = d.Guarded(secret.Guard{})
	finding := Finding{
		Rule: string(d.Rule), Severity: SeverityWarning, File: d.Site.Place().Path, Line: d.Site.Line,
		Key: d.Key, Message: d.Message, Suggestion: d.Suggestion, Evidence: d.Evidence.String(), Fixable: d.Fix != nil,
		Fault: d.Fault, Advice: d.Advice, Excerpt: d.Excerpt, Subject: d.Subject, Cause: d.Cause,
	}
	if column := d.Site.Column(); column > 0 && d.Site.Text != "" && !strings.Contains(d.Site.Text, "\n") {
		finding.Column, finding.EndColumn = column, column+utf8.RuneCountInString(d.Site.Text)
	}
	if d.Severity.FailsCheck() {
		finding.Severity = SeverityError
	}
	return finding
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
