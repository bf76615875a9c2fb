package site

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/yaml"
)

// A Selection says which files are read.
type Selection struct{ Files, Exclude []string }

// Has reports whether a path is selected. A pattern that names a folder stands for all in it.
func (s Selection) Has(name string) bool {
	matches := func(pattern string) bool {
		return pattern == "**" || doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern+"/**", name)
	}
	return slices.ContainsFunc(s.Files, matches) && !slices.ContainsFunc(s.Exclude, matches)
}

// Names reports whether a pattern asks for this kind of file in particular.
func (s Selection) Names(name string) bool {
	return slices.ContainsFunc(s.Files, func(pattern string) bool {
		return !strings.HasSuffix(pattern, "*") && doublestar.MatchUnvalidated(pattern, name)
	})
}

// Tracked returns the selected files among those that git tracks.
func (s Selection) Tracked(fsys fs.FS) ([]string, error) {
	all, err := trackedFiles(fsys)
	return lists.Where(all, s.Has), err
}

// Glob returns the real path of each file that a pattern matches, once.
func (s Selection) Glob(fsys fs.FS) (paths []string, err error) {
	for _, pattern := range s.Files {
		matches, err := doublestar.Glob(fsys, pattern, globOptions(pattern)...)
		if err != nil {
			return nil, fmt.Errorf("the pattern %q in files: %w", pattern, err)
		}
		for _, match := range lists.Where(matches, (Selection{Files: []string{"**"}, Exclude: s.Exclude}).Has) {
			path, err := Resolve(fsys, match)
			if err != nil {
				return nil, &yaml.Error{Path: match, Message: err.Error() + "; replace the link by the file, or narrow `files` in the config"}
			}
			paths = lists.Add(paths, path)
		}
	}
	return paths, nil
}

// trackedFiles asks a work tree that knows what git tracks, and walks anything else.
func trackedFiles(fsys fs.FS) (paths []string, err error) {
	if checkout, ok := fsys.(interface{ Tracked() ([]string, error) }); ok {
		return checkout.Tracked()
	}
	err = fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrPermission):
			return nil
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case !entry.IsDir():
			paths = append(paths, name)
		}
		return nil
	})
	return paths, err
}

// IsIgnored reports whether git ignores a file of a work tree.
func IsIgnored(fsys fs.FS, path string) bool {
	tree, canTell := fsys.(interface{ Ignores(path string) bool })
	return canTell && tree.Ignores(path)
}

// globOptions keep ** out of linked folders, where it could go round for ever.
func globOptions(pattern string) []doublestar.GlobOption {
	if !strings.Contains(pattern, "**") {
		return nil
	}
	return []doublestar.GlobOption{doublestar.WithFilesOnly(), doublestar.WithNoFollow()}
}
