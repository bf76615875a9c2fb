// Package upstream reads the engines' source with git, which needs no API quota,
// and the configs of models. It keeps what it has learnt in a cache that may be absent or damaged.
package upstream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/imagebump/imagebump/internal/clock"
	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/git"
	"github.com/imagebump/imagebump/internal/memo"
	"github.com/imagebump/imagebump/internal/text"
)

// DefaultURL is where the engines' repositories are.
const DefaultURL = "https://github.com"

// A Reader serves one run. It is safe for concurrent use.
type Reader struct {
	// TrustsCachedTags spares the request for the list of tags, unless the cached one is a week old.
	TrustsCachedTags bool
	Progress         Progress
	token            string

	base     string // A URL, or an absolute path.
	cache    cache
	cacheDir string
	grown    atomic.Bool
	clock    clock.Clock

	tags    memo.Map[string, map[string]string]
	cached  memo.Once[string, map[string]string]
	commits memo.Map[string, string]

	mirrors, freshMirrors memo.Map[part, *git.Mirror]
	replaced              sync.Map            // The parts whose cached copy has failed.
	digests               sync.Map            // By digested.
	inMemory              *semaphore.Weighted // Counts the files that are being read.

	mu      sync.Mutex
	closers []func()
}

// New takes a URL or a folder under which the repositories lie, and a folder for
// the cache, which may be empty. It reads nothing yet.
func New(base, cacheDir string, clock clock.Clock) (*Reader, error) {
	base = strings.TrimSuffix(strings.TrimPrefix(cmp.Or(base, DefaultURL), "file://"), "/")
	if strings.Contains(base, "://") {
		if u, err := url.Parse(base); err != nil || u.Host == "" || u.User != nil || !slices.Contains([]string{"http", "https", "git"}, u.Scheme) {
			return nil, errors.New("the source URL is not usable; write it as https://host[/path] without credentials, as a folder, or as off")
		}
	} else if absolute, err := filepath.Abs(base); err == nil {
		base = absolute
	}
	return &Reader{base: base, clock: clock, cacheDir: cacheDir, cache: cacheOf(cacheDir, "source", base), inMemory: semaphore.NewWeighted(mostInMemory)}, nil
}

// Close ends its processes, and releases the cache.
func (r *Reader) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, closer := range slices.Backward(r.closers) {
		closer()
	}
	r.closers = nil
	if r.grown.Load() && r.cache != "" {
		trim(r.cacheDir, largestCache)
	}
}

func (r *Reader) onClose(closer func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closers = append(r.closers, closer)
}

func (r *Reader) location(repository string) string {
	location := r.base + "/" + repository
	if _, err := os.Stat(location + ".git"); err == nil && filepath.IsAbs(location) {
		return location + ".git"
	}
	return location
}

// remoteTags is the first request to a repository, and the one that finds it unreachable.
// With an error it returns the tags that the repository last had, since a tag seldom moves.
func (r *Reader) remoteTags(ctx context.Context, repository string) (map[string]string, error) {
	return r.tags.Get(ctx, repository, func() (map[string]string, error) {
		tags, err := git.RemoteTags(ctx, r.remote(repository), r.clock)
		known, _ := r.cache.get(repository, "tags")
		if err != nil {
			tags = nil
			_ = json.Unmarshal(known, &tags) // There may be none.
		} else {
			listed, _ := json.Marshal(tags) // Strings cannot fail.
			r.cache.put(repository, "tags", listed)
		}
		return tags, unreadable(repository, err)
	})
}

func (r *Reader) cachedTags(repository string) map[string]string {
	const lasts = 7 * 24 * time.Hour
	return r.cached.Get(repository, func(string) (tags map[string]string) {
		if info, err := os.Stat(r.cache.path(repository, "tags")); err == nil && r.TrustsCachedTags && time.Since(info.ModTime()) < lasts {
			known, _ := r.cache.get(repository, "tags")
			_ = json.Unmarshal(known, &tags) // There may be none.
		}
		return tags
	})
}

func unreadable(repository string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, git.ErrSilent):
		return text.SourceUnreadable(repository, text.ErrSilent)
	case errors.Is(err, git.ErrTooMuch): // To wait would not help.
		return text.FileUnreadable(repository, err)
	}
	return text.SourceUnreadable(repository, err)
}

