package yamlfile

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"
)

// An Edit replaces Old by New within the value of one scalar.
type Edit struct {
	Node     *Node
	Old, New string
}

// A cut is an Edit at an offset of its block.
type cut struct {
	Edit
	offset int
}

// Spelt reports whether text stands letter for letter where n is written. It
// does not when escapes or line folding make up the value.
func (f *File) Spelt(n *Node, text string) bool {
	b := f.blocks[n.block]
	return bytes.Contains(f.Data[f.lineStart(b, n.Line):b.end], []byte(text))
}

// Splice returns the file's bytes with the edits made. The parser's offsets
// cannot be trusted, so a place counts as found only when the text changed
// there parses to the old tree but for the meant value.
func (f *File) Splice(edits []Edit) ([]byte, error) {
	byBlock := map[int][]Edit{}
	for _, edit := range edits {
		if !slices.Contains(byBlock[edit.Node.block], edit) {
			byBlock[edit.Node.block] = append(byBlock[edit.Node.block], edit)
		}
	}
	var out []byte
	copied := 0
	for _, index := range slices.Sorted(maps.Keys(byBlock)) {
		b := f.blocks[index]
		spliced, err := f.spliceBlock(b, byBlock[index])
		if err != nil {
			return nil, err
		}
		out = append(append(out, f.Data[copied:b.start]...), spliced...)
		copied = b.end
	}
	return append(out, f.Data[copied:]...), nil
}

func (f *File) spliceBlock(b block, edits []Edit) ([]byte, error) {
	source := f.Data[b.start:b.end]
	before, err := f.parseBlock(source, b.line, 0)
	if err != nil {
		return nil, err
	}
	proven := func(cuts ...cut) bool {
		spliced, ok := apply(source, cuts)
		after, err := f.parseBlock(spliced, b.line, 0)
		return ok && err == nil && differsOnlyBy(before, after, cuts)
	}
	var cuts []cut
	for _, edit := range edits {
		found := cut{edit, f.lineStart(b, edit.Node.Line) - b.start}
		for ; ; found.offset++ {
			skip := bytes.Index(source[found.offset:], []byte(edit.Old))
			if skip < 0 || edit.Old == "" {
				return nil, f.Errorf(edit.Node.Line, "cannot change %q to %q in place; write the value on one line, without escapes", edit.Old, edit.New)
			}
			if found.offset += skip; proven(found) {
				break
			}
		}
		cuts = append(cuts, found)
	}
	slices.SortFunc(cuts, func(a, b cut) int { return cmp.Compare(a.offset, b.offset) })
	if len(cuts) > 1 && !proven(cuts...) {
		return nil, f.Errorf(b.line, "two edits of this entry disagree; give each value a line of its own")
	}
	spliced, _ := apply(source, cuts)
	return spliced, nil
}

// apply makes cuts that are in order, and reports false if two overlap.
func apply(source []byte, cuts []cut) ([]byte, bool) {
	var out []byte
	copied := 0
	for _, c := range cuts {
		if c.offset < copied {
			return nil, false
		}
		out = append(append(out, source[copied:c.offset]...), c.New...)
		copied = c.offset + len(c.Old)
	}
	return append(out, source[copied:]...), true
}

func differsOnlyBy(before, after *Node, cuts []cut) bool {
	want := before.Value
	for _, c := range cuts {
		if c.Node.ordinal == before.ordinal {
			want = strings.Replace(want, c.Old, c.New, 1)
		}
	}
	return after.Value == want && after.Kind == before.Kind && after.Anchor == before.Anchor &&
		slices.EqualFunc(before.Items, after.Items, func(a, b *Node) bool { return differsOnlyBy(a, b, cuts) }) &&
		slices.EqualFunc(before.Pairs, after.Pairs, func(a, b Pair) bool {
			return a.Key == b.Key && differsOnlyBy(a.Value, b.Value, cuts)
		})
}

// lineStart returns the offset of a line of block b.
func (f *File) lineStart(b block, number int) int {
	offset, current := b.start, b.line
	for line := range lines(f.Data[b.start:b.end]) {
		if current >= number {
			break
		}
		offset, current = offset+len(line), current+1
	}
	return offset
}
