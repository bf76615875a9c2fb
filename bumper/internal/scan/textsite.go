package scan

import (
	"bytes"

	"github.com/imagebump/imagebump/bumper/internal/pin"
)

// A textFile gives out the sites of a file that is read as text.
type textFile struct {
	*pin.File
}

// site is editable if the text stands at the offset letter for letter.
func (f textFile) site(offset int, text string) pin.Site {
	offset = min(offset, len(f.Data))
	site := pin.Site{File: f.File, Line: f.LineAt(offset), Offset: offset, Text: text}
	if !bytes.HasPrefix(f.Data[offset:], []byte(text)) {
		site.Offset = -1
	}
	return site
}
