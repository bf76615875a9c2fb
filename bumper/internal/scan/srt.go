package scan

import (
	"strings"

	"github.com/imagebump/imagebump/bumper/internal/pin"
	"github.com/imagebump/imagebump/internal/base/yamlfile"
)

// readLaunch adds what one block of an srt-slurm recipe passes to the engine. The
// arguments of its frontend are the router's.
func (f yamlFile) readLaunch(launch *pin.Launch, block yamlfile.Pair) {
	if backend := block.Value.Get("backend"); backend != nil {
		for _, pair := range backend.Pairs {
			if engine, found := strings.CutSuffix(pair.Key, "_config"); found {
				for _, role := range pair.Value.Pairs {
					f.readArguments(launch, role.Value, pin.Flag{Setting: pin.Setting{Block: block.Key}, Engine: engine})
				}
			} else if strings.HasSuffix(pair.Key, "environment") {
				f.readVariables(launch, pair.Value, block.Key)
			}
		}
	}
	if roles := block.Value.Get("roles"); roles != nil {
		for _, role := range roles.Pairs {
			f.readArguments(launch, role.Value.Get("args"), pin.Flag{Setting: pin.Setting{Block: block.Key}})
			f.readVariables(launch, role.Value.Get("env"), block.Key)
		}
	}
	f.readVariables(launch, block.Value.Get("environment"), block.Key)
}

// readContext adds what a block says of its surroundings, which is cheap to keep.
func (f yamlFile) readContext(launch *pin.Launch, block yamlfile.Pair) {
	for _, key := range []string{"version", "hash", "wheel"} {
		if pinned := block.Value.Get("dynamo", key); pinned.Text() != "" && launch.Dynamo == nil {
			launch.Dynamo = &pin.Place{Path: f.Path, Line: pinned.Line}
		}
	}
	if script := block.Value.Get("setup_script").Text(); script != "" {
		launch.Runs = append(launch.Runs, script)
	}
}

// readArguments reads flags that are keys. like has what they all share.
func (f yamlFile) readArguments(launch *pin.Launch, arguments *yamlfile.Node, like pin.Flag) {
	like.Command = len(launch.Flags)
	for _, pair := range f.entries(arguments) {
		if pair.Value.Kind == yamlfile.Null || strings.EqualFold(pair.Value.Text(), "false") { // It is not passed.
			continue
		}
		if !f.Visit(pair.Value) {
			return
		}
		flag := like
		name, key, dotted := strings.Cut(pair.Key, ".")
		flag.Site, flag.Name = f.part(pair.KeyNode(), 0, len(name)), "--"+strings.ReplaceAll(strings.TrimLeft(name, "-"), "_", "-")
		if dotted {
			flag.Keys = []string{key}
		}
		for _, value := range pair.Value.List() {
			flag.Values, flag.Keys = append(flag.Values, value.Text()), append(flag.Keys, jsonKeys(value.Text())...)
		}
		for _, entry := range pair.Value.Pairs {
			flag.Keys = append(flag.Keys, entry.Key)
			for _, nested := range entry.Value.Pairs {
				flag.Keys = append(flag.Keys, entry.Key+"."+nested.Key)
			}
		}
		launch.Flags = append(launch.Flags, flag)
	}
}

func (f yamlFile) readVariables(launch *pin.Launch, variables *yamlfile.Node, block string) {
	for _, pair := range f.entries(variables) {
		if isEngineVariable(pair.Key) {
			launch.Variables = append(launch.Variables, pin.Setting{Site: f.site(pair.KeyNode()), Block: block})
		}
	}
}

// entries returns none once the file has passed its limit.
func (f yamlFile) entries(mapping *yamlfile.Node) []yamlfile.Pair {
	if !f.Visit(mapping) {
		return nil
	}
	return mapping.Entries()
}
