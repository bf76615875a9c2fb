package render

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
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

var ruleSummaries = map[reason.Code]string{
	reason.FlagRejected:      "The engine rejects a flag or a value",
	reason.FlagDeprecated:    "The engine has deprecated a flag",
	reason.VariableUnread:    "The engine does not read a variable",
	reason.SettingIgnored:    "The engine silently ignores a setting",
	reason.ModelUnsupported:  "The engine has dropped the model's architecture",
	reason.GPUUnsupported:    "The image is not built for the GPU",
	reason.DriverTooOld:      "The driver is too old for the image's CUDA",
	reason.PackageMissing:    "The image lacks a package that the launch uses",
	reason.DefaultChanged:    "A default changes",
	reason.DependencyChanged: "A dependency changes",
	reason.NotRead:           "A part of the launch could not be read",
	reason.NotChecked:        "The launch could not be checked against the engine's source",
}

func sarif(findings []bumper.Finding, prefix, version string) string {
	run := sarifRun{ColumnKind: "unicodeCodePoints", Results: []sarifResult{}}
	run.Tool.Driver = sarifDriver{Name: "imagebump", Version: version, Rules: []sarifRule{}}
	for _, f := range findings {
		rule := sarifRule{ID: f.Rule, Summary: sarifText{Text: cmp.Or(ruleSummaries[reason.Code(f.Rule)], f.Rule)}}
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
