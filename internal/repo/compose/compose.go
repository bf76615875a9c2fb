// Package compose reads the services of Compose projects.
package compose

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/dockerfile"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/shell"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/repo/tree"
	"github.com/imagebump/imagebump/internal/text"
)

var (
	defaultNames = []string{"compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"}
	// layerName is that of a file which is meant to lie over another, such as compose.prod.yaml.
	layerName = regexp.MustCompile(`^(docker-)?compose\.[\w.-]+\.ya?ml$`)
)

// IsNamed reports whether a path looks like that of a Compose file.
func IsNamed(name string) bool {
	return strings.Contains(path.Base(name), "compose") && tree.IsYAML(name)
}

// Has reports whether a document is a Compose file.
func Has(root *tree.Node) bool {
	return (root.Get("services").IsMapping() || root.Get("include").IsSequence() && root.Get("stages") == nil) && root.Get("kind") == nil && root.Get("jobs") == nil
}

// Read returns the project that a file belongs to: with the base that it lies over, or the override that lies over it.
func Read(r *shell.Reader, file *site.File, dotEnvName string) launch.Unit {
	p := newProject(r, path.Dir(file.Path), dotEnvName)
	return p.read(p.layers(file), nil)
}

func newProject(r *shell.Reader, folder, dotEnvName string) *project {
	p := &project{Reader: r, folder: folder}
	if dotEnv, err := r.Read(path.Join(folder, dotEnvName)); err == nil {
		p.variables, p.unit.Files = tree.DotEnv(dotEnv, nil), []*site.File{dotEnv}
	}
	return p
}

// read follows some files that lie over each other. within are the files that include them.
func (p *project) read(layers, within []*site.File) launch.Unit {
	p.unit.Files = slices.Concat(layers, p.unit.Files)
	var names []string
	isNamed := map[string]bool{}
	for _, layer := range layers {
		p.unit.Gaps = append(p.unit.Gaps, p.YAML(layer).Gaps()...)
		for _, entry := range p.YAML(layer).First().Get("include").List() {
			p.include(entry, append(slices.Clone(within), layer))
		}
		for _, e := range p.services(layer).Pairs() {
			if !isNamed[e.Key.Value] {
				isNamed[e.Key.Value], names = true, append(names, e.Key.Value)
			}
		}
	}
	for _, name := range names {
		s := service{Container: launch.Container{Name: name, Files: slices.Clone(layers)}}
		for _, layer := range layers {
			p.apply(&s, definition{file: layer, folder: p.folder, name: name}, nil)
		}
		p.unit.Runs = append(p.unit.Runs, p.start(s))
	}
	return p.unit
}

// include adds another project, whose variables give way to this one's.
func (p *project) include(entry *tree.Node, within []*site.File) {
	const deepest, stepsEach = 10, 10_000
	folder := path.Dir(within[len(within)-1].Path)
	var layers []*site.File
	for _, name := range lists.Map(cmp.Or(entry.Get("path"), entry).List(), p.text) {
		switch file, err := p.Read(tree.Beside(folder, name.Value)); {
		case err != nil:
			p.unit.Gaps = append(p.unit.Gaps, tree.GapOf(name, err))
		case slices.Contains(within, file):
			p.unit.Gaps = append(p.unit.Gaps, launch.Gap{Site: name.Site(), Why: text.Cycle(name.Value)})
		case len(within) > deepest || !p.Spend(stepsEach):
			p.unit.Gaps = lists.Add(p.unit.Gaps, launch.Gap{Site: name.Site(), Why: text.TooMuch})
		default:
			layers = append(layers, file)
		}
	}
	if len(layers) == 0 {
		return
	}
	home := path.Dir(layers[0].Path)
	if stated := entry.Get("project_directory"); stated != nil {
		home = tree.Beside(folder, p.text(stated).Value)
	}
	inner := newProject(p.Reader, home, ".env")
	for _, file := range p.Having(lists.Map(entry.Get("env_file").List(), func(n *tree.Node) string { return tree.Beside(folder, p.text(n).Value) }), "") {
		inner.variables, inner.unit.Files = append(inner.variables, tree.DotEnv(file, nil)...), append(inner.unit.Files, file)
	}
	inner.variables = append(inner.variables, p.variables...)
	unit := inner.read(layers, within)
	p.unit.Runs, p.unit.Files, p.unit.Gaps = append(p.unit.Runs, unit.Runs...), lists.Add(p.unit.Files, unit.Files...), lists.Add(p.unit.Gaps, unit.Gaps...)
}

