package repo

import (
	"io/fs"
	"slices"
	"sync"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/repo/site"
)

// A Scanner reads the files of one tree. It is safe for concurrent use.
type Scanner struct {
	Selection site.Selection
	Products  engine.Products

	fsys    fs.FS
	filesIn func() map[string][]string // The selected ones, by folder.
	doubts  sync.Map                   // By path: why a file may have more pins than were found.
}

// NewScanner makes a Scanner. It reads nothing yet.
func NewScanner(fsys fs.FS, selection site.Selection, products engine.Products) *Scanner {
	s := &Scanner{Selection: selection, Products: products, fsys: fsys}
	s.filesIn = sync.OnceValue(s.listFolders)
	return s
}

// Paths returns the selected files.
func (s *Scanner) Paths() ([]string, error) { return s.Selection.Tracked(s.fsys) }

// Pins returns those of some files, in their order. A file that cannot be read has none.
func (s *Scanner) Pins(paths []string) ([]*Pin, error) { return s.plainPins(paths), nil }

// Moved returns the keys of a file whose image differs in another tree.
func (s *Scanner) Moved(other fs.FS, path string) []string {
	theirs := NewScanner(other, s.Selection, s.Products)
	return Changed(theirs.plainPins([]string{path}), ByKey(s.plainPins([]string{path})))
}

// Doubts says which of the files read so far may have more pins than were found, and why.
func (s *Scanner) Doubts() (all []string) {
	for _, doubt := range s.doubts.Range {
		all = append(all, doubt.(string))
	}
	slices.Sort(all)
	return all
}
