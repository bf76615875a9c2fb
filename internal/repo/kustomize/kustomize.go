// Package kustomize builds overlays from local bases, as far as that bears on containers.
package kustomize

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/memo"
	"github.com/imagebump/imagebump/internal/repo/kubernetes"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/repo/tree"
	"github.com/imagebump/imagebump/internal/text"
)

var names = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

// IsNamed reports whether a path is that of a kustomization.
func IsNamed(name string) bool { return slices.Contains(names, path.Base(name)) }

// A Reader builds the overlays of one repository, each once. It is safe for concurrent use.
type Reader struct {
	*kubernetes.Reader
	users func() map[string][]user // By the path that they name.
	units memo.Once[string, launch.Unit]
}

// NewReader reads nothing yet.
func NewReader(resources *kubernetes.Reader) *Reader {
	r := &Reader{Reader: resources}
	r.users = sync.OnceValue(r.findUsers)
	return r
}

// A user is a kustomization that names a file or a folder.
type user struct {
	path    string
	asPatch bool
}

func (r *Reader) findUsers() map[string][]user {
	users := map[string][]user{}
	for _, file := range r.Having(lists.Where(r.Paths(), IsNamed), "") {
		for key, n := range r.YAML(file).First().Walk() {
			asPatch := key == "path" || strings.HasPrefix(key, "patches")
			if n.IsScalar() && (asPatch || key == "resources" || key == "bases" || key == "components") {
				named := path.Join(path.Dir(file.Path), n.String())
				users[named] = append(users[named], user{path: file.Path, asPatch: asPatch})
			}
		}
	}
	return users
}

// IsPatch reports whether a file is only a part of a resource, which another file completes.
func (r *Reader) IsPatch(name string) bool {
	return slices.ContainsFunc(r.users()[name], func(u user) bool { return u.asPatch })
}

// Overlays returns each kustomization that a file is a part of, built.
func (r *Reader) Overlays(name string) (units []launch.Unit) {
	queue, seen := []string{name}, map[string]bool{name: true}
	for i := 0; i < len(queue); i++ {
		named := queue[i]
		if IsNamed(named) {
			if !r.isComponent(named) || len(r.users()[path.Dir(named)]) == 0 {
				units = append(units, r.units.Get(named, r.read))
			}
			named = path.Dir(named)
		}
		for _, u := range r.users()[named] {
			if !seen[u.path] {
				seen[u.path], queue = true, append(queue, u.path)
			}
		}
	}
	return units
}

func (r *Reader) isComponent(name string) bool {
	file, err := r.Read(name)
	return err == nil && r.YAML(file).First().Get("kind").String() == "Component"
}

func (r *Reader) read(name string) launch.Unit {
	file, err := r.Read(name)
	if err != nil {
		return launch.Unit{}
	}
	b := build{Reader: r}
	resources := b.kustomize(file, nil, nil)
	runs := r.Runs(kubernetes.Resources{Roots: lists.Map(resources, func(res resource) *tree.Node { return res.Node }), Files: b.files[:1], Gaps: b.unapplied})
	for _, run := range runs {
		for _, l := range run.Launches {
			l.Name = strings.TrimSuffix(path.Dir(name)+": "+l.Name, ": ")
		}
	}
	return launch.Unit{Runs: runs, Files: b.files, Gaps: b.missing}
}

// A build is that of one overlay.
type build struct {
	*Reader
	files     []*site.File
	missing   []launch.Gap // Resources that could not be read, and may have further containers.
	unapplied []launch.Gap // What could not be followed, and may change any container.
	steps     int
}

// A resource keeps its earlier names, since a patch may use any of them.
type resource struct {
	*tree.Node
	names []string
}

func newResource(root *tree.Node) resource {
	return resource{Node: root, names: []string{root.Get("metadata", "name").String()}}
}

// kustomize returns what a file makes. A component is given the resources so far. within are the files above it.
func (b *build) kustomize(file *site.File, resources []resource, within []*site.File) []resource {
	b.files, b.unapplied = lists.Add(b.files, file), lists.Add(b.unapplied, b.YAML(file).Gaps()...)
	root, folder := b.YAML(file).First(), path.Dir(file.Path)
	within = append(slices.Clone(within), file)
	for _, name := range slices.Concat(root.Get("resources").Texts(), root.Get("bases").Texts()) {
		more, gaps := b.load(name, nil, within)
		resources, b.missing = append(resources, more...), lists.Add(b.missing, gaps...)
	}
	for _, generator := range root.Get("configMapGenerator").List() {
		resources = b.generate(resources, generator, folder)
	}
	for _, name := range root.Get("components").Texts() {
		more, gaps := b.load(name, resources, within)
		resources, b.unapplied = more, lists.Add(b.unapplied, gaps...)
	}
	for _, patch := range slices.Concat(root.Get("patchesStrategicMerge").List(), root.Get("patches").List(), root.Get("patchesJson6902").List()) {
		resources = b.patch(resources, patch, folder)
	}
	b.noteUnfollowed(root)
	return lists.Map(resources, func(res resource) resource {
		name := root.Get("namePrefix").String() + res.names[len(res.names)-1] + root.Get("nameSuffix").String()
		return resource{Node: withImages(res.Node, root.Get("images").List()), names: lists.Add(slices.Clone(res.names), name)}
	})
}

