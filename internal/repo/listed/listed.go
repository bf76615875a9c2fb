// Package listed reads arguments whose way to the engine we cannot follow: those of
// the files that the config lists under `launches`, and Helm values without their chart.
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
	"github.com/imagebump/imagebump/internal/text"
)

// Read returns the launches of an image that a file of any kind has.
func Read(r *shell.Reader, image launch.Text, file *site.File) (launches []*launch.Launch) {
	engine := r.EngineOf(image.Value)
	base := launch.Container{IsGuess: true, Image: image, Files: []*site.File{file}}
	switch {
	case shell.IsScript(file):
		unit := r.Host(file, launch.OfFile(file), nil)
		for _, run := range unit.Runs {
			launches = append(launches, launch.Of(run.Launches, engine)...)
		}
		return append(launches, &launch.Launch{Gaps: unit.Gaps})
	case !tree.IsYAML(file.Path):
		lines := lists.Where(launch.OfFile(file).Lines(), func(line launch.Text) bool { return !strings.HasPrefix(line.Trim().Value, "#") })
		base.Arguments = shell.Split(launch.Join("\n", lines...))
		return launch.Of(r.Start(base).Launches, engine)
	}
	documents := r.YAML(file)
	for _, root := range documents.Roots {
		entries := 0
		for key, n := range root.Walk() {
			c, isEntry := containerOf(base, n)
			if isEntry {
				entries++
			}
			if named := n.Get("engine").String(); isEntry && (named == "" || strings.EqualFold(named, engine)) {
				c.Name = cmp.Or(n.Get("name").String(), n.Get("metadata", "name").String(), key)
				launches = append(launches, withContext(r.Start(c), n).Launches...)
			}
		}
		if words := tree.Words(root); entries == 0 && len(words) > 0 && isConfig(root) {
			l := &launch.Launch{Engine: engine, Command: file.Line(1), Words: words, Files: base.Files}
			l.Outline()
			launches = append(launches, l)
		}
	}
	return append(launches, &launch.Launch{Gaps: documents.Gaps()})
}

// isConfig recognises a file for --config, by its lack of depth.
func isConfig(root *tree.Node) bool {
	return root.Get("kind") == nil && !slices.ContainsFunc(root.Entries, func(e tree.Entry) bool {
		return e.Value.IsMapping() && !strings.HasSuffix(e.Key.Value, "config")
	})
}

// Beside returns a run for each mapping that has an image and arguments, as Helm values do.
func Beside(r *shell.Reader, file *site.File, roots []*tree.Node) (runs []launch.Run) {
	for _, root := range roots {
		for _, n := range root.Walk() {
			image := imageOf(n)
			if image.Value == "" {
				continue
			}
			base := launch.Container{IsGuess: true, Name: n.Get("name").String(), Image: image, Files: []*site.File{file}}
			base.Gaps = []launch.Gap{{Site: image.Site(), Why: text.NoChart}}
			if roots[0].Get("kind") != nil {
				base.Gaps[0].Why = text.NoCommand
			}
			if c, isEntry := containerOf(base, n); isEntry {
				runs = append(runs, withContext(r.Start(c), n))
			}
		}
	}
	return runs
}

// imageOf joins an image that is split over keys.
func imageOf(n *tree.Node) launch.Text {
	parts := n
	if n.Get("image").IsMapping() {
		parts = n.Get("image")
	}
	name := cmp.Or(parts.Get("repository"), parts.Get("image"), n.Get("image", "name"))
	if !name.IsScalar() {
		return launch.Text{}
	}
	image := name.Text
	if registry := parts.Get("registry"); registry.String() != "" {
		image = launch.Join("/", registry.Text, image)
	}
	if tag := cmp.Or(parts.Get("tag"), parts.Get("imageTag")); tag.String() != "" {
		image = launch.Join(":", image, tag.Text)
	}
	if digest := parts.Get("digest"); digest.String() != "" {
		image = launch.Join("@", image, digest.Text)
	}
	return image
}

var argumentsKey = regexp.MustCompile(`(?i)^(\w*[_-]?args|\w*[_-]?flags|arguments)$`)

// containerOf reports false for a mapping that has no arguments.
func containerOf(c launch.Container, n *tree.Node) (_ launch.Container, isEntry bool) {
	words := func(n *tree.Node) []launch.Text {
		if n.IsScalar() {
			return shell.Split(n.Text)
		}
		return n.Texts()
	}
	c.Arguments = words(n.Get("command"))
	isEntry = len(c.Arguments) > 0
	if entrypoint := words(n.Get("entrypoint")); len(entrypoint) > 0 {
		c.Entrypoint, c.HasEntrypoint, isEntry = entrypoint, true, true
	}
	for _, e := range slices.Concat(n.Pairs(), n.Get("vllmConfig").Pairs()) {
		switch {
		case !argumentsKey.MatchString(e.Key.Value):
		case e.Value.IsMapping():
			c.Arguments, isEntry = append(c.Arguments, asArguments(e.Value)...), true
		default:
			c.Arguments, isEntry = append(c.Arguments, words(e.Value)...), true
		}
	}
	c.Env = tree.Environment(cmp.Or(n.Get("env"), n.Get("environment"), n.Get("extraEnv")))
	return c, isEntry
}

// asArguments spells out a mapping of flags.
func asArguments(mapping *tree.Node) []launch.Text {
	return lists.Map(tree.Words(mapping), func(w launch.Word) launch.Text { return w.Text })
}

// withContext adds the model that an entry names beside its arguments.
func withContext(run launch.Run, entry *tree.Node) launch.Run {
	model := cmp.Or(entry.Get("modelURL"), entry.Get("url"), entry.Get("model")).AsText()
	if strings.HasPrefix(model.Value, "hf://") {
		model = model.From(len("hf://"))
	}
	for _, l := range run.Launches {
		l.Model = cmp.Or(l.Model, model.Setting())
	}
	return run
}

var startsEngine = regexp.MustCompile(`\b(vllm|sglang) serve\b|sglang\.launch_server|vllm\.entrypoints\.`)

// Commands returns the runs of a document that has one image, and beside it in any field the command that starts an engine, as Truss's has.
func Commands(r *shell.Reader, file *site.File, roots []*tree.Node) (runs []launch.Run) {
	for _, root := range roots {
		var images, commands []launch.Text
		for key, n := range root.Walk() {
			if image := imageOf(n); image.Value != "" && n.Get("image") != nil {
				images = append(images, image)
			} else if isCommand := strings.Contains(key, "command") || key == "cmd" || key == "run"; isCommand && startsEngine.MatchString(n.String()) {
				commands = append(commands, n.Text)
			}
		}
		if len(images) != 1 || root.Get("kind") != nil {
			continue
		}
		env := tree.Environment(cmp.Or(root.Get("environment_variables"), root.Get("env")))
		for _, command := range commands {
			shellCommand := []launch.Text{launch.Plain("sh"), launch.Plain("-c"), command}
			runs = append(runs, r.Start(launch.Container{Image: images[0], Entrypoint: shellCommand, HasEntrypoint: true, Env: env, Files: []*site.File{file}}))
		}
	}
	return runs
}
