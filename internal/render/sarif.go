package render

import (
	"net/url"
	"strings"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/docs"
	"github.com/imagebump/imagebump/internal/lists"
)

// The parts of SARIF 2.1.0 that code scanning needs.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		ColumnKind string        `json:"columnKind"`
		Results    []sarifResult `json:"results"`
	}
	sarifDriver struct {
		Name    string      `json:"name"`
		Version string      `json:"version"`
		Rules   []sarifRule `json:"rules"`
	}
	sarifRule struct {
		ID      string    `json:"id"`
		Summary sarifText `json:"shortDescription"`
		Help    string    `json:"helpUri,omitempty"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifResult struct {
		Rule      string          `json:"ruleId"`
		Level     bumper.Severity `json:"level"`
		Message   sarifText       `json:"message"`
		Locations []sarifLocation `json:"locations"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region sarifRegion `json:"region"`
		} `json:"physicalLocation"`
	}
	sarifRegion struct {
		Line      int `json:"startLine"`
		Column    int `json:"startColumn,omitempty"`
		EndColumn int `json:"endColumn,omitempty"`
	}
)

func sarif(findings []bumper.Finding, prefix, version string) string {
	run := sarifRun{ColumnKind: "unicodeCodePoints", Results: []sarifResult{}}
	run.Tool.Driver = sarifDriver{Name: "imagebump", Version: version, Rules: []sarifRule{}}
	for _, f := range findings {
		rule := sarifRule{ID: f.Rule, Summary: sarifText{Text: f.Rule}}
		if section, exists := docs.RuleNamed(f.Rule); exists {
			rule.Summary.Text, rule.Help = section.Summary, section.URL()
		}
		run.Tool.Driver.Rules = lists.Add(run.Tool.Driver.Rules, rule)

		var at sarifLocation
		at.Physical.Artifact.URI = (&url.URL{Path: prefix + f.File}).String()
		at.Physical.Region = sarifRegion{Line: max(f.Line, 1), Column: f.Column, EndColumn: f.EndColumn}
		message := strings.NewReplacer("[", `\[`, "]", `\]`).Replace(f.Message) // Brackets would make a link.
		if f.Evidence != "" {
			message += " (see " + f.Evidence + ")"
		}
		run.Results = append(run.Results, sarifResult{Rule: f.Rule, Level: f.Severity, Message: sarifText{Text: message}, Locations: []sarifLocation{at}})
	}
	return encode(sarifLog{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []sarifRun{run}})
}
