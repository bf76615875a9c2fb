package yaml

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"github.com/imagebump/imagebump/internal/lists"
)

// A File is a parsed YAML file and the bytes that it came from.
type File struct {
	Path      string
	Data      []byte
	Documents []*Node

	blocks     []block
	lineStarts []int32
	allowance  atomic.Int64 // The work that parsing may still take.
	visits     atomic.Int64
}

// Parse parses data; path only names it in errors.
func Parse(path string, data []byte) (*File, error) {
	if err := checkText(path, data); err != nil {
		return nil, err
	}
	f := &File{Path: path, Data: data}
	offset := 0
	for line := range lines(data) {
		f.lineStarts = append(f.lineStarts, int32(offset))
		offset += len(line)
	}
	documents := split(data)
	if len(slices.Concat(documents...)) > maxEntries {
		return nil, f.excess(0, tooManyEntries)
	}
	f.allowance.Store(maxWork)
	defer f.allowance.Store(math.MaxInt64) // Verify parses again what has passed.
	for _, blocks := range documents {
		root, err := f.parseDocument(blocks)
		if err != nil {
			return nil, err
		}
		if root, err = f.link(root, map[string]*Node{}); err != nil {
			return nil, err
		}
		f.Documents = append(f.Documents, root)
	}
	return f, nil
}

// DropDocuments frees the trees, which are many times the file's size. The
// nodes that a caller has kept can still be located.
func (f *File) DropDocuments() { f.Documents = nil }

// Line returns the text of a line, counted from 1, without its ending.
func (f *File) Line(number int) string {
	if number < 1 {
		return ""
	}
	return strings.TrimRight(string(f.Data[f.lineStart(number):f.lineStart(number+1)]), "\r\n")
}

// LineStart returns the offset of a line.
func (f *File) LineStart(number int) int { return f.lineStart(max(number, 1)) }

// Lines counts the file's lines.
func (f *File) Lines() int { return len(f.lineStarts) }

// Errorf describes a fault at a line of the file.
func (f *File) Errorf(line int, format string, args ...any) error {
	return &Error{Path: f.Path, Line: line, Message: fmt.Sprintf(format, args...)}
}

// parseDocument joins the blocks of a document. A block that does not stand
// alone (half of a flow mapping, say) is parsed again with all that follows.
func (f *File) parseDocument(blocks []block) (*Node, error) {
	roots := make([]*Node, len(blocks))
	err := lists.Parallel(len(blocks), lists.AllCores, func(i int) (err error) {
		b := blocks[i]
		roots[i], err = f.parseBlock(f.Data[b.start:b.end], b.line, len(f.blocks)+i)
		return err
	})
	if isExcess(err) {
		return nil, err
	}
	var root *Node
	for i, b := range blocks {
		part := roots[i]
		isRest := part == nil || !continues(root, part)
		if isRest {
			b.end = blocks[len(blocks)-1].end
			var restErr error
			switch part, restErr = f.parseBlock(f.Data[b.start:b.end], b.line, len(f.blocks)); {
			case isExcess(restErr): // The rest is too much only because this block did not stand alone.
				return nil, cmp.Or(err, f.Errorf(b.line, discontinued))
			case restErr != nil:
				return nil, restErr
			}
		}
		f.blocks = append(f.blocks, b)
		switch {
		case root == nil:
			root = part
		case !continues(root, part):
			return nil, f.Errorf(b.line, discontinued)
		default:
			root.Pairs, root.Items = append(root.Pairs, part.Pairs...), append(root.Items, part.Items...)
		}
		if isRest {
			break
		}
	}
	return root, nil
}

const discontinued = "invalid YAML: this line does not continue the entries above; check its indentation and colon"

func isExcess(err error) bool {
	fault, ok := errors.AsType[*Error](err)
	return ok && fault.beyondLimit
}

func continues(root, part *Node) bool {
	return (part.Kind == Mapping || part.Kind == Sequence) && (root == nil || root.Kind == part.Kind)
}

// A large block takes over a hundred times its size to parse, so they take turns.
const largeBlock = 64 << 10

var oneLargeBlock sync.Mutex

// withPlainEndings has only LF, since goccy's positions are wrong with any other.
func withPlainEndings(data []byte) string {
	return strings.ReplaceAll(strings.ReplaceAll(string(data), "\r\n", "\n"), "\r", "\n")
}

func (f *File) parseBlock(data []byte, firstLine, index int) (root *Node, err error) {
	defer func() {
		if r := recover(); r != nil { // goccy panics on some malformed input.
			root, err = nil, f.Errorf(firstLine, "invalid YAML in the entry that starts here; mend its syntax")
		}
	}()
	if f.allowance.Load() < 0 {
		return nil, f.excess(0, tooMuch)
	}
	if known, found := recent.find(data); found {
		f.allowance.Add(-int64(known.work))
		return known.root.moved(firstLine-1, int32(index)), nil
	}
	if len(data) > largeBlock {
		oneLargeBlock.Lock()
		defer oneLargeBlock.Unlock()
	}
	source := withPlainEndings(data)
	tokens, cost := tokenize(source)
	if cost.excess != "" {
		f.allowance.Add(-maxTokens)
		return nil, f.excess(firstLine-1+cost.line, cost.excess)
	}
	if f.allowance.Add(-int64(cost.work)) < 0 {
		return nil, f.excess(0, tooMuch)
	}
	parsed, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		line, message := firstLine, err.Error()
		if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
			line, message = firstLine-1+syntax.GetToken().Position.Line, syntax.GetMessage()
		}
		if at, cause := lookAlike(source); cause != "" {
			return nil, f.Errorf(firstLine+at, "invalid YAML: %s", cause)
		}
		return nil, f.Errorf(line, "invalid YAML: %s; mend the syntax on or just above this line", message)
	}
	var body ast.Node
	if len(parsed.Docs) > 0 {
		body = parsed.Docs[0].Body
	}
	b := builder{block: index, lineOffset: firstLine - 1}
	root = b.build(body, 0)
	if b.tooDeepAt > 0 {
		return nil, f.excess(b.tooDeepAt, tooDeep)
	}
	recent.note(data, root, firstLine, cost.work)
	return root, nil
}

// link replaces each alias below n by its anchor's node.
func (f *File) link(n *Node, anchors map[string]*Node) (_ *Node, err error) {
	if n.Kind == alias {
		if anchors[n.Value] == nil {
			return nil, f.Errorf(n.Line, "the alias *%s has no anchor above it; define &%[1]s first", n.Value)
		}
		return anchors[n.Value], nil
	}
	for i := range n.Pairs {
		if n.Pairs[i].Value, err = f.link(n.Pairs[i].Value, anchors); err != nil {
			return nil, err
		}
	}
	for i := range n.Items {
		if n.Items[i], err = f.link(n.Items[i], anchors); err != nil {
			return nil, err
		}
	}
	if n.Anchor != "" { // Only now, so that no node can contain itself.
		anchors[n.Anchor] = n
	}
	return n, nil
}

// LineAt returns the line that has an offset.
func (f *File) LineAt(offset int) int {
	after, _ := slices.BinarySearch(f.lineStarts, int32(offset+1))
	return after
}

func (f *File) lineStart(number int) int {
	if number > len(f.lineStarts) {
		return len(f.Data)
	}
	return int(f.lineStarts[max(number, 1)-1])
}

func (f *File) excess(line int, message string) error {
	return &Error{Path: f.Path, Line: line, Message: message, beyondLimit: true}
}
