package repo

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/repo/dockerfile"
	"github.com/imagebump/imagebump/internal/repo/kustomize"
	"github.com/imagebump/imagebump/internal/repo/listed"
	"github.com/imagebump/imagebump/internal/repo/shell"
	"github.com/imagebump/imagebump/internal/repo/site"
)

// A format is one kind of file. It gives both the pins and the launches, so that neither is looked for without the other.
type format struct {
	pins     syntax
	launches func(*Finder, *index, *site.File)
}

// A syntax is how a file's images and variables are written.
type syntax int

const (
	unread syntax = iota
	asYAML        // As text if it does not parse.
	asJSON
	asDockerfile
	asScript
	asText
	asHCL
	onlyMarks // Only a marked line is a pin.
	byShebang
)

// templateEndings follow the name of the file that is made, as in job.yaml.tpl.
var templateEndings = []string{".tpl", ".tmpl", ".gotmpl", ".template", ".j2", ".jinja", ".example", ".sample"}

// formatOf goes by a file's name. A new format is one more case here.
func formatOf(name string) format {
	base := strings.ToLower(path.Base(name))
	endsIn := func(endings ...string) bool { return slices.Contains(endings, path.Ext(base)) }
	switch {
	case strings.HasPrefix(base, "imagebump.") && path.Base(path.Dir(name)) == ".github":
		return format{pins: unread, launches: addUsers}
	case isMarkdown(name):
		return format{pins: onlyMarks, launches: addMarkdown}
	case endsIn(".rst", ".txt", ".py", ".go"):
		return format{pins: onlyMarks, launches: addUsers}
	case endsIn(templateEndings...):
		if made := formatOf(strings.TrimSuffix(base, path.Ext(base))); made.pins != byShebang {
			return made
		}
		return format{pins: asYAML, launches: addYAML}
	case endsIn(".yaml", ".yml"), kustomize.IsNamed(name):
		return format{pins: asYAML, launches: addYAML}
	case endsIn(".json"):
		return format{pins: asJSON, launches: addYAML}
	case endsIn(".jsonc"):
		return format{pins: asJSON, launches: addUsers}
	case shell.IsNamed(base), endsIn(".envrc"):
		return format{pins: asScript, launches: addScript}
	case listed.IsHCL(base):
		return format{pins: asHCL, launches: addHCL}
	case endsIn(".tfvars"):
		return format{pins: asHCL, launches: addUsers}
	case listed.IsUnit(base):
		return format{pins: asText, launches: addUnit}
	case endsIn(".toml", ".env", ".mk", ".image"), strings.HasPrefix(base, ".env."), base == "makefile":
		return format{pins: asText, launches: addUsers}
	case dockerfile.IsNamed(name):
		return format{pins: asDockerfile, launches: addDockerfile}
	case endsIn(""):
		return format{pins: byShebang, launches: addUsers}
	}
	return format{pins: onlyMarks, launches: addUsers}
}

var firstInstruction = regexp.MustCompile(`\A(\s*(#|ARG ).*\n)*\s*FROM `)

// readerOf adds what a file's content or its place says, which counts for more than its name.
func readerOf(f *Finder, file *site.File) func(*Finder, *index, *site.File) {
	switch {
	case f.charts.IsTemplate(file.Path):
		return addChartTemplate
	case shell.IsScript(file):
		return addScript
	case file.Path != Stdin:
		return formatOf(file.Path).launches
	case firstInstruction.Match(file.Data):
		return addDockerfile
	case f.YAML(file).First().IsMapping():
		return addYAML
	}
	return addScript
}
