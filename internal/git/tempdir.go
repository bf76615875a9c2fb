package git

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/gofrs/flock"
)

// A TempDir is a temporary folder. Its process holds a lock in it for as long as it lives.
type TempDir struct {
	Path string // Absolute.
	lock *flock.Flock
}

const prefix, lockName = "imagebump-", "imagebump.lock"

var ours = regexp.MustCompile(`^` + prefix + `\d+$`)

// NewTempDir makes one, and removes those that no process holds any more.
func NewTempDir() (*TempDir, error) {
	parent, err := filepath.Abs(os.TempDir()) // Programs that run elsewhere must find it too.
	if err != nil {
		return nil, err
	}
	removeAbandoned(parent)
	path, err := os.MkdirTemp(parent, prefix)
	if err != nil {
		return nil, fmt.Errorf("%w; check TMPDIR", err)
	}
	// The lock gets its name only once it is held, so that nobody finds it free.
	d := &TempDir{path, flock.New(filepath.Join(path, "new.lock"))}
	if err := cmp.Or(d.lock.Lock(), os.Rename(d.lock.Path(), filepath.Join(path, lockName))); err != nil {
		return nil, errors.Join(err, d.Remove())
	}
	return d, nil
}

// Remove deletes the folder.
func (d *TempDir) Remove() error { return errors.Join(os.RemoveAll(d.Path), d.lock.Close()) }

// removeAbandoned ignores its failures: the folders may be another user's.
func removeAbandoned(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !entry.IsDir() || !ours.MatchString(entry.Name()) {
			continue
		}
		path := filepath.Join(parent, entry.Name())
		lock := flock.New(filepath.Join(path, lockName), flock.SetFlag(os.O_RDONLY))
		if free, _ := lock.TryLock(); free {
			_ = os.RemoveAll(path)
		}
		_ = lock.Close()
	}
}
