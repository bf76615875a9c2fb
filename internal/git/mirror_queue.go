package git

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/imagebump/imagebump/internal/lists"
)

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

// settle waits until nobody has joined for a moment. That pays before a fetch of seconds.
func (q *queue) settle() {
	const moment = 150 * time.Millisecond
	for before := 0; before != q.length(); time.Sleep(moment) {
		before = q.length()
	}
}

func (q *queue) length() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.hashes)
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
	if !slices.ContainsFunc(hashes, m.lacks) {
		return nil
	}
	waiting.add(hashes)
	m.fetching.Lock()
	defer m.fetching.Unlock()
	if !slices.ContainsFunc(hashes, m.lacks) { // Another caller's fetch has brought them.
		return nil
	}
	if m.failure == nil {
		batch := lists.Where(waiting.take(), m.lacks)
		if m.failure = m.fetch(ctx, batch, append(options, "--filter=blob:none")...); m.failure == nil {
			m.note(batch)
		}
	}
	return m.failure
}

// needFolders fetches whole folders where very many of their files are lacking. A server that knows the files' names
// sends several versions as differences, which takes a third of the time. After a failure, as of a git before
// 2.36, the files are fetched one by one.
func (m *Mirror) needFolders(ctx context.Context, folders, blobs []string) {
	const many = 500
	lacksMany := func() bool { return len(lists.Where(blobs, m.lacks)) >= many }
	if !lacksMany() {
		return
	}
	m.folders.add(folders)
	m.folders.settle()
	m.fetching.Lock()
	defer m.fetching.Unlock()
	if m.failure != nil || !lacksMany() {
		return
	}
	switch err := m.fetchOnce(ctx, m.folders.take(), []string{"--refetch", "--no-filter"}); {
	case err == nil:
		m.failure = m.listObjects(ctx)
	case errors.Is(err, ErrSilent): // It has had its time.
		m.failure = err
	}
}

// lacks is false for a folder on disk, for which nothing is fetched.
func (m *Mirror) lacks(hash string) bool {
	_, has := m.has.Load(hash)
	return m.url != "" && !has
}

func (m *Mirror) note(hashes []string) {
	for _, hash := range hashes {
		m.has.Store(hash, true)
	}
}

func (m *Mirror) listObjects(ctx context.Context) error {
	hashes, err := m.text(ctx, "cat-file", "--batch-check=%(objectname)", "--batch-all-objects", "--unordered")
	m.note(strings.Fields(hashes))
	return err
}
