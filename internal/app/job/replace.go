package job

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/imagebump/imagebump/bumper"
)

// replaceAll writes all files or none. Every new content is on the disk before
// the first rename, so neither a full disk nor Ctrl-C can leave half a bump.
func replaceAll(ctx context.Context, dir string, files []bumper.File) error {
	staged := make([]string, len(files))
	defer func() {
		for _, name := range staged {
			_ = os.Remove(name) // It is gone if all went well.
		}
	}()
	for i, file := range files {
		path := filepath.Join(dir, file.Path)
		now, err := os.ReadFile(path)
		if err == nil && !bytes.Equal(now, file.Old) {
			return fmt.Errorf("%s has changed since it was read, so nothing was written; run the command again", file.Path)
		}
		if err == nil {
			staged[i], err = stage(path, file.New)
		}
		if err = errors.Join(err, ctx.Err()); err != nil {
			return fmt.Errorf("writing %s: %w; nothing was written, so mend that and run the command again", file.Path, err)
		}
	}
	for i, file := range files {
		if err := os.Rename(staged[i], filepath.Join(dir, file.Path)); err != nil {
			return errors.Join(fmt.Errorf("writing %s: %w; mend that and run the command again", file.Path, err), restore(dir, files[:i]))
		}
	}
	return nil
}

// stage writes data beside path, with path's mode.
func stage(path string, data []byte) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".imagebump-*")
	if err != nil {
		return "", err
	}
	_, err = file.Write(data)
	return file.Name(), errors.Join(err, file.Chmod(info.Mode()), file.Sync(), file.Close())
}

func restore(dir string, files []bumper.File) (all error) {
	for _, file := range files {
		path := filepath.Join(dir, file.Path)
		staged, err := stage(path, file.Old)
		if err == nil {
			err = os.Rename(staged, path)
		}
		if err != nil {
			all = errors.Join(all, fmt.Errorf("%s keeps its new image (%w); restore it with git", file.Path, err))
		}
	}
	return all
}
