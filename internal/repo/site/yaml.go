package site

import (
	"regexp"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/yaml"
)

// A YAML gives out the sites of a parsed file.
type YAML struct {
	*yaml.File
	Edited *File
}

// NewYAML has edits of the file verified by parsing it again.
func NewYAML(file *yaml.File) YAML {
	return YAML{file, &File{Path: file.Path, Data: file.Data, Verify: func(changed []byte, edits []Edit) error {
		return file.Verify(changed, lists.Map(edits, func(e Edit) yaml.Change {
			return yaml.Change{Scalar: yaml.ID(e.Value), Offset: e.Offset, Old: e.Text, New: e.New}
		}))
	}}}
}

// Site returns a whole value, without the white space around it.
func (f YAML) Site(n *yaml.Node) Site {
	text := strings.TrimSpace(n.Value)
	start := strings.Index(n.Value, text)
	return f.Part(n, start, start+len(text))
}

// Part returns n.Value[start:end].
func (f YAML) Part(n *yaml.Node, start, end int) Site {
	site := Site{File: f.Edited, Line: n.Line, Offset: -1, Text: n.Value[start:end], Value: uint64(n.ID())}
	if offset, found := f.Locate(n, start, end); found {
		site.Offset, site.Line = offset, f.LineAt(offset)
	}
	return site
}

// Assignment matches NAME=value.
var Assignment = regexp.MustCompile(`(?:^|\s)(\w+)=["']?([^"'\s]+)`)

// Assigned returns what could be an image in the values below n that read NAME=image.
func (f YAML) Assigned(n *yaml.Node) (sites []Site) {
	for node := range n.Scalars() {
		if !strings.Contains(node.Value, "=") || !strings.Contains(node.Value, "/") || !f.Search(node) {
			continue
		}
		for _, at := range Assignment.FindAllStringSubmatchIndex(node.Value, -1) {
			if CouldBeImage(node.Value[at[4]:at[5]]) {
				sites = append(sites, f.Part(node, at[4], at[5]))
			}
		}
	}
	return sites
}

// CouldBeImage rules out what is plainly a path or a sentence.
func CouldBeImage(text string) bool {
	text = strings.TrimSpace(text)
	return strings.Contains(text, "/") && !strings.HasPrefix(text, "/") && !strings.ContainsAny(text, " =\n") && !strings.Contains(text, ".yaml")
}