// Tags implements [engine.Source].
func (r *Reader) Tags(ctx context.Context, repository string) ([]string, error) {
	if tags := r.cachedTags(repository); len(tags) > 0 {
		return slices.Collect(maps.Keys(tags)), nil
	}
	tags, err := r.remoteTags(ctx, repository)
	return slices.Collect(maps.Keys(tags)), err
}

var isHash = regexp.MustCompile(`^[0-9a-f]{7,64}$`).MatchString

// Resolve implements [engine.Source].
func (r *Reader) Resolve(ctx context.Context, repository, revision string) (string, error) {
	return r.commits.Get(ctx, repository+"@"+revision, func() (string, error) { return r.resolve(ctx, repository, revision) })
}

func (r *Reader) resolve(ctx context.Context, repository, revision string) (string, error) {
	if commit := r.cachedTags(repository)[revision]; isHash(commit) {
		return commit, nil
	}
	if commit, _ := r.cache.get(repository, "commit-"+revision); len(commit) > 0 {
		return string(commit), nil
	}
	tags, err := r.remoteTags(ctx, repository)
	if isHash(tags[revision]) {
		return tags[revision], nil
	}
	absent := cmp.Or(err, text.SourceLacks(repository, revision))
	day, notDay := time.Parse(time.DateOnly, revision)
	if notDay != nil && !isHash(revision) {
		return "", absent
	}
	commit, err := r.remember(ctx, historyOf(repository), "commit-"+revision, func(m *git.Mirror) ([]byte, error) {
		if notDay == nil {
			commit, err := m.CommitOn(ctx, day)
			return []byte(commit), err
		}
		const longest = 39 // Before git says that it lacks a whole hash, it reads every commit that it has.
		return []byte(m.Commit(ctx, revision[:min(len(revision), longest)])), ctx.Err()
	})
	if err == nil && len(commit) == 0 {
		err = absent
	}
	return string(commit), err
}

// Contains implements [engine.Source].
func (r *Reader) Contains(ctx context.Context, repository, commit, ancestor string) (bool, error) {
	answer, err := r.remember(ctx, historyOf(repository), commit+"-contains-"+ancestor, func(m *git.Mirror) ([]byte, error) {
		contains, err := m.Contains(ctx, commit, ancestor)
		return strconv.AppendBool(nil, contains), err
	})
	return string(answer) == "true", err
}

// mostInMemory lets two small facts be read at a time, or one that takes a whole package.
const mostInMemory = 1000

// Extract implements [engine.Source].
func (r *Reader) Extract(ctx context.Context, repository, commit string, q engine.Query) ([]byte, error) {
	return r.remember(ctx, filesOf(repository), commit+"-"+q.Name, func(m *git.Mirror) ([]byte, error) {
		selection, err := m.Files(ctx, commit, q.Folders, q.Wants)
		if err != nil {
			return nil, err
		}
		if q.Digest != nil {
			return r.answerFromDigests(ctx, m, selection, q)
		}
		weight := min(max(int64(len(selection)), mostInMemory/2), mostInMemory)
		if err := r.inMemory.Acquire(ctx, weight); err != nil {
			return nil, err
		}
		defer r.inMemory.Release(weight)
		files, err := m.Read(ctx, selection)
		if err != nil {
			return nil, err
		}
		return q.Answer(files), nil
	})
}

// A digested is one version of a file, as one query sees it.
type digested struct{ query, path, hash string }

func (r *Reader) answerFromDigests(ctx context.Context, m *git.Mirror, selection git.Selection, q engine.Query) ([]byte, error) {
	digests := map[string][]byte{}
	for path, hash := range selection {
		key := digested{query: q.Name, path: path, hash: hash}
		digest, isKnown := r.digests.Load(key)
		if !isKnown {
			data, err := m.ReadFile(ctx, path, hash)
			if err != nil {
				return nil, err
			}
			digest = q.Digest(path, data)
			r.digests.Store(key, digest)
		}
		digests[path] = digest.([]byte)
	}
	return q.Answer(digests), nil
}

// SignIn sends a token along, if the source lies on that token's own server.
func (r *Reader) SignIn(server, token string) {
	if strings.HasPrefix(r.base+"/", server+"/") {
		r.token = token
	}
}

func (r *Reader) remote(repository string) git.Remote {
	return git.Remote{URL: r.location(repository), Token: r.token}
}
