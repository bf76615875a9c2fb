package scan

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/imagebump/imagebump/bumper/internal/pin"
	"github.com/imagebump/imagebump/bumper/internal/product"
	"github.com/imagebump/imagebump/bumper/internal/site"
	"github.com/imagebump/imagebump/bumper/internal/tag"
	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/yamlfile"
)

// A yamlWalk finds the tracked images in YAML of any shape.
type yamlWalk struct {
	site.YAML
	products  product.Set
	variables func() map[string][]site.Site
	seen      map[*yamlfile.Node]bool
	found     []finding
}

// A step is one on the way down to a value.
type step struct {
	parent *yamlfile.Node
	name   string // The key, or an item's own name.
	line   int
}

func (s *Scanner) findInYAML(file site.YAML) []finding {
	w := &yamlWalk{YAML: file, products: s.Products, seen: map[*yamlfile.Node]bool{}}
	w.variables = sync.OnceValue(w.ownVariables)
	for _, document := range file.Documents {
		w.walk(document, []step{{name: document.Get("metadata", "name").Text()}})
	}
	return w.found
}

func (w *yamlWalk) walk(n *yamlfile.Node, way []step) {
	if n == nil || w.seen[n] || way[len(way)-1].name == "description" {
		return
	}
	w.seen[n] = n.Anchor != ""
	if n.Kind == yamlfile.Scalar {
		w.add(way, w.inScalar(n, way)...)
		return
	}
	for _, pair := range n.Pairs {
		if pair.Key == "<<" && !w.Visit(pair.Value) { // Every look-up passes through it.
			return
		}
	}
	if f, ok := splitImage(w.products, func(key string) site.Site { return w.value(n.Get(key)) }); ok {
		w.add(append(way, step{parent: n, line: way[len(way)-1].line}), f)
	}
	for _, pair := range n.Pairs {
		w.walk(pair.Value, append(way, step{n, pair.Key, pair.Line}))
	}
	for _, item := range n.Items {
		w.walk(item, append(way, step{n, item.Get("name").Text(), item.Line}))
	}
}

// value returns a zero site for what is no scalar.
func (w *yamlWalk) value(n *yamlfile.Node) site.Site {
	if strings.TrimSpace(n.Text()) == "" {
		return site.Site{}
	}
	value := w.Site(n)
	value.Unquoted = value.Offset > 0 && !strings.ContainsRune(`"'`, rune(w.Data[value.Offset-1]))
	return value
}

func (w *yamlWalk) passage(n *yamlfile.Node) passage {
	return newPassage(n.Value, func(offset int, text string) site.Site {
		if !strings.HasPrefix(n.Value[min(offset, len(n.Value)):], text) {
			return site.Site{File: w.Edited, Line: n.Line, Offset: -1, Text: text}
		}
		return w.Part(n, offset, offset+len(text))
	})
}

func (w *yamlWalk) inScalar(n *yamlfile.Node, way []step) []finding {
	last, name := way[len(way)-1], strings.TrimSpace(n.Value)
	if w.products.Of(tag.Reference{Name: name}) != nil {
		isSplit := slices.ContainsFunc([]string{"tag", "imageTag", "digest", "registry"}, func(key string) bool { return last.parent.Get(key) != nil })
		if isSplit || !strings.HasSuffix(strings.ToLower(last.name), "image") && last.name != "container" {
			return nil
		}
		return []finding{{image: tag.Reference{Name: name}, sites: []site.Site{w.Site(n)}}}
	}
	var found []finding
	if slices.ContainsFunc(w.products, func(p *product.Product) bool { return strings.Contains(name, ending(p)) }) || strings.Contains(name, "imagebump:") {
		p := w.passage(n)
		found = slices.Concat(p.references(w.products, w.variables), p.marked(w.products), p.splitImages(w.products))
	}
	if image := w.markOf(n); image != "" && len(found) == 0 {
		return markedFinding(w.products, image, w.value(n), "")
	}
	return found
}

// markOf returns the image that a comment on the value's line, or above it, names.
func (w *yamlWalk) markOf(n *yamlfile.Node) string {
	line, above := w.Line(n.Line), w.Line(n.Line-1)
	if !pin.IsComment(above) {
		above = ""
	}
	if !strings.Contains(line, "imagebump:") && !strings.Contains(above, "imagebump:") || submatch(markedValue, line[:commentStart(line)]) != n.Value {
		return ""
	}
	return cmp.Or(submatch(mark, line), submatch(mark, above))
}

// ownVariables finds those of env mappings, and those that scripts in the file set.
func (w *yamlWalk) ownVariables() map[string][]site.Site {
	all := map[string][]site.Site{}
	for _, document := range w.Documents {
		for _, block := range slices.Concat(document.Find("env"), document.Find("variables")) {
			for _, pair := range block.Pairs {
				all[pair.Key] = append(all[pair.Key], w.value(pair.Value))
			}
		}
		for n := range document.Scalars() {
			if strings.Contains(n.Value, "\n") {
				w.passage(n).addVariables(all)
			}
		}
	}
	return all
}

// boilerplate are the keys that tell no pin from another.
var boilerplate = []string{"", "<<", "spec", "template", "containers", "services", "image", "images", "jobs", "steps", "servingEngineSpec", "modelSpec"}

func (w *yamlWalk) add(way []step, found ...finding) {
	for _, f := range found {
		names := append(lists.Map(way, func(s step) string { return s.name }), f.label)
		f.label = strings.Join(slices.Compact(lists.Where(names, func(name string) bool { return !slices.Contains(boilerplate, name) })), ".")
		f.lines = append(f.lines, way[len(way)-1].line)
		if len(way) > 1 { // The line of the container's or the service's name.
			f.lines = append(f.lines, way[len(way)-2].line)
		}
		w.found = append(w.found, f)
	}
}
