package listed

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/shell"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/repo/tree"
)

// Jobs returns what the scripts of a file start.
func Jobs(r *shell.Reader, file *site.File) (units []launch.Unit) {
	w := walk{Reader: r, file: file, seen: map[*tree.Node]bool{}}
	for _, root := range r.YAML(file).Roots {
		w.visit(root, nil, launch.Text{})
	}
	return w.units
}

type walk struct {
	*shell.Reader
	file  *site.File
	seen  map[*tree.Node]bool
	units []launch.Unit
}

// visit takes the variables that are set above a node, and the image that its commands run in.
func (w *walk) visit(n *tree.Node, env []launch.Assignment, image launch.Text) {
	if n == nil || w.seen[n] {
		return
	}
	w.seen[n] = true
	if n.IsScalar() {
		if startsContainer.MatchString(n.Text.Value) {
			w.follow(n.Text, env, launch.Text{})
		}
		return
	}
	for _, key := range []string{"env", "envs", "variables"} {
		env = slices.Concat(env, tree.Environment(n.Get(key)))
	}
	own := cmp.Or(n.Get("container", "image"), n.Get("container"), n.Get("image", "name"), n.Get("image"), n.Get("resources", "image_id"))
	if own.IsScalar() {
		image = expand(own.Text, env)
	}
	var lines []launch.Text
	for _, key := range []string{"setup", "before_script", "run", "script"} {
		for _, line := range lists.Where(n.Get(key).List(), (*tree.Node).IsScalar) {
			lines, w.seen[line] = append(lines, line.Text), true
		}
	}
	if len(lines) > 0 {
		w.follow(launch.Join("\n", lines...), env, image)
	}
	for _, e := range n.Entries {
		w.visit(e.Value, env, image)
	}
	for _, item := range n.Items {
		w.visit(item, env, image)
	}
}

var (
	startsContainer = regexp.MustCompile(`\b(docker|podman|nerdctl) +run\b|\bsrun\b`)
	expression      = regexp.MustCompile(`\$\{\{[^{}]*\}\}`)
)

// expand fills in what GitHub would before the shell sees it.
func expand(t launch.Text, env []launch.Assignment) launch.Text {
	return t.Replace(expression, func(match launch.Text) launch.Text {
		name, isVariable := strings.CutPrefix(strings.Trim(match.Value, "${} "), "env.")
		if value, isSet := launch.Lookup(env, name); isVariable && isSet && !expression.MatchString(value.Value) {
			return value
		}
		return launch.UnknownAt(match)
	})
}

func (w *walk) follow(script launch.Text, env []launch.Assignment, image launch.Text) {
	expanded := lists.Map(env, func(a launch.Assignment) launch.Assignment {
		return launch.Assignment{Name: a.Name, Value: expand(a.Value, env)}
	})
	unit := w.Host(w.file, expand(script, env), expanded)
	if unit.Runs[0].Launches[0].Engine != "" && image.Value != "" {
		unit.Runs[0].Image = image
	}
	w.units = append(w.units, unit)
}
