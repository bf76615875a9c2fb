package yaml

import (
	"hash/maphash"
	"io/fs"
	"slices"
	"sync"
)

// Repeats reads files that have many top-level entries in common, as the
// companions of one model do, and spares parsing those again. It is safe for concurrent use.
type Repeats struct {
	mu    sync.Mutex
	seen  map[uint64]bool // Most entries occur once, and their trees are not worth the memory.
	trees map[string]parsedBlock
}

// A parsedBlock has the lines of a block that begins a file.
type parsedBlock struct {
	root *Node
	work int
}

const largestRepeat, mostRepeats = 4 << 10, 1000

var seed = maphash.MakeSeed()

// Read parses the file at path.
func (r *Repeats) Read(fsys fs.FS, path string) (*File, error) {
	data, err := ReadBytes(fsys, path)
	if err != nil {
		return nil, err
	}
	return parse(path, data, r)
}

func (r *Repeats) find(data []byte) (block parsedBlock, found bool) {
	if r == nil {
		return block, false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	block, found = r.trees[string(data)]
	return block, found
}

func (r *Repeats) note(data []byte, root *Node, firstLine, work int) {
	if r == nil || len(data) > largestRepeat {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.seen == nil {
		r.seen, r.trees = map[uint64]bool{}, map[string]parsedBlock{}
	}
	hash := maphash.Bytes(seed, data)
	if r.seen[hash] && len(r.trees) < mostRepeats {
		r.trees[string(data)] = parsedBlock{root.moved(1-firstLine, 0), work}
	}
	r.seen[hash] = true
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
