package upstream

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// A cache is a folder, or "" for none. No fault of it is an error: it only costs time.
type cache string

// cacheOf keeps the answers of one server apart from another's.
func cacheOf(cacheDir, kind, server string) cache {
	dir, err := filepath.Abs(cacheDir)
	if cacheDir == "" || err != nil {
		return ""
	}
	return cache(filepath.Join(dir, kind, fmt.Sprintf("%.6x", sha256.Sum256([]byte(server)))))
}

func (c cache) path(repository, name string) string {
	return filepath.Join(string(c), filepath.FromSlash(repository), name)
}

// absenceLasts is how long an empty answer is believed: upstream may yet push that commit.
const absenceLasts = 30 * time.Minute

// get returns an answer whose checksum, which is its file's first line, holds.
func (c cache) get(repository, key string) ([]byte, bool) {
	if c == "" {
		return nil, false
	}
	data, _ := os.ReadFile(c.path(repository, key))
	sum, answer, _ := bytes.Cut(data, []byte("\n"))
	info, err := os.Stat(c.path(repository, key))
	if err != nil || len(answer) == 0 && time.Since(info.ModTime()) > absenceLasts || string(sum) != checksum(key, answer) {
		return nil, false
	}
	if now := time.Now(); key != "tags" && now.Sub(info.ModTime()) > 24*time.Hour { // The time of the tags is their age.
		_ = os.Chtimes(c.path(repository, key), now, now) // It is in use, so that trim keeps it.
	}
	return answer, true
}

func checksum(key string, answer []byte) string {
	return fmt.Sprintf("%x", sha256.Sum256(append([]byte(key), answer...)))
}

// put writes under another name first, since another run may be reading.
func (c cache) put(repository, key string, answer []byte) {
	path := c.path(repository, key)
	if c == "" || os.MkdirAll(filepath.Dir(path), 0o700) != nil {
		return
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".new-*")
	if err != nil {
		return
	}
	_, err = fmt.Fprintf(file, "%s\n%s", checksum(key, answer), answer)
	if errors.Join(err, file.Close()) != nil || os.Rename(file.Name(), path) != nil {
		_ = os.Remove(file.Name())
	}
}

// claim returns the folder for a repository's copy, which is the caller's alone until release.
func (c cache) claim(repository string) (dir string, release func(), err error) {
	if c == "" {
		return "", nil, errors.New("there is no cache")
	}
	dir = c.path(repository, "git")
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return "", nil, err
	}
	lock := flock.New(dir + ".lock")
	if free, err := lock.TryLock(); !free {
		return "", nil, cmp.Or(err, errors.New("another run has the cache"))
	}
	return dir, func() { _ = lock.Close() }, nil
}
