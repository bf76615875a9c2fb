package repo

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/compose"
	"github.com/imagebump/imagebump/internal/repo/dockerfile"
	"github.com/imagebump/imagebump/internal/repo/kubernetes"
	"github.com/imagebump/imagebump/internal/repo/kustomize"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/listed"
	"github.com/imagebump/imagebump/internal/repo/shell"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/repo/srt"
	"github.com/imagebump/imagebump/internal/repo/tree"
	"github.com/imagebump/imagebump/internal/text"
)

// index reads all that a file may be a part of.
func (f *Finder) index(name string) *index {
	x := newIndex(f.EngineOf)
	file, err := f.Read(name)
	if err != nil {
		return x.add(launch.Unit{Gaps: []launch.Gap{{Why: text.TooMuch}}}, whenUnmatched)
	}
	readerOf(f, file)(f, x, file)
	return x
}

func addChartTemplate(f *Finder, x *index, file *site.File) {
	x.addAll(f.charts.Releases(file), always)
}

func addUnit(f *Finder, x *index, file *site.File) { x.add(listed.Unit(f.Reader, file), always) }

func addDockerfile(f *Finder, x *index, file *site.File) {
	x.add(dockerfile.Read(f.Reader, file), always)
	f.addProjects(x, file)
}

func addHCL(f *Finder, x *index, file *site.File) {
	x.add(listed.HCL(f.Reader, file), always)
	addManifests(f, x, file)
}

func addScript(f *Finder, x *index, file *site.File) {
	unit := f.hosted(file)
	x.add(unit, always).sharesImages = true
	if unit.Runs[0].Image.Value == "" {
		x.loose = append(x.loose, unit.Runs[0].Launches...)
	}
	addManifests(f, x, file)
	f.addScriptsUsing(x, file)
}

// addUsers is for a file that starts nothing itself, such as a .env file.
func addUsers(f *Finder, x *index, file *site.File) {
	f.addProjects(x, file)
	f.addScriptsUsing(x, file)
}

// addScriptsUsing adds those that may source a file, however far away, and those that source them.
func (f *Finder) addScriptsUsing(x *index, file *site.File) {
	queue, isQueued := []*site.File{file}, map[*site.File]bool{file: true}
	for i := 0; i < len(queue); i++ {
		for _, script := range lists.Where(f.Having(f.namers(queue[i]), ""), shell.IsScript) {
			if !isQueued[script] {
				isQueued[script], queue = true, append(queue, script)
				x.add(f.hosted(script), whenMatched)
			}
		}
	}
}

// hosted follows a script once, for all the files that it uses.
func (f *Finder) hosted(script *site.File) launch.Unit {
	return f.scripts.Get(script, func(*site.File) launch.Unit { return f.Host(script, commandsOf(script), nil) })
}

// addProjects adds the Compose projects that a file is a part of: those that name it or its folder, and those beside it.
func (f *Finder) addProjects(x *index, file *site.File) {
	dotEnv := ".env"
	if strings.HasPrefix(path.Base(file.Path), dotEnv) { // It may be an example, or be meant for --env-file.
		dotEnv = path.Base(file.Path)
	}
	candidates := f.namers(file)
	if !tree.IsYAML(file.Path) || compose.IsNamed(file.Path) {
		for _, folder := range tree.AtOrAbove(path.Dir(file.Path), ".") {
			candidates = lists.Add(candidates, f.projectsIn.Get(folder, func(string) []string { return lists.Where(f.In(folder), compose.IsNamed) })...)
		}
	}
	if dockerfile.IsNamed(file.Path) {
		candidates = lists.Add(candidates, f.survey.names().builders...)
	}
	for _, project := range f.Having(lists.Where(candidates, tree.IsYAML), "") {
		if project == file || !compose.Has(f.YAML(project).First()) && !compose.IsNamed(project.Path) {
			continue
		}
		if unit := f.project(project, dotEnv); slices.Contains(unit.Files, file) {
			x.add(unit, whenMatched)
		}
	}
}

func (f *Finder) project(file *site.File, dotEnv string) launch.Unit {
	return f.projects.Get([2]string{file.Path, dotEnv}, func([2]string) launch.Unit { return compose.Read(f.Reader, file, dotEnv) })
}

func addYAML(f *Finder, x *index, file *site.File) {
	documents := f.YAML(file)
	x.broken = documents.Broken
	switch root := documents.First(); {
	case compose.Has(root):
		x.add(f.project(file, ".env"), always)
		f.addProjects(x, file)
		return
	case srt.Has(root):
		x.sharesImages = true
		folders := tree.AtOrAbove(path.Dir(file.Path), "configs")
		x.add(launch.Unit{Runs: srt.Read(f.Reader, srt.Recipe{File: file, Root: root, Selectors: []string{""}, Scripts: folders})}, always)
		return
	case kustomize.IsNamed(file.Path):
		x.addAll(f.overlays.Overlays(file.Path), always)
		return
	}

	overlays := f.overlays.Overlays(file.Path)
	roots := withEmbedded(file, documents.Roots)
	if !f.overlays.IsPatch(file.Path) {
		x.add(launch.Unit{Runs: f.resources.Runs(kubernetes.Resources{Roots: roots, Files: []*site.File{file}})}, always)
	}
	x.addAll(overlays, whenUnmatched)
	x.addAll(listed.Jobs(f.Reader, file), whenMatched)
	x.fallbacks = []func() *index{
		sync.OnceValue(func() *index {
			return newIndex(f.EngineOf).add(launch.Unit{Runs: listed.Commands(f.Reader, file, roots)}, always)
		}),
		sync.OnceValue(func() *index { return newIndex(f.EngineOf).addAll(f.charts.Releases(file), always) }),
		sync.OnceValue(func() *index {
			return newIndex(f.EngineOf).add(launch.Unit{Runs: listed.Beside(f.Reader, file, roots)}, always)
		}),
	}
}

// withEmbedded adds the resources that stand as text in a value.
func withEmbedded(file *site.File, roots []*tree.Node) []*tree.Node {
	all := slices.Clone(roots)
	for _, root := range roots {
		for _, n := range root.Walk() {
			if strings.Contains(n.String(), " image:") && root.Get("kind") != nil {
				all = append(all, tree.Parse(file.Path, n.Text).Roots...)
			}
		}
	}
	return all
}