// A project is the files that are run together.
type project struct {
	*shell.Reader
	folder    string
	variables []launch.Assignment // Those of .env.
	unit      launch.Unit
}

func (p *project) services(file *site.File) *tree.Node { return p.YAML(file).First().Get("services") }

func (p *project) first(names []string) *site.File {
	for _, name := range names {
		if file, err := p.Read(path.Join(p.folder, name)); err == nil {
			return file
		}
	}
	return nil
}

func (p *project) layers(file *site.File) []*site.File {
	if stated, isSet := launch.Lookup(p.variables, "COMPOSE_FILE"); isSet {
		files := p.Having(lists.Map(strings.Split(stated.Value, ":"), func(name string) string { return path.Join(p.folder, name) }), "")
		if slices.Contains(files, file) {
			return files
		}
	}
	base := p.first(defaultNames)
	if base == nil {
		return []*site.File{file}
	}
	if base == file {
		override := p.first(lists.Map(defaultNames, func(name string) string { return strings.Replace(name, ".", ".override.", 1) }))
		return lists.Where([]*site.File{base, override}, func(f *site.File) bool { return f != nil })
	}
	isLayer := slices.ContainsFunc(p.services(file).Pairs(), func(e tree.Entry) bool {
		standsAlone := cmp.Or(e.Value.Get("image"), e.Value.Get("build"), e.Value.Get("extends")) != nil
		return p.services(base).Get(e.Key.Value) != nil && (!standsAlone || layerName.MatchString(path.Base(file.Path)))
	})
	if isLayer || p.services(file) == nil && layerName.MatchString(path.Base(file.Path)) {
		return []*site.File{base, file}
	}
	return []*site.File{file}
}

func (p *project) text(n *tree.Node) launch.Text {
	return tree.Interpolate(n.AsText(), tree.In(p.variables))
}

// start follows a service, on top of the Dockerfile that it is built from.
func (p *project) start(s service) launch.Run {
	c := s.Container
	c.Env = slices.Concat(s.fromFiles, c.Env)
	c.Machine.HasDefaultMemory = !s.hasOwnMemory && !slices.ContainsFunc(c.Mounts, func(m launch.Mount) bool { return m.Target == "/dev/shm" })
	stage := p.build(s)
	if stage != nil {
		c.Image, c.Build, c.WorkDir = stage.Image, stage.Build, cmp.Or(c.WorkDir, stage.WorkDir)
		c.Env, c.Mounts = slices.Concat(stage.Env, c.Env), slices.Concat(stage.Mounts, c.Mounts)
		c.Files, c.Gaps = slices.Concat(stage.Files, c.Files), slices.Concat(stage.Gaps, c.Gaps)
		if !c.HasEntrypoint && !s.hasCommand {
			c.Arguments = stage.Arguments
		}
		if !c.HasEntrypoint {
			c.Entrypoint, c.HasEntrypoint = stage.Entrypoint, stage.HasEntrypoint
		}
	}
	p.unit.Files = lists.Add(p.unit.Files, c.Files...)
	if stage != nil {
		return (&dockerfile.Stage{Container: c}).Start(p.Reader)
	}
	return p.Start(c)
}

// build returns nil for a service that is not built here.
func (p *project) build(s service) *dockerfile.Stage {
	if s.context == "" {
		return nil
	}
	file, err := p.Read(tree.Beside(s.context, cmp.Or(s.dockerfile, "Dockerfile")))
	var source launch.Text
	switch {
	case s.inline.Value != "":
		file, source = s.Files[0], s.inline
	case err != nil:
		return nil
	default:
		source = launch.OfFile(file)
	}
	for _, stage := range slices.Backward(dockerfile.Stages(file, source, s.buildArguments)) {
		if s.target == "" || s.target == stage.Name {
			return stage
		}
	}
	return nil
}
