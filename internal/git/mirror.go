package git

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/imagebump/imagebump/internal/clock"
	"github.com/imagebump/imagebump/internal/retry"
	"github.com/imagebump/imagebump/internal/secret"
)

// A Mirror reads somebody else's repository: in place if it is a folder, and else through
// a bare copy. One kind of copy has all commits and no files; the other has files on demand.
type Mirror struct {
	recent recentObjects
	Repo
	url   string // Empty for a folder.
	clock clock.Clock

	fetching                sync.Mutex
	measured                time.Time // Its size, by the one fetch that runs.
	has                     sync.Map  // The hashes of its objects.
	failure                 error     // Once a fetch has failed, nothing more is asked of the server.
	commits, folders, blobs queue
}

// The limits on a source.
const (
	longestSilence = 30 * time.Second // As for GitHub's API.
	longestFetch   = 3 * time.Minute
	largestMirror  = 512 << 20
)

// ErrSilent means that a server has stopped answering.
var ErrSilent = errors.New("it did not answer in time")

// passing matches git's words for a fault of the server or the network.
var passing = regexp.MustCompile(`error: (408|429|5\d\d)|RPC failed|early EOF|Empty reply|reset by peer|transfer closed|bytes (of|remaining|missing)|hung up|unexpected disconnect`)

// refusal matches its words for a server that is out of reach, throttles us or wants a password.
var refusal = regexp.MustCompile(`unable to access|remote error|could not read Username|Authentication failed|error: 40[13]`)

// A Remote is where somebody else's repository is, and the token for it, if it may have one.
type Remote struct{ URL, Token string }

func (r Remote) config() []string {
	if r.Token == "" {
		return slices.Clone(strangerConfig)
	}
	// Git would take the header along to wherever it is sent on.
	return append(slices.Clone(strangerConfig), "http.followRedirects", "false", "http."+r.URL+".extraheader", "Authorization: Basic "+secret.GitBasic(r.Token))
}

// IsOutage reports whether an error is the server's, and says nothing of our copy.
func IsOutage(err error) bool {
	return err != nil && (errors.Is(err, ErrSilent) || passing.MatchString(err.Error()) || refusal.MatchString(err.Error()))
}

// patiently repeats a transfer as we would a request to GitHub. One that fell silent has had its time.
func patiently(ctx context.Context, clock clock.Clock, transfer func() error) error {
	for attempt := 1; ; attempt++ {
		err := transfer()
		if err == nil || attempt == retry.Attempts || !passing.MatchString(err.Error()) {
			return err
		}
		if err := clock.Sleep(ctx, retry.Backoff(attempt)); err != nil {
			return err
		}
	}
}

// strangerConfig has nothing that could run a program or send a credential.
var strangerConfig = []string{
	"safe.directory", "*", "safe.bareRepository", "all", "core.hooksPath", os.DevNull, "core.fsmonitor", "false",
	"credential.helper", "", "gc.auto", "0", "maintenance.auto", "false", "protocol.version", "2",
	"http.lowSpeedLimit", "1", "http.lowSpeedTime", "60",
}

// RemoteTags returns the commit of each tag of a repository.
func RemoteTags(ctx context.Context, from Remote, clock clock.Clock) (map[string]string, error) {
	nowhere := &Repo{dir: string(filepath.Separator), config: from.config(), token: from.Token, stranger: true}
	var out string
	err := patiently(ctx, clock, func() (err error) {
		bounded, cancel := context.WithTimeout(ctx, longestSilence)
		defer cancel()
		if out, err = nowhere.text(bounded, "ls-remote", "--tags", "--", from.URL); bounded.Err() != nil {
			return cmp.Or(ctx.Err(), ErrSilent)
		}
		return err
	})
	tags := map[string]string{}
	for line := range strings.Lines(out) {
		if hash, name, found := strings.Cut(strings.TrimSpace(line), "\trefs/tags/"); found {
			tags[strings.TrimSuffix(name, "^{}")] = hash // The commit follows its annotated tag.
		}
	}
	return tags, err
}

// OpenFolder reads a repository on disk, and never writes to it.
func OpenFolder(dir string) *Mirror {
	// Only a fetch of ours may use the network: git would fetch missing objects one by one.
	return &Mirror{Repo: Repo{dir: dir, config: append(slices.Clone(strangerConfig), "protocol.allow", "never"), stranger: true}}
}

// OpenHistory brings a copy in dir up to date with the commits of a repository's main branch and tags.
func OpenHistory(ctx context.Context, dir string, from Remote, clock clock.Clock) (*Mirror, error) {
	m, err := openCopy(dir, from, clock)
	if err != nil {
		return nil, err
	}
	refs := []string{"+HEAD:refs/heads/upstream", "+refs/heads/main*:refs/heads/main*", "+refs/tags/v*:refs/tags/v*"}
	return m, m.fetch(ctx, refs, "--filter=tree:0")
}

// OpenFiles opens a copy in dir that fetches what [Mirror.Files] asks for, and no history.
func OpenFiles(ctx context.Context, dir string, from Remote, clock clock.Clock) (*Mirror, error) {
	m, err := openCopy(dir, from, clock)
	if err != nil {
		return nil, err
	}
	m.config = append(m.config, "fetch.negotiationAlgorithm", "noop") // As git does when it fetches missing objects itself.
	return m, m.listObjects(ctx)
}

func openCopy(dir string, from Remote, clock clock.Clock) (*Mirror, error) {
	m := OpenFolder(dir)
	m.url, m.token, m.clock = from.URL, from.Token, clock
	m.config = append(from.config(), "protocol.allow", "never")
	if !m.packsAreWhole() {
		if err := os.RemoveAll(dir); err != nil {
			return nil, err
		}
	}
	return m, initBare(dir, "[remote \"origin\"]\npromisor = true\n")
}

// Commit returns the one that a hash or a ref names, or "" if the history lacks it.
func (m *Mirror) Commit(ctx context.Context, revision string) string {
	commit, err := m.object(ctx, revision+"^{commit}")
	if err != nil {
		return ""
	}
	return commit.hash
}

// CommitOn returns the last commit of the main branch before a day ended, or "".
func (m *Mirror) CommitOn(ctx context.Context, day time.Time) (string, error) {
	branch := "HEAD"
	if m.Commit(ctx, "refs/heads/main") != "" {
		branch = "refs/heads/main"
	}
	// Not log, which would look for a mailmap in a tree that the copy lacks.
	out, err := m.text(ctx, "rev-list", "-1", "--first-parent", "--timestamp", "--before="+day.AddDate(0, 0, 1).Format(time.RFC3339), branch, "--")
	seconds, commit, _ := strings.Cut(out, " ")
	if at, _ := strconv.ParseInt(seconds, 10, 64); day.Sub(time.Unix(at, 0)) > 3*24*time.Hour { // This copy ends before that day.
		return "", err
	}
	return commit, err
}

// Contains reports whether a commit descends from another.
func (m *Mirror) Contains(ctx context.Context, commit, ancestor string) (bool, error) {
	beyond, err := m.text(ctx, "rev-list", "-1", ancestor, "^"+commit, "--")
	return beyond == "", err
}
