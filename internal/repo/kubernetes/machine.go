package kubernetes

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/shell"
	"github.com/imagebump/imagebump/internal/repo/tree"
)

func (c *container) readMachine() {
	limits := c.node.Get("resources", "limits")
	seesAll := c.node.Get("securityContext", "privileged").String() == "true" ||
		slices.ContainsFunc(tree.Environment(c.node.Get("env")), func(a launch.Assignment) bool { return a.Name.Value == "NVIDIA_VISIBLE_DEVICES" })
	if !seesAll {
		c.Machine.GPUs = shell.CountOfGPUs(cmp.Or(limits.Get("nvidia.com/gpu"), limits.Get("amd.com/gpu")).String())
	}
	c.Machine.HasDefaultMemory = c.pod.Get("hostIPC").String() != "true" && !slices.ContainsFunc(c.node.Get("volumeMounts").List(), func(mount *tree.Node) bool {
		target := mount.Get("mountPath").AsText()
		return slices.Contains([]string{"/dev/shm", "/dev"}, path.Clean(target.Value)) || !target.IsKnown()
	})
	if c.pod.Get("enableServiceLinks").String() != "false" {
		c.Machine.Services = c.services()
	}
}

// services returns those of the container's namespace that are applied with it, or lie in its folder, and have an address.
func (c *container) services() (names []launch.Setting) {
	namespace := c.walk.root.Get("metadata", "namespace").String()
	for _, root := range slices.Concat(c.walk.ownServices(), c.walk.servicesIn(path.Dir(c.Files[0].Path))) {
		if root.Get("metadata", "namespace").String() == namespace {
			names = lists.Add(names, root.Get("metadata", "name").AsText().Setting())
		}
	}
	return names
}

// isEnginesService reports whether a resource is a Service whose variables would have an engine's prefix.
func isEnginesService(root *tree.Node) bool {
	spec := root.Get("spec")
	name := strings.ToUpper(strings.ReplaceAll(root.Get("metadata", "name").String(), "-", "_"))
	return root.Get("kind").String() == "Service" && launch.IsEngines(name+"_") && spec.Get("clusterIP").String() != "None" && spec.Get("type").String() != "ExternalName"
}

func (r *Reader) servicesIn(folder string) []*tree.Node {
	return r.services.Get(folder, func(string) (found []*tree.Node) {
		if slices.ContainsFunc(r.In(folder), func(name string) bool {
			return strings.HasPrefix(path.Base(name), "kustomization.") || path.Base(name) == "Chart.yaml"
		}) {
			return nil // It says itself what is applied, and under which names.
		}
		for _, file := range r.Having(lists.Where(r.In(folder), tree.IsYAML), "Service") {
			found = append(found, lists.Where(r.YAML(file).Roots, isEnginesService)...)
		}
		return found
	})
}
