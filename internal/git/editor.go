package git

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// An Editor is the only one at work on a folder.
type Editor struct {
	root *os.Root // No link can lead a write elsewhere.
	lock *flock.Flock
}

// A FileEdit is one file before and after.
type FileEdit struct {
	Path     string
	Old, New []byte
}

// New contents wait in staging. From the moment that the journal is there too,
// they are to replace their files.
const (
	staging = ".imagebump-staged"
	journal = staging + "/journal.json"
)

// An journalEntry of the journal. Its new content has the entry's index as its name.
type journalEntry struct {
	Path string
	Old  string // A hash.
}

func staged(index int) string { return fmt.Sprint(staging, "/", index) }
func hash(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// OpenEditor waits until no other Editor has the folder. The lock is on the folder
// itself, so it leaves no file behind and ends with its process.
func OpenEditor(ctx context.Context, dir string) (*Editor, error) {
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return nil, fmt.Errorf("waiting for another bump in %s: %w", dir, err)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return &Editor{root, lock}, nil
}

// Close lets the next Editor in.
func (e *Editor) Close() error { return errors.Join(e.root.Close(), e.lock.Close()) }

// Replace writes all files, unless one has changed since it was read.
func (e *Editor) Replace(ctx context.Context, files []FileEdit) error {
	if err := cmp.Or(e.stage(files), ctx.Err()); err != nil {
		return errors.Join(fmt.Errorf("%w; nothing was written, so run the command again", err), e.root.RemoveAll(staging))
	}
	if err := e.root.Rename(journal+".new", journal); err != nil {
		return err
	}
	_, err := e.Finish()
	return err
}

func (e *Editor) stage(files []FileEdit) error {
	if err := e.root.Mkdir(staging, 0o700); err != nil {
		return err
	}
	var entries []journalEntry
	for i, file := range files {
		info, statErr := e.root.Stat(file.Path)
		now, readErr := e.root.ReadFile(file.Path)
		if err := cmp.Or(statErr, readErr); err != nil {
			return err
		}
		if !bytes.Equal(now, file.Old) {
			return fmt.Errorf("%s has changed since it was read", file.Path)
		}
		if err := e.write(staged(i), file.New, info.Mode()); err != nil {
			return fmt.Errorf("writing %s: %w", file.Path, err)
		}
		entries = append(entries, journalEntry{file.Path, hash(file.Old)})
	}
	data, err := json.Marshal(entries)
	return cmp.Or(err, e.write(journal+".new", data, 0o600))
}

func (e *Editor) write(name string, data []byte, mode fs.FileMode) error {
	file, err := e.root.Create(name)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Chmod(mode), file.Sync(), file.Close())
}

// Finish completes a replacement that was begun, and returns the files that it wrote.
func (e *Editor) Finish() (written []string, err error) {
	var entries []journalEntry
	if data, err := e.root.ReadFile(journal); err == nil {
		_ = json.Unmarshal(data, &entries) // It was whole before it got its name, or it is none of ours.
	}
	var pending []int
	for i, entry := range entries {
		if _, err := e.root.Lstat(staged(i)); err != nil {
			continue
		}
		now, err := e.root.ReadFile(entry.Path)
		if err != nil || hash(now) != entry.Old || slices.Contains(strings.Split(strings.ToLower(path.Clean(entry.Path)), "/"), ".git") {
			return nil, fmt.Errorf("an interrupted bump cannot be finished, because %s has changed since; its new content is %s. Merge the two, or restore the bump's files with git, and remove %s", entry.Path, staged(i), staging)
		}
		pending = append(pending, i)
	}
	for _, i := range pending {
		if err := e.root.Rename(staged(i), entries[i].Path); err != nil {
			return written, fmt.Errorf("writing %s: %w; mend that, and the same command finishes the bump", entries[i].Path, err)
		}
		written = append(written, entries[i].Path)
	}
	return written, e.root.RemoveAll(staging)
}
