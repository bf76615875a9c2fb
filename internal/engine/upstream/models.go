package upstream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/imagebump/imagebump/internal/clock"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/memo"
	"github.com/imagebump/imagebump/internal/retry"
)

// DefaultModelURL is the Hugging Face Hub.
const DefaultModelURL = "https://huggingface.co"

// A Hub reads the configs of models. It is safe for concurrent use.
type Hub struct {
	base    *url.URL
	token   string
	client  *http.Client
	cache   cache
	answers memo.Map[string, []string]
}

// NewHub sends no request yet. The token may be empty, and so may the folder for the cache.
func NewHub(base, token, cacheDir string, log *slog.Logger, clock clock.Clock) (*Hub, error) {
	u, err := url.Parse(cmp.Or(base, DefaultModelURL))
	if err != nil || u.Host == "" || u.User != nil || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the model URL is not usable; write it as https://host[/path] without credentials, or as off")
	}
	const mostRedirects = 5
	return &Hub{base: u, token: token, cache: cacheOf(cacheDir, "models", u.String()), client: &http.Client{
		Transport: &retry.Transport{
			Base: http.DefaultTransport, Timeout: 10 * time.Second, LimitWait: time.Second, MaxWait: 10 * time.Second, Secrets: []string{token}, Log: log, Clock: clock,
		},
		CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
			if next.URL.Host != u.Host || next.URL.Scheme != u.Scheme { // Go would keep it for a subdomain or another port.
				next.Header.Del("Authorization")
			}
			if len(earlier) > mostRedirects {
				return http.ErrUseLastResponse
			}
			return nil
		},
	}}, nil
}

// Architectures implements lint.Models.
func (h *Hub) Architectures(ctx context.Context, model, revision string) ([]string, error) {
	address := h.base.JoinPath(model, "resolve", url.PathEscape(cmp.Or(revision, "main")), "config.json").String()
	return h.answers.Get(ctx, address, func() ([]string, error) {
		key := checksum(address, nil)
		if known, _ := h.cache.get("", key); len(known) > 0 {
			return strings.Fields(string(known)), nil
		}
		names, err := h.read(ctx, address)
		if err != nil {
			return nil, fmt.Errorf("the config of %s could not be read: %w", model, err)
		}
		h.cache.put("", key, []byte(strings.Join(names, " ")))
		return names, nil
	})
}

var isArchitecture = regexp.MustCompile(`^\w{1,100}$`).MatchString

func (h *Hub) read(ctx context.Context, address string) ([]string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	if h.token != "" {
		request.Header.Set("Authorization", "Bearer "+h.token)
	}
	response, err := h.client.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
	case http.StatusUnauthorized, http.StatusForbidden:
		return nil, errors.New("the model is gated or private; set HF_TOKEN to a token that may read it")
	default:
		return nil, fmt.Errorf("the hub answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	var config struct{ Architectures []string }
	data, err := io.ReadAll(response.Body)
	if err == nil { // Python writes these two, which JSON does not have.
		err = json.NewDecoder(strings.NewReader(strings.NewReplacer("Infinity", "0", "NaN", "0").Replace(string(data)))).Decode(&config)
	}
	if names := lists.Where(config.Architectures, isArchitecture); err == nil && len(names) > 0 {
		return names, nil
	}
	return nil, cmp.Or(err, errors.New("it names no architecture"))
}
