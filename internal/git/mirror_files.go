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

	"github.com/imagebump/imagebump/internal/lists"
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
	tree, err := m.Tree(ctx, commit)
	if err != nil {
		return nil, err
	}
	files, err := tree.selection(paths, wants)
	if err != nil {
		return nil, err
	}
	return files, m.need(ctx, &m.blobs, slices.Collect(maps.Values(files)))
}

// selection reads only the folders on the way to the paths and below them. It follows no link.
func (t *Tree) selection(paths []string, wants func(string) bool) (Selection, error) {
	isAtOrBelow := func(name, folder string) bool { return strings.HasPrefix(name+"/", folder+"/") }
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
		blob, err := m.blob(ctx, hash)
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

// A queue has the objects that wait for the next fetch, so that callers share one.
type queue struct {
	mu     sync.Mutex
	hashes []string
}

func (q *queue) add(hashes []string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.hashes = append(q.hashes, hashes...)
}

func (q *queue) take() (hashes []string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	hashes, q.hashes = q.hashes, nil
	slices.Sort(hashes)
	return slices.Compact(hashes)
}

// need fetches the objects that the copy lacks, with all others that wait in the same queue.
func (m *Mirror) need(ctx context.Context, waiting *queue, hashes []string, options ...string) error {
	if m.url == "" {
		return nil
	}
	waiting.add(hashes)
	m.fetching.Lock()
	defer m.fetching.Unlock()
	lacks := func(hash string) bool { return !m.has[hash] }
	if !slices.ContainsFunc(hashes, lacks) {
		return nil
	}
	if m.failure == nil {
		batch := lists.Where(waiting.take(), lacks)
		m.failure = m.fetch(ctx, batch, append(options, "--filter=blob:none")...)
		for _, hash := range batch {
			m.has[hash] = m.failure == nil
		}
	}
	return m.failure
}

// recentBlobs spares git most of its work, since neighbouring versions have most files in common.
type recentBlobs struct {
	sync.Mutex
	byHash map[string]object
	size   int64
}

func (m *Mirror) blob(ctx context.Context, hash string) (object, error) {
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
