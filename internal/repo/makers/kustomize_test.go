package makers

import (
	"slices"
	"testing"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/imagebump/imagebump/internal/repo/kubernetes"
	"github.com/imagebump/imagebump/internal/repo/kustomize"
	"github.com/imagebump/imagebump/internal/repo/launch"
)

// firstContainer reads that of a Pod.
func firstContainer(t *testing.T, manifest []byte) string {
	t.Helper()
	var pod struct {
		Spec struct {
			Containers []struct {
				Image         string
				Command, Args []string
				Env           []struct{ Name, Value string }
			}
		}
	}
	must(t, yaml.Unmarshal(manifest, &pod))
	c := pod.Spec.Containers[0]
	var env []string
	for _, v := range c.Env {
		env = append(env, v.Name+"="+v.Value)
	}
	return started(c.Image, slices.Concat(c.Command, c.Args), env)
}

func TestKustomizeAgainstItsLibrary(t *testing.T) {
	compare(t, 200, func(c *chooser) (files, string, string) {
		const pod, args = "apiVersion: v1, kind: Pod, metadata: {name: p}", "/spec/containers/0/args"
		changes := func() string {
			merge := func(container string) string {
				return "- patch: '{" + pod + ", spec: {containers: [{name: a, " + container + "}]}}'\n"
			}
			edit := func(operation string) string {
				return "- target: " + c.one("{kind: Pod}", "{name: 'p.*'}", "{labelSelector: 'tier in (x, y)'}", "{labelSelector: tier!=x}", "{kind: Job}") + "\n  patch: '- {" + operation + "}'\n"
			}
			return c.one("", "images: [{name: engine, newTag: v2}]\n", "images: [{name: engine, newName: 'mirror:5/engine'}]\n", "images: [{name: engine, digest: 'sha256:1'}]\n", "images: [{name: eng, newTag: v3}]\n") +
				"patches:\n" + c.some(3,
				merge("args: [FLAG, FLAG]"), merge("env: [{name: VLLM_A, value: FLAG}]"), merge("env: [{name: VLLM_B, $patch: delete}]"), merge("command: [vllm, serve, FLAG]"),
				edit("op: add, path: "+args+"/-, value: FLAG"), edit("op: add, path: "+args+"/0, value: FLAG"), edit("op: replace, path: "+args+"/1, value: FLAG"),
				edit("op: move, from: "+args+"/0, path: "+args+"/-"))
		}
		f := files{
			"base/pod.yaml":           "apiVersion: v1\nkind: Pod\nmetadata: {name: p, labels: {tier: x}}\nspec:\n  containers:\n  - {name: a, image: 'engine:v1', args: [--f=1, --g=1], env: [{name: VLLM_B, value: b}]}\n",
			"base/kustomization.yaml": "resources: [pod.yaml]\n" + changes() + c.one("", "nameSuffix: -a\n"),
			"part/kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nnamespace: n1\n" + changes(),
			"top/kustomization.yaml":  "resources: [../base]\n" + c.one("", "components: [../part]\n") + changes(),
		}
		memory := filesys.MakeFsInMemory()
		for name, content := range f {
			must(t, memory.WriteFile("/"+name, []byte(content)))
		}
		built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(memory, "/top")
		must(t, err)
		manifest, err := built.AsYaml()
		must(t, err)
		return f, firstContainer(t, manifest), ours(topmost(f))
	})
}

// topmost returns the run of the overlay that lies over all others, from whichever file has a part in it.
func topmost(f files) launch.Run {
	r := kustomize.NewReader(kubernetes.NewReader(f.reader()))
	for name := range f {
		for _, unit := range r.Overlays(name) {
			if unit.Files[0].Path == "top/kustomization.yaml" && len(unit.Runs) > 0 {
				return unit.Runs[0]
			}
		}
	}
	return launch.Run{Launches: []*launch.Launch{{}}}
}
