// Package kustomize builds overlays with Kustomize's own library, on a copy of their local files.
package kustomize

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/memo"
	"github.com/imagebump/imagebump/internal/repo/kubernetes"
	"github.com/imagebump/imagebump/internal/repo/launch"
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
	b := newBuild(r)
	b.stage(file, nil)
	runs := r.Runs(kubernetes.Resources{Roots: b.run(file), Files: b.files[:1], Gaps: b.unapplied})
	for _, run := range runs {
		for _, l := range run.Launches {
			l.Name = strings.TrimSuffix(path.Dir(name)+": "+l.Name, ": ")
		}
	}
	return launch.Unit{Runs: runs, Files: b.files, Gaps: b.missing}
}
