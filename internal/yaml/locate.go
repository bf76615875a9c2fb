package yaml

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/imagebump/imagebump/internal/lists"
)

// An ID finds a scalar again when its file is parsed anew.
type ID uint64

// ID identifies the node within its file.
func (n *Node) ID() ID { return ID(n.block)<<32 | ID(n.ordinal) }

// Locate returns the offset in the file of n.Value[start:end]. It reports false
// when escapes or line folding make that text up. The parser's own offsets are
// wrong, and its columns only near, so [File.Verify] is the proof.
func (f *File) Locate(n *Node, start, end int) (int, bool) {
	const visitsPerSearch, bytesSearched = 30, 64 // A search begins at the start of the line.
	if !f.spend(visitsPerSearch + (int(n.column)+end)/bytesSearched) {
		return 0, false
	}
	text, limit := []byte(n.Value[start:end]), f.blocks[n.block].end
	offset := f.valueStart(n)
	for skipped := strings.Count(n.Value[:start], n.Value[start:end]); offset < limit; skipped-- {
		at := bytes.Index(f.Data[offset:limit], text)
		if at < 0 || skipped == 0 {
			return offset + at, at >= 0 && len(text) > 0
		}
		offset += at + len(text)
	}
	return 0, false
}

// valueStart finds the value's first word nearest to its column. A block scalar
// begins on the next line.
func (f *File) valueStart(n *Node) int {
	const longestWord, reach = 32, 4096
	first, last := max(f.lineStart(n.Line), f.blocks[n.block].start), f.lineStart(n.Line+1)
	if n.literal {
		return last
	}
	word := n.Value[:min(len(n.Value), longestWord)]
	if at := strings.IndexAny(word, " \t\n\"'\\"); at >= 0 {
		word = word[:at]
	}
	column := first
	for range n.column - 1 {
		_, size := utf8.DecodeRune(f.Data[column:last])
		column += size
	}
	if word == "" {
		return column
	}
	for distance := range reach {
		for _, at := range []int{column + distance, column - distance} {
			if at >= first && at < last && bytes.HasPrefix(f.Data[at:], []byte(word)) {
				return at
			}
		}
	}
	return f.blocks[n.block].end
}

// A Change replaces Old by New at an offset, within one scalar.
type Change struct {
	Scalar   ID
	Offset   int
	Old, New string
}

// Verify proves that changes, which are in order and make the file's data into
// changed, leave a tree that differs only in the scalars that they mean.
func (f *File) Verify(changed []byte, changes []Change) error {
	shift := 0
	for _, within := range lists.Runs(changes, func(a, b Change) bool { return a.Scalar>>32 == b.Scalar>>32 }) {
		index := int(within[0].Scalar >> 32)
		b, growth := f.blocks[index], 0
		byScalar := map[ID][]Change{}
		for _, c := range within {
			byScalar[c.Scalar], growth = append(byScalar[c.Scalar], c), growth+len(c.New)-len(c.Old)
		}
		before, err := f.parseBlock(f.Data[b.start:b.end], b.line, index)
		if err != nil {
			return err
		}
		after, err := f.parseBlock(changed[b.start+shift:b.end+shift+growth], b.line, index)
		if err != nil || !differsOnlyBy(before, after, byScalar) {
			return f.Errorf(f.LineAt(within[0].Offset), "cannot change %q to %q in place; write the value on one line, without escapes", within[0].Old, within[0].New)
		}
		shift += growth
	}
	return nil
}

func differsOnlyBy(before, after *Node, changes map[ID][]Change) bool {
	return becomes(before.Value, after.Value, changes[before.ID()]) && after.Kind == before.Kind && after.Anchor == before.Anchor &&
		slices.EqualFunc(before.Items, after.Items, func(a, b *Node) bool { return differsOnlyBy(a, b, changes) }) &&
		slices.EqualFunc(before.Pairs, after.Pairs, func(a, b Pair) bool {
			return becomes(a.Key, b.Key, changes[a.KeyNode().ID()]) && differsOnlyBy(a.Value, b.Value, changes)
		})
}

// becomes reports whether the changes, each made once and in order, turn before into after.
func becomes(before, after string, changes []Change) bool {
	if len(changes) == 0 {
		return before == after
	}
	c := changes[0]
	for i := 0; i <= min(len(before), len(after)) && (i == 0 || before[i-1] == after[i-1]); i++ {
		if strings.HasPrefix(before[i:], c.Old) && strings.HasPrefix(after[i:], c.New) && becomes(before[i+len(c.Old):], after[i+len(c.New):], changes[1:]) {
			return true
		}
	}
	return false
}
