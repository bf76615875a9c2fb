package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/clock"
	"github.com/imagebump/imagebump/internal/retry"
	"github.com/imagebump/imagebump/internal/secret"
)

// A Scratch is a temporary repository with the origin of a checkout. Being
// apart, it has neither the checkout's hooks nor the token that actions/checkout
// leaves in its config.
type Scratch struct {
	Repo
	shallow bool
	clock   clock.Clock
	temp    *TempDir
}

// NewScratch makes an empty one. The token is for origins over HTTP.
func NewScratch(ctx context.Context, checkout *Checkout, token string, clock clock.Clock) (*Scratch, error) {
	way, err := wayToOrigin(ctx, checkout)
	if err != nil {
		return nil, err
	}
	temp, err := NewTempDir()
	if err != nil {
		return nil, err
	}
	s := &Scratch{Repo: Repo{dir: temp.Path, prefix: checkout.prefix, token: token}, shallow: checkout.shallow || way.isPartial, clock: clock, temp: temp}
	s.config = slices.Concat(scratchConfig, way.config, []string{"remote.origin.url", way.fetchURL, "remote.origin.pushurl", way.pushURL})
	for _, origin := range []string{way.fetchURL, way.pushURL} {
		if isHTTP(origin) && token != "" { // An empty value drops the headers and helpers of other configs.
			header := "http." + origin + ".extraheader"
			s.config = append(s.config, "credential.helper", "", header, "", header, "Authorization: Basic "+secret.GitBasic(token))
		}
	}
	err = initBare(s.dir, "[extensions]\nobjectformat = "+checkout.hash+"\n")
	if err == nil && !s.shallow { // Borrowing the checkout's objects makes the fetch small.
		err = os.WriteFile(filepath.Join(s.dir, "objects", "info", "alternates"), []byte(checkout.objectDir+"\n"), 0o600)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

var scratchConfig = []string{
	"safe.bareRepository", "all", "core.hooksPath", os.DevNull, "gc.auto", "0", "maintenance.auto", "false",
	"core.fsync", "none", "push.gpgSign", "false", "push.followTags", "false", "fastimport.unpackLimit", "0",
	"core.ignoreCase", "false", // With it, fast-import would write run.sh over Run.sh.
	"http.followRedirects", "false", // A redirect would take the token along.
	"http.lowSpeedLimit", "1", "http.lowSpeedTime", "60",
}

// A way is what a checkout needs to reach its origin.
type way struct {
	fetchURL, pushURL string
	config            []string
	isPartial         bool // The checkout has too few objects to lend.
}

// wayToOrigin asks the checkout, and not the user's own config: an include may depend on the checkout's place.
func wayToOrigin(ctx context.Context, checkout *Checkout) (w way, err error) {
	if w.fetchURL, err = checkout.Origin(ctx); err != nil {
		return w, err
	}
	w.pushURL = w.fetchURL
	const wanted = `^(core\.sshcommand|ssh\.variant|http\..*|remote\.origin\.(promisor|pushurl)|url\..*\.pushinsteadof)$`
	out, _ := checkout.do(ctx, call{args: []string{"config", "-z", "--get-regexp", wanted}}) // It fails when none is set.
	for _, record := range records(out) {
		switch key, value, _ := strings.Cut(record, "\n"); {
		case key == "remote.origin.promisor":
			w.isPartial = true
		case key == "remote.origin.pushurl" || strings.HasPrefix(key, "url."):
			w.pushURL, err = checkout.originURL(ctx, "--push")
		case !strings.HasSuffix(key, ".extraheader") && !strings.HasSuffix(key, ".followredirects"):
			w.config = append(w.config, key, value)
		}
	}
	return w, err
}

// Close removes the repository.
func (s *Scratch) Close() error {
	s.Repo.Close()
	return s.temp.Remove()
}

// Fetch copies refs of origin, such as refs/heads/topic/*, under the same names.
// One of them must exist: under protocol v2, a shallow fetch of nothing fails.
func (s *Scratch) Fetch(ctx context.Context, refs ...string) error {
	if s.shallow { // Amending a commit needs its parent.
		return s.fetch(ctx, refs, "--depth=2")
	}
	return s.fetch(ctx, refs)
}

// List returns the commits of origin's refs that match a pattern, by name.
func (s *Scratch) List(ctx context.Context, pattern string) (map[string]string, error) {
	args := []string{"ls-remote", "origin", pattern}
	if strings.HasPrefix(pattern, "refs/heads/") { // Or origin would send all refs of its pull requests.
		args = slices.Insert(args, 1, "--heads")
	}
	out, err := s.text(ctx, args...)
	refs := map[string]string{}
	for line := range strings.Lines(out) {
		hash, name, _ := strings.Cut(strings.TrimSpace(line), "\t")
		refs[name] = hash
	}
	return refs, err
}

// FetchHistory is Fetch with all ancestors, as a merge base needs.
func (s *Scratch) FetchHistory(ctx context.Context, refs ...string) error {
	if !s.shallow {
		return s.fetch(ctx, refs)
	}
	const unlimited = "--depth=2147483647" // Unlike --unshallow, it accepts a history that is complete.
	err := s.fetch(ctx, refs, unlimited)
	s.shallow = err != nil
	return err
}

func (s *Scratch) fetch(ctx context.Context, refs []string, flags ...string) (err error) {
	var refspecs strings.Builder
	for _, ref := range refs {
		if !strings.Contains(ref, ":") {
			ref += ":" + ref
		}
		refspecs.WriteString("+" + ref + "\n")
	}
	args := append([]string{"fetch", "--quiet", "--no-tags", "--prune", "--update-head-ok", "--no-write-fetch-head", "--no-recurse-submodules", "--stdin"}, flags...)
	for attempt := 1; attempt < retry.Attempts; attempt++ {
		if _, err = s.do(ctx, call{args: append(args, "origin"), stdin: []byte(refspecs.String())}); err == nil {
			return nil
		}
		if err := s.clock.Sleep(ctx, retry.Backoff(attempt)); err != nil {
			return err
		}
	}
	return fmt.Errorf("%w; check the network, the checkout's origin, and that the token may read contents", err)
}
