package github

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/google/go-github/v62/github"
)

// An App can sign in to the repositories on which it is installed.
type App struct {
	api *github.Client
}

// NewApp takes the App's ID and its private key in PEM.
func NewApp(options Options, id int64, key []byte) (*App, error) {
	signer, err := ghinstallation.NewAppsTransport(options.transport(""), id, key)
	if err != nil {
		return nil, fmt.Errorf("the GitHub App's private key is unreadable (%w); give the PEM file that GitHub generated", err)
	}
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse } // The signer signs for any host.
	app := &App{github.NewClient(&http.Client{Transport: signer, CheckRedirect: stay})}
	app.api.BaseURL, app.api.UserAgent = options.API, "imagebump"
	return app, nil
}

// Token returns a token for one repository, which lasts an hour.
func (a *App) Token(ctx context.Context, repository string) (string, error) {
	owner, name, _ := strings.Cut(repository, "/")
	installation, _, err := a.api.Apps.FindRepositoryInstallation(ctx, owner, name)
	if err != nil {
		return "", appError(repository, err)
	}
	token, _, err := a.api.Apps.CreateInstallationToken(ctx, installation.GetID(), &github.InstallationTokenOptions{Repositories: []string{name}})
	if err != nil {
		return "", appError(repository, err)
	}
	return token.GetToken(), nil
}

func appError(repository string, err error) error {
	const what = "signing in as the GitHub App"
	err = explain(what, err)
	if status := Status(err); status == http.StatusUnauthorized || status == http.StatusNotFound {
		return &Error{status, fmt.Sprintf("%s: GitHub answered %d; check the App's ID and key, and that it is installed on %s", what, status, repository)}
	}
	return err
}
