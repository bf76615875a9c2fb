package git

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
)

// A Checkout is a user's work tree. Nothing is ever written to it.
type Checkout struct {
	Repo
	top, objectDir, hash string
	sparseFile           string
	shallow              bool
	origin               string // Empty until it is asked for.
}

// OpenCheckout finds the repository that holds dir.
func OpenCheckout(ctx context.Context, dir string) (*Checkout, error) {
	c := &Checkout{Repo: Repo{dir: dir}}
	out, err := c.do(ctx, call{args: []string{
		"rev-parse", "--path-format=absolute", "--show-toplevel", "--git-path", "objects", "--show-object-format", "--is-shallow-repository", "--show-prefix",
		"--git-path", "info/sparse-checkout",
	}})
	facts := strings.Split(string(out), "\n")
	if err != nil || len(facts) < 6 {
		return nil, fmt.Errorf("%s is not a git checkout (%w); run in a clone of the recipe repository, or give one with --dir", dir, err)
	}
	c.top, c.objectDir, c.hash, c.shallow, c.prefix = facts[0], facts[1], facts[2], facts[3] == "true", facts[4]
	c.sparseFile = facts[5]
	return c, nil
}

// Origin returns the URL that the checkout fetches from, without credentials.
func (c *Checkout) Origin(ctx context.Context) (_ string, err error) {
	if c.origin == "" {
		c.origin, err = c.originURL(ctx)
	}
	return c.origin, err
}

func (c *Checkout) originURL(ctx context.Context, flags ...string) (string, error) {
	origin, err := c.text(ctx, append(append([]string{"remote", "get-url"}, flags...), "origin")...)
	if err != nil {
		return "", fmt.Errorf("the checkout in %s has no remote named origin; add it with git remote add origin URL", c.dir)
	}
	if isHTTP(origin) {
		u, err := url.Parse(origin)
		if err != nil {
			return "", errors.New("the URL of origin is malformed; mend it with git remote set-url origin URL")
		}
		u.User = nil
		return u.String(), nil
	}
	if before, _, found := strings.Cut(origin, ":"); (!found || strings.Contains(before, "/")) && !filepath.IsAbs(origin) {
		return filepath.Join(c.top, origin), nil
	}
	return origin, nil
}

func isHTTP(origin string) bool {
	return strings.HasPrefix(origin, "https://") || strings.HasPrefix(origin, "http://")
}

// Top is the root of the work tree.
func (c *Checkout) Top() string { return c.top }

// Tracks reports whether HEAD has a file, named from the root.
func (c *Checkout) Tracks(ctx context.Context, path string) bool {
	_, err := c.text(ctx, "cat-file", "-e", "HEAD:"+path)
	return err == nil
}
