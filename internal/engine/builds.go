package engine

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/text"
)

// Builds are the images that one version's release makes.
type Builds struct {
	CUDA    string   // Of a tag without a token, as in 12.9.
	All     []Build  // For CUDA.
	Targets []string `json:",omitempty"` // For ROCm, as in gfx942.
	// Entries has what each toolkit's image runs by itself, where the source says.
	Entries map[string]Entry `json:",omitempty"`
}

// A Build is the image for one CUDA version and CPU.
type Build struct {
	CUDA, CPU string // The CPU is empty for both.
	// GPUs are the compute capabilities that it has kernels for, as in 8.0 or 12.0+PTX. Empty if not known.
	GPUs []string
	Path string
}

// For returns the build of a CUDA version and a CPU, or nothing but the version.
func (b *Builds) For(cuda, cpu string) Build {
	build, _ := lists.Find(b.All, func(build Build) bool { return build.CUDA == cuda && (build.CPU == "" || build.CPU == cpu) })
	build.CUDA = cuda
	return build
}

// Runs reports whether a GPU of some compute capability can run the build's kernels:
// those of its own generation that are no newer than it, or any older as PTX.
func (b Build) Runs(capability float64) bool {
	return slices.ContainsFunc(b.GPUs, func(gpu string) bool {
		built := number(gpu)
		return built <= capability && (int(built) == int(capability) || strings.HasSuffix(gpu, "+PTX"))
	})
}

// Oldest is the lowest compute capability that the build has kernels for.
func (b Build) Oldest() float64 { return slices.Min(append(lists.Map(b.GPUs, number), math.Inf(1))) }

var leadingNumber = regexp.MustCompile(`^\d+(\.\d+)?`)

func number(spelt string) float64 {
	value, _ := strconv.ParseFloat(leadingNumber.FindString(spelt), 64) // What is no number counts as 0.
	return value
}

const vllmPipeline = ".buildkite/release-pipeline.yaml"

var buildsFact = fact[Builds]{format: "builds-2", readers: map[string]factReader[Builds]{
	"sglang": {
		paths: []string{"docker/Dockerfile", ".github/workflows", "sgl-kernel/CMakeLists.txt", "python/sglang/kernels"},
		wants: func(name string) bool {
			return name == "docker/Dockerfile" || path.Base(name) == "CMakeLists.txt" || slices.Contains([]string{"release-docker.yml", "_docker-build-and-publish.yml"}, path.Base(name))
		},
		read: readSGLangBuilds,
	},
	"vllm": {paths: []string{"Dockerfile", "docker/Dockerfile", "docker/Dockerfile.rocm_base", "docker/Dockerfile.rocm", "docker/Dockerfile.cpu", vllmPipeline, "CMakeLists.txt"}, wants: isAny, read: readVLLMBuilds},
}}

func isAny(string) bool { return true }

var (
	cudaVersion   = regexp.MustCompile(`(?i)\bcuda_version["']?(?:=|: *\[?)["']?(\d+\.\d+)`)
	archList      = regexp.MustCompile(`torch_cuda_arch_list=\\?["']([^"'\\]+)`)
	rocmTargets   = regexp.MustCompile(`ARG PYTORCH_ROCM_ARCH=["']?([\w;]+)`)
	pipelineValue = regexp.MustCompile(`(?m)^ +(\w+): *"([^"]*)"`)
	otherDevice   = regexp.MustCompile(`Dockerfile\.\w`)
	gencode       = regexp.MustCompile(`(?m)^[^#\n]*code=sm_(\d+)(\d)`)
)

func firstGroup(pattern *regexp.Regexp, source string) string {
	return append(pattern.FindStringSubmatch(source), "", "")[1]
}

// dockerfileOf returns the path of the CUDA image's.
func dockerfileOf(files map[string][]byte) string {
	if files["docker/Dockerfile"] == nil {
		return "Dockerfile"
	}
	return "docker/Dockerfile"
}

