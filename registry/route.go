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
