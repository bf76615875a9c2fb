// Package sandbox is a registry, a Hub API and a GitHub on loopback, over a real
// bare git repository. They keep state and have the quirks of the real ones, so
// the demo and the tests run the real code against them, without mocks.
package sandbox

import (
	"context"
	"errors"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Service is one of the servers.
type Service string

// The services.
const (
	RegistryAPI Service = "registry"
	HubAPI      Service = "hub"
	GitHubAPI   Service = "github"
	GitServer   Service = "git"
	Source      Service = "source" // The engines' repositories.
	ModelHub    Service = "models"
	LogStore    Service = "logs" // Where job logs and artifacts redirect to.
)

// A Sandbox is all the services, on one clock.
type Sandbox struct {
	Clock    *Clock
	Registry *Registry
	GitHub   *GitHub // Nil until Host is called.

	urls    map[Service]string
	servers []*http.Server
	models  sync.Map

	mu       sync.Mutex
	requests []Request
	faults   map[Service][]*Fault
}

// A Request is an entry of the request log.
type Request struct {
	Service       Service
	Method, Path  string
	Authorization []string
	At            time.Time
	Write         bool
}

// IsWrite reports whether a request changes the repository: a push, or a write
// of the API other than signing in.
func IsWrite(r *http.Request) bool {
	return r.Method != http.MethodGet && (strings.HasPrefix(r.URL.Path, "/repos/") || strings.HasSuffix(r.URL.Path, "/git-receive-pack"))
}

// New starts an empty registry with its Hub API.
func New(now time.Time) (*Sandbox, error) {
	s := &Sandbox{Clock: NewClock(now), Registry: newRegistry(), urls: map[Service]string{}, faults: map[Service][]*Fault{}}
	if err := errors.Join(s.listen(RegistryAPI, s.Registry.registryAPI()), s.listen(HubAPI, s.Registry.hubAPI()), s.listen(ModelHub, s.modelHub())); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Sandbox) listen(service Service, handler http.Handler) error {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests = append(s.requests, Request{service, r.Method, r.URL.Path, r.Header.Values("Authorization"), s.Clock.Now(), IsWrite(r)})
		next := handler
		for _, fault := range slices.Backward(s.faults[service]) {
			next = fault.around(next)
		}
		s.mu.Unlock()
		next.ServeHTTP(w, r)
	})}
	s.urls[service], s.servers = "http://"+listener.Addr().String(), append(s.servers, server)
	go server.Serve(listener) //nolint:errcheck // It ends with Close.
	return nil
}

// Close stops the servers.
func (s *Sandbox) Close() {
	for _, server := range s.servers {
		_ = server.Close() // Nothing is left to do about a listener that will not close.
	}
}

// URL returns a service's base URL.
func (s *Sandbox) URL(service Service) string { return s.urls[service] }

// Env returns the variables that point imagebump at the sandbox.
func (s *Sandbox) Env() map[string]string {
	env := map[string]string{"IMAGEBUMP_REGISTRY_URL": s.URL(RegistryAPI), "IMAGEBUMP_HUB_URL": s.URL(HubAPI), "IMAGEBUMP_SOURCE_URL": "off", "IMAGEBUMP_MODEL_URL": s.URL(ModelHub)}
	if s.GitHub != nil {
		env["GITHUB_API_URL"], env["GITHUB_SERVER_URL"] = s.URL(GitHubAPI), s.URL(GitServer)
		env["GITHUB_REPOSITORY"], env["GITHUB_TOKEN"] = Repository, Token
	}
	return env
}

// Requests returns the log, and starts a new one.
func (s *Sandbox) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	log := s.requests
	s.requests = nil
	return log
}

// A Clock stands still until somebody sleeps on it, which takes no time.
type Clock struct {
	mu  sync.Mutex
	now time.Time
}

// NewClock starts a clock at a time.
func NewClock(now time.Time) *Clock { return &Clock{now: now} }

// Now returns the sandbox's time.
func (c *Clock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.now
}

// Advance moves the time on.
func (c *Clock) Advance(d time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.now = c.now.Add(d)
}

// Sleep is Advance for the code under test.
func (c *Clock) Sleep(ctx context.Context, d time.Duration) error {
	c.Advance(d)
	return ctx.Err()
}
