package upstream

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/imagebump/imagebump/internal/git"
)

// A part is one of the two copies of a repository. Two tags need no history, which is the larger.
type part struct {
	repository string
	isHistory  bool
}

func historyOf(repository string) part { return part{repository: repository, isHistory: true} }
func filesOf(repository string) part   { return part{repository: repository} }

// folder names it in the cache.
func (p part) folder() string {
	if p.isHistory {
		return p.repository
	}
	return p.repository + "/files"
}

// remember answers from the cache, and failing that from the repository. If the
// cached copy of that fails, it is made anew.
func (r *Reader) remember(ctx context.Context, of part, key string, ask func(*git.Mirror) ([]byte, error)) (answer []byte, err error) {
	if answer, found := r.cache.get(of.repository, key); found {
		return answer, nil
	}
	r.grown.Store(true)
	defer r.Progress.begin()()
	if _, err := r.remoteTags(ctx, of.repository); err != nil { // To try again would take as long again.
		return nil, err
	}
	for attempt, open := range []func(context.Context, part) (*git.Mirror, error){r.mirror, r.freshMirror} {
		var m *git.Mirror
		if m, err = open(ctx, of); err == nil {
			answer, err = ask(m)
		}
		if err == nil {
			r.cache.put(of.repository, key, answer)
		}
		if err == nil && attempt > 0 { // Only this proves that the fault was the cached copy's.
			r.replaced.Store(of, true)
		}
		if err == nil || ctx.Err() != nil || git.IsOutage(err) || errors.Is(err, git.ErrTooMuch) || filepath.IsAbs(r.base) {
			break
		}
	}
	return answer, unreadable(of.repository, err)
}

func (r *Reader) mirror(ctx context.Context, of part) (*git.Mirror, error) {
	return r.mirrors.Get(ctx, of, func() (*git.Mirror, error) {
		if filepath.IsAbs(r.base) {
			m := git.OpenFolder(r.location(of.repository))
			r.onClose(m.Close)
			return m, nil
		}
		dir, release, err := r.cache.claim(of.folder())
		if err != nil { // Another run has it, or it cannot be written.
			return r.freshMirror(ctx, of)
		}
		r.onClose(func() {
			if _, failed := r.replaced.Load(of); failed {
				_ = os.RemoveAll(dir) // What stays is found damaged again.
			}
			release()
		})
		return r.openMirror(ctx, dir, of)
	})
}

func (r *Reader) freshMirror(ctx context.Context, of part) (*git.Mirror, error) {
	return r.freshMirrors.Get(ctx, of, func() (*git.Mirror, error) {

		temp, err := git.NewTempDir()
		if err != nil {
			return nil, err
		}
		r.onClose(func() { _ = temp.Remove() }) // The next run removes what is left.
		return r.openMirror(ctx, filepath.Join(temp.Path, "git"), of)
	})
}

func (r *Reader) openMirror(ctx context.Context, dir string, of part) (*git.Mirror, error) {
	open := git.OpenFiles
	if of.isHistory {
		open = git.OpenHistory
	}
	m, err := open(ctx, dir, r.remote(of.repository), r.clock)
	if m != nil {
		r.onClose(m.Close)
	}
	return m, err
}
