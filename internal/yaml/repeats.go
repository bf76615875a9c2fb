package yaml

import (
	"slices"
	"sync"
)

// recent has the trees of the small entries that were parsed last. A file's pins and its launches are read at
// different times, and files such as the companions of one model have many entries in common.
var recent repeats

// repeats is safe for concurrent use.
type repeats struct {
	mu    sync.Mutex
	trees map[string]parsedBlock // By their text.
	size  int
}

// A parsedBlock has the lines of a block that begins a file.
type parsedBlock struct {
	root *Node
	work int
}

// A tree takes about ten times its text.
const largestRepeat, mostKept = 4 << 10, 2 << 20

func (r *repeats) find(data []byte) (block parsedBlock, found bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	block, found = r.trees[string(data)]
	return block, found
}

func (r *repeats) note(data []byte, root *Node, firstLine, work int) {
	if len(data) > largestRepeat {
		return
	}
	block := parsedBlock{root: root.moved(1-firstLine, 0), work: work}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.size += len(data); r.trees == nil || r.size > mostKept {
		r.trees, r.size = map[string]parsedBlock{}, len(data)
	}
	r.trees[string(data)] = block
}

// moved copies a tree whose aliases are not linked yet, some lines down and into another block.
func (n *Node) moved(lines int, block int32) *Node {
	c := *n
	if c.block = block; c.Line != 0 {
		c.Line += lines
	}
	c.Pairs, c.Items = slices.Clone(n.Pairs), slices.Clone(n.Items)
	for i := range c.Pairs {
		pair := &c.Pairs[i]
		pair.Line, pair.key.block, pair.Value = pair.Line+lines, block, pair.Value.moved(lines, block)
	}
	for i, item := range c.Items {
		c.Items[i] = item.moved(lines, block)
	}
	return &c
}
