package pin

import (
	"bytes"
	"iter"
	"slices"
	"sync"
)

// A File is one that has sites.
type File struct {
	Path string
	Data []byte
	// Verify reads changed in the file's own format, and fails unless it differs
	// from Data only in the values that the edits mean.
	Verify func(changed []byte, edits []Edit) error

	indexed sync.Once
	breaks  []int // The offsets just past each line end.
}

func (f *File) lineBreaks() []int {
	f.indexed.Do(func() {
		for offset, c := range f.Data {
			if c == '\n' {
				f.breaks = append(f.breaks, offset+1)
			}
		}
	})
	return f.breaks
}

// LineAt returns the number of the line that has an offset.
func (f *File) LineAt(offset int) int {
	before, _ := slices.BinarySearch(f.lineBreaks(), offset+1)
	return before + 1
}

// Lines yields each line with its number, without its ending.
func (f *File) Lines() iter.Seq2[int, []byte] { return f.LinesFrom(1) }

// LinesFrom is Lines from some line on.
func (f *File) LinesFrom(first int) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		rest, number := f.Data, 1
		if first > 1 {
			if first-2 >= len(f.lineBreaks()) {
				return
			}
			rest, number = f.Data[f.lineBreaks()[first-2]:], first
		}
		for line := range bytes.Lines(rest) {
			if !yield(number, bytes.TrimRight(line, "\r\n")) {
				return
			}
			number++
		}
	}
}
