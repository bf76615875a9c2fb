package site

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
)

const maxLinks = 16

// Why a path has no file.
var (
	ErrOutside = errors.New("leads out of the repository")
	errAbsent  = errors.New("is not a file in the repository")
)

// Resolve returns the real path of a regular file. It follows symbolic links
// itself, so that none can lead out of fsys or into .git, and so that an edit
// replaces the file and not the link.
func Resolve(fsys fs.FS, name string) (string, error) {
	for range maxLinks {
		name = path.Clean(name)
		parts := strings.Split(name, "/")
		if !fs.ValidPath(name) || slices.ContainsFunc(parts, func(part string) bool { return strings.EqualFold(part, ".git") }) {
			return "", ErrOutside
		}
		next, err := followFirstLink(fsys, parts)
		if err != nil || next == "" {
			return name, err
		}
		name = next
	}
	return "", errAbsent
}

// followFirstLink returns "" when the path has no link and ends at a file.
func followFirstLink(fsys fs.FS, parts []string) (string, error) {
	for i := range parts {
		prefix := path.Join(parts[:i+1]...)
		info, err := fs.Lstat(fsys, prefix)
		switch {
		case err != nil:
			return "", errAbsent
		case info.Mode()&fs.ModeSymlink != 0:
			target, err := fs.ReadLink(fsys, prefix)
			if err != nil || path.IsAbs(target) {
				return "", ErrOutside
			}
			return path.Join(path.Dir(prefix), target, path.Join(parts[i+1:]...)), nil
		case i == len(parts)-1 && info.Mode().IsRegular():
			return "", nil
		}
	}
	return "", errAbsent
}

// A Resolver is [Resolve], but looks at each folder once: hundreds of companions share a few.
type Resolver struct {
	Files   fs.FS
	folders sync.Map // Those that no link leads to.
}

// Resolve is safe for concurrent use.
func (r *Resolver) Resolve(name string) (string, error) {
	if _, known := r.folders.Load(path.Dir(name)); known && fs.ValidPath(name) && !strings.EqualFold(path.Base(name), ".git") {
		if info, err := fs.Lstat(r.Files, name); err == nil && info.Mode().IsRegular() {
			return name, nil
		}
	}
	resolved, err := Resolve(r.Files, name)
	if err == nil {
		r.folders.Store(path.Dir(resolved), true)
	}
	return resolved, err
}
