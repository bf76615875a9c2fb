// Package inferencex knows InferenceX's conventions: recipes, their companions and
// points, and the changelog with its gate.
package inferencex

import (
	"io/fs"
	"runtime"
	"sync"

	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/yaml"
)

// A Reader reads the files of one tree, each once. It is safe for concurrent use.
type Reader struct {
	fsys      fs.FS
	selection site.Selection
	layout    Layout
	resolver  site.Resolver

	companions sync.Map      // By real path: a func() (*pin.Companion, error).
	parsers    chan struct{} // A parse takes many times its file's size.
}

// NewReader makes a Reader. It reads nothing yet.
func NewReader(fsys fs.FS, selection site.Selection, layout Layout) *Reader {
	return &Reader{
		fsys: fsys, selection: selection, layout: layout,
		resolver: site.Resolver{Files: fsys}, parsers: make(chan struct{}, runtime.GOMAXPROCS(0)),
	}
}

// Paths returns the master files.
func (r *Reader) Paths() ([]string, error) { return r.selection.Glob(r.fsys) }

// Doubts returns none, since a master file that cannot be read is an error.
func (r *Reader) Doubts() []string { return nil }

func (r *Reader) readYAML(path string) (site.YAML, error) {
	data, err := yaml.ReadBytes(r.fsys, path)
	if err != nil {
		return site.YAML{}, err
	}
	file, err := yaml.Parse(path, data)
	if err != nil {
		return site.YAML{}, err
	}
	return site.NewYAML(file), nil
}
