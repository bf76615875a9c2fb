package tree

import (
	"errors"
	"regexp"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/text"
	"github.com/imagebump/imagebump/internal/yaml"
)

// Documents are those of a file. One that does not parse costs only itself.
type Documents struct {
	Roots  []*Node
	Broken []Broken
}

// A Broken is a document that does not parse.
type Broken struct {
	launch.Gap
	Text launch.Text
}

// First returns the first document, or nil.
func (d Documents) First() *Node {
	if len(d.Roots) == 0 {
		return nil
	}
	return d.Roots[0]
}

// Gaps returns one for each broken document.
func (d Documents) Gaps() []launch.Gap {
	return lists.Map(d.Broken, func(b Broken) launch.Gap { return b.Gap })
}

// placeholder is a value that another tool fills in, such as {{HF_TOKEN}}.
var placeholder = regexp.MustCompile(`\{\{[^{}\n]*\}\}`)

// standIn takes the place of what is unknown while YAML is parsed, byte for byte.
const standIn = "^"

// Parse reads YAML that may be a file, a heredoc or the value of another.
func Parse(name string, source launch.Text) (documents Documents) {
	starts := documentStarts(source.Value)
	for i, start := range starts {
		part := source.Slice(start, append(starts, len(source.Value))[i+1])
		roots, err := parseDocument(name, part, part.Value)
		if err != nil && placeholder.MatchString(part.Value) {
			blanked := placeholder.ReplaceAllStringFunc(part.Value, func(p string) string { return strings.Repeat(launch.Unknown, len(p)) })
			if again, againErr := parseDocument(name, part, blanked); againErr == nil {
				roots, err = again, nil
			}
		}
		documents.Roots = append(documents.Roots, roots...)
		if err != nil {
			documents.Broken = append(documents.Broken, broken(name, part, err))
		}
	}
	return documents
}

func documentStarts(source string) []int {
	starts, offset := []int{0}, 0
	for line := range strings.Lines(source) {
		if strings.HasPrefix(line, "---") && strings.Fields(line)[0] == "---" {
			starts = append(starts, offset)
		}
		offset += len(line)
	}
	return starts
}

func broken(name string, document launch.Text, err error) Broken {
	lines, at := document.Lines(), 0
	if fault, ok := errors.AsType[*yaml.Error](err); ok {
		at, err = min(max(fault.Line, 1), len(lines))-1, errors.New(fault.Message)
	}
	line, _ := lists.Find(append(lines[at:], lines...), func(line launch.Text) bool { return line.Value != "" })
	return Broken{Gap: launch.Gap{Site: line.Site(), Why: text.Unparsed(name, err)}, Text: document}
}

// parseDocument parses spelt, which has the length of the document.
func parseDocument(name string, document launch.Text, spelt string) ([]*Node, error) {
	hasUnknown := strings.Contains(spelt, launch.Unknown)
	file, err := yaml.Parse(name, []byte(strings.ReplaceAll(spelt, launch.Unknown, standIn)))
	if err != nil {
		return nil, err
	}
	c := converter{nodes: map[*yaml.Node]*Node{}, textOf: func(n *yaml.Node) launch.Text {
		value := n.Value
		if hasUnknown {
			value = strings.ReplaceAll(value, standIn, launch.Unknown)
		}
		if document.IsComposed() { // Each part of the value keeps its own origin.
			if at, found := file.Locate(n, 0, len(value)); found && strings.HasPrefix(document.Value[at:], value) {
				return document.Slice(at, at+len(value))
			}
		}
		return launch.NewText(value, func(offset int, text string) site.Site {
			if at, found := file.Locate(n, offset, offset+len(text)); found {
				return document.Slice(at, at+len(text)).Site()
			}
			line := document.From(file.LineStart(n.Line))
			at := line.Slice(0, min(len(line.Value), 1)).Site()
			at.Offset, at.Text = -1, text
			return at
		})
	}}
	return lists.Map(file.Documents, c.convert), nil
}

type converter struct {
	textOf func(*yaml.Node) launch.Text
	nodes  map[*yaml.Node]*Node // Those with an anchor, so that no alias is expanded.
}

func (c converter) convert(n *yaml.Node) *Node {
	if n == nil {
		return nil
	}
	if converted := c.nodes[n]; converted != nil {
		return converted
	}
	converted := &Node{Kind: n.Kind, IsPlain: n.IsPlain, Items: lists.Map(n.Items, c.convert)}
	if n.Kind == yaml.Scalar {
		converted.Text = c.textOf(n)
	}
	for _, pair := range n.Entries() {
		converted.Entries = append(converted.Entries, Entry{Key: c.textOf(pair.KeyNode()), Value: c.convert(pair.Value)})
	}
	if n.Anchor != "" {
		c.nodes[n] = converted
	}
	return converted
}

// Lines returns the first and the last of the document.
func (b Broken) Lines() (first, last int) {
	first = b.Text.Site().Line
	return first, first + strings.Count(strings.TrimSuffix(b.Text.Value, "\n"), "\n")
}
