// Package site is a file, a range of bytes in it, and a verified edit of those.
package site

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"sync"
)

// A File is one that has sites.
type File struct {
	Path string
	Data []byte
	// IsIgnored marks a file that git ignores. It may hold anything, so its lines are never quoted.
	IsIgnored bool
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

// Text returns a line, or "" if the file has no such.
func (f *File) Text(number int) string {
	for at, line := range f.LinesFrom(number) {
		if at == number {
			return string(line)
		}
		break
	}
	return ""
}

// At is editable if the text stands at the offset letter for letter.
func (f *File) At(offset int, text string) Site {
	offset = min(offset, len(f.Data))
	s := Site{File: f, Line: f.LineAt(offset), Offset: offset, Text: text}
	if !bytes.HasPrefix(f.Data[offset:], []byte(text)) {
		s.Offset = -1
	}
	return s
}

// Line is a whole line of the file, which cannot be edited.
func (f *File) Line(number int) Site { return Site{File: f, Line: number, Offset: -1} }

// A Place is a line of a file.
type Place struct {
	Path string
	Line int
}

func (p Place) String() string { return fmt.Sprintf("%s:%d", p.Path, p.Line) }
