package upstream

import (
	"context"
	"os"
	"path/filepath"

	"github.com/imagebump/imagebump/internal/base/git"
	"github.com/imagebump/imagebump/internal/base/tempdir"
)

// remember answers from the cache, and failing that from the repository. If the
// cached copy of that fails, it is made anew.
func (r *Reader) remember(ctx context.Context, repository, key string, ask func(*git.Mirror) ([]byte, error)) (answer []byte, err error) {
	if answer, found := r.cache.get(repository, key); found {
		return answer, nil
	}
	r.grown.Store(true)
	defer r.Progress.begin()()
	if _, err := r.remoteTags(ctx, repository); err != nil { // To try again would take as long again.
		return nil, err
	}
	for _, open := range []func(context.Context, string) (*git.Mirror, error){r.mirror, r.freshMirror} {
		var m *git.Mirror
		if m, err = open(ctx, repository); err == nil {
			answer, err = ask(m)
		}
		if err == nil {
			r.cache.put(repository, key, answer)
		}
		if err == nil || ctx.Err() != nil || git.IsOutage(err) || filepath.IsAbs(r.base) {
			break
		}
	}
	return answer, unreadable(repository, err)
}

func (r *Reader) mirror(ctx context.Context, repository string) (*git.Mirror, error) {
	return r.mirrors.Get(ctx, repository, func() (*git.Mirror, error) {
		if filepath.IsAbs(r.base) {
			m := git.OpenFolder(r.location(repository))
			r.onClose(m.Close)
			return m, nil
		}
		dir, release, err := r.cache.claim(repository)
		if err != nil { // Another run has it, or it cannot be written.
			return r.freshMirror(ctx, repository)
		}
		r.onClose(func() {
			if _, failed := r.replaced.Load(repository); failed {
				_ = os.RemoveAll(dir) // What stays is found damaged again.
			}
			release()
		})
		return r.openMirror(ctx, dir, repository)
	})
}

func (r *Reader) freshMirror(ctx context.Context, repository string) (*git.Mirror, error) {
	return r.mirrors.Get(ctx, "fresh "+repository, func() (*git.Mirror, error) {
		r.replaced.Store(repository, true)
		temp, err := tempdir.New()
		if err != nil {
			return nil, err
		}
		r.onClose(func() { _ = temp.Remove() }) // The next run removes what is left.
		return r.openMirror(ctx, filepath.Join(temp.Path, "git"), repository)
	})
}

func (r *Reader) openMirror(ctx context.Context, dir, repository string) (*git.Mirror, error) {
	m, err := git.OpenMirror(ctx, dir, r.location(repository), r.clock)
	if m != nil {
		r.onClose(m.Close)
	}
	return m, err
}
