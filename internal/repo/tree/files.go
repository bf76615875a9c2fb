// Package tree gives the readers a repository's files, and YAML as a tree of texts
// that can be merged. Nothing outside the repository is read.
package tree

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/memo"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/text"
)

// Files are those of one state of a repository, each read once. They are safe for concurrent use.
type Files struct {
	// EngineOf names the engine that an image has, or returns "".
	EngineOf func(image string) string
	// Paths lists all that git tracks.
	Paths func() []string

	resolver  site.Resolver
	files     memo.Once[string, fileOrError]
	documents memo.Once[string, Documents]
	bytesRead atomic.Int64
	work      atomic.Int64
}

// The limits on all readers together.
const (
	largestFile = 2 << 20
	mostBytes   = 128 << 20
	mostWork    = 20_000_000
)

// ErrTooMuch means that a limit is passed.
var ErrTooMuch = errors.New("it passes a limit")

// New reads nothing yet.
func New(fsys fs.FS, engineOf func(image string) string) *Files {
	return &Files{EngineOf: engineOf, resolver: site.Resolver{Files: fsys}, Paths: sync.OnceValue(func() []string {
		paths, _ := site.Selection{Files: []string{"**"}}.Tracked(fsys) // What cannot be listed is not there.
		slices.Sort(paths)
		return paths
	})}
}

// Spend reports whether some work is still within the limit. One step is about a statement or a node.
func (f *Files) Spend(steps int) bool { return f.work.Add(int64(steps)) <= mostWork }

type fileOrError struct {
	file *site.File
	err  error
}

// Read returns a file under its real path.
func (f *Files) Read(name string) (*site.File, error) {
	read := f.files.Get(path.Clean(name), func(name string) fileOrError {
		resolved, err := f.resolver.Resolve(name)
		if err == nil && resolved != name {
			file, err := f.Read(resolved)
			return fileOrError{file: file, err: err}
		}
		if err != nil {
			return fileOrError{err: err}
		}
		if info, err := fs.Stat(f.resolver.Files, name); err != nil || info.Size() > largestFile || f.bytesRead.Add(info.Size()) > mostBytes {
			return fileOrError{err: cmp.Or(err, ErrTooMuch)}
		}
		data, err := fs.ReadFile(f.resolver.Files, name)
		_, isTracked := slices.BinarySearch(f.Paths(), name)
		return fileOrError{file: &site.File{Path: name, Data: data, IsIgnored: !isTracked && site.IsIgnored(f.resolver.Files, name)}, err: err}
	})
	return read.file, read.err
}

// Exists reports whether a name is that of a file.
func (f *Files) Exists(name string) bool {
	_, err := f.resolver.Resolve(path.Clean(name))
	return err == nil
}

// In returns the files right in a folder.
func (f *Files) In(folder string) []string {
	return lists.Where(f.Below(folder), func(name string) bool { return path.Dir(name) == folder })
}

// Below returns the files in a folder, at any depth.
func (f *Files) Below(folder string) []string {
	all := f.Paths()
	if folder == "." {
		return all
	}
	first, _ := slices.BinarySearch(all, folder+"/")
	last, _ := slices.BinarySearch(all, folder+"0") // The character after the slash.
	return all[first:last]
}

// YAML returns the documents of a file.
func (f *Files) YAML(file *site.File) Documents {
	return f.documents.Get(file.Path, func(string) Documents { return Parse(file.Path, launch.OfFile(file)) })
}

// Beside returns the path that a name in a folder's file means. One that is absolute stays so, and cannot be read.
func Beside(folder, name string) string {
	if path.IsAbs(name) {
		return name
	}
	return path.Join(folder, name)
}

// GapOf explains why a file that is named somewhere could not be read.
func GapOf(name launch.Text, err error) launch.Gap {
	gap := launch.Gap{Site: name.Site(), Why: text.Absent(name.Value)}
	switch {
	case errors.Is(err, ErrTooMuch):
		gap.Why = text.TooMuch
	case errors.Is(err, site.ErrOutside), strings.Contains(name.Value, "://"):
		gap.Why = text.Outside(name.Value)
	}
	return gap
}

// IsYAML goes by a file's name.
func IsYAML(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(name)))
}

// AtOrAbove returns what a name means in a folder, and in each above it.
func AtOrAbove(folder, name string) (paths []string) {
	for ; ; folder = path.Dir(folder) {
		if paths = append(paths, path.Join(folder, name)); folder == "." || folder == "/" {
			return paths
		}
	}
}

// Nearest sorts paths by how much of their folder they share with another's.
func Nearest(paths []string, to string) []string {
	shared := func(name string) (count int) {
		for count < min(len(name), len(to)) && name[count] == to[count] {
			count++
		}
		return strings.Count(name[:count], "/")
	}
	return slices.SortedStableFunc(slices.Values(paths), func(a, b string) int { return shared(b) - shared(a) })
}

// Search returns those of some files that pass a test. It keeps none of them, so it suits a look at very many.
func (f *Files) Search(paths []string, passes func(*site.File) bool) (files []*site.File) {
	for _, name := range paths {
		if info, err := fs.Lstat(f.resolver.Files, name); err != nil || !info.Mode().IsRegular() || info.Size() > largestFile {
			continue
		}
		data, _ := fs.ReadFile(f.resolver.Files, name) // What cannot be read has nothing.
		if file := (&site.File{Path: name, Data: data}); passes(file) {
			files = append(files, file)
		}
	}
	return files
}

// Having returns those of some files that contain a text.
func (f *Files) Having(paths []string, wanted string) (files []*site.File) {
	for _, name := range paths {
		if file, err := f.Read(name); err == nil && bytes.Contains(file.Data, []byte(wanted)) {
			files = append(files, file)
		}
	}
	return files
}
