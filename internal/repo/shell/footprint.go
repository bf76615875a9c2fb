package shell

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
)

// Most of a benchmark's script is helpers that run a client once the engine is up. To follow them for
// each pin would take most of our time, so a footprint tells beforehand whether one can bear on a launch.

// A footprint is what a function's own text touches.
type footprint struct {
	commands, reads, sets []string
	programs              []launch.Program // Those that install or fetch something.
	mayStart              bool
}

var startsSomething = regexp.MustCompile(`(vllm|sglang)\W+serve\b|launch_server|vllm\.entrypoints|dynamo\.|\b(docker|podman|srun|enroot)\s`)

func (r *Reader) footprintOf(f *function) *footprint {
	return r.footprints.Get(f.body, func(*syntax.Stmt) *footprint {
		spelt := func(n syntax.Node) launch.Text { return (&machine{source: f.source}).text(n) }
		own, locals := &footprint{}, []string{}
		syntax.Walk(f.body, func(node syntax.Node) bool {
			switch n := node.(type) {
			case *syntax.CallExpr:
				words := lists.Map(n.Args, (*syntax.Word).Lit)
				own.commands = lists.Add(own.commands, lists.First(words, 1)...)
				own.mayStart = own.mayStart || len(words) > 0 && words[0] != "echo" && startsSomething.MatchString(strings.Join(words, " "))
				if len(words) > 0 && slices.Contains([]string{"git", "ray", "pip", "pip3", "uv", "apt", "apt-get"}, words[0]) {
					own.programs = append(own.programs, launch.Program{Site: spelt(n.Args[0]).Site(), Words: words, Conditional: true})
				}
			case *syntax.DeclClause:
				for _, a := range n.Args {
					if a.Name != nil && n.Variant.Value == "local" {
						locals = append(locals, a.Name.Value)
					}
				}
			case *syntax.Assign:
				if n.Name != nil {
					own.sets = lists.Add(own.sets, n.Name.Value)
					own.mayStart = own.mayStart || startsSomething.MatchString(spelt(n).Value)
				}
			case *syntax.ParamExp:
				if n.Param != nil {
					own.reads = lists.Add(own.reads, n.Param.Value)
				}
			}
			return true
		})
		isGlobal := func(name string) bool { return !slices.Contains(locals, name) && name != arguments }
		own.reads, own.sets = lists.Where(own.reads, isGlobal), lists.Where(own.sets, isGlobal)
		return own
	})
}

// skips passes over the call of a library's function that comes after the engine's start, and reports whether it
// did. Neither it nor what it calls may start anything, or touch a variable that holds arguments.
func (c caller) skips(f *function) bool {
	spelt := strings.Join(launch.Values(texts(c.words)), " ")
	if len(c.launches) == 0 || c.listeners > 0 || len(c.running) > 0 && f.script == c.running[0] || startsSomething.MatchString(spelt) {
		return false
	}
	holdsArguments := func(name string) bool {
		v, _ := c.scope.get(name)
		return slices.ContainsFunc(v.values, func(value launch.Text) bool { return strings.Contains(value.Value, "--") })
	}
	var programs []launch.Program
	queue := []*function{f}
	for i := 0; i < len(queue); i++ {
		own := c.footprintOf(queue[i])
		if own.mayStart || slices.ContainsFunc(own.reads, holdsArguments) ||
			slices.ContainsFunc(own.sets, func(name string) bool { return launch.IsEngines(name) || holdsArguments(name) }) {
			return false
		}
		programs = append(programs, own.programs...)
		for _, name := range own.commands {
			if called := c.functions[name]; called != nil {
				queue = lists.Add(queue, called)
			}
		}
	}
	for _, called := range queue {
		called.called = true
		for _, name := range c.footprintOf(called).sets {
			c.scope.set(name, variable{unset: true}) // It may have any value now.
		}
	}
	for _, program := range programs {
		c.addProgram(program)
	}
	c.noteOthers()
	return true
}
