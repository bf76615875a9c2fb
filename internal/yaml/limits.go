package yaml

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"unicode/utf8"

	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/token"
)

// The limits beyond which a file is refused.
const (
	MaxSize  = 16 << 20
	MaxDepth = 100

	maxLines   = 500_000
	maxEntries = 20_000    // At the top level.
	maxWork    = 1_500_000 // Tokens in one file, where those of wide mappings count for more.
	// Within one top-level entry. goccy's time is quadratic in the keys of a mapping.
	maxEntrySize = 2 << 20
	maxTokens    = 100_000
	maxKeys      = 10_000
	maxPaths     = 32 << 20 // goccy gives each value a copy of the keys above it.
)

const (
	tooLarge       = "the file is larger than the limit of 16 MiB; split it"
	tooDeep        = "nesting is deeper than the limit of 100 levels; flatten it"
	tooLong        = "one entry is longer than the limit of 100,000 tokens or 2 MiB; split it"
	keysTooLong    = "the keys above this line are too long for so many values; shorten them"
	tooManyLines   = "the file has more than the limit of 500,000 lines; split it"
	tooManyEntries = "the file has more than the limit of 20,000 entries; split it"
	tooMuch        = "the file has more than the limit of 1,500,000 tokens; split it"
	tooWide        = "one mapping has more than the limit of 10,000 keys; split it"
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
	buffer := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = buffer.ReadFrom(io.LimitReader(file, MaxSize+1))
	data := buffer.Bytes()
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
	has := func(text string) bool { return bytes.Contains(data, []byte(text)) }
	if utf8.Valid(data) && !has("\x00") && !has("<<<<<<<") && !has(">>>>>>>") && !has("\r") && bytes.Count(data, []byte("\n")) < maxLines {
		return nil // As nearly always, and far quicker than the search for a line.
	}
	number := 0
	for line := range lines(data) {
		number++
		code, _, _ := bytes.Cut(line, []byte("#")) // A comment in a legacy encoding does no harm.
		switch {
		case number > maxLines:
			return &Error{Path: path, Message: tooManyLines}
		case bytes.HasPrefix(line, []byte("<<<<<<< ")), bytes.HasPrefix(line, []byte(">>>>>>> ")):
			return &Error{Path: path, Line: number, Message: "a merge-conflict marker is left in the file; resolve the conflict"}
		case !utf8.Valid(code) || bytes.IndexByte(line, 0) >= 0:
			return &Error{Path: path, Line: number, Message: "the line is not UTF-8 text; save the file as UTF-8"}
		}
	}
	return nil
}

// tokenize returns the tokens of a block. A token costs hundreds of bytes, so ever
// longer samples spare us lexing all of a bomb.
func tokenize(source string) (token.Tokens, cost) {
	for sample := 64 << 10; ; sample *= 2 {
		tokens := lexer.Tokenize(source[:min(len(source), sample)])
		switch c := measure(tokens); {
		case c.excess != "" || sample >= len(source):
			return tokens, c
		case sample >= maxEntrySize:
			return nil, cost{line: 1, excess: tooLong}
		}
	}
}
