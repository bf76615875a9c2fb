package engine

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/engine/python"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/text"
)

// Packages are what one version's images have, by toolkit: "cuda" or "rocm".
type Packages map[string]map[string]Package

// A Package is one of Python or of the system.
type Package struct {
	Version  string `json:",omitempty"` // Empty unless it is pinned exactly.
	IsSystem bool   `json:",omitempty"`
	Path     string
}

// Notable are the dependencies that most often explain a failure or a change of speed.
var Notable = []string{"torch", "flashinfer", "transformers", "aiter", "sgl-kernel", "triton", "xformers", "mori", "ROCm"}

// sameProject has the names that one project has gone by.
var sameProject = map[string]string{"flashinfer-python": "flashinfer", "sglang-kernel": "sgl-kernel", "decord2": "decord", "amd-aiter": "aiter"}

// PackageName spells a distribution or a module as [Packages] does.
func PackageName(spelt string) string {
	name := strings.ToLower(strings.ReplaceAll(spelt, "_", "-"))
	return cmp.Or(sameProject[name], name)
}

var packagesFact = fact[Packages]{format: "packages-1", readers: map[string]factReader[Packages]{
	"sglang": {paths: []string{"python/pyproject.toml", "docker/Dockerfile", "docker/Dockerfile.rocm", "docker/rocm.Dockerfile"}, wants: isAny, read: readSGLangPackages},
	"vllm": {
		paths: []string{
			"Dockerfile", "docker/Dockerfile", "Dockerfile.rocm_base", "docker/Dockerfile.rocm_base", "requirements-common.txt", "requirements-cuda.txt",
			"requirements-rocm.txt", "requirements/common.txt", "requirements/cuda.txt", "requirements/rocm.txt",
		},
		wants: isAny, read: readVLLMPackages,
	},
}}

var requirement = regexp.MustCompile(`^["']?([A-Za-z][\w.-]*)(?:\[[^\]]*\])?\s*(?:==\s*([\w.+]+))?(?:$|[\s<>=!~@;,"'#])`)

func addRequirement(to map[string]Package, line, path string) {
	if parts := requirement.FindStringSubmatch(strings.TrimSpace(line)); parts != nil && to[PackageName(parts[1])].Version == "" {
		to[PackageName(parts[1])] = Package{Version: parts[2], Path: path}
	}
}

func readVLLMPackages(files map[string][]byte) (Packages, error) {
	found := Packages{CUDA: {}, ROCm: {}}
	for toolkit, packages := range found {
		for _, name := range slices.Sorted(maps.Keys(files)) {
			if strings.HasSuffix(name, toolkit+".txt") || strings.HasSuffix(name, "common.txt") {
				for line := range strings.Lines(string(files[name])) {
					addRequirement(packages, line, name)
				}
			}
		}
	}
	if len(found[CUDA]) == 0 {
		return nil, text.NotDeclared("requirements")
	}
	addInstalled(found[CUDA], dockerfileOf(files), files, "vllm-openai")
	addPinned(found, files)
	return found, nil
}

var requirementList = regexp.MustCompile(`(?m)^(dependencies|runtime_common|srt) = \[((?:"[^"]*"|#.*|[^\]"#])*)\]`)

func readSGLangPackages(files map[string][]byte) (Packages, error) {
	const project = "python/pyproject.toml"
	found := Packages{CUDA: {}, ROCm: {}}
	for _, list := range requirementList.FindAllSubmatch(files[project], -1) {
		statements, _ := python.Parse("[" + string(list[2]) + "]") // A list of TOML is one of Python.
		for _, s := range statements {
			for _, line := range s.Tokens.Strings() {
				addRequirement(found[CUDA], line, project)
			}
		}
	}
	if len(found[CUDA]) == 0 {
		return nil, text.NotDeclared("requirements")
	}
	addInstalled(found[CUDA], "docker/Dockerfile", files, "framework_final", "framework")
	addPinned(found, files)
	return found, nil
}

var installation = regexp.MustCompile(`\b(apt|apt-get|pip3?)\s+(?:-\S+\s+)*install\s+([^&;|\n]*)`)

// addInstalled adds what a Dockerfile's final stage installs by name.
func addInstalled(to map[string]Package, path string, files map[string][]byte, stages ...string) {
	for _, command := range installation.FindAllStringSubmatch(strings.Join(finalStage(files[path], stages...).commands, "\n"), -1) {
		for word := range strings.FieldsSeq(command[2]) {
			parts := requirement.FindStringSubmatch(word)
			if parts != nil && to[PackageName(parts[1])].Path == "" && !strings.HasSuffix(word, ".txt") {
				to[PackageName(parts[1])] = Package{IsSystem: strings.HasPrefix(command[1], "apt"), Path: path}
			}
		}
	}
}

// pinnedInDockerfiles has the projects that are built from a commit or a tag there.
var pinnedInDockerfiles = []struct {
	toolkit, name string
	pattern       *regexp.Regexp
}{
	{CUDA, "flashinfer", regexp.MustCompile(`ARG FLASHINFER_(?:GIT_REF|VERSION)=["']?v?(\d[\w.]*)`)},
	{ROCm, "aiter", regexp.MustCompile(`(?:ARG|ENV) AITER_(?:BRANCH|COMMIT|COMMIT_DEFAULT)=["']?(\w[\w.-]*)`)},
	{ROCm, "torch", regexp.MustCompile(`ARG PYTORCH_BRANCH=["']?(\w[\w./-]*)`)},
	{ROCm, "triton", regexp.MustCompile(`ARG TRITON_BRANCH=["']?(\w[\w./-]*)`)},
	{ROCm, "mori", regexp.MustCompile(`ARG MORI_(?:BRANCH|COMMIT)=["']?(\w[\w.-]*)`)},
	{ROCm, "ROCm", regexp.MustCompile(`ARG BASE_IMAGE=rocm/dev-[^:\s]+:(\d[\d.]*\d)`)},
}

func addPinned(to Packages, files map[string][]byte) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		for _, pinned := range pinnedInDockerfiles {
			var versions []string // There may be one for each GPU.
			for _, match := range pinned.pattern.FindAllSubmatch(files[name], -1) {
				versions = lists.Add(versions, text.ShortRevision(string(match[1])))
			}
			isItsFile := strings.Contains(name, "rocm") == (pinned.toolkit == ROCm)
			if isItsFile && len(versions) > 0 && to[pinned.toolkit][pinned.name].Version == "" {
				to[pinned.toolkit][pinned.name] = Package{Version: strings.Join(versions, " or "), Path: name}
			}
		}
	}
}
