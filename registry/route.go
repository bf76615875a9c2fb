package registry

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/imagebump/imagebump/internal/clock"
	"github.com/imagebump/imagebump/internal/memo"
)

// A route holds go-containerregistry to the configured base URL, of which it would
// guess the scheme and drop the path. It also bounds and paces the requests.
type route struct {
	base  *url.URL
	next  http.RoundTripper
	slots chan struct{}
	clock clock.Clock

	probe     sync.Once
	isProject bool // The base's path comes after /v2/, as Harbor has it, and not before.

	pings memo.Map[string, ping] // By URL.

	pacing  sync.Mutex
	lastECR time.Time
}

// project returns the base's path if that is a part of each repository's name, and else "".
func (r *route) project(ctx context.Context) string {
	r.probe.Do(func() { r.isProject = r.base.Path != "" && !r.hasAPIAt(ctx, r.base.Path) })
	if !r.isProject {
		return ""
	}
	return strings.TrimPrefix(strings.TrimPrefix(r.base.Path, "/v2/"), "/")
}

// hasAPIAt asks whether a registry answers below a path. Harbor's web page answers anywhere.
func (r *route) hasAPIAt(ctx context.Context, prefix string) bool {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, r.base.Scheme+"://"+r.base.Host+prefix+"/v2/", nil)
	if err != nil || strings.HasPrefix(prefix, "/v2/") {
		return false
	}
	resp, err := r.next.RoundTrip(req)
	if err != nil {
		return true // The look-up that follows says what is wrong.
	}
	defer resp.Body.Close()
	return resp.StatusCode != http.StatusNotFound && !strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html")
}

var errOtherScheme = errors.New("not the configured scheme")

func (r *route) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	if req.URL.Host == r.base.Host {
		if req.URL.Scheme != r.base.Scheme {
			return nil, errOtherScheme
		}
		if strings.HasPrefix(req.URL.Path, "/v2/") && r.project(req.Context()) == "" {
			req.URL.Path = r.base.Path + req.URL.Path
		}
	}
	query := req.URL.Query()
	if last, _ := req.Context().Value(listAfter{}).(string); last != "" && strings.HasSuffix(req.URL.Path, "/tags/list") && !query.Has("last") {
		query.Set("last", last)
		req.URL.RawQuery = query.Encode()
	}
	if strings.HasSuffix(req.URL.Path, "/v2/") && req.Header.Get("Authorization") == "" {
		return r.pingOnce(req)
	}
	return r.send(req)
}

// A ping is a registry's answer to /v2/, which says how to sign in.
type ping struct {
	status int
	header http.Header
}

// pingOnce asks a host once, where the library would ask for each repository.
func (r *route) pingOnce(req *http.Request) (*http.Response, error) {
	answer, err := r.pings.Get(req.Context(), req.URL.String(), func() (ping, error) {
		resp, err := r.send(req)
		if err != nil {
			return ping{}, err
		}
		return ping{status: resp.StatusCode, header: resp.Header}, resp.Body.Close()
	})
	if err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: answer.status, Header: answer.header.Clone(), Body: http.NoBody, Request: req}, nil
}

func (r *route) send(req *http.Request) (*http.Response, error) {
	if err := r.pace(req); err != nil {
		return nil, err
	}

	r.slots <- struct{}{}
	defer func() { <-r.slots }()
	resp, err := r.next.RoundTrip(req)
	if err != nil {
		return nil, networkError{err}
	}
	return resp, nil
}

// pace keeps to public ECR's one request a second.
func (r *route) pace(req *http.Request) error {
	if req.URL.Host != "public.ecr.aws" {
		return nil
	}
	r.pacing.Lock()
	defer r.pacing.Unlock()
	err := r.clock.Sleep(req.Context(), max(r.lastECR.Add(time.Second).Sub(r.clock.Now()), 0))
	r.lastECR = r.clock.Now()
	return err
}

// A networkError lets explain find the real cause in a failed ping, which also
// reports the attempt with the other scheme.
type networkError struct{ error }

func (e networkError) Unwrap() error { return e.error }
