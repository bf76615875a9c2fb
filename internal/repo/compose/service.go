package compose

import (
	"cmp"
	"path"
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

// A service is what its definitions say together.
type service struct {
	launch.Container
	hasCommand   bool
	hasOwnMemory bool                // It sizes /dev/shm, or shares another's.
	fromFiles    []launch.Assignment // Those of env_file, which `environment` overrides.

	context, dockerfile, target string
	inline                      launch.Text // A Dockerfile.
	buildArguments              []launch.Assignment
}

// A definition is a service's entry in one file.
type definition struct {
	file   *site.File
	folder string // Where its relative paths begin.
	name   string
}

// apply lays a definition over a service, after what it extends. within are those that extend it.
func (p *project) apply(s *service, d definition, within []definition) {
	n := p.services(d.file).Get(d.name)
	if extends := n.Get("extends"); extends != nil {
		p.extend(s, extends, append(within, d))
	}
	if image := n.Get("image"); image.IsScalar() {
		s.Image = p.text(image)
	}
	if entrypoint := n.Get("entrypoint"); entrypoint != nil {
		s.Entrypoint, s.HasEntrypoint = p.words(entrypoint), !entrypoint.IsNull()
	}
	if command := n.Get("command"); command != nil {
		s.Arguments, s.hasCommand = p.words(command), !command.IsNull()
	}
	s.WorkDir = cmp.Or(p.text(n.Get("working_dir")).Value, s.WorkDir)
	s.Env = append(s.Env, p.environment(n.Get("environment"))...)
	for _, entry := range n.Get("env_file").List() {
		// One that is absent has secrets, as a rule. A variable that is missed for it is a gap where it is used.
		if file, err := p.Read(tree.Beside(d.folder, p.text(cmp.Or(entry.Get("path"), entry)).Value)); err == nil {
			s.fromFiles, s.Files = append(s.fromFiles, tree.DotEnv(file, p.variables)...), lists.Add(s.Files, file)
		}
	}
	p.mount(s, d, n)
	s.hasOwnMemory = s.hasOwnMemory || cmp.Or(n.Get("ipc"), n.Get("shm_size"), n.Get("tmpfs")) != nil
	for _, device := range n.Get("deploy", "resources", "reservations", "devices").List() {
		s.Machine.GPUs = cmp.Or(len(device.Get("device_ids").List()), shell.CountOfGPUs(p.text(device.Get("count")).Value))
		if slices.ContainsFunc(device.Get("device_ids").List(), func(id *tree.Node) bool { return !oneDevice.MatchString(p.text(id).Value) }) {
			s.Machine.GPUs = 0
		}
	}
	if build := n.Get("build"); !build.IsNull() {
		s.context = tree.Beside(d.folder, p.text(cmp.Or(build.Get("context"), build)).Value)
		s.dockerfile = cmp.Or(p.text(build.Get("dockerfile")).Value, s.dockerfile)
		if inline := build.Get("dockerfile_inline"); inline != nil {
			s.inline = p.text(inline)
		}
		s.target = cmp.Or(p.text(build.Get("target")).Value, s.target)
		s.buildArguments = append(s.buildArguments, p.environment(build.Get("args"))...)
	}
}

func (p *project) extend(s *service, extends *tree.Node, within []definition) {
	const deepest = 50
	name := p.text(cmp.Or(extends.Get("service"), extends))
	extended := within[len(within)-1]
	extended.name = name.Value
	if fileName := p.text(extends.Get("file")); fileName.Value != "" {
		file, err := p.Read(tree.Beside(extended.folder, fileName.Value))
		if err != nil {
			s.Gaps = append(s.Gaps, tree.GapOf(fileName, err))
			return
		}
		extended.file, extended.folder = file, path.Dir(file.Path)
		s.Files, s.Gaps = lists.Add(s.Files, file), append(s.Gaps, p.YAML(file).Gaps()...)
	}
	switch {
	case slices.Contains(within, extended):
		s.Gaps = append(s.Gaps, launch.Gap{Site: name.Site(), Why: text.Cycle(name.Value)})
	case len(within) > deepest || !p.Spend(len(within)):
		s.Gaps = append(s.Gaps, launch.Gap{Site: name.Site(), Why: text.TooMuch})
	case p.services(extended.file).Get(extended.name) == nil:
		s.Gaps = append(s.Gaps, launch.Gap{Site: name.Site(), Why: text.Absent(name.Value)})
	default:
		p.apply(s, extended, within)
	}
}

// words reads a command as a list, or as a string that is cut after its variables are expanded.
func (p *project) words(n *tree.Node) []launch.Text {
	if n.IsScalar() {
		return shell.Split(p.text(n))
	}
	return lists.Map(n.List(), p.text)
}

func (p *project) environment(n *tree.Node) []launch.Assignment {
	return lists.Map(tree.Environment(n), func(a launch.Assignment) launch.Assignment {
		if handedOn, found := launch.Lookup(p.variables, a.Name.Value); found && a.Value.Value == launch.Unknown {
			return launch.Assignment{Name: a.Name, Value: handedOn}
		}
		return launch.Assignment{Name: a.Name, Value: tree.Interpolate(a.Value, tree.In(p.variables))}
	})
}

// mount adds the volumes and the configs of a definition.
func (p *project) mount(s *service, d definition, n *tree.Node) {
	source := func(name string) []string {
		return []string{tree.Beside(d.folder, strings.Replace(name, launch.Unknown+"/", "./", 1))} // As in ${PWD}/config.
	}
	for _, volume := range n.Get("volumes").List() {
		from, to := p.text(volume.Get("source")).Value, p.text(volume.Get("target")).Value
		if parts := strings.Split(p.text(volume).Value, ":"); len(parts) > 1 {
			from, to = parts[0], parts[1]
		}
		if to != "" {
			s.Mounts = append(s.Mounts, launch.Mount{Target: to, Sources: source(from)})
		}
	}
	for _, used := range n.Get("configs").List() {
		name := cmp.Or(used.Get("source"), used).String()
		config := p.YAML(d.file).First().Get("configs", name)
		mount := launch.Mount{Target: cmp.Or(used.Get("target").String(), "/"+name), Sources: source(p.text(config.Get("file")).Value)}
		if content := config.Get("content"); content != nil {
			mount.Content = new(p.text(content))
		}
		s.Mounts = append(s.Mounts, mount)
	}
}

var oneDevice = regexp.MustCompile(`^(\d+|GPU-[\w-]+)$`)
