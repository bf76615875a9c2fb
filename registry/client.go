// Package registry says what exists: the tags of an image repository, and the
// digest, platforms and push time of each.
//
// Names come from the registry API. For Docker Hub, facts come from the Hub
// API, because a manifest GET counts as a pull; manifests are read only when
// the Hub is off, failing or silent on a field. Repositories are named as in
// "vllm/vllm-openai" or "ghcr.io/owner/image".
package registry

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/imagebump/imagebump/internal/clock"
	"github.com/imagebump/imagebump/internal/memo"
	"github.com/imagebump/imagebump/internal/retry"
)

// ErrNotFound means that the registry answered, and has no such image. Any
// other error means that nothing is known.
var ErrNotFound = errors.New("not in the registry")

// An Image is what one tag holds.
type Image struct {
	Tag       string
	Digest    string    // Of the index, when there is one.
	Pushed    time.Time // Zero when nobody says.
	Platforms []Platform
}

// A Platform is one runnable image of a tag.
type Platform struct {
	OS, Arch string
	Digest   string
}

// Options configure a Client. The zero value talks to Docker Hub anonymously.
type Options struct {
	HubURL          string // Base URL of the Hub API, or "off".
	RegistryURL     string // Base URL of Docker Hub's registry, or of a mirror.
	Username, Token string // For Docker Hub; other registries use the Docker keychain.
	// Timeout bounds one attempt at one request. The default is 10 seconds.
	Timeout time.Duration
	Log     *slog.Logger
	Clock   Clock // For waiting between attempts; the machine's when nil.
}

// A Clock has Now() time.Time and Sleep(context.Context, time.Duration) error.
type Clock = clock.Clock

// parallelism bounds the requests in flight to one host.
const parallelism = 12

// A Client remembers every answer, failures too, so that each look-up is made
// once; a call that was cancelled leaves no trace. Make a new one for each run. It is safe for concurrent use.
type Client struct {
	options     Options
	registryURL *url.URL
	route       *route
	puller      *remote.Puller
	hub         *hub // Nil when off.

	listings  memo.Map[string, Listing]
	manifests memo.Map[tagKey, Image]
	heads     memo.Map[tagKey, string]
}

type tagKey struct{ repository, tag string }

// New makes a Client. It sends no request.
func New(options Options) (*Client, error) {
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	base := http.DefaultTransport
	if plain, ok := base.(*http.Transport); ok { // A program may have wrapped it.
		plain = plain.Clone()
		plain.MaxIdleConnsPerHost, base = parallelism, plain
	}
	transport := &retry.Transport{
		Base:      base,
		Timeout:   cmp.Or(options.Timeout, 10*time.Second),
		LimitWait: time.Second,
		MaxWait:   65 * time.Second, // The Hub's limit is by the minute.
		Secrets:   []string{options.Token},
		Log:       options.Log,
		Clock:     clock.OrSystem(options.Clock),
	}
	c := &Client{options: options}
	var err error
	if c.registryURL, err = baseURL("registry", cmp.Or(options.RegistryURL, "https://index.docker.io")); err != nil {
		return nil, err
	}
	if options.HubURL != "off" {
		hubURL, err := baseURL("Hub API", cmp.Or(options.HubURL, "https://hub.docker.com"))
		if err != nil {
			return nil, err
		}
		c.hub = newHub(hubURL, options, transport)
	}
	c.puller, err = c.newPuller(transport)
	return c, err
}

func baseURL(of, raw string) (*url.URL, error) {
	u, err := url.Parse(raw)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.User != nil {
		return nil, fmt.Errorf("the %s URL is not usable; write it as https://host[:port], without credentials", of)
	}
	u.Path = strings.TrimSuffix(strings.TrimSuffix(u.Path, "/"), "/v2")
	return u, nil
}

// onDockerHub follows Docker's rule: a first part with a dot or a port, or
// "localhost", names another registry.
func onDockerHub(repository string) bool {
	host, _, found := strings.Cut(repository, "/")
	return !found || !strings.ContainsAny(host, ".:") && host != "localhost"
}

// hubPath adds the namespace of Docker's official images.
func hubPath(repository string) string {
	if !strings.Contains(repository, "/") {
		return "library/" + repository
	}
	return repository
}
