package render

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/charmbracelet/x/ansi"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/gitops"
	"github.com/imagebump/imagebump/internal/job"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/secret"
	"github.com/imagebump/imagebump/internal/text"
)

// A Format is a way to show a result.
type Format string

// The formats.
const (
	Table    Format = "table"
	Markdown Format = "markdown"
	JSON     Format = "json"
	SARIF    Format = "sarif" // Only for lint.
)

// A Printer turns results into text.
type Printer struct {
	Format  Format
	Width   int // Of a table.
	Colour  bool
	Verbose bool
	// Watched is true when a terminal or a workflow reads the output, and would
	// obey what a patch quotes. Elsewhere a patch stays exact, so that it applies.
	Watched bool
}

// schema is the version of the JSON. Fields are added within it, and never changed.
const schema = 1

// Result shows what a report, a run or a bump found. Only JSON carries the failure.
func (p Printer) Result(r job.Result, view View, failure error) string {
	if p.Format == JSON {
		return resultJSON(r, failure)
	}
	if len(r.Recipes) == 0 {
		return ""
	}
	if p.Format == Table && !p.Verbose && (view == Report || view == Run) {
		return fitted(p, outlineOf(p, r, view))
	}
	return p.outline(outlineOf(p, r, view))
}

func (p Printer) outline(o outline) string {
	if p.Format == Markdown {
		return markdownOutline(o)
	}
	return asTable(p, o)
}

func resultJSON(r job.Result, failure error) string {
	type file struct {
		Path string `json:"path"`
		Diff string `json:"diff"`
	}
	type recipe struct {
		bumper.Result
		bumper.Details
	}
	recipes := lists.ParallelMap(deadFirst(r.Recipes), lists.AllCores, func(result bumper.Result) recipe {
		return recipe{result, r.WithCoverage(result.Key)}
	})
	document := struct {
		Schema       int              `json:"schema"`
		Preset       string           `json:"preset,omitempty"`
		Recipes      []recipe         `json:"recipes"`
		PullRequests []gitops.Outcome `json:"pull_requests"`
		Applied      bool             `json:"applied"`
		Dashboard    string           `json:"dashboard,omitempty"`
		Files        []file           `json:"files,omitempty"`
		Error        string           `json:"error,omitempty"`
	}{Schema: schema, Preset: r.Preset, Recipes: orEmpty(recipes), PullRequests: orEmpty(r.PullRequests), Applied: r.Applied, Dashboard: r.Dashboard}
	for _, f := range r.Files {
		document.Files = append(document.Files, file{f.Path, patch(f)})
	}
	if failure != nil {
		document.Error = failure.Error()
	}
	return encode(document)
}

func deadFirst(recipes []bumper.Result) []bumper.Result {
	dead := slices.DeleteFunc(orEmpty(recipes), func(r bumper.Result) bool { return !r.Missing })
	return append(dead, slices.DeleteFunc(slices.Clone(recipes), func(r bumper.Result) bool { return r.Missing })...)
}

// orEmpty makes JSON say [] and not null.
func orEmpty[T any](items []T) []T { return append([]T{}, items...) }

func encode[T any](document T) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(document) // Plain structs cannot fail.
	return strings.ReplaceAll(out.String(), legacyCommand, `##\u005b`)
}

// patch gives up lines of context before it hides a secret, so that it still applies where it can.
func patch(f bumper.File) string {
	edits := udiff.Lines(string(f.Old), string(f.New))
	var diff string
	for context := udiff.DefaultContextLines; context >= 0; context-- {
		diff, _ = udiff.ToUnified("a/"+f.Path, "b/"+f.Path, string(f.Old), edits, context) // The edits are its own.
		if (secret.Guard{}).Hide(diff) == diff {
			return diff
		}
	}
	return secret.Guard{}.Hide(diff)
}

// Patches shows the edits as one unified diff. In JSON they are part of the result.
func (p Printer) Patches(files []bumper.File) string {
	var all strings.Builder
	for _, f := range files {
		all.WriteString(patch(f))
	}
	return p.Diff(all.String())
}

// Diff shows a unified diff.
func (p Printer) Diff(diff string) string {
	if diff == "" || p.Format == JSON {
		return ""
	}
	var out strings.Builder
	paint := p.palette()
	for line := range strings.Lines(diff) {
		line = strings.TrimSuffix(line, "\n")
		if p.Watched {
			line = Inert(strings.TrimSuffix(line, "\r"))
		}
		out.WriteString(paint.diffLine(line) + "\n")
	}
	if p.Format == Markdown {
		return "\n" + text.Block("diff", out.String()) + "\n"
	}
	return "\n" + out.String()
}

// GitHub Actions obeys this anywhere in a line, and "::" at a line's start.
const legacyCommand = "##["

// Inert makes foreign text one line that neither a terminal nor a workflow obeys.
func Inert(line string) string {
	line = strings.ReplaceAll(text.Plain(line), legacyCommand, "## [")
	if strings.HasPrefix(strings.TrimSpace(line), "::") {
		line = strings.Replace(line, "::", ": :", 1)
	}
	return line
}

func (p Printer) palette() palette {
	var style ansi.Style
	return palette{style.Bold(), style.Faint(), map[tone]ansi.Style{
		good:    style.ForegroundColor(ansi.Green),
		caution: style.ForegroundColor(ansi.Yellow),
		bad:     style.ForegroundColor(ansi.Red),
	}, p.Colour && p.Format == Table}
}

// Heading sets one part of a long output off from the last.
func (p Printer) Heading(title string) string {
	if p.Format == Markdown {
		return "\n# " + title + "\n\n"
	}
	paint := p.palette()
	rule := strings.Repeat("─", max(min(p.Width, 80)-ansi.StringWidth(title)-4, 0))
	return "\n" + paint.paint(paint.bold, "── "+title+" "+rule) + "\n\n"
}
