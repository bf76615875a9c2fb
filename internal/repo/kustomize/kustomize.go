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
	"github.com/imagebump/imagebump/internal/repo/site"
)

var names = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

// IsNamed reports whether a path is that of a kustomization.
func IsNamed(name string) bool { return slices.Contains(names, path.Base(name)) }

// A Reader builds the overlays of one repository, each once. It is safe for concurrent use.
type Reader struct {
	*kubernetes.Reader
	users func() map[string][]user // By the path that they name.
	units memo.Once[string, overlay]
}

// An overlay is a kustomization that has been built.
type overlay struct {
	launch.Unit
	runsIn map[string][]int // By the path of a file that has their image, or one of their flags.
}

func pathsOf(run launch.Run) (paths []string) {
	sites := slices.Concat(run.Image.Sites(), run.Others)
	for _, l := range run.Launches {
		sites = append(sites, l.Sites()...)
	}
	return lists.Add(nil, lists.Map(sites, func(at site.Site) string { return at.Place().Path })...)
}

// about leaves out the runs that a file has no part in, and that share no file of settings with one that it has.
func (o overlay) about(name string) launch.Unit {
	kept := slices.Clone(o.runsIn[name])
	var shared []string
	for _, i := range kept {
		for _, l := range o.Runs[i].Launches {
			shared = lists.Add(shared, lists.Map(l.Sites(), func(at site.Site) string { return at.Place().Path })...)
		}
	}
	for _, path := range shared {
		kept = append(kept, o.runsIn[path]...)
	}
	slices.Sort(kept)
	o.Runs = lists.Map(slices.Compact(kept), func(i int) launch.Run { return o.Runs[i] })
	return o.Unit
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

// Overlays returns what a file gives in each kustomization that it is a part of.
func (r *Reader) Overlays(name string) (units []launch.Unit) {
	queue, seen := []string{name}, map[string]bool{name: true}
	for i := 0; i < len(queue); i++ {
		named := queue[i]
		if IsNamed(named) {
			if !r.isComponent(named) || len(r.users()[path.Dir(named)]) == 0 {
				units = append(units, r.units.Get(named, r.read).about(name))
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

func (r *Reader) read(name string) overlay {
	file, err := r.Read(name)
	if err != nil {
		return overlay{}
	}
	b := newBuild(r)
	b.stage(file, nil)
	runs := r.Runs(kubernetes.Resources{Roots: b.run(file), Files: b.files[:1], Gaps: b.unapplied})
	runsIn := map[string][]int{}
	for i, run := range runs {
		for _, path := range pathsOf(run) {
			runsIn[path] = append(runsIn[path], i)
		}
		for _, l := range run.Launches {
			l.Name = strings.TrimSuffix(path.Dir(name)+": "+l.Name, ": ")
		}
	}
	return overlay{Unit: launch.Unit{Runs: runs, Files: b.files, Gaps: b.missing}, runsIn: runsIn}
}
