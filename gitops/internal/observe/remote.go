package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/imagebump/imagebump/gitops/internal/decide"
	"github.com/imagebump/imagebump/internal/clock"
	"github.com/imagebump/imagebump/internal/git"
	"github.com/imagebump/imagebump/internal/github"
)

// The namespaces of git's refs.
const (
	Branches = "refs/heads/"
	PullRefs = "refs/pull/"
)

// A Repo is a repository at one tip of its base branch. It is not safe for concurrent use.
type Repo struct {
	Forge *github.Client
	Git   *git.Scratch
	Log   *slog.Logger
	Clock clock.Clock
	Token string // To mask it in logs.

	BaseName, BaseTip string
	Base              *git.Tree

	firstHeads map[string]git.Commit // The branches as they were fetched with the base.
}

// Options say which repository to work on.
type Options struct {
	Checkout   *git.Checkout // It is only read. Git traffic goes to its origin.
	Repository string        // owner/name
	Base       string        // The default branch when empty.
	API        *url.URL
	Token      string
	Log        *slog.Logger
	Clock      clock.Clock
}

// OpenRepo fetches the base branch and ours into a temporary repository, which the caller closes.
func OpenRepo(ctx context.Context, options Options) (r *Repo, err error) {
	r = &Repo{Log: options.Log, Token: options.Token, Clock: options.Clock}
	if r.Forge, err = github.Connect(ctx, github.Options{API: options.API, Log: r.Log, Clock: r.Clock}, options.Repository, r.Token); err != nil {
		return nil, err
	}
	if r.Git, err = git.NewScratch(ctx, options.Checkout, r.Token, r.Clock); err != nil {
		return nil, err
	}
	if err := r.fetchBase(ctx, cmp.Or(options.Base, r.Forge.DefaultBranch)); err != nil {
		return nil, errors.Join(err, r.Git.Close())
	}
	return r, nil
}

func (r *Repo) fetchBase(ctx context.Context, name string) (err error) {
	if name == "" || strings.ContainsAny(name, ":*^~ \n") {
		return fmt.Errorf("%q is no branch; name the base with --base", name)
	}
	r.BaseName = name
	if r.firstHeads, err = r.fetchBranches(ctx); err != nil {
		return err
	}
	r.BaseTip = r.firstHeads[name].Hash
	r.Base, err = r.Git.Tree(ctx, r.BaseTip)
	return err
}

func (r *Repo) fetchBranches(ctx context.Context) (map[string]git.Commit, error) {
	if err := r.Git.Fetch(ctx, Branches+r.BaseName, Branches+decide.BranchPrefix+"*"); err != nil {
		return nil, err
	}
	return r.Git.Heads(ctx, Branches)
}

// Scope names the folder that a run works in. The root is ".".
func (r *Repo) Scope() string {

	return path.Clean(r.Git.Prefix())
}

// Sides returns the files where a pull request left its base, and at its head.
func (r *Repo) Sides(ctx context.Context, p github.Pull) (before, after *git.Tree, err error) {
	ref := fmt.Sprintf("%s%d/head", PullRefs, p.Number)
	if r.Git.FetchHistory(ctx, ref, Branches+r.BaseName) != nil { // Some origins hide that ref.
		if err := r.Git.FetchHistory(ctx, p.Head+":"+ref, Branches+r.BaseName); err != nil {
			return nil, nil, err
		}
	}
	fork, err := r.Git.MergeBase(ctx, r.BaseTip, p.Head)
	if fork == p.Head { // It has been merged.
		fork, err = r.Git.MergeBase(ctx, p.BaseCommit, p.Head)
	}
	if err == nil {
		before, err = r.Git.Tree(ctx, fork)
	}
	if err == nil {
		after, err = r.Git.Tree(ctx, p.Head)
	}
	return before, after, err
}

// Fork returns the files of the base as a commit of a branch has them.
func (r *Repo) Fork(ctx context.Context, branch, commit string) (*git.Tree, error) {
	fork, err := r.Git.MergeBase(ctx, r.BaseTip, commit)
	if err != nil { // The history is shallow.
		if err := r.Git.FetchHistory(ctx, Branches+r.BaseName, Branches+branch); err != nil {
			return nil, err
		}
		if fork, err = r.Git.MergeBase(ctx, r.BaseTip, commit); err != nil {
			return nil, err
		}
	}
	return r.Git.Tree(ctx, fork)
}

// A Diff is two states of the files, and the paths that both have with different contents.
type Diff struct {
	Before, After *git.Tree
	Paths         []string
}

// Diff compares two commits that have been fetched.
func (r *Repo) Diff(ctx context.Context, from, to string) (Diff, error) {
	paths, err := r.Git.Modified(ctx, from, to)
	before, beforeErr := r.Git.Tree(ctx, from)
	after, afterErr := r.Git.Tree(ctx, to)
	return Diff{Before: before, After: after, Paths: paths}, cmp.Or(err, beforeErr, afterErr)
}

// ReadFile returns a file of a commit that has been fetched.
func (r *Repo) ReadFile(ctx context.Context, commit, name string) ([]byte, error) {
	tree, err := r.Git.Tree(ctx, commit)
	if err != nil {
		return nil, err
	}
	return fs.ReadFile(tree, name)
}

// ErrLagging means that a pull request did not become ready in time.
var ErrLagging = errors.New("GitHub does not show the pushed commit yet; the next run finishes this pull request")

// Await reads a pull request until it is ready or closed, for about 15 seconds.
func (r *Repo) Await(ctx context.Context, number int, ready func(github.Pull) bool) (github.Pull, error) {
	for pause := 250 * time.Millisecond; ; pause *= 2 {
		p, err := r.Forge.Pull(ctx, number)
		if err != nil || !p.Open || ready(p) {
			return p, err
		}
		if pause > 8*time.Second {
			return p, ErrLagging
		}
		if err := r.Clock.Sleep(ctx, pause); err != nil {
			return p, err
		}
	}
}
