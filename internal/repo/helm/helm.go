// Package helm renders charts with their values, as far as that bears on containers.
// It uses Helm's own template language and Sprig's functions, and asks no cluster.
package helm

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/kubernetes"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/repo/tree"
	"github.com/imagebump/imagebump/internal/yaml"
)

// A Reader renders the charts of one repository. It is safe for concurrent use.
type Reader struct {
	*kubernetes.Reader
	charts func() []string // Their folders.
}

// NewReader reads nothing yet.
func NewReader(resources *kubernetes.Reader) *Reader {
	return &Reader{Reader: resources, charts: sync.OnceValue(func() []string {
		return lists.Map(lists.Where(resources.Paths(), func(name string) bool { return path.Base(name) == "Chart.yaml" }), path.Dir)
	})}
}

// Releases returns what a file gives with its chart: it is one of the chart's own, or has values for it.
func (r *Reader) Releases(file *site.File) (units []launch.Unit) {
	own, isInChart := lists.Find(tree.AtOrAbove(path.Dir(file.Path), "Chart.yaml"), r.Exists)
	chart := path.Dir(own)
	if isInChart && (isTemplate(file.Path) || file.Path == path.Join(chart, "values.yaml")) {
		units = append(units, r.release(chart, nil, file))
		for _, further := range r.Having(lists.Where(r.In(chart), isFurtherValues), "") {
			units = append(units, r.release(chart, r.YAML(further).First(), further))
		}
	}
	for _, values := range r.valuesIn(file) {
		if found, ok := r.chartFor(values, file.Path); ok && file.Path != path.Join(found, "values.yaml") {
			units = append(units, r.release(found, values, file))
		}
	}
	return units
}

// IsTemplate reports whether a file is one of a chart's.
func (r *Reader) IsTemplate(name string) bool {
	return isTemplate(name) && slices.ContainsFunc(tree.AtOrAbove(path.Dir(name), "Chart.yaml"), r.Exists)
}

func isFurtherValues(name string) bool {
	base := path.Base(name)
	return strings.Contains(base, "values") && base != "values.yaml" && path.Ext(base) != ".json" && tree.IsYAML(base)
}

// valuesIn returns what may be values: a document, a part of one that is meant for a subchart, or those of Flux and Argo CD.
func (r *Reader) valuesIn(file *site.File) (all []*tree.Node) {
	if isTemplate(file.Path) {
		return nil
	}
	for _, root := range r.YAML(file).Roots {
		if root.Get("apiVersion") == nil {
			all = append(all, root)
			for _, chart := range r.charts() {
				all = append(all, root.Get(r.first(path.Join(chart, "Chart.yaml")).Get("name").String()))
			}
		}
		for _, test := range root.Get("tests").List() { // Those of helm-unittest.
			all = append(all, test.Get("set"))
		}
		source := root.Get("spec", "source", "helm")
		all = append(all, root.Get("spec", "values"), source.Get("valuesObject"), tree.Parse(file.Path, source.Get("values").AsText()).First())
	}
	return lists.Where(all, (*tree.Node).IsMapping)
}

// chartFor returns the chart that the values lie in, or else the nearest whose own values have all their keys.
func (r *Reader) chartFor(values *tree.Node, name string) (string, bool) {
	return lists.Find(tree.Nearest(r.charts(), name), func(chart string) bool {
		defaults := r.first(path.Join(chart, "values.yaml"))
		known := len(lists.Where(values.Entries, func(e tree.Entry) bool { return defaults.Get(e.Key.Value) != nil }))
		isAround := chart == "." || strings.HasPrefix(name, chart+"/")
		return known > 0 && (isAround || known == len(values.Entries))
	})
}

func (r *Reader) first(name string) *tree.Node {
	file, err := r.Read(name)
	if err != nil {
		return nil
	}
	return r.YAML(file).First()
}

func (r *Reader) release(chart string, values *tree.Node, from *site.File) launch.Unit {
	merged := r.first(path.Join(chart, "values.yaml"))
	if values != nil {
		merged = (&tree.Merger{}).Merge("", merged, values)
	}
	resources := r.render(chart, cmp.Or(merged, &tree.Node{Kind: yaml.Mapping}))
	resources.Files = []*site.File{from}
	unit := launch.Unit{Gaps: resources.Gaps, Files: resources.Files}
	resources.Gaps = nil
	unit.Runs = r.Runs(resources)
	for _, run := range unit.Runs {
		for _, l := range run.Launches {
			placeKeys(l, merged)
		}
	}
	return unit
}

// placeKeys finds the flags that a template has made of keys, as in `--{{ $key }}`, since a key can have no mark.
func placeKeys(l *launch.Launch, values *tree.Node) {
	for i, flag := range l.Flags {
		if flag.Editable() {
			continue
		}
		for _, n := range values.Walk() {
			for _, e := range n.Entries {
				if strings.TrimLeft(e.Key.Value, "-") == strings.TrimLeft(flag.Name, "-") {
					l.Flags[i].Site = e.Key.Site()
					l.Flags[i].Offset = -1 // A template may know the key by its name.
				}
			}
		}
	}
}
