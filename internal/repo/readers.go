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
	switch {
	case err != nil:
		x.add(launch.Unit{Gaps: []launch.Gap{{Why: text.TooMuch}}}, whenUnmatched)
	case f.charts.IsTemplate(name):
		x.addAll(f.charts.Releases(file), always)
	case dockerfile.IsNamed(name):
		x.add(dockerfile.Read(f.Reader, file), always)
		f.addProjects(x, file, "build")
	case shell.IsScript(file):
		f.addScript(x, file)
		f.addManifests(x, file)
		f.addScriptsUsing(x, file)
	case listed.IsUnit(name):
		x.add(listed.Unit(f.Reader, file), always)
	case listed.IsHCL(name):
		x.add(listed.HCL(f.Reader, file), always)
		f.addManifests(x, file)
	case isYAML(name):
		f.addYAML(x, file)
	default: // Such as a .env file.
		f.addProjects(x, file, "$")
		f.addScriptsUsing(x, file)
	}
	return x
}

// isYAML takes in such names as job.yaml.tpl.
func isYAML(name string) bool {
	inner := strings.TrimSuffix(name, path.Ext(name))
	isTemplate := slices.Contains([]string{".tpl", ".tmpl", ".gotmpl", ".template", ".j2"}, path.Ext(name))
	return tree.IsYAML(name) || tree.IsYAML(inner) || isTemplate && path.Ext(inner) == "" || kustomize.IsNamed(name)
}

func (f *Finder) addScript(x *index, file *site.File) {
	unit := f.Host(file, launch.OfFile(file), nil)
	x.add(unit, always).sharesImages = true
	if unit.Runs[0].Image.Value == "" {
		x.loose = append(x.loose, unit.Runs[0].Launches...)
	}
}

// mostUsers bounds the files that are read because they name a pin's.
const mostUsers = 50

// addScriptsUsing adds those that may source a file.
func (f *Finder) addScriptsUsing(x *index, file *site.File) {
	near := lists.Where(f.Below(path.Dir(path.Dir(file.Path))), shell.IsNamed)
	for _, script := range lists.First(f.Having(tree.Nearest(near, file.Path), path.Base(file.Path)), mostUsers) {
		if script != file {
			x.add(f.Host(script, launch.OfFile(script), nil), whenMatched)
		}
	}
}

// addProjects adds the Compose projects at or above a file's folder that contain some text.
func (f *Finder) addProjects(x *index, file *site.File, having string) {
	near := lists.Where(f.Below(path.Dir(path.Dir(file.Path))), compose.IsNamed)
	for _, project := range lists.First(f.Having(tree.Nearest(near, file.Path), having), mostUsers) {
		dotEnv := ".env"
		if strings.HasPrefix(path.Base(file.Path), dotEnv) { // It may be an example, or be meant for --env-file.
			dotEnv = path.Base(file.Path)
		}
		if unit := compose.Read(f.Reader, project, dotEnv); project != file && slices.Contains(unit.Files, file) {
			x.add(unit, whenMatched)
		}
	}
}

func (f *Finder) addYAML(x *index, file *site.File) {
	documents := f.YAML(file)
	x.broken = documents.Broken
	switch root := documents.First(); {
	case compose.Has(root):
		x.add(compose.Read(f.Reader, file, ".env"), always)
		f.addProjects(x, file, "")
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
