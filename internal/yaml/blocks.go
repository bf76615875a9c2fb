package yaml

import (
	"bytes"
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/imagebump/imagebump/internal/lists"
)

var bom = []byte("\xef\xbb\xbf")

// A block is a run of lines that parses alone: one top-level entry, or a whole
// document. goccy's parser is quadratic in sibling keys, so files are parsed
// block by block; an edit, too, is proved on its own block only.
type block struct {
	start, end int // Byte offsets.
	line       int
}

// lines yields each line with its ending, which is LF, CRLF or a lone CR.
func lines(data []byte) iter.Seq[[]byte] {
	if bytes.IndexByte(data, '\r') < 0 {
		return bytes.Lines(data) // Far quicker.
	}
	return func(yield func([]byte) bool) {
		for len(data) > 0 {
			end := bytes.IndexAny(data, "\r\n") + 1
			switch {
			case end == 0:
				end = len(data)
			case data[end-1] == '\r' && end < len(data) && data[end] == '\n':
				end++
			}
			if !yield(data[:end]) {
				return
			}
			data = data[end:]
		}
	}
}

// split cuts data into documents, and each document into blocks.
func split(data []byte) [][]block {
	var (
		documents [][]block
		open      bool // Whether the last document goes on.
		isList    bool
		indent    int
	)
	offset, number := len(data)-len(bytes.TrimPrefix(data, bom)), 0
	for line := range lines(data[offset:]) {
		number++
		here := block{start: offset, end: offset + len(line), line: number}
		offset = here.end
		if startsWithWord(line, "---") || startsWithWord(line, "...") {
			open, line, here.start = false, line[3:], here.start+3
		}
		text := bytes.TrimLeft(line, " ")
		depth, isItem := len(line)-len(text), startsWithWord(text, "-")
		text = bytes.TrimSpace(text)
		isContent := len(text) > 0 && text[0] != '#'
		if !open {
			if isContent && line[0] != '%' {
				documents = append(documents, []block{here})
				open, isList, indent = true, isItem, depth
			}
			continue
		}
		blocks := &documents[len(documents)-1]
		if isContent && depth == indent && isItem == isList && line[depth] != '\t' && text[0] != ':' {
			*blocks = append(*blocks, here)
		} else if isContent || depth > 0 { // Comments between entries need no parsing.
			(*blocks)[len(*blocks)-1].end = here.end
		}
	}
	return documents
}

func startsWithWord(line []byte, word string) bool {
	rest, ok := bytes.CutPrefix(line, []byte(word))
	return ok && (len(rest) == 0 || bytes.ContainsAny(rest[:1], " \t\r\n"))
}

// Differing cuts two versions of a file down to the top-level entries in which
// they differ, which is far less to parse. With anchors it leaves them whole.
func Differing(a, b []byte) (restOfA, restOfB []byte) {
	if anchor.Match(a) || anchor.Match(b) {
		return a, b
	}
	a, b = withoutSharedEnds(a, b)
	entries := func(data []byte) (all []string) {
		for _, b := range slices.Concat(split(data)...) {
			all = append(all, strings.TrimRight(string(data[b.start:b.end]), " \r\n")+"\n")
		}
		return all
	}
	without := func(ours, theirs []string) []byte {
		slices.Sort(theirs)
		return []byte(strings.Join(lists.Where(ours, func(entry string) bool {
			_, shared := slices.BinarySearch(theirs, entry)
			return !shared
		}), ""))
	}
	inA, inB := entries(a), entries(b)
	return without(inA, slices.Clone(inB)), without(inB, inA)
}

var anchor = regexp.MustCompile(`&[\w.-]+\s`)

// withoutSharedEnds drops the entries with which both versions begin and end, far faster than a split.
func withoutSharedEnds(a, b []byte) (restOfA, restOfB []byte) {
	const stride = 1024
	shortest := min(len(a), len(b))
	beginsEntry := func(at int) bool { return a[at-1] == '\n' && unicode.IsLetter(rune(a[at])) }
	head, tail := 0, 0
	for head+stride <= shortest && bytes.Equal(a[head:head+stride], b[head:head+stride]) {
		head += stride
	}
	for head > 0 && (head == shortest || a[head] != b[head] || !beginsEntry(head)) {
		head--
	}
	for head+tail+stride <= shortest && bytes.Equal(a[len(a)-tail-stride:len(a)-tail], b[len(b)-tail-stride:len(b)-tail]) {
		tail += stride
	}
	for tail > 0 && (tail == shortest || b[len(b)-tail-1] != '\n' || !beginsEntry(len(a)-tail)) {
		tail--
	}
	return a[head : len(a)-tail], b[head : len(b)-tail]
}
