package job

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/imagebump/imagebump/internal/config"
	"github.com/imagebump/imagebump/internal/git"
	"github.com/imagebump/imagebump/internal/yaml"
)

func (j Job) checkDir() error {
	if info, err := os.Stat(j.Dir); err != nil || !info.IsDir() {
		return fmt.Errorf("%s is not a folder; give the root of the repository with --dir", j.Dir)
	}
	return nil
}

// folder returns the work tree. Outside a git checkout, Dir is its own root.
func (j Job) folder(ctx context.Context) (config.Folder, error) {
	if err := j.checkDir(); err != nil {
		return config.Folder{}, err
	}
	folder := config.Folder{Files: os.DirFS(j.Dir), Root: os.DirFS(j.Dir)}
	if checkout, err := git.OpenCheckout(ctx, j.Dir); err == nil {
		folder.Files, folder.Root, folder.Prefix = checkout.WorkTree(ctx, j.Dir), os.DirFS(checkout.Top()), checkout.Prefix()
		if checkout.Sparse() {
			folder.LeftOut = func(path string) ([]byte, error) { return checkout.LeftOut(ctx, path) }
		}
	}
	return folder, nil
}

// Config returns the effective settings of the work tree.
func (j Job) Config(ctx context.Context) (config.Config, error) {
	folder, err := j.folder(ctx)
	if err != nil {
		return config.Config{}, err
	}
	return j.readConfig(folder, folder)
}

// readConfig reads the file of --config, or else those of home, for the files of folder.
func (j Job) readConfig(folder, home config.Folder) (config.Config, error) {
	files, err := j.configFiles(home)
	if err != nil {
		return config.Config{}, err
	}
	c, err := config.Load(folder, files...)
	c.Include(j.Include)
	return c, err
}

func (j Job) configFiles(home config.Folder) ([]config.File, error) {
	if j.ConfigPath == "" {
		return home.Find()
	}
	data, err := yaml.ReadBytes(os.DirFS(filepath.Dir(j.ConfigPath)), filepath.Base(j.ConfigPath))
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("the config %s does not exist; check --config, or create one with imagebump init", j.ConfigPath)
	}
	return []config.File{{Path: j.ConfigPath, Data: data}}, err
}

// configHome returns the base, unless the only config is a new one in the work
// tree: somebody who is trying it out expects its holds and limits to count.
func (j Job) configHome(ctx context.Context, checkout *git.Checkout, base config.Folder) config.Folder {
	local := config.Folder{Files: os.DirFS(j.Dir), Root: os.DirFS(checkout.Top()), Prefix: checkout.Prefix()}
	ours, _ := local.Find() // A fault shows when the config is read.
	theirs, _ := base.Find()
	switch {
	case j.ConfigPath != "" || len(ours) == 0 || slices.EqualFunc(ours, theirs, sameText):
	case len(theirs) == 0 && !checkout.Tracks(ctx, ours[0].Path):
		j.Log.Warn("the base branch has no config yet, so the work tree's is used", "file", ours[0].Path)
		return local
	default:
		j.Log.Warn("the work tree's config differs from the base branch's, which is used; name it with --config to use it instead", "file", ours[0].Path)
	}
	return base
}

// sameText overlooks the line ends that git may have changed in a work tree.
func sameText(a, b config.File) bool {
	return bytes.Equal(bytes.ReplaceAll(a.Data, []byte("\r"), nil), bytes.ReplaceAll(b.Data, []byte("\r"), nil))
}

// readBaseConfig takes even the file of --config from the base, if the base has it.
func (j Job) readBaseConfig(checkout *git.Checkout, head config.Folder, base *git.Tree) (config.Config, error) {
	file, absErr := filepath.Abs(j.ConfigPath)
	if path, err := filepath.Rel(checkout.Top(), file); j.ConfigPath != "" && errors.Join(absErr, err) == nil {
		if data, err := fs.ReadFile(base.Root(), filepath.ToSlash(path)); err == nil {
			return config.Load(head, config.File{Path: path, Data: data})
		}
	}
	return j.readConfig(head, config.Folder{Files: base, Root: base.Root(), Prefix: head.Prefix})
}

// Prefix is the way from the repository's root to Dir, which annotations need.
func (j Job) Prefix(ctx context.Context) string {
	folder, _ := j.folder(ctx) // The command has found any fault.
	return folder.Prefix
}

// fileNamed returns the path from Dir of a file that an argument names from there, or from the working folder.
func (j Job) fileNamed(argument string) (path string, isFile bool) {
	dir, _ := filepath.Abs(j.Dir) // Without a working folder, no path below is found.
	fromHere, _ := filepath.Abs(argument)
	for _, name := range []string{filepath.Join(dir, argument), fromHere} {
		path, err := filepath.Rel(dir, name)
		if info, statErr := os.Stat(name); err == nil && statErr == nil && !info.IsDir() {
			return filepath.ToSlash(path), true
		}
	}
	return "", false
}
