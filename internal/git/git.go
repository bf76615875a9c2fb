// Package git runs the git program's plumbing. It only ever reads a user's
// checkout; commits are made in a scratch repository of its own.
package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/imagebump/imagebump/internal/secret"
)

// A Repo is a repository on disk.
type Repo struct {
	dir    string
	prefix string   // Of the folder that holds the recipes, within each tree.
	config []string // Keys and values in turn. They travel in the environment, where no process list shows them.
	token  string

	// stranger is set for somebody else's repository, which must get none of the
	// user's credentials: no config, helper or .netrc of theirs applies.
	stranger bool

	objects objectReader
}

// A call is one run of git.
type call struct {
	args  []string
	stdin []byte
	env   []string
}

// longestCall ends a transfer that hangs where git's own limits do not apply.
const longestCall = 15 * time.Minute

// A hook or a wrapper may have set these for another repository.
var inherited = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR", "GIT_NAMESPACE",
	"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_PREFIX", "GIT_SHALLOW_FILE",
}

func (r *Repo) environment() []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(inherited, name) || r.stranger && (strings.HasPrefix(name, "GIT_CONFIG") || strings.HasSuffix(name, "ASKPASS") || strings.HasSuffix(name, "_TOKEN"))
	})
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	if r.stranger {
		count, env = 0, append(env, "HOME="+os.DevNull, "XDG_CONFIG_HOME="+os.DevNull, "NETRC="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES="+filepath.Dir(r.dir))
	}
	for pair := range slices.Chunk(r.config, 2) {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, pair[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, pair[1]))
		count++
	}
	return append(env, "GIT_CONFIG_COUNT="+strconv.Itoa(count), "GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0", "LC_ALL=C")
}

func (r *Repo) command(ctx context.Context, c call) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", c.args...)
	cmd.Dir, cmd.Env = r.dir, append(r.environment(), c.env...)
	if c.stdin != nil {
		cmd.Stdin = bytes.NewReader(c.stdin)
	}
	cmd.WaitDelay = 300 * time.Millisecond // A helper may outlive git, and hold its pipes.
	return cmd
}

// do returns git's output, also when git fails.
func (r *Repo) do(ctx context.Context, c call) ([]byte, error) {
	bounded, cancel := context.WithTimeout(ctx, longestCall)
	defer cancel()
	cmd := r.command(bounded, c)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := wholeOutput(bounded, cmd)
	switch {
	case err == nil:
		return out, nil
	case ctx.Err() != nil:
		return out, ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return out, errors.New("the git program is not on the PATH; install it")
	}
	said := strings.Join(strings.Fields(secret.Mask(stderr.String(), r.token)), " ")
	return out, fmt.Errorf("git %s: %s", c.args[0], cmp.Or(said, err.Error()))
}

// wholeOutput reads to the end. [exec.Cmd.Output] stops after WaitDelay, and on a busy machine that cuts an answer short.
func wholeOutput(ctx context.Context, cmd *exec.Cmd) ([]byte, error) {
	stdout, err := cmd.StdoutPipe()
	if err := cmp.Or(err, cmd.Start()); err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { _ = stdout.Close() }) // That ends the read.
	defer stop()
	out, readErr := io.ReadAll(stdout)
	waitErr := cmd.Wait()
	if errors.Is(waitErr, exec.ErrWaitDelay) { // Only its last words are missing.
		waitErr = nil
	}
	return out, cmp.Or(waitErr, readErr)
}

// text runs git for an answer of one line or a few.
func (r *Repo) text(ctx context.Context, args ...string) (string, error) {
	out, err := r.do(ctx, call{args: args})
	return strings.TrimSpace(string(out)), err
}

// records splits the output of a command that was given -z.
func records(out []byte) []string {
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })
}

// Prefix is the way from the root to the working folder: empty, or ending in a slash.
func (r *Repo) Prefix() string { return r.prefix }

// initBare makes dir a bare repository, as gitrepository-layout describes one. What it has fetched before stays.
func initBare(dir, config string) error {
	return errors.Join(
		os.MkdirAll(filepath.Join(dir, "objects", "info"), 0o700),
		os.MkdirAll(filepath.Join(dir, "refs"), 0o700),
		os.WriteFile(filepath.Join(dir, "HEAD"), []byte("ref: refs/heads/upstream\n"), 0o600),
		os.WriteFile(filepath.Join(dir, "config"), []byte("[core]\nrepositoryformatversion = 1\nbare = true\n"+config), 0o600),
	)
}
