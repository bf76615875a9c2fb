package tree

import (
	"cmp"
	"iter"
	"slices"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/yaml"
)

// A Node is a YAML value whose merge keys are resolved. Nothing changes one, so
// trees share them. Its methods accept nil, so that a path needs no check at each step.
type Node struct {
	Kind    yaml.Kind
	Text    launch.Text // Of a scalar.
	IsPlain bool        // It has no quotes.
	Items   []*Node
	Entries []Entry
}

// An Entry is one of a mapping.
type Entry struct {
	Key   launch.Text
	Value *Node
}

// Scalar makes a node of a text.
func Scalar(text launch.Text) *Node { return &Node{Kind: yaml.Scalar, Text: text} }

// Sequence makes a node of items.
func Sequence(items []*Node) *Node { return &Node{Kind: yaml.Sequence, Items: items} }

// IsScalar reports whether the node is text.
func (n *Node) IsScalar() bool { return n != nil && n.Kind == yaml.Scalar }

// IsMapping reports whether the node has entries.
func (n *Node) IsMapping() bool { return n != nil && n.Kind == yaml.Mapping }

// IsSequence reports whether the node has items.
func (n *Node) IsSequence() bool { return n != nil && n.Kind == yaml.Sequence }

// IsNull reports whether the node is absent or has no value.
func (n *Node) IsNull() bool { return n == nil || n.Kind == yaml.Null }

// Get follows keys, and returns nil where one is missing.
func (n *Node) Get(keys ...string) *Node {
	for _, key := range keys {
		entry, _ := lists.Find(n.Pairs(), func(e Entry) bool { return e.Key.Value == key })
		n = entry.Value
	}
	return n
}

// Pairs returns the entries of a mapping.
func (n *Node) Pairs() []Entry {
	if n == nil {
		return nil
	}
	return n.Entries
}

// List returns the items of a sequence, and any other value as its only item.
func (n *Node) List() []*Node {
	switch {
	case n.IsNull():
		return nil
	case n.IsSequence():
		return n.Items
	}
	return []*Node{n}
}

// AsText returns the text of a scalar, and an empty one for anything else.
func (n *Node) AsText() launch.Text {
	if n == nil {
		return launch.Text{}
	}
	return n.Text
}

func (n *Node) String() string { return n.AsText().Value }

// Texts returns the text of each item.
func (n *Node) Texts() []launch.Text { return lists.Map(n.List(), (*Node).AsText) }

// With returns a mapping that has another value for a key. With nil, it lacks the key.
func (n *Node) With(key launch.Text, value *Node) *Node {
	entries := slices.Clone(n.Pairs())
	switch i := slices.IndexFunc(entries, func(e Entry) bool { return e.Key.Value == key.Value }); {
	case i < 0 && value != nil:
		entries = append(entries, Entry{Key: key, Value: value})
	case i >= 0 && value == nil:
		entries = slices.Delete(entries, i, i+1)
	case i >= 0:
		entries[i] = Entry{Key: key, Value: value}
	}
	return &Node{Kind: yaml.Mapping, Entries: entries}
}

// Walk yields each node below n once, with the key that it or its list stands under.
func (n *Node) Walk() iter.Seq2[string, *Node] {
	return func(yield func(string, *Node) bool) {
		seen := map[*Node]bool{nil: true}
		var walk func(key string, n *Node) bool
		walk = func(key string, n *Node) bool {
			if seen[n] {
				return true
			}
			seen[n] = true
			return yield(key, n) &&
				!slices.ContainsFunc(n.Entries, func(e Entry) bool { return !walk(e.Key.Value, e.Value) }) &&
				!slices.ContainsFunc(n.Items, func(item *Node) bool { return !walk(key, item) })
		}
		walk("", n)
	}
}

// A Merger lays one tree over another. Mappings merge by key, and a null removes one.
type Merger struct {
	// Lists merges two values that are not both mappings. Without it, the upper one wins.
	Lists func(key string, lower, upper *Node) *Node

	merged map[[2]*Node]*Node // Aliases make one pair come up again and again.
}

// Merge returns the two as one. key is the one that they stand under.
func (m *Merger) Merge(key string, lower, upper *Node) *Node {
	if !lower.IsMapping() || !upper.IsMapping() {
		if m.Lists != nil && !lower.IsNull() && !upper.IsNull() {
			return m.Lists(key, lower, upper)
		}
		return upper
	}
	if merged := m.merged[[2]*Node{lower, upper}]; merged != nil {
		return merged
	}
	merged := &Node{Kind: yaml.Mapping, Entries: slices.Clone(lower.Entries)}
	places, removed := map[string]int{}, map[string]bool{}
	for i, e := range merged.Entries {
		places[e.Key.Value] = i
	}
	for _, e := range upper.Entries {
		if i, both := places[e.Key.Value]; both {
			merged.Entries[i] = Entry{Key: e.Key, Value: m.Merge(e.Key.Value, merged.Entries[i].Value, e.Value)}
		} else {
			merged.Entries = append(merged.Entries, e)
		}
		removed[e.Key.Value] = e.Value.IsNull()
	}
	merged.Entries = lists.Where(merged.Entries, func(e Entry) bool { return !removed[e.Key.Value] })
	if m.merged == nil {
		m.merged = map[[2]*Node]*Node{}
	}
	m.merged[[2]*Node{lower, upper}] = merged
	return merged
}

// Map returns a tree in which each node is changed, after those below it.
func (n *Node) Map(change func(*Node) *Node) *Node {
	changed := map[*Node]*Node{nil: nil}
	var visit func(*Node) *Node
	visit = func(n *Node) *Node {
		if _, isDone := changed[n]; !isDone {
			entries := lists.Map(n.Entries, func(e Entry) Entry { return Entry{Key: e.Key, Value: visit(e.Value)} })
			changed[n] = change(&Node{Kind: n.Kind, Text: n.Text, IsPlain: n.IsPlain, Items: lists.Map(n.Items, visit), Entries: entries})
		}
		return changed[n]
	}
	return visit(n)
}

// Size counts the nodes below one as if its aliases were spelt out, up to a limit.
func (n *Node) Size(limit int) int {
	size := 1
	for _, below := range slices.Concat(lists.Map(n.Pairs(), func(e Entry) *Node { return e.Value }), cmp.Or(n, &Node{}).Items) {
		if size > limit {
			break
		}
		size += below.Size(limit - size)
	}
	return size
}