// readVLLMBuilds lets each step of the release override the Dockerfile's defaults.
func readVLLMBuilds(files map[string][]byte) (Builds, error) {
	dockerfile, pipeline := string(files[dockerfileOf(files)]), string(files[vllmPipeline])
	found := Builds{CUDA: firstGroup(cudaVersion, dockerfile), Targets: strings.FieldsFunc(firstGroup(rocmTargets, string(files["docker/Dockerfile.rocm_base"])), isSemicolon)}
	values := map[string]string{}
	for _, entry := range pipelineValue.FindAllStringSubmatch(pipeline, -1) {
		values["${"+entry[1]+"}"] = entry[2]
	}
	add := func(step, cpu string) {
		build := Build{CUDA: cmp.Or(firstGroup(cudaVersion, step), found.CUDA), CPU: cpu, Path: vllmPipeline}
		listed := firstGroup(archList, step)
		if listed == "" {
			listed, build.Path = firstGroup(archList, dockerfile), dockerfileOf(files)
		}
		lowest := lowestSupported(string(files["CMakeLists.txt"]), build.CUDA)
		build.GPUs = lists.Where(strings.Fields(cmp.Or(values[listed], listed)), func(gpu string) bool { return number(gpu) > 0 && number(gpu) >= lowest })
		found.All = append(found.All, build)
	}
	for _, step := range strings.Split(pipeline, "- label:")[1:] {
		label, _, _ := strings.Cut(step, "\n")
		switch {
		case !strings.Contains(step, "--target vllm-openai") || otherDevice.MatchString(step):
		case strings.Contains(label, "aarch64") || strings.Contains(label, "arm64"):
			add(step, "arm64")
		default:
			add(step, "amd64")
		}
	}
	add("", "amd64")
	found.Entries = map[string]Entry{}
	for toolkit, name := range map[string]string{CUDA: dockerfileOf(files), ROCm: "docker/Dockerfile.rocm", CPU: "docker/Dockerfile.cpu"} {
		if entry := entryOf(finalStage(files[name], "vllm-openai")); entry == Serve || entry == Module {
			found.Entries[toolkit] = entry
		}
	}
	if found.CUDA == "" {
		return found, text.NotDeclared("builds")
	}
	return found, nil
}

func isSemicolon(r rune) bool { return r == ';' }

var supportedArchs = regexp.MustCompile(`(?s)(?:VERSION_GREATER_EQUAL ([\d.]+)\)(?:\s*#[^\n]*)*\s*)?set\(CUDA_SUPPORTED_ARCHS "([\d.]+)`)

// lowestSupported reads the first branch of CMake's list that applies to a CUDA version, or returns 0.
func lowestSupported(cmake, cuda string) float64 {
	for _, branch := range supportedArchs.FindAllStringSubmatch(cmake, -1) {
		if since, lowest := branch[1], branch[2]; number(cuda) >= number(since) {
			return number(lowest)
		}
	}
	return 0
}

// readSGLangBuilds takes every GPU that the kernels may be built for, under any condition.
func readSGLangBuilds(files map[string][]byte) (Builds, error) {
	found := Builds{CUDA: firstGroup(cudaVersion, string(files["docker/Dockerfile"]))}
	if entry := entryOf(finalStage(files["docker/Dockerfile"])); entry != SomeServer {
		found.Entries = map[string]Entry{CUDA: entry, ROCm: entry}
	}
	var kernels Build
	var versions []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		for _, gpu := range gencode.FindAllSubmatch(files[name], -1) {
			kernels.GPUs, kernels.Path = lists.Add(kernels.GPUs, fmt.Sprintf("%s.%s", gpu[1], gpu[2])), name
		}
		for _, version := range cudaVersion.FindAllSubmatch(files[name], -1) {
			versions = lists.Add(versions, string(version[1]))
		}
	}
	slices.SortFunc(kernels.GPUs, func(a, b string) int { return cmp.Compare(number(a), number(b)) })
	for _, kernels.CUDA = range versions {
		found.All = append(found.All, kernels)
	}
	if found.CUDA == "" {
		return found, text.NotDeclared("builds")
	}
	return found, nil
}
