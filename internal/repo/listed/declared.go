package listed

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/shell"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/repo/tree"
)

var unitLine = regexp.MustCompile(`^\s*(Image|Exec|Entrypoint|Environment|ExecStart|ExecStartPre)\s*=\s*`)

// IsUnit reports whether a path is that of a systemd unit or a Quadlet file.
func IsUnit(name string) bool { return path.Ext(name) == ".container" || path.Ext(name) == ".service" }

// Unit reads what a unit starts: its container, or the commands of its service.
func Unit(r *shell.Reader, file *site.File) launch.Unit {
	c := launch.Container{Files: []*site.File{file}}
	var commands []launch.Text
	for _, line := range launch.OfFile(file).Replace(continuation, func(launch.Text) launch.Text { return launch.Plain(" ") }).Lines() {
		key := unitLine.FindStringSubmatch(line.Value)
		if key == nil {
			continue
		}
		switch value := line.From(len(key[0])).Trim(); key[1] {
		case "Image":
			c.Image = value
		case "Exec":
			c.Arguments = shell.Split(tree.WithoutPlaceholders(value))
		case "Entrypoint":
			c.Entrypoint, c.HasEntrypoint = shell.Split(value), true
		case "Environment":
			c.Env = append(c.Env, tree.Environment(tree.Sequence(lists.Map(shell.Split(value), tree.Scalar)))...)
		default:
			commands = append(commands, value.From(len(value.Value)-len(strings.TrimLeft(value.Value, "-@+!"))))
		}
	}
	unit := r.Host(file, launch.Join("\n", commands...), c.Env)
	unit.Runs = append(unit.Runs, r.Start(c))
	return unit
}

var continuation = regexp.MustCompile(`\\\r?\n`)

// IsHCL reports whether a path is that of Terraform or Nomad.
func IsHCL(name string) bool {
	return slices.Contains([]string{".tf", ".hcl", ".nomad"}, path.Ext(name))
}

var (
	hclToken = regexp.MustCompile(`"(?:\$\{[^}]*\}|[^"\\\n]|\\.)*"|(?:#|//).*|/\*(?s:.*?)\*/|[\w.-]+|\S`)
	hclValue = regexp.MustCompile(`\$\{[^}]*\}|\\.`)
)

// A block is one of HCL that is being read.
type block struct {
	launch.Container
	command []launch.Text
}

// HCL reads each block that has an image beside a command or arguments. Only strings and lists of them are known.
func HCL(r *shell.Reader, file *site.File) (unit launch.Unit) {
	source := launch.OfFile(file)
	var tokens []launch.Text
	for _, at := range hclToken.FindAllStringIndex(source.Value, -1) {
		if token := source.Slice(at[0], at[1]); !strings.ContainsAny(token.Value[:1], "#/") {
			tokens = append(tokens, token)
		}
	}
	open := []block{{}}
	for i, token := range tokens {
		b := &open[len(open)-1]
		switch isSet := i+2 < len(tokens) && tokens[i+1].Value == "="; {
		case token.Value == "{":
			open = append(open, block{Container: launch.Container{Files: []*site.File{file}}})
		case token.Value == "}" && len(open) > 1:
			if b.Arguments = append(b.command, b.Arguments...); b.Image.Value != "" && len(b.Arguments)+len(b.Entrypoint) > 0 {
				unit.Runs = append(unit.Runs, r.Start(b.Container))
			}
			open = open[:len(open)-1]
		case !isSet:
		case token.Value == "image":
			b.Image = launch.Join("", hclStrings(tokens[i+2:])...)
		case token.Value == "args":
			b.Arguments = hclStrings(tokens[i+2:])
		case token.Value == "command":
			b.command = hclStrings(tokens[i+2:])
		case token.Value == "entrypoint":
			b.Entrypoint, b.HasEntrypoint = hclStrings(tokens[i+2:]), true
		}
	}
	return unit
}

// hclStrings reads the string or the list with which some tokens begin.
func hclStrings(tokens []launch.Text) (values []launch.Text) {
	end := 1
	if tokens[0].Value == "[" {
		tokens = tokens[1:]
		end = slices.IndexFunc(tokens, func(t launch.Text) bool { return t.Value == "]" })
	}
	for _, token := range tokens[:max(end, 0)] {
		switch {
		case len(token.Value) > 1 && token.Value[0] == '"':
			values = append(values, token.Slice(1, len(token.Value)-1).Replace(hclValue, func(part launch.Text) launch.Text {
				if part.Value[0] == '\\' {
					return part.From(1)
				}
				return launch.UnknownAt(part)
			}))
		case token.Value != ",":
			values = append(values, launch.UnknownAt(token))
		}
	}
	return values
}
