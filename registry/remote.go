package registry

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/imagebump/imagebump/internal/clock"
)

func (c *Client) newPuller(next http.RoundTripper) (*remote.Puller, error) {
	c.route = &route{base: c.registryURL, next: next, slots: make(chan struct{}, parallelism), clock: clock.OrSystem(c.options.Clock)}
	return remote.NewPuller(
		remote.WithTransport(c.route),
		remote.WithAuthFromKeychain(keychain{c}),
		remote.WithUserAgent("imagebump"),
		remote.WithJobs(parallelism),
		// Our transport retries, and knows Retry-After.
		remote.WithRetryPredicate(func(error) bool { return false }),
		remote.WithRetryStatusCodes(0),
		remote.WithRetryBackoff(remote.Backoff{Steps: 1}),
	)
}

func (c *Client) repository(ctx context.Context, repository string) (name.Repository, error) {
	if !onDockerHub(repository) {
		return name.NewRepository(repository)
	}
	var options []name.Option
	if c.registryURL.Scheme == "http" {
		options = append(options, name.Insecure)
	}
	host, err := name.NewRegistry(c.registryURL.Host, options...)
	if err != nil {
		return name.Repository{}, err
	}
	return host.Repo(c.route.project(ctx), hubPath(repository)), nil
}

// reference names a tag or a digest.
func (c *Client) reference(ctx context.Context, repository, identifier string) (name.Reference, error) {
	repo, err := c.repository(ctx, repository)
	if strings.Contains(identifier, ":") {
		return repo.Digest(identifier), err
	}
	return repo.Tag(identifier), err
}

// keychain prefers the configured Docker Hub account to the Docker keychain.
type keychain struct{ client *Client }

func (k keychain) Resolve(target authn.Resource) (authn.Authenticator, error) {
	if o := k.client.options; o.Token != "" && target.RegistryStr() == k.client.registryURL.Host {
		return &authn.Basic{Username: o.Username, Password: o.Token}, nil
	}
	found, err := authn.DefaultKeychain.Resolve(target)
	if err != nil { // A broken credential helper must not hide public images.
		k.client.options.Log.Warn("the Docker keychain is unreadable, so the registry is read anonymously", "registry", target.RegistryStr(), "error", err)
		return authn.Anonymous, nil
	}
	return found, nil
}

// explain turns the library's error about what was asked of a repository into one for people.
func explain(ctx context.Context, repository, what string, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	answer, ok := errors.AsType[*transport.Error](err)
	if !ok {
		if cause, ok := errors.AsType[networkError](err); ok {
			err = cause
		}
		return fmt.Errorf("%s: %w; check the network and the registry's URL", what, err)
	}
	cure := "try again later"
	switch answer.StatusCode {
	case http.StatusUnauthorized, http.StatusForbidden:
		cure = signIn(repository)
	case http.StatusTooManyRequests:
		cure = "try again later, or for a higher limit " + signIn(repository)
	case http.StatusNotFound:
		cure = "check the repository's name and the registry's URL"
	}
	return fmt.Errorf("%s: the registry answered %d %s; %s", what, answer.StatusCode, http.StatusText(answer.StatusCode), cure)
}

// signIn says how to, at a repository's registry.
func signIn(repository string) string {
	host, _, _ := strings.Cut(repository, "/")
	login := "sign in with `docker login " + host + "`"
	switch {
	case onDockerHub(repository):
		return "set or check DOCKERHUB_USERNAME and DOCKERHUB_TOKEN"
	case host == "ghcr.io":
		return login + ", with a token that has read:packages"
	case host == "nvcr.io":
		return login + ", as $oauthtoken with an NGC API key"
	case host == "public.ecr.aws":
		return login + ", as AWS with the password from `aws ecr-public get-login-password`"
	case strings.Contains(host, ".ecr."):
		return login + ", as AWS with the password from `aws ecr get-login-password`"
	}
	return login
}

// absent reports whether the registry denied having a manifest. A 404 from
// the ping or the token service says nothing about the image.
func absent(err error) bool {
	answer, ok := errors.AsType[*transport.Error](err)
	return ok && answer.StatusCode == http.StatusNotFound && answer.Request != nil &&
		strings.Contains(answer.Request.URL.Path, "/manifests/")
}

// lacksHeader reports whether a HEAD succeeded without the headers that some
// mirrors omit. The library has no type for this error.
func lacksHeader(err error) bool { return strings.Contains(err.Error(), "response did not include") }
