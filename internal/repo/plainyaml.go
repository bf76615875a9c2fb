package repo

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/tag"
	"github.com/imagebump/imagebump/internal/yaml"
)

// A yamlWalk finds the tracked images in YAML of any shape.
type yamlWalk struct {
	site.YAML
	products  engine.Products
	variables func() variables
	seen      map[*yaml.Node]bool
	found     []finding
}

// A step is one on the way down to a value.
type step struct {
	parent *yaml.Node
	name   string // The key, or an item's own name.
	line   int
}

func (s *Scanner) findInYAML(file site.YAML) []finding {
	w := &yamlWalk{YAML: file, products: s.Products, seen: map[*yaml.Node]bool{}}
	w.variables = sync.OnceValue(func() variables { return s.overridden(file.Path, w.ownVariables()) })
	for _, document := range file.Documents {
		w.walk(document, []step{{name: document.Get("metadata", "name").Text()}})
	}
	return append(w.found, s.usedByOthers(file.Edited, w.variables)...)
}

func (w *yamlWalk) walk(n *yaml.Node, way []step) {
	if n == nil || w.seen[n] || way[len(way)-1].name == "description" {
		return
	}
	w.seen[n] = n.Anchor != ""
	if n.Kind == yaml.Scalar {
		if !isProse(way, n.Value) {
			w.add(way, w.inScalar(n, way)...)
		}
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
	w.add(append(way, step{parent: n, line: way[len(way)-1].line}), w.amongEntries(n)...)
	for _, pair := range n.Pairs {
		w.walk(pair.Value, append(way, step{n, pair.Key, pair.Line}))
	}
	for _, item := range n.Items {
		w.walk(item, append(way, step{n, item.Get("name").Text(), item.Line}))
	}
}

// amongEntries finds a repository and its tag under two keys of a mapping, or in two parameters of a list.
func (w *yamlWalk) amongEntries(n *yaml.Node) []finding {
	isRepository := func(value *yaml.Node) bool {
		return strings.Contains(value.Text(), "/") && isListed(w.products, value.Text())
	}
	if slices.ContainsFunc(n.Pairs, func(pair yaml.Pair) bool { return isRepository(pair.Value) }) {
		entries := variables{}
		for _, pair := range lists.Where(n.Pairs, func(pair yaml.Pair) bool {
			return isRepository(pair.Value) || strings.HasSuffix(strings.ToLower(pair.Key), "tag")
		}) {
			entries[pair.Key] = []site.Site{w.value(pair.Value)}
		}
		return entries.siblings(w.products)
	}
	if !slices.ContainsFunc(n.Items, func(item *yaml.Node) bool { return isRepository(item.Get("value")) }) {
		return nil
	}
	parameters, entries := map[string]site.Site{}, variables{}
	for _, item := range n.Items {
		name, value := item.Get("name").Text(), w.value(item.Get("value"))
		parameters[name], entries[name] = value, []site.Site{value}
	}
	return append(splitParameters(w.products, parameters), entries.siblings(w.products)...)
}

var (
	proseKey  = regexp.MustCompile(`(?i)^(guide|notes?|readme|docs?|help|summary|usage|instructions|comment|reason|title|message|text)$|\.(md|txt)$|[_-](notes?|description|reason)$`)
	scriptKey = regexp.MustCompile(`(?i)run|script|command|cmd|args|shell|entrypoint|setup`)
	markdown  = regexp.MustCompile("(?m)^\\s*```|\\*\\*\\w[^*\n]*\\*\\*")
	sentence  = regexp.MustCompile(`(\b[A-Za-z][a-z]*,? ){4}`)
)

// isProse recognises a text for people, whose images are examples.
func isProse(way []step, value string) bool {
	if !strings.Contains(strings.TrimSpace(value), " ") {
		return false
	}
	named, _ := lists.Find([]step{way[len(way)-1], way[max(len(way)-2, 0)]}, func(s step) bool { return s.name != "" })
	if scriptKey.MatchString(named.name) && !proseKey.MatchString(named.name) {
		return false
	}
	isLine := !strings.Contains(strings.TrimSpace(value), "\n")
	return proseKey.MatchString(named.name) || markdown.MatchString(value) || isLine && sentence.MatchString(value) && !strings.Contains(value, " --")
}

// value returns a zero site for what is no scalar.
func (w *yamlWalk) value(n *yaml.Node) site.Site {
	if strings.TrimSpace(n.Text()) == "" {
		return site.Site{}
	}
	value := w.Site(n)
	value.Unquoted = value.Offset > 0 && !strings.ContainsRune(`"'`, rune(w.Data[value.Offset-1]))
	return value
}

func (w *yamlWalk) passage(n *yaml.Node) passage {
	return newPassage(n.Value, func(offset int, text string) site.Site {
		if !strings.HasPrefix(n.Value[min(offset, len(n.Value)):], text) {
			return site.Site{File: w.Edited, Line: n.Line, Offset: -1, Text: text}
		}
		return w.Part(n, offset, offset+len(text))
	})
}

func (w *yamlWalk) inScalar(n *yaml.Node, way []step) []finding {
	last, name := way[len(way)-1], strings.TrimSpace(n.Value)
	has := func(keys ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return last.parent.Get(key) != nil })
	}
	if last.name == "name" && has("newName", "newTag", "digest") || last.name == "image" && has("build") { // It selects, or is built here.
		return nil
	}
	isImageKey := strings.HasSuffix(strings.ToLower(last.name), "image") || last.name == "container"
	if image := tag.ParseReference(name); isListed(w.products, image.Name) && image.String() == name && imageValue.MatchString(name) {
		isSplit := has("tag", "imageTag", "digest", "registry") ||
			last.parent != nil && slices.ContainsFunc(last.parent.Pairs, func(pair yaml.Pair) bool { return tagsFor(pair.Key, last.name) })
		switch isBare := image.Name == name; {
		case isBare && (isSplit || !isImageKey || !isTracked(w.products, name) && !strings.Contains(name, "/")):
			return nil
		case isImageKey:
			return []finding{{image: image, sites: []site.Site{w.Site(n)}}}
		}
	}
	var found []finding
	mayName := namesEngine(name) || slices.ContainsFunc(w.products, func(p *engine.Product) bool { return strings.Contains(name, ending(p)) })
	if mayName || hasMark(name) || strings.Contains(name, "}:") {
		found = w.passage(n).all(w.products, w.variables)
	}
	if image := w.markOf(n); image != "" && len(found) == 0 {
		return markedFinding(w.products, image, w.value(n), "")
	}
	return found
}

