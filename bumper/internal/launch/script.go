package launch

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/bumper/internal/shell"
	"github.com/imagebump/imagebump/bumper/internal/site"
	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/text"
	"github.com/imagebump/imagebump/internal/base/yamlfile"
)

// ReadScript reads a file that a recipe runs.
func ReadScript(name string, data []byte) *Launch {
	file := &site.File{Path: name, Data: data}
	if path.Ext(name) == ".py" {
		return &Launch{File: file, Patch: findPatch(file)}
	}
	launch, script := OfScript(file)
	file.Verify = func(changed []byte, edits []site.Edit) error { return verifyRenames(file, script, changed, edits) }
	return launch
}

// addScript gives a launch what a script says. site locates a word of the script.
func addScript(launch *Launch, script shell.Script, siteOf func(offset int, text string) site.Site) {
	launch.Runs = append(launch.Runs, script.Runs...)
	for _, f := range script.Flags {
		launch.Flags = append(launch.Flags, shellFlag(f, siteOf))
	}
	for _, v := range script.Variables {
		if isEngineVariable(v.Text) {
			launch.Variables = append(launch.Variables, Setting{Site: siteOf(v.Offset, v.Text)})
		}
	}
}

func shellFlag(f shell.Flag, siteOf func(offset int, text string) site.Site) Flag {
	name, key, dotted := strings.Cut(f.Text, ".")
	flag := Flag{Setting: Setting{Site: siteOf(f.Offset, name)}, Name: name, Engine: f.Engine, Command: f.Command, Values: f.Values}
	if dotted {
		flag.Values, flag.Keys = nil, []string{key}
	}
	for _, value := range flag.Values {
		flag.Keys = append(flag.Keys, jsonKeys(strings.ReplaceAll(value, shell.Unknown, "0"))...)
	}
	return flag
}

// OfScript reads a shell script.
func OfScript(file *site.File) (*Launch, shell.Script) {
	launch := &Launch{File: file, Patch: findPatch(file)}
	script, err := shell.Read(string(file.Data))
	if err != nil {
		launch.Problem = text.FileUnreadable(file.Path, err)
	}
	addScript(launch, script, file.At)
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
func verifyRenames(file *site.File, before shell.Script, changed []byte, edits []site.Edit) error {
	after, err := shell.Read(string(changed))
	if err != nil || !slices.EqualFunc(before.Flags, after.Flags, func(a, b shell.Flag) bool {
		if e, renamed := lists.Find(edits, func(e site.Edit) bool { return e.Offset == a.Offset }); renamed {
			a.Text = e.New + strings.TrimPrefix(a.Text, e.Text)
		}
		return a.Text == b.Text && a.Command == b.Command
	}) {
		return fmt.Errorf("%s: renaming %s changes more than that flag; rename it by hand", file.Path, edits[0].Text)
	}
	return nil
}

// Scripts returns the repository's scripts, wherever they are. Those that cannot be read are left out.
func Scripts(fsys fs.FS) (files []*site.File) {
	const mostFiles = 5000
	_ = fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || len(files) == mostFiles:
			return fs.SkipAll
		case entry.IsDir() && name != "." && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "deprecated" || entry.Name() == "node_modules"):
			return fs.SkipDir
		case entry.Type().IsRegular() && slices.Contains(scriptExtensions, path.Ext(name)):
			if data, err := yamlfile.ReadBytes(fsys, name); err == nil {
				files = append(files, &site.File{Path: name, Data: data})
			}
		}
		return nil
	})
	return files
}

var scriptExtensions = []string{".sh", ".bash", ".slurm", ".sbatch"}
