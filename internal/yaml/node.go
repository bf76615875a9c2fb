// Package yaml reads YAML within fixed limits, finds the bytes of its values,
// and proves that a change to them changes nothing else.
package yaml

import (
	"fmt"
	"iter"
	"slices"
)

// Kind is the shape of a Node.
type Kind uint8

// The shapes of a Node.
const (
	Null Kind = iota
	Scalar
	Mapping
	Sequence
	alias
)

// A Node is one YAML value. Its methods accept a nil receiver, so a path can
// be followed without a check at each step. An alias is a pointer to its
// anchor's Node: nothing is ever expanded.
type Node struct {
	Kind    Kind
	IsPlain bool // A scalar without quotes, which may be a number or a truth value.
	Anchor  string
	Line    int
	Value   string
	Pairs   []Pair
	Items   []*Node

	position
	literal bool // A block scalar.
}

// A position is where a node is written.
type position struct{ block, ordinal, column int32 }

// A Pair is one entry of a mapping.
type Pair struct {
	Key   string
	Line  int
	Value *Node

	key position
}

// KeyNode returns the key as a scalar, so that it can be located like a value.
func (p Pair) KeyNode() *Node {
	return &Node{Kind: Scalar, Line: p.Line, Value: p.Key, position: p.key}
}

const mergeKey = "<<"

// Text returns the value of a scalar, and "" for anything else.
func (n *Node) Text() string {
	if n == nil || n.Kind != Scalar {
		return ""
	}
	return n.Value
}

// List returns the items of a sequence; a scalar is a list of itself.
func (n *Node) List() []*Node {
	switch {
	case n == nil:
		return nil
	case n.Kind == Scalar:
		return []*Node{n}
	}
	return n.Items
}

// Get follows a path of keys, and returns nil where it ends.
func (n *Node) Get(path ...string) *Node {
	for _, key := range path {
		n = n.Entry(key).Value
	}
	return n
}

// Entry looks a key up as a YAML loader would: the last duplicate wins, then
// the merged mappings in order. Value is nil when the key is absent.
func (n *Node) Entry(key string) Pair {
	return n.entry(key, map[*Node]bool{}, 0)
}

func (n *Node) entry(key string, seen map[*Node]bool, depth int) Pair {
	if n == nil || len(n.Pairs) == 0 || seen[n] || depth > MaxDepth {
		return Pair{}
	}
	seen[n] = true
	for _, pair := range slices.Backward(n.Pairs) {
		if pair.Key == key {
			return pair
		}
	}
	for _, pair := range n.Pairs {
		if pair.Key != mergeKey {
			continue
		}
		for _, merged := range append([]*Node{pair.Value}, pair.Value.Items...) {
			if found := merged.entry(key, seen, depth+1); found.Value != nil {
				return found
			}
		}
	}
	return Pair{}
}

// Repeated returns the second of two entries with the given key, if any.
func (n *Node) Repeated(key string) (Pair, bool) {
	if n == nil {
		return Pair{}, false
	}
	found := false
	for _, pair := range n.Pairs {
		if pair.Key == key && found {
			return pair, true
		}
		found = found || pair.Key == key
	}
	return Pair{}, false
}

// An Error is a fault in a file that a person has to mend.
type Error struct {
	Path    string
	Line    int // 0 when the fault is the whole file's.
	Message string

	beyondLimit bool
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %s", e.Path, e.Message)
	}
	return fmt.Sprintf("%s:%d: %s", e.Path, e.Line, e.Message)
}

// Find returns the values of every entry with the given key at any depth.
func (n *Node) Find(key string) (found []*Node) {
	for node := range n.All() {
		for _, pair := range node.Pairs {
			if pair.Key == key {
				found = append(found, pair.Value)
			}
		}
	}
	return found
}

// Scalars yields every scalar value at any depth.
func (n *Node) Scalars() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for node := range n.All() {
			if node.Kind == Scalar && !yield(node) {
				return
			}
		}
	}
}

// All yields n and every node below it, each once however many aliases lead to it.
func (n *Node) All() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.walk(map[*Node]bool{}, yield) }
}

func (n *Node) walk(seen map[*Node]bool, yield func(*Node) bool) bool {
	if n == nil || seen[n] {
		return true
	}
	if n.Anchor != "" {
		seen[n] = true
	}
	return yield(n) &&
		!slices.ContainsFunc(n.Pairs, func(pair Pair) bool { return !pair.Value.walk(seen, yield) }) &&
		!slices.ContainsFunc(n.Items, func(item *Node) bool { return !item.walk(seen, yield) })
}

// Entries returns the entries of a mapping, with those of the mappings merged into it.
func (n *Node) Entries() (pairs []Pair) {
	const mostMappings = 32
	if n == nil {
		return nil
	}
	for queue, i := []*Node{n}, 0; i < min(len(queue), mostMappings); i++ {
		for _, pair := range queue[i].Pairs {
			if pair.Key == mergeKey {
				queue = append(append(queue, pair.Value), pair.Value.Items...)
			} else {
				pairs = append(pairs, pair)
			}
		}
	}
	return pairs
}

// Equal reports whether two nodes have the same content, however it is laid out.
func Equal(a, b *Node) bool {
	return slices.EqualFunc(slices.Collect(a.All()), slices.Collect(b.All()), func(a, b *Node) bool {
		sameKeys := slices.EqualFunc(a.Pairs, b.Pairs, func(a, b Pair) bool { return a.Key == b.Key })
		return sameKeys && a.Kind == b.Kind && a.Value == b.Value && len(a.Items) == len(b.Items)
	})
}
