package registry

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/imagebump/imagebump/internal/memo"
)

// A hub is a client of the Docker Hub API.
type hub struct {
	base    *url.URL
	options Options
	client  *http.Client
	slots   chan struct{}

	signIn  memo.Map[struct{}, string]
	tags    memo.Map[tagKey, Image]
	indexes hubIndexes
}

func newHub(base *url.URL, options Options, transport http.RoundTripper) *hub {
	stayOnHost := func(req *http.Request, via []*http.Request) error {
		if req.URL.Host != base.Host || req.URL.Scheme != base.Scheme || len(via) > 5 {
			return http.ErrUseLastResponse
		}
		return nil
	}
	return &hub{
		base:    base,
		options: options,
		client:  &http.Client{Transport: transport, CheckRedirect: stayOnHost},
		slots:   make(chan struct{}, parallelism),
	}
}

type hubTag struct {
	Name    string    `json:"name"`
	Digest  string    `json:"digest"`
	Pushed  time.Time `json:"tag_last_pushed"`
	Updated time.Time `json:"last_updated"`
	Images  []struct {
		OS     string `json:"os"`
		Arch   string `json:"architecture"`
		Digest string `json:"digest"`
	} `json:"images"`
}

func (t hubTag) image() Image {
	image := Image{Tag: t.Name, Digest: validDigest(t.Digest), Pushed: cmp.Or(t.Pushed, t.Updated).UTC()}
	for _, i := range t.Images {
		if runnable(i.OS, i.Arch) {
			image.Platforms = append(image.Platforms, Platform{cmp.Or(i.OS, "linux"), i.Arch, validDigest(i.Digest)})
		}
	}
	return image
}

// validDigest treats anything else as silence, since digests end up in files.
func validDigest(digest string) string {
	if hex, ok := strings.CutPrefix(digest, "sha256:"); !ok || len(hex) != 64 || strings.Trim(hex, "0123456789abcdef") != "" {
		return ""
	}
	return digest
}

func (h *hub) tagsURL(repository string) *url.URL {
	namespace, name, _ := strings.Cut(hubPath(repository), "/")
	return h.base.JoinPath("v2", "namespaces", namespace, "repositories", name, "tags")
}

func (h *hub) describe(ctx context.Context, repository, tag string) (Image, error) {
	index := h.indexes.loaded(repository)
	if image, ok := index.images[tag]; ok {
		return image, nil
	}
	if index.err != nil {
		return Image{}, index.err
	}
	return h.tags.Get(ctx, tagKey{repository, tag}, func() (Image, error) {
		found, err := hubGet[hubTag](ctx, h, h.tagsURL(repository).JoinPath(tag))
		found.Name = tag
		return found.image(), err
	})
}

func hubGet[T hubTag | hubPage](ctx context.Context, h *hub, u *url.URL) (answer T, err error) {
	token, err := h.signIn.Get(ctx, struct{}{}, func() (string, error) { return h.accessToken(ctx) })
	if err != nil {
		return answer, err
	}
	body, err := h.send(ctx, http.MethodGet, u, token, nil)
	if err != nil {
		return answer, err
	}
	if err := json.Unmarshal(body, &answer); err != nil {
		return answer, fmt.Errorf("the Hub API's answer is unreadable: %w", err)
	}
	return answer, nil
}

func (h *hub) accessToken(ctx context.Context) (string, error) {
	if h.options.Token == "" {
		return "", nil
	}
	credentials, err := json.Marshal(map[string]string{"identifier": h.options.Username, "secret": h.options.Token})
	if err != nil {
		return "", err
	}
	var answer struct {
		Token string `json:"access_token"`
	}
	body, err := h.send(ctx, http.MethodPost, h.base.JoinPath("v2", "auth", "token"), "", credentials)
	if err == nil {
		err = json.Unmarshal(body, &answer)
	}
	if err != nil { // The tags are public, so this costs only the higher limits.
		h.options.Log.Warn("signing in to the Hub API failed, so it is read anonymously; check DOCKERHUB_USERNAME and DOCKERHUB_TOKEN", "error", err)
	}
	return answer.Token, ctx.Err()
}

var errForbidden = errors.New("the Hub API answered 403 Forbidden")

func (h *hub) send(ctx context.Context, method string, u *url.URL, token string, body []byte) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, u.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", "imagebump")
	req.Header.Set("Content-Type", "application/json")
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	h.slots <- struct{}{}
	defer func() { <-h.slots }()
	resp, err := h.client.Do(req)
	if err != nil {
		return nil, fmt.Errorf("the Hub API failed: %w", errors.Unwrap(err))
	}
	defer resp.Body.Close()
	switch resp.StatusCode {
	case http.StatusOK:
		return io.ReadAll(resp.Body)
	case http.StatusNotFound:
		return nil, ErrNotFound
	case http.StatusForbidden:
		return nil, errForbidden
	}
	return nil, fmt.Errorf("the Hub API answered %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
}
