package inferencex

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/yaml"
)

// A Layout says how recipes name their companions. It mirrors inferencex.Layout.
type Layout struct {
	Settings                []string
	Fields                  []string
	FolderField             string
	SingleNode, MultiNode   string
	External                []string
	AgenticScenario         string
	Scripts, AgenticScripts []string
	Frameworks              map[string]string
}

// projectFolder is the one above a master's configs/.
func projectFolder(master string) string {
	parts := strings.Split(path.Dir(master), "/")
	for i, part := range slices.Backward(parts) {
		if part == "configs" {
			return strings.TrimSuffix(path.Join(parts[:i]...), ".github")
		}
	}
	return ""
}

const mostLinks = 2000

// links stops at one more than mostLinks.
func (r *Reader) links(file site.YAML, p *repo.Pin, body *yaml.Node) []repo.Link {
	var links []repo.Link
	l, project := r.layout, projectFolder(p.Place().Path)
	add := func(folder, written string) {
		if len(links) > mostLinks {
			return
		}
		name, selector, _ := strings.Cut(strings.TrimPrefix(written, "./"), ":")
		full := path.Join(project, folder, name)
		if rest, found := strings.CutPrefix(name, "recipes/"); found && folder == "" {
			full = path.Join(project, l.MultiNode, rest)
		} else if path.IsAbs(name) {
			full = name
		}
		i := slices.IndexFunc(links, func(link repo.Link) bool { return link.Path == full })
		if i < 0 {
			i, links = len(links), append(links, r.link(full))
			links[i].External = l.isExternal(name, full, strings.TrimPrefix(full, project+"/"))
		}
		links[i].Selectors = lists.Add(links[i].Selectors, selector)
	}
	for _, settings := range body.Find("additional-settings") {
		for _, setting := range settings.List() {
			if !slices.ContainsFunc(l.Settings, func(name string) bool { return strings.Contains(setting.Text(), name) }) || !file.Search(setting) {
				continue
			}
			for _, m := range site.Assignment.FindAllStringSubmatch(setting.Text(), -1) {
				if slices.Contains(l.Settings, m[1]) {
					add("", m[2])
				}
			}
		}
	}
	home, folder := l.SingleNode, body.Get(l.FolderField).Text()
	if p.Is(repo.Multinode) {
		home = l.MultiNode
	}
	for _, field := range l.Fields {
		for _, value := range body.Find(field) {
			name := strings.TrimPrefix(strings.TrimPrefix(value.Text(), "./"), project+"/")
			whole := slices.ContainsFunc([]string{l.SingleNode, l.MultiNode, "recipes"}, func(start string) bool { return strings.HasPrefix(name, start+"/") })
			switch {
			case name == "":
			case whole:
				add("", name)
			default:
				add(path.Join(home, folder), name)
			}
		}
	}
	return links
}

func (l Layout) isExternal(spellings ...string) bool {
	return slices.ContainsFunc(l.External, func(pattern string) bool {
		return slices.ContainsFunc(spellings, func(name string) bool { return doublestar.MatchUnvalidated(pattern, name) })
	})
}

func (r *Reader) link(name string) repo.Link {
	resolve := sync.OnceValues(func() (string, error) { return r.resolver.Resolve(name) })
	return repo.Link{Path: name, Resolve: resolve, Open: func() (*repo.Companion, error) {
		path, err := resolve()
		if err != nil {
			return nil, err
		}
		read, _ := r.companions.LoadOrStore(path, sync.OnceValues(func() (*repo.Companion, error) { return r.readCompanion(path) }))
		return read.(func() (*repo.Companion, error))()
	}}
}

func (r *Reader) readCompanion(path string) (*repo.Companion, error) {
	r.parsers <- struct{}{}
	defer func() { <-r.parsers }()
	file, err := r.readYAML(path)
	if err != nil {
		return nil, err
	}
	defer file.DropDocuments()
	c := &repo.Companion{File: file.Edited, Versions: map[string][]site.Site{}}
	for _, document := range file.Documents {
		c.Images = append(c.Images, file.Assigned(document)...)
		for node := range document.Scalars() {
			if site.CouldBeImage(node.Value) && file.Visit(node) {
				c.Images = append(c.Images, file.Site(node))
			}
		}
		for _, block := range append([]yaml.Pair{{Value: document}}, document.Pairs...) {
			if !file.Visit(block.Value) {
				return nil, file.Overrun()
			}
			if err := readBlock(file, c, block); err != nil {
				return nil, err
			}
		}
	}
	if err := file.Overrun(); err != nil {
		return nil, err
	}
	return c, nil
}

// readBlock adds what a whole file, its base or one of its overrides says of the engine.
func readBlock(f site.YAML, c *repo.Companion, block yaml.Pair) error {
	for _, place := range []struct {
		parent *yaml.Node
		key    string
	}{{block.Value.Get("model"), "container"}, {block.Value.Get("identity", "container"), "image"}} {
		if again, ok := place.parent.Repeated(place.key); ok {
			return f.Errorf(again.Line, "duplicate %s; keep one", place.key)
		}
		for _, node := range place.parent.Get(place.key).List() {
			if strings.ContainsAny(node.Text(), "/:#") { // Not an alias such as "dynamo-sglang".
				c.Engines = append(c.Engines, repo.EngineSite{Site: f.Site(node), Block: block.Key, Key: place.key})
			}
		}
	}
	if frameworks := block.Value.Get("identity", "frameworks"); frameworks != nil {
		for _, pair := range frameworks.Pairs {
			if pair.Value.Text() != "" {
				c.Versions[pair.Key] = append(c.Versions[pair.Key], f.Site(pair.Value))
			}
		}
	}
	return nil
}
