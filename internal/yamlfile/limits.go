package yamlfile

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"unicode/utf8"

	"github.com/goccy/go-yaml/token"
)

// The limits beyond which a file is refused.
const (
	MaxSize  = 16 << 20
	MaxDepth = 100
)

const (
	tooLarge = "the file is larger than the limit of 16 MiB; split it"
	tooDeep  = "nesting is deeper than the limit of 100 levels; flatten it"
)

// ReadBytes reads a file of at most MaxSize bytes of UTF-8 text.
func ReadBytes(fsys fs.FS, path string) ([]byte, error) {
	info, err := fs.Stat(fsys, path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, &Error{Path: path, Message: "this is not a regular file; name a YAML file"}
	case info.Size() > MaxSize:
		return nil, &Error{Path: path, Message: tooLarge}
	}
	file, err := fsys.Open(path)
	if err != nil {
		return nil, err
	}
	data := make([]byte, info.Size())
	_, err = io.ReadFull(file, data)
	if err = errors.Join(err, file.Close()); err != nil {
		return nil, &fs.PathError{Op: "read", Path: path, Err: err}
	}
	return data, checkText(path, data)
}

// checkText names the faults that a parser would only report as gibberish.
func checkText(path string, data []byte) error {
	switch {
	case len(data) > MaxSize:
		return &Error{Path: path, Message: tooLarge}
	case bytes.HasPrefix(data, []byte("\xff\xfe")), bytes.HasPrefix(data, []byte("\xfe\xff")),
		bytes.IndexByte(data[:min(len(data), 4)], 0) >= 0:
		return &Error{Path: path, Message: "the file is UTF-16 or binary; save it as UTF-8"}
	}
	number := 0
	for line := range lines(data) {
		number++
		code, _, _ := bytes.Cut(line, []byte("#")) // A comment in a legacy encoding does no harm.
		switch {
		case bytes.HasPrefix(line, []byte("<<<<<<< ")), bytes.HasPrefix(line, []byte(">>>>>>> ")):
			return &Error{path, number, "a merge-conflict marker is left in the file; resolve the conflict"}
		case !utf8.Valid(code) || bytes.IndexByte(line, 0) >= 0:
			return &Error{path, number, "the line is not UTF-8 text; save the file as UTF-8"}
		}
	}
	return nil
}

// overflow returns the line at which tokens nest far beyond the limit, or 0.
// It is an estimate that keeps the parser from exhausting memory; the exact
// limit is applied to the tree.
func overflow(tokens token.Tokens) int {
	var columns []int
	flow := 0
	for _, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			flow++
		case token.SequenceEndType, token.MappingEndType:
			flow--
		case token.SequenceEntryType, token.MappingKeyType, token.MappingValueType:
			if flow > 0 {
				continue
			}
			column := t.Position.Column
			if t.Type == token.MappingValueType && t.Prev != nil {
				column = t.Prev.Position.Column
			}
			for len(columns) > 0 && columns[len(columns)-1] >= column {
				columns = columns[:len(columns)-1]
			}
			columns = append(columns, column)
		default:
		}
		if flow+len(columns) > 2*MaxDepth {
			return t.Position.Line
		}
	}
	return 0
}