var imageValue = regexp.MustCompile(`^` + namePattern + `(:\w([\w.-]*\w)?)?(@` + digestPattern + `)?$`)

// markOf returns the image that a comment on the value's line, or above it, names.
func (w *yamlWalk) markOf(n *yaml.Node) string {
	line, above := w.Line(n.Line), w.Line(n.Line-1)
	if !IsComment(above) {
		above = ""
	}
	if !hasMark(line) && !hasMark(above) || submatch(markedValue, line[:commentStart(line)]) != n.Value {
		return ""
	}
	own, _ := markIn(w.products, line)
	fromAbove, _ := markIn(w.products, above)
	return cmp.Or(own, fromAbove)
}

// ownVariables finds those of env mappings and of the top level, and those that scripts in the file set.
func (w *yamlWalk) ownVariables() variables {
	all := variables{}
	for _, document := range w.Documents {
		for _, block := range slices.Concat(document.Find("env"), document.Find("variables"), document.Find("vars"), []*yaml.Node{document}) {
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
		if arch, isLinux := strings.CutPrefix(way[len(way)-1].parent.Get("platform").Text(), "linux/"); isLinux {
			f.arch, _, _ = strings.Cut(arch, "/")
		}
		if len(way) > 1 { // The line of the container's or the service's name.
			f.lines = append(f.lines, way[len(way)-2].line)
		}
		w.found = append(w.found, f)
	}
}
