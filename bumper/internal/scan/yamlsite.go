package scan

import (
	"regexp"
	"strings"

	"github.com/imagebump/imagebump/bumper/internal/pin"
	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/yamlfile"
)

// A yamlFile gives out the sites of a parsed file.
type yamlFile struct {
	*yamlfile.File
	edited *pin.File
}

func (s *Scanner) readYAML(path string) (yamlFile, error) {
	file, err := s.repeats.Read(s.fsys, path)
	if err != nil {
		return yamlFile{}, err
	}
	return newYAMLFile(file), nil
}

func newYAMLFile(file *yamlfile.File) yamlFile {
	return yamlFile{file, &pin.File{Path: file.Path, Data: file.Data, Verify: func(changed []byte, edits []pin.Edit) error {
		return file.Verify(changed, lists.Map(edits, func(e pin.Edit) yamlfile.Change {
			return yamlfile.Change{Scalar: yamlfile.ID(e.Value), Offset: e.Offset, Old: e.Text, New: e.New}
		}))
	}}}
}

// site returns a whole value, without the white space around it.
func (f yamlFile) site(n *yamlfile.Node) pin.Site {
	text := strings.TrimSpace(n.Value)
	start := strings.Index(n.Value, text)
	return f.part(n, start, start+len(text))
}

// part returns n.Value[start:end].
func (f yamlFile) part(n *yamlfile.Node, start, end int) pin.Site {
	site := pin.Site{File: f.edited, Line: n.Line, Offset: -1, Text: n.Value[start:end], Value: uint64(n.ID())}
	if offset, found := f.Locate(n, start, end); found {
		site.Offset, site.Line = offset, f.LineAt(offset)
	}
	return site
}

var assignment = regexp.MustCompile(`(?:^|\s)(\w+)=["']?([^"'\s]+)`)

// assigned returns what could be an image in the values below n that read NAME=image.
func (f yamlFile) assigned(n *yamlfile.Node) (sites []pin.Site) {
	for node := range n.Scalars() {
		if !strings.Contains(node.Value, "=") || !strings.Contains(node.Value, "/") || !f.Search(node) {
			continue
		}
		for _, at := range assignment.FindAllStringSubmatchIndex(node.Value, -1) {
			if couldBeImage(node.Value[at[4]:at[5]]) {
				sites = append(sites, f.part(node, at[4], at[5]))
			}
		}
	}
	return sites
}

func couldBeImage(text string) bool {
	text = strings.TrimSpace(text)
	return strings.Contains(text, "/") && !strings.HasPrefix(text, "/") && !strings.ContainsAny(text, " =\n") && !strings.Contains(text, ".yaml")
}