// load adds a file or a folder to some resources.
func (b *build) load(name launch.Text, resources []resource, within []*site.File) ([]resource, []launch.Gap) {
	const mostSteps = 5000
	if b.steps++; b.steps > mostSteps || len(resources) > mostSteps || !b.Spend(100) {
		return resources, []launch.Gap{{Site: within[0].Line(1), Why: text.TooMuch}}
	}
	target := tree.Beside(path.Dir(within[len(within)-1].Path), name.Value)
	for _, kustomization := range names {
		file, err := b.Read(path.Join(target, kustomization))
		switch {
		case err != nil:
		case slices.Contains(within, file):
			return resources, []launch.Gap{{Site: name.Site(), Why: text.Cycle(name.Value)}}
		default:
			return b.kustomize(file, resources, within), nil
		}
	}
	file, err := b.Read(target)
	if err != nil && remote.MatchString(name.Value) {
		err = site.ErrOutside
	}
	if err != nil {
		return resources, []launch.Gap{tree.GapOf(name, err)}
	}
	b.files = lists.Add(b.files, file)
	return append(resources, lists.Map(b.YAML(file).Roots, newResource)...), b.YAML(file).Gaps()
}

var (
	remote = regexp.MustCompile(`^(git@|[\w-]+(\.[\w-]+)+/)`)
	// launchField is a path that leads to a part of a launch.
	launchField = regexp.MustCompile(`\b(args|command|env|image)\b|^data\b`)
)

// noteUnfollowed adds a gap for what would take a program to run, or what we do not model.
func (b *build) noteUnfollowed(root *tree.Node) {
	for _, e := range root.Pairs() {
		gap := launch.Gap{Site: e.Key.Site(), Why: text.Unfollowed(e.Key.Value)}
		switch e.Key.Value {
		case "helmCharts", "generators":
			b.missing = lists.Add(b.missing, gap)
		case "transformers":
			b.unapplied = lists.Add(b.unapplied, gap)
		case "replacements":
			for key, n := range e.Value.Walk() {
				if key == "path" || key == "fieldPaths" && launchField.MatchString(n.String()) {
					b.unapplied = lists.Add(b.unapplied, gap)
				}
			}
		}
	}
}

// generate adds a ConfigMap, or changes one.
func (b *build) generate(resources []resource, generator *tree.Node, folder string) []resource {
	name := generator.Get("name").AsText()
	at := slices.IndexFunc(resources, func(res resource) bool {
		return res.Get("kind").String() == "ConfigMap" && slices.Contains(res.names, name.Value)
	})
	var data *tree.Node
	if at >= 0 && generator.Get("behavior").String() == "merge" {
		data = resources[at].Get("data")
	}
	for _, a := range b.generated(generator, folder) {
		data = data.With(a.Name, tree.Scalar(a.Value))
	}
	var made *tree.Node
	made = made.With(launch.Plain("metadata"), made.With(launch.Plain("name"), tree.Scalar(name)))
	made = made.With(launch.Plain("kind"), tree.Scalar(launch.Plain("ConfigMap"))).With(launch.Plain("data"), data)
	if at < 0 {
		return append(resources, newResource(made))
	}
	return slices.Replace(slices.Clone(resources), at, at+1, newResource(made))
}

// generated leaves out a file that is absent: it is a gap where it is used.
func (b *build) generated(generator *tree.Node, folder string) (data []launch.Assignment) {
	for _, name := range generator.Get("envs").Texts() {
		if file, err := b.Read(tree.Beside(folder, name.Value)); err == nil {
			data, b.files = append(data, tree.DotEnv(file, nil)...), lists.Add(b.files, file)
		}
	}
	for _, literal := range generator.Get("literals").Texts() {
		key, value, _ := literal.Cut("=")
		if last := len(value.Value) - 1; last > 0 && value.Value[0] == value.Value[last] && strings.ContainsAny(value.Value[:1], `"'`) {
			value = value.Slice(1, last)
		}
		data = append(data, launch.Assignment{Name: key, Value: value})
	}
	for _, entry := range generator.Get("files").Texts() {
		key, name, isRenamed := entry.Cut("=")
		if !isRenamed {
			key, name = launch.Plain(path.Base(entry.Value)), entry
		}
		if file, err := b.Read(tree.Beside(folder, name.Value)); err == nil {
			data, b.files = append(data, launch.Assignment{Name: key, Value: launch.OfFile(file)}), lists.Add(b.files, file)
		}
	}
	return data
}
