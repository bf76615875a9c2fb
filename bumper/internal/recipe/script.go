package recipe

import (
	"path"
	"strings"
	"sync"

	"github.com/imagebump/imagebump/bumper/internal/launch"
	"github.com/imagebump/imagebump/bumper/internal/pin"
	"github.com/imagebump/imagebump/bumper/internal/site"
	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/yamlfile"
)

// scriptPaths returns the scripts that launch a single-node recipe which names no
// companion: one for each scenario, with and without speculative decoding.
func (r *Reader) scriptPaths(p *pin.Pin, body *yamlfile.Node) (candidates [][]string) {
	stem := strings.Join([]string{body.Get("model-prefix").Text(), body.Get("precision").Text(), p.SKU}, "_")
	project := projectFolder(p.Place().Path)
	for _, scenario := range p.Scenarios {
		folders, rows := r.layout.Scripts, body
		if scenario == r.layout.AgenticScenario {
			folders = r.layout.AgenticScripts
		}
		if within := body.Get("scenarios", scenario); within != nil {
			rows = within
		}
		var suffixes []string
		for _, space := range rows.Find("search-space") {
			for _, row := range space.List() {
				suffixes = lists.Add(suffixes, map[string]string{"mtp": "_mtp"}[row.Get("spec-decoding").Text()])
			}
		}
		if suffixes == nil {
			suffixes = []string{""}
		}
		for _, suffix := range suffixes {
			var paths []string
			for _, folder := range folders {
				for _, name := range []string{stem + "_" + body.Get("framework").Text(), stem} {
					paths = append(paths, path.Join(project, folder, name+suffix+".sh"))
				}
			}
			candidates = append(candidates, paths)
		}
	}
	return candidates
}

// launches reads a recipe's companions or else its scripts, and the scripts that those run.
func (r *Reader) launches(p *pin.Pin, scripts [][]string) (all []*launch.Launch) {
	const mostFiles = 2000
	for _, link := range p.Links {
		if companion, err := link.Open(); err == nil {
			all = append(all, companion.Launch.Selected(link.Selectors))
		}
	}
	for _, candidates := range scripts {
		all = r.withScript(all, candidates...)
	}
	project := projectFolder(p.Place().Path)
	for i := 0; i < len(all) && i < mostFiles; i++ { // The list grows meanwhile.
		for _, name := range all[i].Runs {
			all = r.withScript(all, path.Join(path.Dir(all[i].File.Path), name), path.Join(project, name),
				path.Join(project, strings.TrimPrefix(name, "workspace/")), path.Join(project, r.layout.MultiNode, "configs", name))
		}
	}
	return all
}

// withScript adds the first of the paths that exists.
func (r *Reader) withScript(all []*launch.Launch, paths ...string) []*launch.Launch {
	for _, name := range paths {
		if script := r.script(name); script != nil {
			return lists.Add(all, script)
		}
	}
	return all
}

// script returns nil for a file that is not in the repository.
func (r *Reader) script(name string) *launch.Launch {
	read, _ := r.scripts.LoadOrStore(name, sync.OnceValue(func() *launch.Launch {
		target, err := r.resolver.Resolve(name)
		if err != nil {
			return nil
		}
		if target != name {
			return r.script(target)
		}
		data, err := yamlfile.ReadBytes(r.fsys, name)
		if err != nil {
			return &launch.Launch{File: &site.File{Path: name}, Problem: err}
		}
		return launch.ReadScript(name, data)
	}))
	return read.(func() *launch.Launch)()
}
