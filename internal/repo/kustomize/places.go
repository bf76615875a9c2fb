package kustomize

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/repo/tree"
	"github.com/imagebump/imagebump/internal/yaml"
)

// places finds where each text of a built resource is written, since Kustomize keeps no positions.
type places struct {
	byOwner map[string]spellings // By kind and name; a patch without them is under "".
	affixes []string
	images  []*tree.Node // The entries of `images`, the outermost first.
}

// spellings has the scalars and the lists of scalars that spell something, in the order in which they were read.
type spellings map[string][]*tree.Node

func newPlaces() *places { return &places{byOwner: map[string]spellings{"": {}}} }

func spelling(n *tree.Node) string {
	if n.IsSequence() {
		return "\x01" + strings.Join(launch.Values(n.Texts()), "\x01")
	}
	return n.String()
}

func (p *places) add(owner string, root *tree.Node) {
	if p.byOwner[owner] == nil {
		p.byOwner[owner] = spellings{}
	}
	for _, n := range root.Walk() {
		if n.IsScalar() || n.IsSequence() && !slices.ContainsFunc(n.Items, func(item *tree.Node) bool { return !item.IsScalar() }) {
			p.byOwner[owner][spelling(n)] = append(p.byOwner[owner][spelling(n)], n)
		}
		for _, e := range n.Pairs() { // A ConfigMap's keys are the names of variables.
			if launch.IsEngines(e.Key.Value) {
				p.byOwner[owner][e.Key.Value] = append(p.byOwner[owner][e.Key.Value], tree.Scalar(e.Key))
			}
		}
	}
}

func (p *places) addDocuments(roots []*tree.Node) {
	for _, root := range roots {
		if name := root.Get("metadata", "name").String(); name != "" {
			p.add(root.Get("kind").String()+"/"+name, root)
		} else {
			p.add("", root)
		}
	}
}

func (p *places) addAssignment(name, value launch.Text) {
	p.add("", tree.Sequence([]*tree.Node{tree.Scalar(name), tree.Scalar(value)}))
}

func (p *places) addFile(file *site.File, roots []*tree.Node) {
	if IsNamed(file.Path) {
		return
	}
	p.addDocuments(roots)
	p.add("", tree.Scalar(launch.OfFile(file)))
	if !tree.IsYAML(file.Path) {
		for _, a := range tree.DotEnv(file, nil) {
			p.addAssignment(a.Name, a.Value)
		}
	}
}

func (p *places) addKustomization(root *tree.Node) {
	p.affixes = lists.Add(p.affixes, root.Get("namePrefix").String(), root.Get("nameSuffix").String())
	p.images = append(p.images, root.Get("images").List()...)
	for key, n := range root.Walk() {
		switch {
		case key == "literals" && n.IsScalar():
			name, value, _ := n.Text.Cut("=")
			if last := len(value.Value) - 1; last > 0 && value.Value[0] == value.Value[last] && strings.ContainsAny(value.Value[:1], `"'`) {
				value = value.Slice(1, last)
			}
			p.addAssignment(name, value)
		case strings.HasPrefix(key, "patch") && strings.ContainsAny(n.String(), "\n{"):
			p.addDocuments(tree.Parse("the patch", n.Text).Roots)
		}
	}
}

// ownersOf returns the spellings that a resource may have come from, the likeliest first.
func (p *places) ownersOf(kind, name string) (owners []spellings) {
	for names, i := []string{name}, 0; i < min(len(names), 20); i++ {
		if own := p.byOwner[kind+"/"+names[i]]; own != nil {
			owners = append(owners, own)
		}
		for _, affix := range p.affixes {
			names = lists.Add(names, strings.TrimPrefix(names[i], affix), strings.TrimSuffix(names[i], affix))
		}
	}
	return append(owners, p.byOwner[""])
}

// of converts a built resource.
func (p *places) of(kind, name string, built *kyaml.Node) *tree.Node {
	owners := p.ownersOf(kind, name)
	var convert func(key string, n *kyaml.Node) *tree.Node
	convert = func(key string, n *kyaml.Node) *tree.Node {
		switch n.Kind {
		case kyaml.MappingNode:
			mapping := &tree.Node{Kind: yaml.Mapping}
			for pair := range slices.Chunk(n.Content, 2) {
				name := launch.Plain(pair[0].Value)
				if launch.IsEngines(name.Value) {
					name = p.find(owners, tree.Scalar(name)).Text
				}
				mapping.Entries = append(mapping.Entries, tree.Entry{Key: name, Value: convert(name.Value, pair[1])})
			}
			return mapping
		case kyaml.SequenceNode:
			list := tree.Sequence(lists.Map(n.Content, func(item *kyaml.Node) *tree.Node { return convert(key, item) }))
			if key == "args" || key == "command" {
				return p.find(owners, list)
			}
			return list
		}
		switch scalar := tree.Scalar(launch.Plain(n.Value)); {
		case n.ShortTag() == kyaml.NodeTagNull:
			return &tree.Node{Kind: yaml.Null}
		case key == "image":
			return tree.Scalar(p.imageOf(owners, n.Value))
		case key == "name" || key == "value" || key == "args" || key == "command" || kind == "ConfigMap" || strings.Contains(n.Value, "--"):
			return p.find(owners, scalar)
		default:
			return scalar
		}
	}
	return convert("", built)
}

// find returns the node that is written like a built one, or else that itself. If several are, none of them may be edited.
func (p *places) find(owners []spellings, built *tree.Node) *tree.Node {
	var found []*tree.Node
	for _, own := range owners {
		found = append(found, own[spelling(built)]...)
	}
	if len(found) == 0 && strings.Contains(spelling(built), "--") { // A patch with a target has a name that counts for nothing.
		for _, owner := range slices.Sorted(maps.Keys(p.byOwner)) {
			found = append(found, p.byOwner[owner][spelling(built)]...)
		}
	}
	switch {
	case len(found) == 1:
		return found[0]
	case len(found) == 0 || built.IsSequence():
		return built
	}
	written := found[len(found)-1].Text
	return tree.Scalar(launch.NewText(written.Value, func(offset int, text string) site.Site {
		at := written.Slice(offset, offset+len(text)).Site()
		at.Offset = -1
		return at
	}))
}

var tagAndDigest = regexp.MustCompile(`^(.*?)(?::([^:/@]*))?(?:@([^/]*))?$`)

// imageOf also follows the entries of `images`, which write a tag or a digest by itself.
func (p *places) imageOf(owners []spellings, image string) launch.Text {
	parts := tagAndDigest.FindStringSubmatch(image)
	if parts == nil {
		return launch.Plain(image)
	}
	name, tag, digest := parts[1], parts[2], parts[3]
	for _, entry := range p.images {
		newTag, newDigest := entry.Get("newTag").AsText(), entry.Get("digest").AsText()
		if cmp.Or(entry.Get("newName"), entry.Get("name")).String() == name && newTag.Value == tag && newDigest.Value == digest && tag+digest != "" {
			tagged := joinSet(":", cmp.Or(entry.Get("newName"), tree.Scalar(launch.Plain(name))).Text, newTag)
			return joinSet("@", tagged, newDigest)
		}
	}
	return p.find(owners, tree.Scalar(launch.Plain(image))).Text
}

func joinSet(separator string, parts ...launch.Text) launch.Text {
	return launch.Join(separator, lists.Where(parts, func(t launch.Text) bool { return t.Value != "" })...)
}
