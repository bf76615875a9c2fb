package engine

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/text"
)

// Models are the architectures that one version implements.
type Models struct {
	Listed []string
	// Dropped has those that the version refuses by name, with the last release that had each, if it says.
	Dropped map[string]string `json:",omitempty"`
	// Converts means that an architecture may be served by another that differs only in its suffix.
	Converts bool `json:",omitempty"`
	Path     string
}

var architectureSuffix = regexp.MustCompile(`(For[A-Z]\w+|(Chat|LMHead|Embedding|Classification|Reward)?Model)$`)

// Has reports whether the version implements an architecture itself.
func (m *Models) Has(architecture string) bool {
	if slices.Contains(m.Listed, architecture) {
		return true
	}
	_, isDropped := m.Dropped[architecture]
	stem := architectureSuffix.ReplaceAllString(architecture, "")
	return m.Converts && !isDropped && slices.ContainsFunc(m.Listed, func(other string) bool {
		return strings.HasPrefix(other, stem) && architectureSuffix.ReplaceAllString(other, "") == stem
	})
}

// LostSince returns the architectures of an earlier version that this one lacks.
func (m *Models) LostSince(earlier *Models) []string {
	return lists.Where(earlier.Listed, func(architecture string) bool { return !m.Has(architecture) })
}

const vllmModels, sglangModels = "vllm/model_executor/models/", sglangRoot + "models"

var modelsFact = fact[Models]{format: "models-1", readers: map[string]factReader[Models]{
	"sglang": {paths: []string{sglangModels}, wants: isPython, read: readSGLangModels},
	"vllm":   {paths: []string{vllmModels + "registry.py", vllmModels + "__init__.py"}, wants: isPython, read: readVLLMModels},
}}

func readVLLMModels(files map[string][]byte) (Models, error) {
	module, err := parse(files)
	found := Models{Dropped: map[string]string{}, Converts: module.Functions["_normalize_arch"], Path: vllmModels + "registry.py"}
	if files[found.Path] == nil {
		found.Path = vllmModels + "__init__.py"
	}
	for _, table := range slices.Sorted(maps.Keys(module.Constants)) {
		for _, entry := range module.Constants[table].Entries() {
			switch last, _ := entry.Value.Text(); {
			case !strings.HasSuffix(table, "_MODELS") || strings.Contains(table, "ROCM"):
			case strings.Contains(table, "PREVIOUSLY"):
				found.Dropped[entry.Key] = "v" + last
			case strings.Contains(table, "OOT"): // It has moved to a plugin.
				found.Dropped[entry.Key] = ""
			default:
				found.Listed = lists.Add(found.Listed, entry.Key)
			}
		}
	}
	if err == nil && len(found.Listed) == 0 {
		err = text.NotDeclared("models")
	}
	return found, err
}

var (
	entryClass = regexp.MustCompile(`^EntryClass(?:\s*(?::[^=\n]+)?\+?=\s*|\.\w+)(\[[^\]]*\]|\([^)]*\)|\w+)`)
	className  = regexp.MustCompile(`(?m)#.*$|\b[A-Za-z]\w+`)
)

// readSGLangModels finds the EntryClass of each file, since there is no list of all.
func readSGLangModels(files map[string][]byte) (Models, error) {
	const marker = "EntryClass"
	found := Models{Path: sglangModels}
	for _, source := range files {
		for _, rest := range bytes.SplitAfter(source, []byte(marker))[1:] {
			if entry := entryClass.FindSubmatch(append([]byte(marker), rest[:min(len(rest), 2000)]...)); entry != nil {
				names := className.FindAllString(string(entry[1]), -1)
				found.Listed = append(found.Listed, lists.Where(names, func(name string) bool { return name[0] != '#' })...)
			}
		}
	}
	slices.Sort(found.Listed)
	if found.Listed = slices.Compact(found.Listed); len(found.Listed) == 0 {
		return found, text.NotDeclared("models")
	}
	return found, nil
}
