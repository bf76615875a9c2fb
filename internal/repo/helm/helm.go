// Package helm renders charts with their values, as far as that bears on containers.
// It uses Helm's own template language and Sprig's functions, and asks no cluster.
package helm

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/memo"
	"github.com/imagebump/imagebump/internal/repo/kubernetes"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/repo/tree"
	"github.com/imagebump/imagebump/internal/yaml"
)

// A Reader renders the charts of one repository. It is safe for concurrent use.
type Reader struct {
	*kubernetes.Reader
	charts func() []string                  // Their folders.
	units  memo.Once[string, []launch.Unit] // By chart: it with each of its own files of values.
	traits memo.Once[*site.File, traits]    // Of templates, which many releases share.
}

// traits are what a template's text tells by itself.
type traits struct{ testsTag, mayLaunch bool }

func (r *Reader) traitsOf(template *site.File) traits {
	return r.traits.Get(template, func(*site.File) traits {
		kinds := kindLine.FindAllSubmatch(template.Data, -1)
		mayLaunch := len(kinds) == 0 || slices.ContainsFunc(kinds, func(kind [][]byte) bool { return !startsNothing.Match(kind[1]) })
		return traits{testsTag: onTag.Match(template.Data), mayLaunch: mayLaunch}
	})
}

// NewReader reads nothing yet.
func NewReader(resources *kubernetes.Reader) *Reader {
	return &Reader{Reader: resources, charts: sync.OnceValue(func() []string {
		return lists.Map(lists.Where(resources.Paths(), func(name string) bool { return path.Base(name) == "Chart.yaml" }), path.Dir)
	})}
}

// Releases returns what a file gives with its chart, and with the charts around that: it is one of the chart's own, or has values for it.
func (r *Reader) Releases(file *site.File) (units []launch.Unit) {
	around := lists.Map(lists.Where(tree.AtOrAbove(path.Dir(file.Path), "Chart.yaml"), r.Exists), path.Dir)
	if len(around) > 0 && (isTemplate(file.Path) || file.Path == path.Join(around[0], "values.yaml") || path.Base(file.Path) == "Chart.yaml") {
		users := lists.Where(r.charts(), func(chart string) bool {
			return slices.ContainsFunc(r.subcharts(chart), func(sub subchart) bool { return slices.Contains(around, sub.folder) })
		})
		for _, chart := range lists.Add(around[:1:1], users...) {
			units = append(units, r.units.Get(chart, r.ownReleases)...)
		}
		return units
	}
	for _, values := range r.valuesIn(file) {
		if found, ok := r.chartFor(values, file.Path); ok {
			units = append(units, r.release(found, values, file))
		}
	}
	return units
}

func (r *Reader) ownReleases(chart string) []launch.Unit {
	own := r.Having([]string{path.Join(chart, "values.yaml"), path.Join(chart, "Chart.yaml")}, "")
	if len(own) == 0 {
		return nil
	}
	units := []launch.Unit{r.release(chart, nil, own[0])}
	for _, further := range r.Having(lists.Where(r.Below(chart), func(name string) bool { return mayBeValues(chart, name) }), "") {
		values := r.YAML(further).First()
		if found, fits := r.chartFor(values, further.Path); fits && found == chart && values.Get("apiVersion") == nil && values.Get("services") == nil {
			units = append(units, r.release(chart, values, further))
		}
	}
	return units
}

// IsTemplate reports whether a file is one of a chart's.
func (r *Reader) IsTemplate(name string) bool {
	return isTemplate(name) && slices.ContainsFunc(tree.AtOrAbove(path.Dir(name), "Chart.yaml"), r.Exists)
}

func mayBeValues(chart, name string) bool {
	within := "/" + strings.TrimPrefix(name, chart+"/")
	isElse := slices.ContainsFunc([]string{"/templates/", "/charts/", "/crds/", "/tests/", "/."}, func(part string) bool { return strings.Contains(within, part) })
	return tree.IsYAML(name) && path.Ext(name) != ".json" && !isElse && within != "/values.yaml" && within != "/Chart.yaml"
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
		known := len(lists.Where(values.Pairs(), func(e tree.Entry) bool {
			return defaults.Get(e.Key.Value) != nil || slices.ContainsFunc(r.subcharts(chart), func(sub subchart) bool { return sub.key == e.Key.Value })
		}))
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
	unit := launch.Unit{Files: []*site.File{from}}
	for _, of := range r.withSubcharts(release{chart: chart, top: chart, values: r.withDefaults(chart, values)}, 0) {
		resources, gaps := r.render(of)
		resources.Files = unit.Files
		runs := r.Runs(resources)
		testsTag := slices.ContainsFunc(r.Having(lists.Where(r.Below(of.chart), isTemplate), "if"), func(file *site.File) bool { return r.traitsOf(file).testsTag })
		for _, run := range runs {
			for _, l := range run.Launches {
				l.TestsTag = testsTag
				placeKeys(l, of.values)
			}
		}
		unit.Runs, unit.Gaps = append(unit.Runs, runs...), lists.Add(unit.Gaps, gaps...)
	}
	return unit
}

// onTag matches a condition that looks at what an image's tag is.
var onTag = regexp.MustCompile(`(?i)\b(semver\w*|contains|hasPrefix|regexMatch|eq|ne)\b[^{}]*(tag|AppVersion)\b`)

func (r *Reader) withDefaults(chart string, values *tree.Node) *tree.Node {
	defaults := r.first(path.Join(chart, "values.yaml"))
	if values.IsMapping() {
		defaults = (&tree.Merger{}).Merge("", defaults, values)
	}
	return cmp.Or(defaults, &tree.Node{Kind: yaml.Mapping})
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
