// Package scan finds the pins in a repository's files. It alone knows their formats.
package scan

import (
	"io/fs"
	"runtime"
	"slices"
	"sync"

	"github.com/imagebump/imagebump/bumper/internal/pin"
	"github.com/imagebump/imagebump/bumper/internal/product"
	"github.com/imagebump/imagebump/internal/base/yamlfile"
)

// A Scanner reads the files of one tree, each once. It is safe for concurrent use.
type Scanner struct {
	// ReadsFlags keeps the flags of companions, which only a preflight with a source needs.
	ReadsFlags bool
	Selection  Selection
	// Products are looked for in files of any shape. Without them, files have recipes.
	Products product.Set

	fsys    fs.FS
	layout  Layout
	repeats yamlfile.Repeats

	folders    sync.Map      // Those that no link leads to.
	companions sync.Map      // By real path: a func() (*pin.Companion, error).
	scripts    sync.Map      // By path: a func() *pin.Launch.
	parsers    chan struct{} // A parse takes many times its file's size.
	doubts     sync.Map      // By path: why a file may have more pins than were found.
}

// New makes a Scanner. It reads nothing yet.
func New(fsys fs.FS, layout Layout) *Scanner {
	return &Scanner{fsys: fsys, layout: layout, parsers: make(chan struct{}, runtime.GOMAXPROCS(0))}
}

// Pins returns those of some files, in their order.
func (s *Scanner) Pins(paths []string) ([]*pin.Pin, error) {
	if s.Products != nil {
		return s.plainPins(paths), nil
	}
	return s.Recipes(paths)
}

// Doubts says which of the files read so far may have more pins than were found, and why.
func (s *Scanner) Doubts() (all []string) {
	for _, doubt := range s.doubts.Range {
		all = append(all, doubt.(string))
	}
	slices.Sort(all)
	return all
}
