package upstream

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// largestCache is the bound on all that the cache keeps.
const largestCache = 1 << 30

// A cacheEntry is an answer, or a whole copy of a repository.
type cacheEntry struct {
	path string
	size int64
	used time.Time
}

// trim drops what was longest unused, until the rest is within a bound.
func trim(cacheDir string, bound int64) {
	var entries []cacheEntry
	for _, kind := range []string{"source", "models", "images"} { // The folder may have other people's files too.
		entries = append(entries, entriesIn(filepath.Join(cacheDir, kind))...)
	}
	slices.SortFunc(entries, func(a, b cacheEntry) int { return b.used.Compare(a.used) })
	for _, entry := range entries {
		if entry.size <= bound {
			bound -= entry.size
		} else {
			entry.remove()
		}
	}
}

func entriesIn(dir string) (entries []cacheEntry) {
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, _ error) error { // What cannot be read stays.
		if d == nil || strings.HasSuffix(path, ".lock") {
			return nil
		}
		isCopy := d.IsDir() && d.Name() == "git"
		if isCopy || d.Type().IsRegular() {
			entries = append(entries, measure(path))
		}
		if isCopy {
			return fs.SkipDir
		}
		return nil
	})
	return entries
}

func measure(path string) cacheEntry {
	entry := cacheEntry{path: path}
	_ = filepath.Walk(path, func(_ string, info fs.FileInfo, _ error) error {
		if info != nil && !info.IsDir() {
			entry.size += info.Size()
			entry.used = slices.MaxFunc([]time.Time{entry.used, info.ModTime()}, time.Time.Compare)
		}
		return nil
	})
	return entry
}

// remove leaves a copy that another run is using.
func (e cacheEntry) remove() {
	if filepath.Base(e.path) == "git" {
		lock := flock.New(e.path + ".lock")
		if free, _ := lock.TryLock(); !free {
			return
		}
		defer lock.Close()
	}
	_ = os.RemoveAll(e.path) // It is tried again.
}
