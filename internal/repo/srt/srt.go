// Package srt reads the recipes of srt-slurm, whose flags are keys.
package srt

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/shell"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/repo/tree"
	"github.com/imagebump/imagebump/internal/text"
)

// Has reports whether a document is such a recipe.
func Has(root *tree.Node) bool {
	body := cmp.Or(root.Get("base"), root)
	return cmp.Or(body.Get("backend"), body.Get("roles")).IsMapping()
}

// A Recipe is a file, and what is known of it from outside.
type Recipe struct {
	File      *site.File
	Root      *tree.Node
	Selectors []string // The blocks that are used; "" is all.
	Engine    string   // That of its image, where the file does not say.
	Scripts   []string // The folders in which a setup script may lie.
}

// Read returns a run for each selected variant.
func Read(r *shell.Reader, recipe Recipe) (runs []launch.Run) {
	budget := 100_000 // Aliases can multiply flags.
	for _, v := range variants(recipe.Root, recipe.Selectors) {
		run := launch.Run{Image: v.Get("model", "container").AsText()}
		shared := surroundings(r, recipe, v.Node)
		for _, role := range roles(v.Node) {
			size := 1 + len(role.arguments.Pairs()) + len(role.environment.Pairs()) + len(v.Get("environment").Pairs())
			if budget -= size; budget < 0 || !r.Spend(size) {
				run.Launches = append(run.Launches, launch.Unread(recipe.File.Line(1), text.TooMuch))
				return append(runs, run)
			}
			l := shared
			l.Name = strings.TrimSpace(v.name + " " + role.name.Value)
			l.Engine = cmp.Or(role.engine, r.EngineOf(run.Image.Value), recipe.Engine)
			l.Command, l.Words = role.name.Site(), tree.Words(role.arguments)
			l.Outline()
			l.Variables = tree.Variables(slices.Concat(tree.Environment(v.Get("environment")), tree.Environment(role.environment)))
			run.Launches = append(run.Launches, &l)
		}
		if len(run.Launches) == 0 {
			shared.Gaps = append(shared.Gaps, launch.Gap{Site: recipe.File.Line(1), Why: text.NoCommand})
			run.Launches = []*launch.Launch{&shared}
		}
		runs = append(runs, run)
	}
	return runs
}

// surroundings returns what all roles share.
func surroundings(r *shell.Reader, recipe Recipe, body *tree.Node) launch.Launch {
	l := launch.Launch{
		Wrapped: cmp.Or(body.Get("frontend", "type").String(), "dynamo") == "dynamo",
		Model:   body.Get("model", "path").AsText().Setting(),
		GPU:     body.Get("resources", "gpu_type").AsText().Setting(),
		Files:   []*site.File{recipe.File},
	}
	if pinned := cmp.Or(body.Get("dynamo", "version"), body.Get("dynamo", "hash"), body.Get("dynamo", "wheel")); pinned.String() != "" {
		l.Dynamo = new(pinned.Text.Site())
	}
	name := body.Get("setup_script").String()
	for _, folder := range recipe.Scripts {
		if script, err := r.Read(path.Join(folder, name)); name != "" && err == nil {
			setup := r.Setup(script)
			l.Files, l.Patches, l.Programs = append(l.Files, setup.Files...), setup.Patches, setup.Programs
			break
		}
	}
	return l
}

// A role is one kind of worker. The arguments of the frontend are the router's.
type role struct {
	name                   launch.Text
	engine                 string
	arguments, environment *tree.Node
}

func roles(body *tree.Node) (all []role) {
	backend := body.Get("backend")
	for _, config := range backend.Pairs() {
		engine := strings.TrimSuffix(config.Key.Value, "_config")
		if !slices.Contains([]string{"vllm", "sglang", "trtllm"}, engine) {
			continue
		}
		for _, e := range config.Value.Pairs() {
			all = append(all, role{name: e.Key, engine: engine, arguments: e.Value, environment: backend.Get(e.Key.Value + "_environment")})
		}
	}
	for _, e := range body.Get("roles").Pairs() {
		all = append(all, role{name: e.Key, arguments: e.Value.Get("args"), environment: e.Value.Get("env")})
	}
	return all
}

// A variant is the base with one override laid over it.
type variant struct {
	*tree.Node
	name string
}

func variants(root *tree.Node, selectors []string) (all []variant) {
	base := root.Get("base")
	if base == nil {
		return []variant{{Node: root}}
	}
	merger := &tree.Merger{}
	for _, selector := range selectors {
		before := len(all)
		for _, e := range root.Pairs() {
			if name := e.Key.Value; launch.IsOverride(name) && launch.Selects(selector, name) {
				for _, override := range unzip(name, e.Value, selector) {
					all = append(all, variant{Node: merger.Merge("", base, override), name: name})
				}
			}
		}
		if selector == "" || len(all) == before {
			all = append(all, variant{Node: base, name: "base"})
		}
	}
	return all
}

// unzip makes one override of each place in the lists of a zip_override, or of the one that a selector names.
func unzip(name string, override *tree.Node, selector string) (all []*tree.Node) {
	const most = 100
	if !strings.HasPrefix(name, "zip_") {
		return []*tree.Node{override}
	}
	count := 1
	for _, n := range override.Walk() {
		for _, e := range n.Entries {
			count = min(max(count, len(e.Value.List())), most)
		}
	}
	_, index, hasIndex := strings.Cut(strings.TrimSuffix(selector, "]"), "[")
	for i := range count {
		if hasIndex && index != strconv.Itoa(i) {
			continue
		}
		all = append(all, override.Map(func(n *tree.Node) *tree.Node {
			for j, e := range n.Entries {
				if items := e.Value.List(); len(items) > 0 {
					n.Entries[j].Value = items[min(i, len(items)-1)]
				}
			}
			return n
		}))
	}
	return all
}
