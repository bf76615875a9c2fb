package helm

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/tree"
)

// A subchart is one that lies in the repository.
type subchart struct {
	folder    string
	key       string // Of its values.
	condition string
}

// subcharts returns those in a chart's folder charts, and its dependencies on a folder.
func (r *Reader) subcharts(chart string) (all []subchart) {
	dependencies := r.first(path.Join(chart, "Chart.yaml")).Get("dependencies").List()
	folders := lists.Where(r.charts(), func(other string) bool { return path.Dir(other) == path.Join(chart, "charts") })
	for _, d := range dependencies {
		if way, isLocal := strings.CutPrefix(d.Get("repository").String(), "file://"); isLocal && slices.Contains(r.charts(), path.Join(chart, way)) {
			folders = lists.Add(folders, path.Join(chart, way))
		}
	}
	for _, folder := range folders {
		name := r.first(path.Join(folder, "Chart.yaml")).Get("name").String()
		declared := lists.Where(dependencies, func(d *tree.Node) bool { return d.Get("name").String() == name })
		if len(declared) == 0 {
			all = append(all, subchart{folder: folder, key: name})
		}
		for _, d := range declared {
			all = append(all, subchart{folder: folder, key: cmp.Or(d.Get("alias").String(), name), condition: d.Get("condition").String()})
		}
	}
	return all
}

// helpersOf returns the files of a chart and of its subcharts, which may lie anywhere.
func (r *Reader) helpersOf(chart string) []string {
	paths := slices.Clone(r.Below(chart))
	for _, sub := range r.subcharts(chart) {
		paths = lists.Add(paths, r.Below(sub.folder)...)
	}
	return paths
}

// withSubcharts adds each that is switched on, with its part of the values and the global ones.
func (r *Reader) withSubcharts(of release, depth int) []release {
	const deepest, most = 5, 100
	all := []release{of}
	for _, sub := range r.subcharts(of.chart) {
		values := r.withDefaults(sub.folder, of.values.Get(sub.key))
		if global := of.values.Get("global"); global.IsMapping() {
			values = values.With(launch.Plain("global"), (&tree.Merger{}).Merge("", values.Get("global"), global))
		}
		isOn, isStated := of.values.With(launch.Plain(sub.key), values).Get(strings.Split(strings.Split(sub.condition, ",")[0], ".")...).Truth()
		if (isOn || !isStated) && depth < deepest && len(all) < most {
			all = append(all, r.withSubcharts(release{chart: sub.folder, top: of.top, values: values}, depth+1)...)
		}
	}
	return all
}
