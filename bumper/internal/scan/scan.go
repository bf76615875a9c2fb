// Package scan finds the images that files of any shape pin, and nothing else.
package scan

import (
	"io/fs"
	"slices"
	"sync"

	"github.com/imagebump/imagebump/bumper/internal/pin"
	"github.com/imagebump/imagebump/bumper/internal/product"
	"github.com/imagebump/imagebump/bumper/internal/site"
)

// A Scanner reads the files of one tree. It is safe for concurrent use.
type Scanner struct {
	Selection site.Selection
	Products  product.Set

	fsys    fs.FS
	filesIn func() map[string][]string // The selected ones, by folder.
	doubts  sync.Map                   // By path: why a file may have more pins than were found.
}

// New makes a Scanner. It reads nothing yet.
func New(fsys fs.FS, selection site.Selection, products product.Set) *Scanner {
	s := &Scanner{Selection: selection, Products: products, fsys: fsys}
	s.filesIn = sync.OnceValue(s.listFolders)
	return s
}

// Paths returns the selected files.
func (s *Scanner) Paths() ([]string, error) { return s.Selection.Tracked(s.fsys) }

// Pins returns those of some files, in their order. A file that cannot be read has none.
func (s *Scanner) Pins(paths []string) ([]*pin.Pin, error) { return s.plainPins(paths), nil }

// Moved returns the keys of a file whose image differs in another tree.
func (s *Scanner) Moved(other fs.FS, path string) []string {
	theirs := New(other, s.Selection, s.Products)
	return pin.Changed(theirs.plainPins([]string{path}), pin.ByKey(s.plainPins([]string{path})))
}

// Doubts says which of the files read so far may have more pins than were found, and why.
func (s *Scanner) Doubts() (all []string) {
	for _, doubt := range s.doubts.Range {
		all = append(all, doubt.(string))
	}
	slices.Sort(all)
	return all
}
