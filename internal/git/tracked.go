package git

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
)

// WorkTree returns the files of a folder of the checkout. Its method Tracked lists those that git knows.
func (c *Checkout) WorkTree(ctx context.Context, dir string) fs.FS {
	disk, _ := os.DirFS(dir).(diskFS) // It is documented to be one.
	return workTree{diskFS: disk, lister: c.lister(ctx), ignores: func(path string) bool {
		_, err := c.do(ctx, call{args: []string{"check-ignore", "-q", "--", filepath.Join(dir, path)}})
		return err == nil
	}}
}

type workTree struct {
	diskFS
	lister
	ignores func(path string) bool
}

// Ignores reports whether git ignores a file.
func (w workTree) Ignores(path string) bool { return w.ignores(path) }

// A lister returns the paths in the index, from the checkout's folder.
type lister func() ([]string, error)

func (l lister) Tracked() ([]string, error) { return l() }

func (c *Checkout) lister(ctx context.Context) lister {
	return func() ([]string, error) {
		out, err := c.do(ctx, call{args: []string{"ls-files", "-z", "--full-name", "--", ":(top,literal)" + c.prefix}})
		paths := lists.Map(records(out), func(path string) string { return strings.TrimPrefix(path, c.prefix) })
		return slices.Compact(paths), err // A conflict lists a path three times.
	}
}
