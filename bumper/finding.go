package bumper

import (
	"strings"
	"unicode/utf8"

	"github.com/imagebump/imagebump/internal/lint"
	"github.com/imagebump/imagebump/internal/secret"
)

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
