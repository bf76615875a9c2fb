package yaml

import (
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"
)

// A builder turns the syntax tree of one block into Nodes, which are a
// fraction of its size.
type builder struct {
	block, lineOffset int
	built             int
	tooDeepAt         int
}

func (b *builder) build(source ast.Node, depth int) *Node {
	switch s := source.(type) {
	case *ast.TagNode:
		return b.build(s.Value, depth)
	case *ast.MappingKeyNode:
		return b.build(s.Value, depth)
	case *ast.AnchorNode:
		n := b.build(s.Value, depth)
		n.Anchor = s.Name.GetToken().Value
		return n
	}
	b.built++
	n := &Node{position: position{block: int32(b.block), ordinal: int32(b.built)}}
	if source == nil {
		return n
	}
	n.Line, n.column = b.lineOffset+source.GetToken().Position.Line, int32(source.GetToken().Position.Column)
	if depth > MaxDepth {
		b.tooDeepAt = n.Line
		return n
	}
	switch s := source.(type) {
	case *ast.NullNode, *ast.CommentGroupNode:
	case *ast.AliasNode:
		n.Kind, n.Value = alias, s.Value.GetToken().Value
	case *ast.MappingNode:
		n.Kind, n.Pairs = Mapping, b.pairs(s.Values, depth)
	case *ast.MappingValueNode:
		n.Kind, n.Pairs = Mapping, b.pairs([]*ast.MappingValueNode{s}, depth)
	case *ast.SequenceNode:
		n.Kind, n.Items = Sequence, make([]*Node, len(s.Values))
		for i, item := range s.Values {
			n.Items[i] = b.build(item, depth+1)
		}
	case *ast.LiteralNode:
		n.Kind, n.Value, n.literal = Scalar, s.Value.Value, true
	default:
		n.Kind, n.Value = Scalar, source.GetToken().Value
		n.IsPlain = source.GetToken().Type != token.SingleQuoteType && source.GetToken().Type != token.DoubleQuoteType
	}
	return n
}

func (b *builder) pairs(entries []*ast.MappingValueNode, depth int) []Pair {
	pairs := make([]Pair, len(entries))
	for i, entry := range entries {
		key := b.build(entry.Key, depth+1)
		pairs[i] = Pair{Key: key.Value, Line: key.Line, Value: b.build(entry.Value, depth+1), key: key.position}
	}
	return pairs
}
