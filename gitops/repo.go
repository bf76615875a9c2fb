package gitops

import (
	"context"
	"io/fs"

	"github.com/imagebump/imagebump/gitops/internal/decide"
	"github.com/imagebump/imagebump/gitops/internal/observe"
	"github.com/imagebump/imagebump/internal/github"
)

// Options say which repository to work on.
type Options = observe.Options

// A Policy says how pull requests are opened and looked after.
type Policy = decide.Policy

// Limits are the part of a policy that says how many may open, and when.
type Limits = decide.Limits

// A Job is one pass over a repository.
type Job = decide.Job

// A Repo is a repository at one tip of its base branch. It is not safe for concurrent use.
type Repo struct {
	remote  *observe.Repo
	listing *observe.Listing // From Observe, until a pass takes it.

	dashboards []github.Post // From ReadBoard.
}

// Open fetches the base branch into a temporary repository, which Close removes.
func Open(ctx context.Context, options Options) (*Repo, error) {
	opened, err := observe.OpenRepo(ctx, options)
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

// Observe lists the open pull requests right after [Open], ahead of a plan.
// The next pass starts from that list, and makes its own if there is none.
func (r *Repo) Observe(ctx context.Context) (err error) {
	r.listing, err = observe.ListAtOnce(ctx, r.remote)
	return err
}

// HasBranch asks origin. It is false if that cannot be told.
func (r *Repo) HasBranch(ctx context.Context, name string) bool {
	refs, _ := r.remote.Git.List(ctx, observe.Branches+name)
	return refs[observe.Branches+name] != ""
}
