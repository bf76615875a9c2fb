// Package retry makes HTTP requests end, in bounded time and memory, in a
// whole answer or a clear error.
package retry

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/imagebump/imagebump/internal/clock"
	"github.com/imagebump/imagebump/internal/secret"
)

// Attempts is how often one request is tried.
const Attempts = 4

const (
	firstBackoff = 150 * time.Millisecond
	maxBody      = 32 << 20
)

// ErrLimited means that a request was not sent, because of a rate limit.
var ErrLimited = errors.New("the rate limit has not lifted")

var errTooLarge = errors.New("the answer is larger than the limit of 32 MiB")

// A Transport retries reads that fail, and any request that a rate limit
// refused. It never repeats a write that may have been carried out.
type Transport struct {
	Base      http.RoundTripper
	Timeout   time.Duration // For one attempt, with its body.
	LimitWait time.Duration // The wait after a rate limit that names none.
	MaxWait   time.Duration // For one request in all. A limit that asks for more is a failure.
	Secrets   []string      // Masked in error bodies, beside the request's own.
	Log       *slog.Logger
	Clock     clock.Clock
	// StopsAtLimit sends nothing more while a limit that it gave up on lasts. Otherwise
	// a request is tried once, since the limit may be of one repository or method.
	StopsAtLimit bool
	// CutAt keeps only the start of a long body. Without it, one beyond 32 MiB is an error.
	CutAt int64

	answered sync.Map // Hosts that have done so at least once.
	silent   sync.Map // Hosts that hang or cannot be reached, with the error that they gave.
	limited  sync.Map // Hosts whose limit was given up on, with its end.
}

// RoundTrip implements http.RoundTripper. The answer's body is already read.
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, timeouts, patience := req.Context(), 0, t.MaxWait
	if end, ok := t.limited.Load(req.URL.Host); ok && t.Clock.Now().Before(end.(time.Time)) {
		if t.StopsAtLimit {
			return nil, ErrLimited
		}
		patience = 0
	}
	for attempt := 1; ; attempt++ {
		if err, ok := t.silent.Load(req.URL.Host); ok {
			return nil, err.(error)
		}
		resp, err := t.attempt(req)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err == nil {
			t.answered.Store(req.URL.Host, true)
		} else if _, wasThere := t.answered.Load(req.URL.Host); !wasThere && isUnreachable(err) {
			t.silent.Store(req.URL.Host, err)
			return nil, err
		}
		if errors.Is(err, context.DeadlineExceeded) {
			err = fmt.Errorf("%s did not answer within %s", req.URL.Host, t.Timeout)
			timeouts++
			if timeouts == 2 { // Do not make every other request wait as long.
				t.silent.Store(req.URL.Host, err)
				return nil, err
			}
		}
		wait, again := t.pause(req, resp, err, attempt)
		patience -= wait
		if !again || attempt == Attempts || patience < 0 {
			if err == nil && IsLimit(resp) {
				t.limited.Store(req.URL.Host, t.Clock.Now().Add(wait))
			}
			return resp, err
		}
		if wait > 5*time.Second {
			t.Log.Warn("waiting for a rate limit", "host", req.URL.Host, "for", wait.Round(time.Second))
		}
		if err := t.Clock.Sleep(ctx, wait); err != nil {
			return nil, err
		}
	}
}

// isUnreachable recognises a machine without a network: no name resolves, or no connection is made.
func isUnreachable(err error) bool {
	failed, isNetworks := errors.AsType[*net.OpError](err)
	return isNetworks && (failed.Op == "dial" || failed.Op == "proxyconnect") && !failed.Timeout()
}

// Backoff is the wait after the given failed attempt.
func Backoff(attempt int) time.Duration { return firstBackoff << (attempt - 1) }

func (t *Transport) pause(req *http.Request, resp *http.Response, err error, attempt int) (time.Duration, bool) {
	isRead := req.Method == http.MethodGet || req.Method == http.MethodHead
	if err != nil {
		return Backoff(attempt), isRead && !errors.Is(err, errTooLarge)
	}
	wait, named := askedWait(resp.Header, t.Clock.Now())
	if IsLimit(resp) {
		if !named {
			wait = t.LimitWait
		}
		return max(wait, Backoff(attempt)), true
	}
	return max(wait, Backoff(attempt)), isRead && resp.StatusCode >= http.StatusInternalServerError
}

// IsLimit reports whether an answer is a rate limit's. It knows GitHub's 403s
// too, which only a header or the text gives away.
func IsLimit(resp *http.Response) bool {
	if resp.StatusCode != http.StatusForbidden {
		return resp.StatusCode == http.StatusTooManyRequests
	}
	body, _ := io.ReadAll(resp.Body) // It is in memory.
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp.Header.Get("Retry-After") != "" || resp.Header.Get("X-Ratelimit-Remaining") == "0" ||
		bytes.Contains(bytes.ToLower(body), []byte("rate limit"))
}

// askedWait reads Retry-After as seconds, a Unix time or a date, and failing
// that the time at which an exhausted limit resets.
func askedWait(header http.Header, now time.Time) (time.Duration, bool) {
	value := header.Get("Retry-After")
	if value == "" && header.Get("X-Ratelimit-Remaining") == "0" {
		value = header.Get("X-Ratelimit-Reset")
	}
	if date, err := http.ParseTime(value); err == nil {
		return date.Sub(now), true
	}
	number, err := strconv.ParseInt(value, 10, 40)
	const smallestUnixTime = 1e9
	if number >= smallestUnixTime {
		return time.Unix(number, 0).Sub(now), true
	}
	return time.Duration(number) * time.Second, err == nil
}

func (t *Transport) attempt(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(req.Context(), t.Timeout)
	defer cancel()
	sent := req.Clone(ctx)
	if req.GetBody != nil {
		var err error
		if sent.Body, err = req.GetBody(); err != nil {
			return nil, err
		}
	}
	resp, err := t.Base.RoundTrip(sent)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	t.Log.Debug("request", "method", req.Method, "url", req.URL.Host+req.URL.Path, "status", resp.StatusCode)
	body, err := io.ReadAll(io.LimitReader(resp.Body, cmp.Or(t.CutAt, maxBody+1)))
	switch {
	case err != nil:
		return nil, fmt.Errorf("the answer was cut short: %w", err)
	case len(body) > maxBody && t.CutAt == 0:
		return nil, errTooLarge
	case resp.StatusCode >= http.StatusBadRequest: // Libraries quote these bodies in errors.
		secrets := append(secret.OfHeader(req.Header.Get("Authorization")), t.Secrets...)
		body = []byte(secret.Mask(string(body), secrets...))
	}
	resp.Body, resp.Request = io.NopCloser(bytes.NewReader(body)), req
	return resp, nil
}

// Download fetches the start of a file that needs no token, such as one at a signed URL.
// The caller closes the body.
func Download(req *http.Request, cutAt int64, log *slog.Logger, clock clock.Clock) (*http.Response, error) {
	client := http.Client{Transport: &Transport{
		Base: http.DefaultTransport, Timeout: 2 * time.Minute, LimitWait: time.Second, MaxWait: time.Minute,
		CutAt: cutAt, Secrets: []string{req.URL.RawQuery}, Log: log, Clock: clock,
	}}
	return client.Do(req)
}
