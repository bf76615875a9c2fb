package scan

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/imagebump/imagebump/bumper/internal/pin"
	"github.com/imagebump/imagebump/bumper/internal/shell"
	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/text"
	"github.com/imagebump/imagebump/internal/base/yamlfile"
)

// scriptPaths returns the scripts that launch a single-node recipe which names no
// companion: one for each scenario, with and without speculative decoding.
func (s *Scanner) scriptPaths(p *pin.Pin, body *yamlfile.Node) (candidates [][]string) {
	stem := strings.Join([]string{body.Get("model-prefix").Text(), body.Get("precision").Text(), p.SKU}, "_")
	project := projectFolder(p.Place().Path)
	for _, scenario := range p.Scenarios {
		folders, rows := s.layout.Scripts, body
		if scenario == s.layout.AgenticScenario {
			folders = s.layout.AgenticScripts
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
func (s *Scanner) launches(p *pin.Pin, scripts [][]string) (all []*pin.Launch) {
	const mostFiles = 2000
	for _, link := range p.Links {
		if companion, err := link.Open(); err == nil {
			all = append(all, companion.Launch.Selected(link.Selectors))
		}
	}
	for _, candidates := range scripts {
		all = s.withScript(all, candidates...)
	}
	project := projectFolder(p.Place().Path)
	for i := 0; i < len(all) && i < mostFiles; i++ { // The list grows meanwhile.
		for _, name := range all[i].Runs {
			all = s.withScript(all, path.Join(path.Dir(all[i].File.Path), name), path.Join(project, name),
				path.Join(project, strings.TrimPrefix(name, "workspace/")), path.Join(project, s.layout.MultiNode, "configs", name))
		}
	}
	return all
}

// withScript adds the first of the paths that exists.
func (s *Scanner) withScript(all []*pin.Launch, paths ...string) []*pin.Launch {
	for _, name := range paths {
		if script := s.script(name); script != nil {
			return lists.Add(all, script)
		}
	}
	return all
}

// script returns nil for a file that is not in the repository.
func (s *Scanner) script(name string) *pin.Launch {
	read, _ := s.scripts.LoadOrStore(name, sync.OnceValue(func() *pin.Launch {
		target, err := s.resolve(name)
		if err != nil {
			return nil
		}
		if target != name {
			return s.script(target)
		}
		data, err := yamlfile.ReadBytes(s.fsys, name)
		if err != nil {
			return &pin.Launch{File: &pin.File{Path: name}, Problem: err}
		}
		return readScript(name, data)
	}))
	return read.(func() *pin.Launch)()
}

func readScript(name string, data []byte) *pin.Launch {
	file := textFile{File: &pin.File{Path: name, Data: data}}
	if path.Ext(name) == ".py" {
		return &pin.Launch{File: file.File, Patch: findPatch(file.File)}
	}
	launch, script := scriptLaunch(file)
	file.Verify = func(changed []byte, edits []pin.Edit) error { return verifyRenames(file.File, script, changed, edits) }
	return launch
}

// addScript gives a launch what a script says. site locates a word of the script.
func addScript(launch *pin.Launch, script shell.Script, site func(offset int, text string) pin.Site) {
	launch.Runs = append(launch.Runs, script.Runs...)
	for _, f := range script.Flags {
		launch.Flags = append(launch.Flags, shellFlag(f, site))
	}
	for _, v := range script.Variables {
		if isEngineVariable(v.Text) {
			launch.Variables = append(launch.Variables, pin.Setting{Site: site(v.Offset, v.Text)})
		}
	}
}

func shellFlag(f shell.Flag, site func(offset int, text string) pin.Site) pin.Flag {
	name, key, dotted := strings.Cut(f.Text, ".")
	flag := pin.Flag{Setting: pin.Setting{Site: site(f.Offset, name)}, Name: name, Engine: f.Engine, Command: f.Command, Values: f.Values}
	if dotted {
		flag.Values, flag.Keys = nil, []string{key}
	}
	for _, value := range flag.Values {
		flag.Keys = append(flag.Keys, jsonKeys(strings.ReplaceAll(value, shell.Unknown, "0"))...)
	}
	return flag
}

// scriptLaunch reads a shell script.
func scriptLaunch(file textFile) (*pin.Launch, shell.Script) {
	launch := &pin.Launch{File: file.File, Patch: findPatch(file.File)}
	script, err := shell.Read(string(file.Data))
	if err != nil {
		launch.Problem = text.FileUnreadable(file.Path, err)
	}
	addScript(launch, script, file.site)
	return launch, script
}

func isEngineVariable(name string) bool {
	return strings.HasPrefix(name, "VLLM_") || strings.HasPrefix(name, "SGL")
}

// jsonKeys returns the keys of an object, and with a dot those of the objects in it.
func jsonKeys(value string) (keys []string) {
	var object map[string]json.RawMessage
	if !strings.HasPrefix(value, "{") || json.Unmarshal([]byte(value), &object) != nil {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		var nested map[string]json.RawMessage
		_ = json.Unmarshal(object[key], &nested) // Most values are no objects.
		keys = append(keys, key)
		for _, inner := range slices.Sorted(maps.Keys(nested)) {
			keys = append(keys, key+"."+inner)
		}
	}
	return keys
}

// verifyRenames proves that a script passes the same flags but for those that were renamed.
func verifyRenames(file *pin.File, before shell.Script, changed []byte, edits []pin.Edit) error {
	after, err := shell.Read(string(changed))
	if err != nil || !slices.EqualFunc(before.Flags, after.Flags, func(a, b shell.Flag) bool {
		if e, renamed := lists.Find(edits, func(e pin.Edit) bool { return e.Offset == a.Offset }); renamed {
			a.Text = e.New + strings.TrimPrefix(a.Text, e.Text)
		}
		return a.Text == b.Text && a.Command == b.Command
	}) {
		return fmt.Errorf("%s: renaming %s changes more than that flag; rename it by hand", file.Path, edits[0].Text)
	}
	return nil
}

// OtherScripts returns the repository's scripts, wherever they are. Those that cannot be read are left out.
func (s *Scanner) OtherScripts() (files []*pin.File) {
	const mostFiles = 5000
	_ = fs.WalkDir(s.fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || len(files) == mostFiles:
			return fs.SkipAll
		case entry.IsDir() && name != "." && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "deprecated" || entry.Name() == "node_modules"):
			return fs.SkipDir
		case entry.Type().IsRegular() && slices.Contains(scriptExtensions, path.Ext(name)):
			if data, err := yamlfile.ReadBytes(s.fsys, name); err == nil {
				files = append(files, &pin.File{Path: name, Data: data})
			}
		}
		return nil
	})
	return files
}

var scriptExtensions = []string{".sh", ".bash", ".slurm", ".sbatch"}
