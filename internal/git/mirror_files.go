package git

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
)

// The limits on one selection of files.
const (
	largestSource  = 4 << 20 // One file.
	mostSources    = 10_000
	largestSources = 96 << 20
	mostListed     = 200_000
)

// ErrTooMuch means that a selection of files passes a limit.
var ErrTooMuch = errors.New("it passes the limit of 10,000 files, 4 MiB a file, or 96 MiB in all")

// A Selection has the hash of each of some files, by path.
type Selection map[string]string

// Files makes sure that the mirror has the wanted files at or below some paths of a commit.
func (m *Mirror) Files(ctx context.Context, commit string, paths []string, wants func(string) bool) (Selection, error) {
	if err := m.need(ctx, &m.commits, []string{commit}, "--depth=1"); err != nil {
		return nil, err
	}
	tree, err := openTree(commit, "", func(name string) (object, error) { return m.recentObject(ctx, name) })
	if err != nil {
		return nil, err
	}
	files, err := tree.selection(paths, wants)
	if err != nil {
		return nil, err
	}
	blobs := slices.Collect(maps.Values(files))
	m.needFolders(ctx, tree.folders(paths), blobs)
	return files, m.need(ctx, &m.blobs, blobs)
}

// folders returns the hashes of those paths that are folders.
func (t *Tree) folders(paths []string) (hashes []string) {
	for _, name := range paths {
		if e, _, err := t.find(name); err == nil && e.mode == modeFolder {
			hashes = append(hashes, e.hash)
		}
	}
	return hashes
}

// selection reads only the folders on the way to the paths and below them. It follows no link.
func (t *Tree) selection(paths []string, wants func(string) bool) (Selection, error) {
	isAtOrBelow := func(name, folder string) bool {
		rest, isWithin := strings.CutPrefix(name, folder)
		return isWithin && (rest == "" || rest[0] == '/')
	}
	files, listed := Selection{}, 0
	var walk func(folder *entry, at string) error
	walk = func(folder *entry, at string) error {
		children, err := t.list(folder)
		if listed += len(children); listed > mostListed || len(files) > mostSources {
			return ErrTooMuch
		}
		for _, child := range children {
			name := path.Join(at, child.name)
			isWithin := slices.ContainsFunc(paths, func(wanted string) bool { return isAtOrBelow(name, wanted) })
			leadsThere := slices.ContainsFunc(paths, func(wanted string) bool { return isAtOrBelow(wanted, name) })
			switch {
			case err != nil:
			case child.mode == modeFolder && (isWithin || leadsThere):
				err = walk(child, name)
			case child.Mode().IsRegular() && isWithin && wants(name):
				files[name] = child.hash
			}
		}
		return err
	}
	return files, walk(t.root, "")
}

// Read returns the content of each file of a selection.
func (m *Mirror) Read(ctx context.Context, selection Selection) (map[string][]byte, error) {
	files, total := map[string][]byte{}, int64(0)
	for name, hash := range selection {
		blob, err := m.recentObject(ctx, hash)
		if err != nil {
			return nil, err
		}
		if total += blob.size; blob.size > largestSource || total > largestSources {
			return nil, fmt.Errorf("%s: %w", name, ErrTooMuch)
		}
		files[name] = blob.data
	}
	return files, nil
}

// ReadFile returns the content of one file of a selection, and does not keep it.
func (m *Mirror) ReadFile(ctx context.Context, name, hash string) ([]byte, error) {
	blob, err := m.object(ctx, hash)
	if blob.size > largestSource {
		return nil, fmt.Errorf("%s: %w", name, ErrTooMuch)
	}
	return blob.data, err
}

// recentObjects spares git most of its work, since neighbouring versions have most files in common.
type recentObjects struct {
	sync.Mutex
	byHash map[string]object
	size   int64
}

func (m *Mirror) recentObject(ctx context.Context, hash string) (object, error) {
	const mostKept = 64 << 20
	m.recent.Lock()
	defer m.recent.Unlock()
	if blob, isKept := m.recent.byHash[hash]; isKept {
		return blob, nil
	}
	blob, err := m.object(ctx, hash)
	if m.recent.byHash == nil || m.recent.size > mostKept {
		m.recent.byHash, m.recent.size = map[string]object{}, 0
	}
	if err == nil {
		m.recent.byHash[hash], m.recent.size = blob, m.recent.size+blob.size
	}
	return blob, err
}
