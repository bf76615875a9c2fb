// Package github is the part of GitHub's REST API that the bot uses, with
// GitHub's manners: lists are paged, writes are paced, and a write that failed
// is repeated only after a look at whether it happened.
package github

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/imagebump/imagebump/internal/clock"
	"github.com/imagebump/imagebump/internal/retry"
)

// A Client speaks to one repository. Its writes must not be concurrent.
type Client struct {
	DefaultBranch string
	MayPush       *bool // Nil where GitHub does not say.

	*connection
	*Threads
	*Actions
}

// Threads are the pull requests and the issues, with their comments and labels.
type Threads struct{ *connection }

// Actions are the workflow runs, with their checks, logs and artifacts.
type Actions struct {
	*connection
	JobsOnly bool // The token may not read check runs, so that other apps' are out of sight.
}

type connection struct {
	api         *github.Client
	http        *http.Client
	owner, name string
	writes      []time.Time
	clock       clock.Clock
	log         *slog.Logger
}

// Options say how GitHub is reached.
type Options struct {
	API   *url.URL
	Log   *slog.Logger
	Clock clock.Clock
}

// transport retries and obeys GitHub's rate limits.
func (o Options) transport(token string) http.RoundTripper {
	return &retry.Transport{
		Base:         http.DefaultTransport,
		Timeout:      30 * time.Second,
		LimitWait:    time.Minute,
		MaxWait:      15 * time.Minute,
		StopsAtLimit: true,
		Secrets:      []string{token},
		Log:          o.Log,
		Clock:        o.Clock,
	}
}

// BaseURL checks the API's URL, which is otherwise used exactly as given.
func BaseURL(apiURL string) (*url.URL, error) {
	base, err := url.Parse(strings.TrimSuffix(apiURL, "/") + "/")
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" || base.User != nil {
		return nil, errors.New("GITHUB_API_URL is not usable; write it as https://host[/path], without credentials")
	}
	return base, nil
}

// Connect reads the repository, which proves the token.
func Connect(ctx context.Context, options Options, repository, token string) (*Client, error) {
	base := options.API
	c := &connection{clock: options.Clock, log: options.Log, http: &http.Client{
		Transport: authorizer{base, token, options.transport(token)},
		CheckRedirect: func(req *http.Request, via []*http.Request) error { // A renamed repository redirects.
			if req.URL.Host != base.Host || via[0].Method != http.MethodGet || len(via) > 3 {
				return http.ErrUseLastResponse
			}
			return nil
		},
	}}
	c.api = github.NewClient(c.http)
	c.api.BaseURL, c.api.UserAgent = base, "imagebump"
	c.owner, c.name, _ = strings.Cut(repository, "/")
	var repo repositoryJSON
	if _, err := c.do(ctx, http.MethodGet, "", nil, &repo); err != nil {
		return nil, explain("reading "+repository, err)
	}
	if owner, name, ok := strings.Cut(repo.FullName, "/"); ok && !strings.EqualFold(repo.FullName, repository) {
		c.owner, c.name = owner, name
	}
	return &Client{
		connection: c, Threads: &Threads{connection: c}, Actions: &Actions{connection: c},
		DefaultBranch: repo.DefaultBranch, MayPush: repo.Permissions.Push,
	}, nil
}

// An authorizer gives the token to the API's host and to no other.
type authorizer struct {
	base  *url.URL
	token string
	next  http.RoundTripper
}

func (a authorizer) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Host == a.base.Host && req.URL.Scheme == a.base.Scheme {
		req = req.Clone(req.Context())
		req.Header.Set("Authorization", "Bearer "+a.token)
	}
	resp, err := a.next.RoundTrip(req)
	if err == nil { // go-github would refuse the next request itself, where we wait for the reset.
		resp.Header.Del("X-Ratelimit-Reset")
	}
	return resp, err
}

// An Error is GitHub's refusal, or the failure to reach it.
type Error struct {
	Status int // 0 without an answer.
	text   string
}

func (e *Error) Error() string { return e.text }

// Status returns the HTTP status behind an error, or 0.
func Status(err error) int {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Status
	}
	return 0
}

// IsRefusal reports whether GitHub would answer the next write in the same way.
func IsRefusal(err error) bool {
	return slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests}, Status(err))
}

