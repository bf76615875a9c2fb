package git

import (
	"context"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/base/lists"
)

// WorkTree returns the files of a folder of the checkout. Its method Tracked lists those that git knows.
func (c *Checkout) WorkTree(ctx context.Context, dir string) fs.FS {
	disk, _ := os.DirFS(dir).(diskFS) // It is documented to be one.
	return workTree{disk, c.lister(ctx)}
}

type workTree struct {
	diskFS
	lister
}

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
