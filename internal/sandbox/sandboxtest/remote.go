package sandboxtest

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"net/url"
	"testing"

	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/clock"
	"github.com/imagebump/imagebump/internal/git"
	"github.com/imagebump/imagebump/internal/github"
	"github.com/imagebump/imagebump/internal/sandbox"
)

// Access is all that it takes to work on the sandbox's repository.
type Access struct {
	Checkout   *git.Checkout
	Repository string
	Base       string
	API        *url.URL
	Token      string
	Log        *slog.Logger
	Clock      clock.Clock
}

// Checkout hosts a repository with one file, and clones it.
func Checkout(t testing.TB) (*sandbox.Sandbox, Access) {
	t.Helper()
	box, dir := New(t, ""), t.TempDir()
	Host(t, box, sandbox.Files{"image": "engine:v1\n"})
	box.GitHub.Git("clone", "--quiet", box.GitHub.Path(), dir)
	checkout, checkoutErr := git.OpenCheckout(t.Context(), dir)
	api, apiErr := github.BaseURL(box.URL(sandbox.GitHubAPI))
	Must(t, errors.Join(checkoutErr, apiErr))
	return box, Access{Checkout: checkout, Repository: sandbox.Repository, API: api, Token: sandbox.Token, Log: slog.New(slog.DiscardHandler), Clock: box.Clock}
}

// A Source wants some changes, and finds nothing to say against any.
type Source struct {
	Wanted  []bump.Change
	Earlier []int // The pull requests that have swept its keys.
}

// Change moves the key of a family, on an h200, to engine:v2.
func Change(family string) bump.Change {
	return bump.Change{
		Family: family, Branch: "imagebump/" + family + "-v2", Title: "Update " + family,
		Targets: []bump.Target{{Key: family, SKU: "h200", From: "engine:v1", To: "engine:v2", Trial: "v2"}},
		Content: func() (bump.Content, error) {
			return bump.Content{Body: []string{"Why."}, Message: "Update", Files: map[string][]byte{"image": []byte("engine:v2\n")}}, nil
		},
	}
}

//revive:disable:exported // The rest implements bump.Source.

func (s Source) Changes() []bump.Change                          { return s.Wanted }
func (s Source) SweptIn([]string) []int                          { return s.Earlier }
func (Source) Assess(context.Context, bump.Target) bump.Standing { return bump.Standing{} }
func (Source) Has(string, string) bool                           { return false }
func (Source) Moved(_, _ fs.FS, paths []string) []string         { return paths }
func (Source) Model(key string) string                           { return key }
func (Source) Points(string) int                                 { return 0 }
func (Source) Passes(string, string) bool                        { return false }

func (Source) Retarget(_ context.Context, targets []bump.Target) (bump.Change, error) {
	return Change(targets[0].Key), nil
}

func (s Source) RetargetAnyway(ctx context.Context, targets []bump.Target) (bump.Change, error) {
	return s.Retarget(ctx, targets)
}

func (Source) Demands(fs.FS, string) []bump.Demand                       { return nil }
func (Source) Retuned(fs.FS, string) (string, error)                     { return "", nil }
func (Source) Mend(fs.FS, fs.FS, []bump.Target) bump.Mend                { return bump.Mend{} }
func (Source) Preflight(context.Context, bump.Target) bump.Preflight     { return bump.Preflight{} }
func (Source) IsNewest(context.Context, bump.Target, []bump.Target) bool { return true }
func (Source) Images(fs.FS, []string) map[string]string                  { return nil }
func (Source) Riders([]string) []string                                  { return nil }

func (Source) Recheck(_, _ fs.FS) (func(bump.Target) bool, error) {
	return func(bump.Target) bool { return false }, nil
}
