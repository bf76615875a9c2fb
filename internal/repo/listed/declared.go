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

// continuation takes in the comments that may stand within a continued line.
var continuation = regexp.MustCompile(`\\\r?\n([ \t]*[#;].*\n)*`)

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

// HCL reads each block that has an image beside a command or arguments. Only strings, lists of them and concat are known.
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
		b, key := &open[len(open)-1], strings.ToLower(strings.Trim(token.Value, `"`))
		isJSONKey := token.Value[0] == '"' // A bare one before a colon is YAML's, in a heredoc.
		switch isSet := i+2 < len(tokens) && (tokens[i+1].Value == "=" || tokens[i+1].Value == ":" && isJSONKey); {
		case token.Value == "{":
			open = append(open, block{Container: launch.Container{IsGuess: true, Files: []*site.File{file}}}) // Providers differ in what `command` replaces.
		case token.Value == "}" && len(open) > 1:
			if b.Arguments = append(b.command, b.Arguments...); b.Image.Value != "" && len(b.Arguments)+len(b.Entrypoint) > 0 {
				unit.Runs = append(unit.Runs, r.Start(b.Container))
			}
			open = open[:len(open)-1]
		case !isSet:
		case key == "image":
			b.Image = launch.Join("", hclStrings(tokens[i+2:])...)
		case key == "args":
			b.Arguments = hclStrings(tokens[i+2:])
		case key == "command" || key == "commands":
			b.command = hclStrings(tokens[i+2:])
		case key == "entrypoint":
			b.Entrypoint, b.HasEntrypoint = hclStrings(tokens[i+2:]), true
		}
	}
	return unit
}

// hclStrings reads the string or the list with which some tokens begin.
func hclStrings(tokens []launch.Text) (values []launch.Text) {
	depth := 0
	for i, token := range tokens {
		isCall := i+1 < len(tokens) && tokens[i+1].Value == "("
		switch {
		case isCall && (token.Value == "concat" || token.Value == "flatten" || token.Value == "compact"):
			continue
		case token.Value == "[" || token.Value == "(":
			depth++
		case token.Value == "]" || token.Value == ")":
			depth--
		case isCall || token.Value == "?" || token.Value == "for": // What follows may or may not be a word of its own.
			return append(values, launch.UnknownAt(token), launch.UnknownAt(token))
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
		if depth <= 0 && (i+1 == len(tokens) || tokens[i+1].Value != "?") {
			break
		}
	}
	return values
}
