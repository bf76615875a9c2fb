package gitops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"strings"

	"github.com/imagebump/imagebump/internal/base/clock"
	"github.com/imagebump/imagebump/internal/base/forge"
	"github.com/imagebump/imagebump/internal/base/git"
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
	forge   *forge.Client
	scratch *git.Scratch
	log     *slog.Logger
	token   string
	clock   Clock

	baseName, baseTip string
	base              *git.Tree
}

// Open fetches the base branch into a temporary repository, which Close removes.
func Open(ctx context.Context, options Options) (*Repo, error) {
	r := &Repo{log: cmp.Or(options.Log, slog.New(slog.DiscardHandler)), token: options.Token, clock: clock.OrSystem(options.Clock)}
	apiURL, err := forge.BaseURL(cmp.Or(options.APIURL, "https://api.github.com"))
	if err != nil {
		return nil, err
	}
	checkout, err := git.OpenCheckout(ctx, options.Dir)
	if err != nil {
		return nil, err
	}
	if r.forge, err = forge.Connect(ctx, forge.Options{API: apiURL, Log: r.log, Clock: r.clock}, options.Repository, options.Token); err != nil {
		return nil, err
	}
	if r.scratch, err = git.NewScratch(ctx, checkout, options.Token, r.clock); err != nil {
		return nil, err
	}
	if err := r.fetchBase(ctx, cmp.Or(options.Base, r.forge.DefaultBranch)); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

const branches = "refs/heads/"

func (r *Repo) fetchBase(ctx context.Context, name string) (err error) {
	if name == "" || strings.ContainsAny(name, ":*^~ \n") {
		return fmt.Errorf("%q is no branch; name the base with --base", name)
	}
	r.baseName = name
	if err = r.scratch.Fetch(ctx, branches+name); err != nil {
		return err
	}
	if r.baseTip, err = r.scratch.Resolve(ctx, branches+name); err != nil {
		return err
	}
	r.base, err = r.scratch.Tree(ctx, r.baseTip)
	return err
}

// Base returns the files at the tip of the base branch. Reading them is bound to
// the context of Open.
func (r *Repo) Base() fs.FS { return r.base }

// Root is [Repo.Base] from the repository's root, when Dir is a subfolder.
func (r *Repo) Root() fs.FS { return r.base.Root() }

// Close removes the temporary repository.
func (r *Repo) Close() error { return r.scratch.Close() }

// trusts reports whether a post may be the bot's own.
func (r *Repo) trusts(ctx context.Context, post forge.Post) bool {
	return !post.Stranger || post.Author == r.forge.Login(ctx)
}
