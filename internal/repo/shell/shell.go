// Package shell follows a command to the engine that it starts. It parses with
// mvdan.cc/sh and never runs anything: it takes every branch, and what a branch
// adds counts as conditional.
package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/memo"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/repo/tree"
)

// A Reader follows the commands of one repository. It is safe for concurrent use.
type Reader struct {
	*tree.Files
	parsed     memo.Once[string, script] // By source.
	contents   memo.Once[*site.File, launch.Text]
	patches    memo.Once[string, *site.Site] // By path.
	footprints memo.Once[*syntax.Stmt, *footprint]
	setups     memo.Once[string, *launch.Launch]
}

// NewReader reads nothing yet.
func NewReader(files *tree.Files) *Reader { return &Reader{Files: files} }

// Start follows the command of a container.
func (r *Reader) Start(c launch.Container) launch.Run {
	m := r.newMachine(c)
	m.followCommand(asWords(c.Arguments), nil)
	return m.finish()
}

// takesArguments says whether words go to the engine as an image's entry point.
// vLLM's images have one. SGLang's have none, so flags alone can only be meant for a chart's.
func takesArguments(engine string, words []word) bool {
	if len(words) == 0 {
		return engine == "vllm"
	}
	name := path.Base(words[0].Value)
	isProgram := isShell(name) || isPython(name) || isWrapper(name) || isIdle(name) || strings.HasSuffix(name, ".sh") || name == "vllm"
	return engine != "" && strings.HasPrefix(words[0].Value, "-") || engine == "vllm" && !isProgram
}

// engineOfBuild names the engine of somebody's own image, if that is called after one and gets a flag that only the engine has.
func engineOfBuild(image launch.Text, words []word) string {
	named := engine.Named(strings.Split(path.Base(image.Value), ":")[0])
	isEngines := func(w word) bool { return slices.Contains(engine.WithFlag(strings.Split(w.Value, "=")[0]), named) }
	if named != "" && len(words) > 0 && strings.HasPrefix(words[0].Value, "--") && slices.ContainsFunc(words, isEngines) {
		return named
	}
	return ""
}

// Inside follows a script that is itself run in a container, as a recipe's is.
func (r *Reader) Inside(c launch.Container, file *site.File) launch.Run {
	m := r.newMachine(c)
	m.runMain(file)
	return m.finish()
}

// Setup follows a script that prepares a container, and starts no engine.
func (r *Reader) Setup(file *site.File) *launch.Launch {
	return r.setups.Get(file.Path, func(string) *launch.Launch { return r.Inside(launch.Container{}, file).Launches[0] })
}

// Host follows a script that starts containers. The first run is what it starts
// outside any that it names: an engine there can only be in an image that it has prepared.
func (r *Reader) Host(file *site.File, source launch.Text, env []launch.Assignment) launch.Unit {
	m := r.newMachine(launch.Container{Env: env, Files: []*site.File{file}})
	m.isHost, m.script = true, file.Path
	m.runMainText(source)
	unit := launch.Unit{Runs: append([]launch.Run{m.finish()}, m.containers...), Files: m.files, Gaps: m.gaps}
	if m.slurmImage.Value != "" {
		unit.Runs[0].Image = m.slurmImage
	}
	for _, run := range unit.Runs {
		for _, l := range run.Launches {
			l.GPU = cmp.Or(l.GPU, m.gpu.Setting())
			l.Patches = lists.Add(l.Patches, m.patches...)
		}
	}
	return unit
}

// IsScript recognises one by its name or its first line.
func IsScript(file *site.File) bool { return IsNamed(file.Path) || shebang.Match(file.Data) }

// IsNamed reports whether a path looks like that of a script.
func IsNamed(name string) bool {
	return slices.Contains([]string{".sh", ".bash", ".zsh", ".slurm", ".sbatch", ".sub"}, path.Ext(name))
}

// Split cuts a command into words as a shell would, and expands nothing.
func Split(command launch.Text) (words []launch.Text) {
	var parts []launch.Text
	var quote byte
	start, isOpen := 0, false
	keep := func(end, next int) {
		parts, start = append(parts, command.Slice(start, end)), next
	}
	for i := 0; i <= len(command.Value); i++ {
		c := byte(' ')
		if i < len(command.Value) {
			c = command.Value[i]
		} else {
			quote = 0
		}
		switch {
		case c == '\\' && quote != '\'' && i+1 < len(command.Value):
			keep(i, i+1)
			i++
			isOpen = isOpen || command.Value[i] != '\n'
			if command.Value[i] == '\n' {
				start++
			}
		case quote == 0 && (c == '\'' || c == '"'), quote != 0 && c == quote:
			keep(i, i+1)
			quote, isOpen = quote^c, true
		case quote == 0 && strings.IndexByte(" \t\r\n", c) >= 0:
			keep(i, i+1)
			if isOpen {
				words = append(words, launch.Join("", parts...))
			}
			parts, isOpen = nil, false
		default:
			isOpen = true
		}
	}
	return words
}

// A script is parsed source.
type script struct {
	file *syntax.File
	err  error
}

// These keep the parser, which recurses, within its stack.
const largestScript, deepestNesting, mostWords = 2 << 20, 20_000, 200_000

func (r *Reader) parse(source string) script {
	return r.parsed.Get(source, func(string) script {
		nesting := strings.Count(source, "(") + strings.Count(source, "{")
		if len(source) > largestScript || nesting > deepestNesting || len(strings.Fields(source)) > mostWords {
			return script{err: tree.ErrTooMuch}
		}
		// Each stand-in has the length of what it replaces, so that offsets hold.
		spelt := strings.ReplaceAll(strings.ReplaceAll(source, launch.Unknown, "^"), "\ufeff", "   ")
		file, err := syntax.NewParser(syntax.Variant(syntax.LangBash)).Parse(strings.NewReader(spelt), "")
		return script{file: file, err: err}
	})
}
