package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
)

// signIn is the flags of the commands that write to GitHub.
type signIn struct{ appID, keyFile string }

func (a *app) addGitHubFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&a.job.GitHub.Base, "base", "", "the `branch` that pull requests go to (default the repository's default branch)")
	flags.StringVar(&a.signIn.appID, "app-id", "", "sign in as the GitHub App with this `ID` (IMAGEBUMP_APP_ID)")
	flags.StringVar(&a.signIn.keyFile, "app-key-file", "", "the App's private key `file` (IMAGEBUMP_APP_KEY_FILE, or the key itself in IMAGEBUMP_APP_KEY)")
}

// readCredentials finds the App's ID and key, if there is an App.
func (a *app) readCredentials() (err error) {
	g := &a.job.GitHub
	id, keyFile := cmp.Or(a.signIn.appID, a.getenv("IMAGEBUMP_APP_ID")), cmp.Or(a.signIn.keyFile, a.getenv("IMAGEBUMP_APP_KEY_FILE"))
	if g.AppKey = []byte(a.getenv("IMAGEBUMP_APP_KEY")); keyFile != "" {
		if g.AppKey, err = os.ReadFile(keyFile); err != nil { // The name is not quoted: it may be the key, given by mistake.
			return fmt.Errorf("reading the App's key file: %w; check --app-key-file or IMAGEBUMP_APP_KEY_FILE", errors.Unwrap(err))
		}
	}
	switch {
	case id == "" && len(g.AppKey) == 0:
		a.warnOfToken()
		return nil
	case id == "" || len(g.AppKey) == 0:
		return errors.New("a GitHub App needs its ID and its key; give both --app-id and --app-key-file")
	}
	if g.AppID, err = strconv.ParseInt(id, 10, 64); err != nil || g.AppID <= 0 {
		return errors.New("the App's ID is not a number; copy the App ID from the App's settings page")
	}
	return nil
}

// warnOfToken cannot tell a workflow's own token from an App's by its looks. The
// action can, and says so in IMAGEBUMP_TOKEN_KIND.
func (a *app) warnOfToken() {
	const consequence = "whose label starts no workflow and so no sweep; use a GitHub App's token or a personal access token"
	switch kind := a.getenv("IMAGEBUMP_TOKEN_KIND"); {
	case kind == "workflow":
		a.job.Log.Warn("this is the workflow's own GITHUB_TOKEN, " + consequence)
	case kind == "" && a.inActions() && strings.HasPrefix(a.job.GitHub.Token, "ghs_"):
		a.job.Log.Warn("this may be the workflow's own GITHUB_TOKEN, " + consequence + " (IMAGEBUMP_TOKEN_KIND=other says that it is one)")
	}
}
