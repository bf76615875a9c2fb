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

// With returns the same files, but for one.
func (f *Files) With(file *site.File) *Files {
	changed := &Files{EngineOf: f.EngineOf, Paths: f.Paths, resolver: site.Resolver{Files: f.resolver.Files}}
	changed.files.Get(file.Path, func(string) fileOrError { return fileOrError{file: file} })
	return changed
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

// Closeness counts the folders that two paths share.
func Closeness(a, b string) int {
	shared := 0
	for shared < min(len(a), len(b)) && a[shared] == b[shared] {
		shared++
	}
	return strings.Count(a[:shared], "/")
}

// Nearest sorts paths by how much of their folder they share with another's.
func Nearest(paths []string, to string) []string {
	return slices.SortedStableFunc(slices.Values(paths), func(a, b string) int { return Closeness(b, to) - Closeness(a, to) })
}

// NearestOf returns the nearest of some paths, and among equals the one that lies highest.
func NearestOf(paths []string, to string) string {
	return slices.MaxFunc(paths, func(a, b string) int {
		return cmp.Or(Closeness(a, to)-Closeness(b, to), strings.Count(b, "/")-strings.Count(a, "/"))
	})
}

// Peek returns a file without keeping it, which suits a look at very many. It returns nil for a link, and for what is too large.
func (f *Files) Peek(name string) *site.File {
	if info, err := fs.Lstat(f.resolver.Files, name); err != nil || !info.Mode().IsRegular() || info.Size() > largestFile {
		return nil
	}
	data, _ := fs.ReadFile(f.resolver.Files, name) // What cannot be read has nothing.
	return &site.File{Path: name, Data: data}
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
