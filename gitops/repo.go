package gitops

import (
	"context"
	"io/fs"
	"log/slog"

	"github.com/imagebump/imagebump/gitops/internal/observe"
	"github.com/imagebump/imagebump/internal/clock"
	"github.com/imagebump/imagebump/internal/github"
)

// Options say which repository to work on.
type Options struct {
	Dir        string // A checkout, which is only read. Git traffic goes to its origin.
	Repository string // owner/name
	Base       string // The default branch when empty.
	APIURL     string // https://api.github.com when empty.
	Token      string
	Log        *slog.Logger
	Clock      Clock // The machine's when nil.
}

// A Clock has Now() time.Time and Sleep(context.Context, time.Duration) error.
type Clock = clock.Clock

// A Repo is a repository at one tip of its base branch. It is not safe for concurrent use.
type Repo struct {
	remote  *observe.Repo
	listing *observe.Listing // From Observe, until a pass takes it.

	dashboards []github.Post // From ReadBoard.
}

// Open fetches the base branch into a temporary repository, which Close removes.
func Open(ctx context.Context, options Options) (*Repo, error) {
	opened, err := observe.OpenRepo(ctx, observe.Options(options))
	if err != nil {
		return nil, err
	}
	return &Repo{remote: opened}, nil
}

// Base returns the files at the tip of the base branch. Reading them is bound to
// the context of Open.
func (r *Repo) Base() fs.FS { return r.remote.Base }

// Root is [Repo.Base] from the repository's root, when Dir is a subfolder.
func (r *Repo) Root() fs.FS { return r.remote.Base.Root() }

// Close removes the temporary repository.
func (r *Repo) Close() error { return r.remote.Git.Close() }

// Observe lists the branches and the open pull requests ahead of a plan. The next
// pass starts from that list, and makes its own if there is none.
func (r *Repo) Observe(ctx context.Context) (err error) {
	r.listing, err = observe.List(ctx, r.remote)
	return err
}
