package recipe

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/imagebump/imagebump/bumper/internal/tag"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/yamlfile"
)

// A Layout says how recipes name their companions. It mirrors bumper.Layout.
type Layout struct {
	Settings              []string
	Fields                []string
	FolderField           string
	SingleNode, MultiNode string
	External              []string
	AgenticScenario       string
}

// A Link is a recipe's mention of a companion, which may not exist.
type Link struct {
	Path      string
	Selectors []string // The blocks that it uses; "" is all.
	External  bool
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

var assignment = regexp.MustCompile(`(?:^|\s)(\w+)=["']?([^"'\s]+)`)

func (l Layout) links(r *Recipe, body *yamlfile.Node) []Link {
	var links []Link
	project := projectFolder(r.File.Path)
	add := func(folder, written string) {
		name, selector, _ := strings.Cut(strings.TrimPrefix(written, "./"), ":")
		full := path.Join(project, folder, name)
		if rest, found := strings.CutPrefix(name, "recipes/"); found && folder == "" {
			full = path.Join(project, l.MultiNode, rest)
		} else if path.IsAbs(name) {
			full = name
		}
		i := slices.IndexFunc(links, func(link Link) bool { return link.Path == full })
		if i < 0 {
			i, links = len(links), append(links, Link{Path: full, External: l.isExternal(name, full, strings.TrimPrefix(full, project+"/"))})
		}
		links[i].Selectors = lists.Add(links[i].Selectors, selector)
	}
	for _, settings := range body.Find("additional-settings") {
		for _, setting := range settings.List() {
			for _, m := range assignment.FindAllStringSubmatch(setting.Text(), -1) {
				if slices.Contains(l.Settings, m[1]) {
					add("", m[2])
				}
			}
		}
	}
	home, folder := l.SingleNode, body.Get(l.FolderField).Text()
	if r.Multinode {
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

// A Spelling is an image within a value.
type Spelling struct {
	Node  *yamlfile.Node
	Image tag.Reference
}

// spellings returns the images that are given as NAME=image below a node.
func spellings(body *yamlfile.Node) (found []Spelling) {
	for node := range body.Scalars() {
		if !strings.Contains(node.Value, "=") {
			continue
		}
		for _, m := range assignment.FindAllStringSubmatch(node.Value, -1) {
			if strings.Contains(m[2], "/") {
				found = append(found, Spelling{node, tag.ParseReference(m[2])})
			}
		}
	}
	return found
}

// A Companion is a file that launches a recipe, and may repeat its image.
type Companion struct {
	File       *yamlfile.File
	Frameworks []*yamlfile.Node // The identity.frameworks mappings.

	values  []Spelling // All that could be an image.
	engines []engineImage
}

// An engineImage is the image that a block runs the engine in.
type engineImage struct {
	Spelling
	block, key string
}

// ReadCompanion reads the file at a resolved path.
func ReadCompanion(fsys fs.FS, path string) (*Companion, error) {
	file, err := yamlfile.Read(fsys, path)
	if err != nil {
		return nil, err
	}
	c := &Companion{File: file}
	for _, document := range file.Documents {
		c.values = append(c.values, spellings(document)...)
		for node := range document.Scalars() {
			if strings.Contains(node.Value, "/") {
				c.values = append(c.values, Spelling{node, ImageAt(node)})
			}
		}
		for _, block := range append([]yamlfile.Pair{{Value: document}}, document.Pairs...) {
			if err := c.add(block); err != nil {
				return nil, err
			}
		}
	}
	file.DropDocuments()
	return c, nil
}

func (c *Companion) add(block yamlfile.Pair) error {
	for _, place := range []struct {
		parent *yamlfile.Node
		key    string
	}{{block.Value.Get("model"), "container"}, {block.Value.Get("identity", "container"), "image"}} {
		if again, ok := place.parent.Repeated(place.key); ok {
			return c.File.Errorf(again.Line, "duplicate %s; keep one", place.key)
		}
		for _, node := range place.parent.Get(place.key).List() {
			if strings.ContainsAny(node.Text(), "/:#") { // Not an alias such as "dynamo-sglang".
				c.engines = append(c.engines, engineImage{Spelling{node, ImageAt(node)}, block.Key, place.key})
			}
		}
	}
	if frameworks := block.Value.Get("identity", "frameworks"); frameworks != nil {
		c.Frameworks = append(c.Frameworks, frameworks)
	}
	return nil
}

// Spelling returns the values that are the image.
func (c *Companion) Spelling(image tag.Reference) []Spelling {
	return lists.Where(c.values, func(s Spelling) bool { return s.Image.Same(image) })
}

// Differing returns the first image other than the given one that the selected
// blocks run the engine in, or nil.
func (c *Companion) Differing(image tag.Reference, selectors []string) *yamlfile.Node {
	for _, selector := range selectors {
		for _, e := range c.engines {
			overridden := e.block == "base" && selector != "" && slices.ContainsFunc(c.engines, func(other engineImage) bool {
				return other.key == e.key && isOverride(other.block) && selects(selector, other.block)
			})
			if selects(selector, e.block) && !overridden && !e.Image.Same(image) {
				return e.Node
			}
		}
	}
	return nil
}

func isOverride(block string) bool {
	return strings.HasPrefix(strings.TrimPrefix(block, "zip_"), "override")
}

// selects reports whether a selector such as "zip_override_a[0]" uses a block.
func selects(selector, block string) bool {
	name, _, _ := strings.Cut(selector, "[")
	matched, _ := path.Match(name, block) // A malformed one selects nothing.
	return selector == "" || !isOverride(block) || matched
}

// ImageAt reads the image that a node spells.
func ImageAt(node *yamlfile.Node) tag.Reference {
	return tag.ParseReference(strings.TrimSpace(node.Value))
}
