package inferencex

import (
	"path"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/yaml"
)

// start gathers what a recipe says of its launch, so that the master file need not be kept.
func (r *Reader) start(file site.YAML, p *repo.Pin, body *yaml.Node) *launch.Recipe {
	project := projectFolder(p.Place().Path)
	start := &launch.Recipe{Project: project, Setups: []string{path.Join(project, r.layout.MultiNode, "configs"), project}}
	if model := body.Get("model"); model.Text() != "" {
		start.Model = launch.Setting{Value: model.Text(), Site: file.Site(model)}
	}
	for _, link := range p.Links {
		start.Companions = append(start.Companions, launch.Companion{Path: link.Path, Selectors: link.Selectors})
	}
	switch script := r.layout.Frameworks[body.Get("framework").Text()]; {
	case len(p.Links) > 0:
	case !p.Is(repo.Multinode):
		start.Scripts = r.scriptPaths(p, body)
	case script != "":
		start.Scripts = [][]string{{path.Join(project, script)}}
		start.Catalogue, start.Entry = path.Join(project, path.Dir(script), "models.yaml"), path.Base(start.Model.Value)
	}
	return start
}

// scriptPaths returns the scripts that launch a single-node recipe which names no
// companion: one for each scenario, with and without speculative decoding.
func (r *Reader) scriptPaths(p *repo.Pin, body *yaml.Node) (candidates [][]string) {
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
					for _, runner := range []string{"", "_slurm", "_docker"} { // Older trees have one for each kind of runner.
						paths = append(paths, path.Join(project, folder, name+suffix+runner+".sh"))
					}
				}
			}
			candidates = append(candidates, paths)
		}
	}
	return candidates
}
