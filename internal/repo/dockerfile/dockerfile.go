// Package dockerfile reads how the image that a Dockerfile builds is started.
package dockerfile

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/shell"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/repo/tree"
	"github.com/imagebump/imagebump/internal/text"
)

// IsNamed reports whether a path looks like that of a Dockerfile.
func IsNamed(name string) bool {
	base := strings.ToLower(path.Base(name))
	return !tree.IsYAML(base) && !shell.IsNamed(base) && (strings.Contains(base, "dockerfile") || strings.HasPrefix(base, "containerfile"))
}

// A Stage is an image as far as the instructions so far have built it.
type Stage struct {
	launch.Container
	parent     *Stage
	arguments  []launch.Assignment // Those of ARG, which no container sees.
	setCommand bool                // The stage has a CMD of its own.
	hasCommand bool                // It or a parent has a CMD or an ENTRYPOINT.
}

// A builder follows the instructions of one file.
type builder struct {
	file    *site.File
	escape  byte
	given   []launch.Assignment // As by --build-arg.
	globals []launch.Assignment
	stages  []*Stage
}

// Stages returns those of a file's source. given are the arguments of the build.
func Stages(file *site.File, source launch.Text, given []launch.Assignment) []*Stage {
	const mostInstructions = 2000
	b := builder{file: file, escape: escapeOf(source.Value), given: given}
	all := instructions(source, b.escape)
	for _, in := range lists.First(all, mostInstructions) {
		b.follow(in)
	}
	for _, s := range b.stages {
		if len(all) > mostInstructions {
			s.Gaps = []launch.Gap{{Site: file.Line(1), Why: text.TooMuch}}
		}
	}
	return b.stages
}

// Read returns a run for each stage that somebody would start.
func Read(r *shell.Reader, file *site.File) launch.Unit {
	stages := Stages(file, launch.OfFile(file), nil)
	unit := launch.Unit{Files: []*site.File{file}}
	replaced := map[*Stage]bool{} // By a later stage that is built on it and starts an engine.
	for i, s := range slices.Backward(stages) {
		isParent := slices.ContainsFunc(stages[i:], func(later *Stage) bool { return later.parent == s })
		run := s.Start(r)
		startsEngine := s.hasCommand && run.Launches[0].Engine != ""
		replaced[s.parent] = replaced[s.parent] || replaced[s] || startsEngine
		switch isLast := i == len(stages)-1; {
		case isParent && (replaced[s] || !s.hasCommand):
			continue
		case !s.hasCommand && !isLast: // Only files are taken from it.
			run.Launches[0].Engine = ""
		case !s.hasCommand:
			run.Launches[0].Gaps = append(run.Launches[0].Gaps, launch.Gap{Site: s.Image.Site(), Why: text.BuildsOnly})
		}
		unit.Runs = slices.Insert(unit.Runs, 0, run)
	}
	return unit
}

// Start follows the stage's command.
func (s *Stage) Start(r *shell.Reader) launch.Run {
	run := r.Start(s.Container)
	if patch := shell.FindPatch(s.Files[0]); patch != nil {
		for _, l := range run.Launches {
			l.Patches = lists.Add(l.Patches, *patch)
		}
	}
	return run
}

func (b *builder) follow(in instruction) {
	switch {
	case in.keyword == "FROM":
		b.from(in)
		return
	case len(b.stages) == 0:
		if in.keyword == "ARG" {
			b.globals = b.declare(b.globals, in, tree.In(b.globals))
		}
		return
	}
	s := b.stages[len(b.stages)-1]
	lookup := tree.In(slices.Concat(s.arguments, s.Env))
	switch in.keyword {
	case "ARG":
		s.arguments = b.declare(s.arguments, in, lookup)
	case "ENV":
		s.Env = append(s.Env, b.assignments(in.rest, lookup)...)
	case "WORKDIR":
		s.WorkDir = tree.Beside(cmp.Or(s.WorkDir, "/"), words(in.rest, b.escape, lookup, true)[0].Value)
	case "CMD":
		s.Arguments, s.setCommand, s.hasCommand = in.command(), true, true
	case "ENTRYPOINT":
		s.Entrypoint, s.HasEntrypoint, s.hasCommand = in.command(), true, true
		if !s.setCommand { // It clears the one that was inherited.
			s.Arguments = nil
		}
	case "RUN":
		s.Build = append(s.Build, in.script())
	case "COPY", "ADD":
		b.copy(s, in, lookup)
	}
}

func (b *builder) from(in instruction) {
	given := words(in.rest, b.escape, tree.In(b.globals), false)
	s := &Stage{Container: launch.Container{Image: given[0], Files: []*site.File{b.file}}}
	if parent, found := lists.Find(b.stages, func(p *Stage) bool { return p.Name != "" && strings.EqualFold(p.Name, given[0].Value) }); found {
		s = &Stage{Container: parent.Container, parent: parent, arguments: slices.Clone(parent.arguments), hasCommand: parent.hasCommand}
		s.Name, s.Env, s.Mounts, s.Build = "", slices.Clone(s.Env), slices.Clone(s.Mounts), slices.Clone(s.Build)
	}
	if len(given) == 3 {
		s.Name = given[2].Value
	}
	b.stages = append(b.stages, s)
}

// declare adds the arguments of an ARG. One without a default takes that from above the first FROM.
func (b *builder) declare(arguments []launch.Assignment, in instruction, lookup tree.Lookup) []launch.Assignment {
	for _, word := range words(in.rest, b.escape, lookup, false) {
		name, value, hasValue := word.Cut("=")
		if given, found := launch.Lookup(b.given, name.Value); found {
			value, hasValue = given, true
		} else if !hasValue {
			value, hasValue = launch.Lookup(b.globals, name.Value)
		}
		if hasValue {
			arguments = append(arguments, launch.Assignment{Name: name, Value: value})
		}
	}
	return arguments
}

// assignments reads `A=b C=d`, or the older `A b`.
func (b *builder) assignments(t launch.Text, lookup tree.Lookup) (env []launch.Assignment) {
	if name, value := firstWord(t); !strings.Contains(name.Value, "=") {
		return []launch.Assignment{{Name: name, Value: words(value, b.escape, lookup, true)[0]}}
	}
	for _, word := range words(t, b.escape, lookup, false) {
		name, value, _ := word.Cut("=")
		env = append(env, launch.Assignment{Name: name, Value: value})
	}
	return env
}

// copy mounts each source both as the target and in it, since either may be a folder.
func (b *builder) copy(s *Stage, in instruction, lookup tree.Lookup) {
	names, isList := in.list()
	if !isList {
		names = words(in.rest, b.escape, lookup, false)
	}
	if len(names) < 2 || slices.ContainsFunc(in.options, func(o launch.Text) bool { return strings.HasPrefix(o.Value, "--from") }) {
		return
	}
	target := tree.Beside(cmp.Or(s.WorkDir, "/"), names[len(names)-1].Value)
	for _, h := range in.heredocs {
		s.Mounts = append(s.Mounts,
			launch.Mount{Target: target, Content: new(h.content())},
			launch.Mount{Target: path.Join(target, h.name), Content: new(h.content())})
	}
	for _, source := range names[:len(names)-1] {
		sources := tree.AtOrAbove(path.Dir(b.file.Path), source.Value) // The build's context is not known.
		s.Mounts = append(s.Mounts,
			launch.Mount{Target: target, Sources: sources},
			launch.Mount{Target: path.Join(target, path.Base(source.Value)), Sources: sources})
	}
}