func explain(what string, err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	_, primary := errors.AsType[*github.RateLimitError](err)
	_, secondary := errors.AsType[*github.AbuseRateLimitError](err)
	answer, answered := errors.AsType[*github.ErrorResponse](err)
	switch {
	case primary || secondary || errors.Is(err, retry.ErrLimited) || answered && retry.IsLimit(answer.Response):
		return &Error{http.StatusTooManyRequests, what + ": GitHub's rate limit did not lift in time; run again later"}
	case !answered:
		if transport, ok := errors.AsType[*url.Error](err); ok {
			err = transport.Err
		}
		return &Error{0, fmt.Sprintf("%s: %v; check the network and GITHUB_API_URL", what, err)}
	}
	status, said := answer.Response.StatusCode, answer.Message
	for _, detail := range answer.Errors {
		said += ": " + detail.Message
	}
	cure := "run again later"
	switch status {
	case http.StatusUnauthorized:
		cure = "the token was refused, so check GITHUB_TOKEN"
	case http.StatusForbidden:
		cure = "the token needs write access to contents, pull requests and issues, and read access to checks and actions"
	case http.StatusNotFound:
		cure = "check --repo or GITHUB_REPOSITORY, and that the token may see the repository"
	case http.StatusUnprocessableEntity:
		cure = "check `pull-request` and `sweep` in the config"
	}
	return &Error{status, fmt.Sprintf("%s: GitHub answered %d (%.200s); %s", what, status, said, cure)}
}

const (
	pageSize = 100
	maxPages = 1000
)

// all reads every page. It takes only the number from a "next" link, never its host.
func all[T any](what string, read func(page int) ([]T, *github.Response, error)) ([]T, error) {
	var items []T
	for page := 1; page <= maxPages; page++ {
		more, resp, err := read(page)
		if err != nil {
			return nil, explain(what, err)
		}
		if more == nil {
			return nil, doubtful(what)
		}
		items = append(items, more...)
		if len(more) == 0 || !hasNext(resp) {
			return items, nil
		}
	}
	return nil, &Error{text: fmt.Sprintf("%s: the list goes beyond the limit of %d pages; check GITHUB_API_URL", what, maxPages)}
}

// list reads a whole list that is a bare array.
func list[T any](ctx context.Context, c *connection, what, path string) ([]T, error) {
	return all(what, func(page int) (items []T, resp *github.Response, err error) {
		resp, err = c.do(ctx, http.MethodGet, pageOf(path, page), nil, &items)
		return items, resp, err
	})
}

func hasNext(resp *github.Response) bool {
	return strings.Contains(resp.Header.Get("Link"), `rel="next"`)
}

func pageOf(path string, page int) string {
	separator := "?"
	if strings.Contains(path, "?") {
		separator = "&"
	}
	return fmt.Sprintf("%s%spage=%d&per_page=%d", path, separator, page, pageSize)
}

// doubtful is the error for a 200 that lacks what every true answer has.
func doubtful(what string) error {
	return &Error{text: what + ": GitHub's answer is empty or incomplete; run again later"}
}

// do sends a request below the repository's path. Answers are read into types of
// our own, since go-github's fail on fields that we never need.
func (c *connection) do(ctx context.Context, method, path string, body, answer any) (*github.Response, error) {
	req, err := c.api.NewRequest(method, strings.TrimSuffix(fmt.Sprintf("repos/%s/%s/%s", c.owner, c.name, path), "/"), body)
	if err != nil {
		return nil, err
	}
	return c.api.Do(ctx, req, answer)
}

// write makes one write. GitHub can carry it out and still answer 5xx, so before
// another attempt happened is asked whether there is need.
func (c *connection) write(ctx context.Context, what string, send func() error, happened func() (bool, error)) error {
	for attempt := 1; ; attempt++ {
		if err := c.Pace(ctx); err != nil {
			return err
		}
		err := explain(what, send())
		c.writes = append(c.writes, c.clock.Now())
		if status := Status(err); err == nil || ctx.Err() != nil || status > 0 && status < http.StatusInternalServerError {
			return err
		}
		if err := c.clock.Sleep(ctx, retry.Backoff(attempt)); err != nil {
			return err
		}
		switch done, lookErr := happened(); {
		case done && lookErr == nil:
			return nil
		case lookErr != nil || attempt == retry.Attempts:
			return err
		}
	}
}

// Pace waits until a write is due. Calling it before a last look keeps the look fresh.
func (c *connection) Pace(ctx context.Context) error {
	return c.clock.Sleep(ctx, max(c.pause(c.clock.Now()), 0))
}

// pause keeps a second between writes, and at most 500 in an hour.
func (c *connection) pause(now time.Time) time.Duration {
	const perHour = 500
	var wait time.Duration
	if n := len(c.writes); n > 0 {
		wait = c.writes[n-1].Add(time.Second).Sub(now)
	}
	if n := len(c.writes); n >= perHour {
		wait = max(wait, c.writes[n-perHour].Add(time.Hour).Sub(now))
	}
	return wait
}

// IsLasting recognises a thing that is gone, or that the token may not read.
func IsLasting(err error) bool {
	return slices.Contains([]int{http.StatusForbidden, http.StatusNotFound, http.StatusGone}, Status(err))
}
