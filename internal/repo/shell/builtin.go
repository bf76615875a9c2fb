package shell

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
)

// builtin follows those that bear on variables or on output, and reports whether this is one.
func (c caller) builtin(name string, rest []word) bool {
	operands := lists.Where(rest, func(w word) bool { return !strings.HasPrefix(w.Value, "-") })
	switch name {
	case "exit":
		c.scope.ended = exited
	case "return":
		c.scope.ended = returned
	case "break":
		c.scope.ended = broke
	case "continue":
		c.scope.ended = continued
	case "cd", "pushd":
		c.changeFolder(operands)
	case "popd":
		c.changeFolder(nil)
	case "source", ".":
		if len(rest) > 0 {
			c.runScript(rest[0], rest[1:], true)
		}
	case "eval":
		commands := launch.Join(" ", texts(rest)...)
		maySetAnything := slices.ContainsFunc(commands.Options(), func(option string) bool { return strings.HasPrefix(option, launch.Unknown) })
		if maySetAnything && !setsUpTools.MatchString(commands.Site().Text) {
			c.gaps = lists.Add(c.gaps, launch.UnknownGap(commands))
		}
		c.runCommands(commands)
	case "echo":
		if len(rest) > 0 && slices.Contains([]string{"-n", "-e"}, rest[0].Value) {
			rest = rest[1:]
		}
		c.print(launch.Join("", launch.Join(" ", texts(rest)...), launch.Plain("\n")))
	case "printf":
		c.printf(rest)
	case "cat", "tee", "envsubst":
		c.copyInput(name, operands)
	case "cp", "mv":
		if len(operands) == 2 {
			c.copyFile(operands[0].Value, operands[1].Value)
		}
		return false
	case "sed", "yq", "perl":
		if len(operands) > 1 && slices.ContainsFunc(rest, func(w word) bool { return inPlace.MatchString(w.Value) }) {
			for _, file := range operands[1:] {
				c.written[path.Clean(file.Value)] = launch.UnknownAt(c.words[0].Text)
			}
		}
		if name != "sed" || c.input == nil || len(operands) != 1 || !deletes.MatchString(operands[0].Value) {
			return false
		}
		c.print(c.input.Sometimes())
	case "read", "mapfile", "readarray":
		c.read(name, operands)
	case "unset":
		for _, w := range operands {
			c.scope.set(w.Value, variable{name: w.Text, values: []launch.Text{{}}})
		}
	case "shift", "set":
		c.setArguments(name, rest)
	default:
		return false
	}
	return true
}

var (
	setsUpTools = regexp.MustCompile(`\b(conda|mamba|micromamba|pyenv|ssh-agent|brew|direnv|modulecmd)\b`)
	inPlace     = regexp.MustCompile(`^(-[a-zA-Z]*i|--in-?place)`)
)

// folder is the name under which a scope has the way from a script's own folder to the present one.
const folder = "\x00folder"

// changeFolder follows a way that is written out. Any other is taken to lead near the script.
func (c caller) changeFolder(operands []word) {
	way := ""
	if len(operands) == 1 {
		way = path.Join(c.presentFolder(), operands[0].Value)
		if at := strings.LastIndex(operands[0].Value, launch.Unknown); at >= 0 || path.IsAbs(operands[0].Value) {
			way = operands[0].Value[at+1:]
		}
		if !operands[0].IsKnown() {
			way = path.Join(".", way)
		}
	}
	c.scope.set(folder, variable{values: []launch.Text{launch.Plain(way)}})
}

func (m *machine) presentFolder() string {
	v, _ := m.scope.get(folder)
	return launch.Join("", v.values...).Value
}

// deletes matches a script of sed that can only take arguments away.
var deletes = regexp.MustCompile(`^s/[^/]*//g?$`)

// printf knows the formats that only pass their arguments on.
func (c caller) printf(words []word) {
	target := ""
	if len(words) > 1 && words[0].Value == "-v" {
		target, words = words[1].Value, words[2:]
	}
	printed := launch.UnknownAt(c.words[0].Text)
	if len(words) > 0 && slices.Contains([]string{"%s", `%s\n`, "%s ", "%q ", "%q"}, words[0].Value) {
		printed = launch.Join(" ", texts(words[1:])...)
	}
	if target == "" {
		c.print(printed)
	} else {
		c.scope.set(target, variable{name: c.words[2].Text, values: []launch.Text{printed}})
	}
}

func (c caller) copyFile(from, to string) {
	if content, _, err := c.open(from); err == nil {
		c.write(to, content, false)
		c.write(path.Join(to, path.Base(from)), content, false) // It may be a folder.
	}
}

func (c caller) copyInput(name string, files []word) {
	content := launch.UnknownAt(c.words[0].Text)
	if c.input != nil {
		content = *c.input
	}
	switch {
	case name == "cat" && len(files) > 0:
		content = launch.Join("", lists.Map(texts(files), c.contentOf)...)
	case name == "tee":
		for _, file := range files {
			c.write(file.Value, content, slices.ContainsFunc(c.words, func(w word) bool { return w.Value == "-a" }))
		}
	}
	c.print(content)
}

func (c caller) read(command string, names []word) {
	intoArray := command != "read" || slices.ContainsFunc(c.words, func(w word) bool {
		return strings.HasPrefix(w.Value, "-") && strings.HasSuffix(w.Value, "a")
	})
	for _, name := range names {
		v := variable{name: name.Text, values: []launch.Text{launch.UnknownAt(name.Text)}, isArray: intoArray}
		if c.input != nil && intoArray {
			v.values = c.input.Fields()
		}
		c.scope.set(name.Value, v)
	}
}

func (c caller) setArguments(command string, rest []word) {
	given, known := c.scope.get(arguments)
	switch option := append(launch.Values(texts(rest)), "1")[0]; {
	case command == "shift" && known:
		count, _ := strconv.Atoi(option)
		given.values = given.values[min(max(count, 1), len(given.values)):]
		c.scope.set(arguments, given)
	case command == "shift":
	case option == "--":
		c.scope.set(arguments, variable{values: texts(rest[1:]), isArray: true})
	case !strings.HasPrefix(option, "-") && !strings.HasPrefix(option, "+") && len(rest) > 0:
		c.scope.set(arguments, variable{values: texts(rest), isArray: true})
	case strings.HasSuffix(option, "a") && len(option) == 2:
		c.exportsAll = option == "-a"
	}
}
