package launch

import (
	"strings"

	"github.com/imagebump/imagebump/bumper/internal/site"
	"github.com/imagebump/imagebump/internal/base/yamlfile"
)

// AddBlock adds what one block of an srt-slurm recipe passes to the engine. The
// arguments of its frontend are the router's.
func AddBlock(f site.YAML, launch *Launch, block yamlfile.Pair) {
	if backend := block.Value.Get("backend"); backend != nil {
		for _, pair := range backend.Pairs {
			if engine, found := strings.CutSuffix(pair.Key, "_config"); found {
				for _, role := range pair.Value.Pairs {
					readArguments(f, launch, role.Value, Flag{Setting: Setting{Block: block.Key}, Engine: engine})
				}
			} else if strings.HasSuffix(pair.Key, "environment") {
				readVariables(f, launch, pair.Value, block.Key)
			}
		}
	}
	if roles := block.Value.Get("roles"); roles != nil {
		for _, role := range roles.Pairs {
			readArguments(f, launch, role.Value.Get("args"), Flag{Setting: Setting{Block: block.Key}})
			readVariables(f, launch, role.Value.Get("env"), block.Key)
		}
	}
	readVariables(f, launch, block.Value.Get("environment"), block.Key)
}

// AddContext adds what a block says of its surroundings, which is cheap to keep.
func AddContext(f site.YAML, launch *Launch, block yamlfile.Pair) {
	for _, key := range []string{"version", "hash", "wheel"} {
		if pinned := block.Value.Get("dynamo", key); pinned.Text() != "" && launch.Dynamo == nil {
			launch.Dynamo = new(f.Edited.Line(pinned.Line))
		}
	}
	if script := block.Value.Get("setup_script").Text(); script != "" {
		launch.Runs = append(launch.Runs, script)
	}
}

// readArguments reads flags that are keys. like has what they all share.
func readArguments(f site.YAML, launch *Launch, arguments *yamlfile.Node, like Flag) {
	like.Command = len(launch.Flags)
	for _, pair := range entries(f, arguments) {
		if pair.Value.Kind == yamlfile.Null || strings.EqualFold(pair.Value.Text(), "false") { // It is not passed.
			continue
		}
		if !f.Visit(pair.Value) {
			return
		}
		flag := like
		name, key, dotted := strings.Cut(pair.Key, ".")
		flag.Site, flag.Name = f.Part(pair.KeyNode(), 0, len(name)), "--"+strings.ReplaceAll(strings.TrimLeft(name, "-"), "_", "-")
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

func readVariables(f site.YAML, launch *Launch, variables *yamlfile.Node, block string) {
	for _, pair := range entries(f, variables) {
		if isEngineVariable(pair.Key) {
			launch.Variables = append(launch.Variables, Setting{Site: f.Site(pair.KeyNode()), Block: block})
		}
	}
}

// entries returns none once the file has passed its limit.
func entries(f site.YAML, mapping *yamlfile.Node) []yamlfile.Pair {
	if !f.Visit(mapping) {
		return nil
	}
	return mapping.Entries()
}
