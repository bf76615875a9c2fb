package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"regexp"
	"strings"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/gitops"
	"github.com/imagebump/imagebump/internal/clock"
	"github.com/imagebump/imagebump/internal/config"
	"github.com/imagebump/imagebump/internal/git"
	"github.com/imagebump/imagebump/internal/github"
)

// GitHub says where pull requests go, and as whom.
type GitHub struct {
	Repository        string // owner/name; from origin when empty.
	Base              string // The default branch when empty.
	APIURL, ServerURL string
	Token             string
	// An App signs in afresh for each run, and goes before Token.
	AppID  int64
	AppKey []byte
}

const publicServer = "https://github.com"

func (g GitHub) server() string { return strings.TrimSuffix(cmp.Or(g.ServerURL, publicServer), "/") }

func (g GitHub) api() string {
	if g.APIURL == "" && g.server() != publicServer { // Its token must not go to github.com.
		return g.server() + "/api/v3"
	}
	return cmp.Or(g.APIURL, "https://api.github.com")
}

var (
	repositoryName = regexp.MustCompile(`^\w[\w.-]*/[\w.-]*\w[\w.-]*$`)
	hostedOrigin   = regexp.MustCompile(`^(?:(?:https?|ssh|git)://[^/]+/|[^/]+:)(?:[^/].*/)?([^/]+/[^/]+?)(?:\.git)?/?$`)
)

// repository returns owner/name as given, or as the checkout's origin spells it.
func (g GitHub) repository(ctx context.Context, checkout *git.Checkout) (string, error) {
	origin, err := checkout.Origin(ctx)
	name := g.Repository
	if m := hostedOrigin.FindStringSubmatch(origin); name == "" && m != nil {
		name = m[1]
	}
	switch {
	case err != nil:
	case name == "":
		err = errors.New("the checkout's origin does not name a repository; give it as --repo owner/name, or in GITHUB_REPOSITORY")
	case !repositoryName.MatchString(name):
		err = fmt.Errorf("%q is no repository; write --repo or GITHUB_REPOSITORY as owner/name", name)
	}
	return name, err
}

// A target is a checked GitHub, to which no request has gone yet.
type target struct {
	gitops.Options
	app *github.App // Nil for a plain token.
}

func (j Job) target(ctx context.Context) (t target, err error) {
	g := j.GitHub
	t.Options = gitops.Options{Base: g.Base, Token: g.Token, Log: j.Log, Clock: clock.OrSystem(j.Clock)}
	if g.Token == "" && g.AppID == 0 {
		return t, errors.New("no GitHub token; set GITHUB_TOKEN or GH_TOKEN, or sign in as an App with --app-id and --app-key-file (imagebump report needs none)")
	}
	t.API, err = github.BaseURL(g.api())
	if err == nil && g.AppID != 0 {
		t.app, err = github.NewApp(github.Options{API: t.API, Log: t.Log, Clock: t.Clock}, g.AppID, g.AppKey)
	}
	if err == nil {
		err = j.checkDir()
	}
	if err == nil {
		_, err = j.newRegistry()
	}
	if err == nil {
		t.Checkout, err = git.OpenCheckout(ctx, j.Dir)
	}
	if err == nil {
		t.Repository, err = g.repository(ctx, t.Checkout)
	}
	return t, err
}

// Ready finds the faults of usage that would stop every run. It sends no request.
func (j Job) Ready(ctx context.Context) error {
	_, err := j.target(ctx)
	if err == nil && j.ConfigPath != "" {
		_, err = j.Config(ctx)
	}
	return err
}

// onBase fetches the tip of the base branch, and works on it.
func (j Job) onBase(ctx context.Context, work func(*gitops.Repo, session) (Result, error)) (Result, error) {
	t, err := j.target(ctx)
	if err != nil {
		return Result{}, err
	}
	j.Log.Info("fetching the base branch", "repository", t.Repository)
	if t.app != nil {
		if t.Token, err = t.app.Token(ctx, t.Repository); err != nil {
			return Result{}, Failure{err}
		}
	}
	j.GitHub.Token = t.Token // An App's serves the engines' source too.
	repo, err := gitops.Open(ctx, t.Options)
	if err != nil {
		return Result{}, Failure{err}
	}
	defer repo.Close()
	base := config.Folder{Files: repo.Base(), Root: repo.Root(), Prefix: t.Checkout.Prefix()}
	c, err := j.readConfig(base, j.configHome(ctx, t.Checkout, base))
	if err != nil {
		return Result{}, err
	}
	s, err := j.newSession(repo.Base(), c)
	if err != nil {
		return Result{}, err
	}
	defer s.close()
	s.reload = func(files, root fs.FS) (*bumper.Tree, error) {
		later := config.Folder{Files: files, Root: root, Prefix: base.Prefix}
		quiet := j
		quiet.Log = slog.New(slog.DiscardHandler) // Its warnings have been given.
		c, err := j.readConfig(later, quiet.configHome(ctx, t.Checkout, later))
		if err != nil {
			return nil, err
		}
		return bumper.Load(files, c.Rules)
	}
	j.Log.Info("looking up images")
	return work(repo, s)
}
