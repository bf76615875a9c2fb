package repo

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
)

const controlTag = `\{%.*?%\}|\{#.*?#\}|%\{.*?\}|\{\{-?\s*(?:if|else|end|range|with)\b.*?\}\}`

var (
	// control matches a condition or a loop of Jinja, Terraform or Go, with its line if it has that to itself.
	control    = regexp.MustCompile(`(?m)^[ \t]*(?:` + controlTag + `)[ \t]*\r?\n|` + controlTag)
	expression = regexp.MustCompile(`\{\{.*?\}\}`)
)

// commandsOf returns the text of a script. In a template, what is filled in is unknown, and all
// from its first condition to its last counts as conditional.
func commandsOf(script *site.File) launch.Text {
	source := launch.OfFile(script)
	if !slices.Contains(templateEndings, path.Ext(script.Path)) && !strings.Contains(script.Path, "templates/") {
		return source
	}
	if tags := control.FindAllStringIndex(source.Value, -1); tags != nil {
		from, to := tags[0][0], tags[len(tags)-1][1]
		between := source.Slice(from, to).Replace(control, func(launch.Text) launch.Text { return launch.Text{} })
		source = launch.Join("", source.Slice(0, from), between.Sometimes(), source.From(to))
	}
	return source.Replace(expression, launch.UnknownAt)
}
