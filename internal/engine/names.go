package engine

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/engine/python"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/text"
)

// Names are those in one version's registries, by the flag or the key that chooses among them.
type Names map[string]Registry

// A Registry has the names of one kind of thing, such as tool parsers.
type Registry struct {
	Names   []string
	Path    string
	AnyCase bool   `json:",omitempty"`
	OnlyIf  string `json:",omitempty"` // A flag without which the name is never looked up.
	Unless  string `json:",omitempty"` // A flag or a key that admits further names.
	// Retired are still listed, and stop the launch unless Revive is passed.
	Retired []string `json:",omitempty"`
	Revive  string   `json:",omitempty"`
}

// Refuses judges a name. passes reports whether the launch has a flag or a key.
func (r Registry) Refuses(name string, passes func(string) bool) bool {
	isListed := slices.ContainsFunc(r.Names, func(other string) bool { return other == name || r.AnyCase && strings.EqualFold(other, name) })
	switch {
	case len(r.Names) == 0 || !isKnown(name) || r.OnlyIf != "" && !passes(r.OnlyIf) || r.Unless != "" && passes(r.Unless):
		return false
	case slices.Contains(r.Retired, name):
		return !passes(r.Revive)
	}
	return !isListed && name != "None"
}

// Registered are the flags and keys that an engine may have a registry for.
var Registered = []string{"--tool-call-parser", "--reasoning-parser", "--quantization", "--attention-backend", connectorKey}

const connectorKey = "--kv-transfer-config.kv_connector"

var backendFolders = []string{"vllm/platforms/interface.py", "vllm/attention/backends", "vllm/v1/attention/backends"}

func isBackendList(name string) bool {
	return name == backendFolders[0] || strings.HasSuffix(name, "attention/backends/registry.py")
}

const quantizations = "vllm/model_executor/layers/quantization/__init__.py"

var namesFact = fact[Names]{format: "names-1", readers: map[string]factReader[Names]{
	"sglang": {
		paths: []string{strings.TrimSuffix(sglangRoot, "/")},
		wants: func(name string) bool {
			return slices.Contains([]string{"function_call_parser.py", "reasoning_parser.py"}, path.Base(name))
		},
		read: readSGLangNames,
	},
	"vllm": {
		paths: []string{"vllm"},
		wants: func(name string) bool {
			return isParser(name, "tool") || isParser(name, "reasoning") || name == quantizations || isBackendList(name) || strings.HasSuffix(name, "kv_connector/factory.py")
		},
		read: readVLLMNames,
	},
}}

// isParser goes by the folder's name, since the folders have moved.
func isParser(name, kind string) bool {
	folder := path.Base(path.Dir(name))
	return isPython(name) && (folder == kind+"_parsers" || folder == kind && kind == "reasoning")
}

func readSGLangNames(files map[string][]byte) (Names, error) {
	module, err := parse(files)
	found := Names{}
	for _, class := range module.Classes {
		for _, field := range class.Fields {
			flag := map[string]string{"ToolCallParserEnum": "--tool-call-parser", "DetectorMap": "--reasoning-parser"}[field.Name]
			if keys := field.Default.Keys(); flag != "" && len(keys) > 0 {
				found[flag] = Registry{Names: append(keys, "auto"), Path: class.Path}
			}
		}
	}
	return found, cmp.Or(err, found.doubt())
}

func (n Names) doubt() error {
	for _, registry := range n {
		if len(registry.Names) > 0 {
			return nil
		}
	}
	return text.NotDeclared("registries")
}

func readVLLMNames(files map[string][]byte) (Names, error) {
	found := Names{
		"--tool-call-parser":  {OnlyIf: "--enable-auto-tool-choice", Unless: "--tool-parser-plugin"},
		"--reasoning-parser":  {Unless: "--reasoning-parser-plugin"},
		"--attention-backend": {AnyCase: true},
		connectorKey:          {Unless: "--kv-transfer-config.kv_connector_module_path"},
	}
	add := func(flag, file string, names ...string) {
		if registry := found[flag]; len(names) > 0 {
			registry.Names, registry.Path = lists.Add(registry.Names, names...), cmp.Or(registry.Path, file)
			found[flag] = registry
		}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if !bytes.Contains(bytes.ToLower(files[name]), []byte("register")) && name != quantizations && !isBackendList(name) {
			continue
		}
		module, err := parse(map[string][]byte{name: files[name]})
		if err != nil {
			return nil, err
		}
		switch {
		case isParser(name, "tool"):
			add("--tool-call-parser", name, registeredIn(module)...)
		case isParser(name, "reasoning"):
			add("--reasoning-parser", name, registeredIn(module)...)
		case name == quantizations:
			found["--quantization"] = quantizationsIn(module)
		case isBackendList(name):
			if members := membersOf(module.Classes["AttentionBackendEnum"]); len(members) > 0 {
				add("--attention-backend", name, append(members, "auto")...)
			}
		default:
			add(connectorKey, name, registeredIn(module)...)
		}
	}
	return found, found.doubt()
}

// registeredIn returns the names in a file's calls of register_…, and the keys of its tables of such.
func registeredIn(module python.Module) (names []string) {
	for _, s := range module.Statements {
		for call := range s.Tokens.CallsOf("register_module", "register_lazy_module", "register_connector") {
			names = append(names, append(call.Positional, call.Keywords["name"])[0].Strings()...)
		}
		if strings.HasSuffix(s.Tokens.First(), "_TO_REGISTER") {
			names = append(names, module.Constants[s.Tokens.First()].Keys()...)
		}
	}
	return names
}

// quantizationsIn also takes the keys of the table of configs, in which an old name can lead to a new method.
func quantizationsIn(module python.Module) Registry {
	methods := Registry{Path: quantizations, Retired: module.Constants["DEPRECATED_QUANTIZATION_METHODS"].Strings(), Revive: "--allow-deprecated-quantization"}
	methods.Names = lists.Add(module.Constants["QuantizationMethods"].Strings(), module.Constants["QUANTIZATION_METHODS"].Strings()...)
	for _, s := range module.Statements {
		if sides := s.Tokens.Split("="); len(sides) == 2 && len(methods.Names) > 0 {
			methods.Names = lists.Add(methods.Names, sides[1].Keys()...)
		}
	}
	return methods
}
