package job

import (
	"context"
	"strings"

	"github.com/imagebump/imagebump/internal/app/config"
	"github.com/imagebump/imagebump/internal/app/scaffold"
	"github.com/imagebump/imagebump/internal/base/git"
)

// Prepare fills in what init must know of the repository, and returns its root.
func (j Job) Prepare(ctx context.Context, o *scaffold.Options) (root string, err error) {
	folder, err := j.folder(ctx)
	if err != nil {
		return "", err
	}
	root = j.Dir
	if checkout, err := git.OpenCheckout(ctx, j.Dir); err == nil {
		root = checkout.Top()
	}
	o.Folder, o.Include = strings.TrimSuffix(folder.Prefix, "/"), j.Include
	o.Preset, err = config.Load(folder)
	return root, err
}
