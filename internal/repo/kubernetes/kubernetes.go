// Package kubernetes reads the containers of resources of any kind.
package kubernetes

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/memo"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/shell"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/repo/tree"
)

// A Reader reads the resources of one repository. It is safe for concurrent use.
type Reader struct {
	*shell.Reader
	configMaps memo.Once[string, map[string][]*site.File] // By folder, and then by name.
	services   memo.Once[string, []*tree.Node]            // By folder.
}

// NewReader reads nothing yet.
func NewReader(commands *shell.Reader) *Reader { return &Reader{Reader: commands} }

// Resources are those that are applied together.
type Resources struct {
	Roots []*tree.Node
	Files []*site.File // The first is where further ConfigMaps are looked for.
	Gaps  []launch.Gap // They bear on every container.
}

// Runs returns one for each container, and for each mapping that looks like one.
func (r *Reader) Runs(resources Resources) (runs []launch.Run) {
	ownServices := sync.OnceValue(func() []*tree.Node { return lists.Where(resources.Roots, isEnginesService) })
	for _, root := range resources.Roots {
		w := walk{Reader: r, ownServices: ownServices, resources: resources, root: root, seen: map[*tree.Node]bool{}, templates: map[*tree.Node]bool{}}
		w.visit("", root, nil)
		runs = append(runs, w.runs...)
	}
	return runs
}

// A walk finds the containers of one resource.
type walk struct {
	*Reader
	resources   Resources
	ownServices func() []*tree.Node
	root        *tree.Node
	seen        map[*tree.Node]bool // Aliases must not multiply the work.
	templates   map[*tree.Node]bool // The specs of pod templates.
	runs        []launch.Run
}

// visit takes the key that a node or its list stands under, and the nearest mapping that describes a pod.
func (w *walk) visit(key string, n, pod *tree.Node) {
	if n == nil || n.IsScalar() || w.seen[n] {
		return
	}
	w.seen[n] = true
	if strings.HasSuffix(strings.ToLower(key), "template") {
		w.templates[n.Get("spec")] = true
	}
	if cmp.Or(n.Get("containers"), n.Get("volumes"), n.Get("nodeSelector"), n.Get("affinity")) != nil {
		pod = n
	}
	if n.Get("image").IsScalar() {
		w.start(key, n, pod)
	}
	for _, e := range n.Entries {
		w.visit(e.Key.Value, e.Value, pod)
	}
	for _, item := range n.Items {
		w.visit(key, item, pod)
	}
}

func (w *walk) start(key string, n, pod *tree.Node) {
	isListed := key == "containers" || key == "initContainers"
	command, arguments := n.Get("command"), n.Get("args")
	// Outside a pod and its template, a container without a command gets one from an operator.
	isWhole := command != nil || arguments != nil || isListed && (w.templates[pod] || w.root.Get("kind").String() == "Pod")
	if !isWhole || !isListed && w.root.Get("kind") == nil {
		return
	}
	c := container{walk: w, node: n, pod: pod, Container: launch.Container{
		Name: n.Get("name").String(), Image: n.Get("image").Text, WorkDir: n.Get("workingDir").String(), GPU: gpuOf(pod),
		Files: slices.Clone(w.resources.Files), Gaps: w.resources.Gaps,
	}}
	c.spelt = strings.Join(launch.Values(slices.Concat(command.Texts(), arguments.Texts())), " ")
	if c.IsGuess = !isListed || !slices.Contains(workloads, w.root.Get("kind").String()); !c.IsGuess {
		c.readMachine()
	}
	c.readEnvironment()
	c.readMounts()
	c.Entrypoint, c.HasEntrypoint = lists.Map(command.Texts(), c.expand), len(command.List()) > 0
	c.Arguments = lists.Map(arguments.Texts(), c.expand)
	w.runs = append(w.runs, w.Start(c.Container))
}

// workloads are the kinds whose containers run as they are written. An operator may change any other's.
var workloads = strings.Fields("Pod Deployment StatefulSet DaemonSet ReplicaSet Job CronJob JobSet LeaderWorkerSet Rollout")

var gpuLabel = regexp.MustCompile(`(?i)accelerator|gpu[.\-/_](product|name|type|model|class)|instance-type`)

// gpuOf returns what a pod's node selector or its one required affinity says of the GPU.
func gpuOf(pod *tree.Node) launch.Text {
	var named []launch.Text
	for _, e := range pod.Get("nodeSelector").Pairs() {
		if gpuLabel.MatchString(e.Key.Value) {
			named = append(named, e.Value.AsText())
		}
	}
	for _, n := range pod.Get("affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution").Walk() {
		if values := n.Get("values").Texts(); gpuLabel.MatchString(n.Get("key").String()) && n.Get("operator").String() == "In" && len(values) == 1 {
			named = append(named, values[0])
		}
	}
	return append(named, launch.Text{})[0]
}
