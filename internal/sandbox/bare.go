package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A bare is the repository behind the GitHub. Its refs are all loose files, so
// that looking at them starts no process.
type bare struct{ dir string }

// Files are contents by path.
type Files map[string]string

// Deleted is the content that removes a file in a commit.
const Deleted = "\x00deleted"

// ReadFiles reads a whole folder.
func ReadFiles(fsys fs.FS) (Files, error) {
	files := Files{}
	return files, fs.WalkDir(fsys, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(fsys, path)
		files[path] = string(data)
		return err
	})
}

func (b bare) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = b.dir
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "GIT_") })
	cmd.Env = append(cmd.Env, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_DEFAULT_REF_FORMAT=files")
	return cmd
}

func (b bare) git(stdin string, args ...string) (string, error) {
	cmd := b.command(context.Background(), args...)
	cmd.Stdin = strings.NewReader(stdin)
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("git %s: %w: %s", args[0], err, exit.Stderr)
	}
	return string(out), err
}

func (b bare) create() error {
	const config = "[core]\nbare = true\nfsync = none\n[receive]\nautogc = false\nhideRefs = refs/pull\n[fastimport]\nunpackLimit = 0\n" +
		"[http]\nreceivepack = true\n[uploadpack]\nallowFilter = true\nallowAnySHA1InWant = true\n"
	return errors.Join(
		os.MkdirAll(filepath.Join(b.dir, "objects"), 0o700),
		os.MkdirAll(filepath.Join(b.dir, "refs", "heads"), 0o700),
		os.WriteFile(filepath.Join(b.dir, "HEAD"), []byte("ref: refs/heads/"+Main+"\n"), 0o600),
		os.WriteFile(filepath.Join(b.dir, "config"), []byte(config), 0o600),
	)
}

// ref returns "" for one that does not exist.
func (b bare) ref(name string) string {
	hash, _ := os.ReadFile(filepath.Join(b.dir, "refs", name))
	return strings.TrimSpace(string(hash))
}

func (b bare) setRef(name, hash string) error {
	path, staged := filepath.Join(b.dir, "refs", name), filepath.Join(b.dir, "staged-ref")
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(staged, []byte(hash+"\n"), 0o600), os.Rename(staged, path))
}

// commit makes a person's commit on a ref, and returns its hash.
func (b bare) commit(ref, parent, message string, when time.Time, files Files) (string, error) {
	var stream strings.Builder
	fmt.Fprintf(&stream, "commit refs/%s\ncommitter Maintainer <maintainer@example.invalid> %d +0000\ndata %d\n%s\n", ref, when.Unix(), len(message), message)
	if parent != "" {
		fmt.Fprintf(&stream, "from %s\n", parent)
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if files[path] == Deleted {
			fmt.Fprintf(&stream, "D %s\n", path)
			continue
		}
		fmt.Fprintf(&stream, "M 100644 inline %s\ndata %d\n%s\n", path, len(files[path]), files[path])
	}
	_, err := b.git(stream.String(), "fast-import", "--quiet", "--force")
	return b.ref(ref), err
}

// A merge is the files that a head would change in a base.
type merge struct {
	files Files
	// A conflict of two appended tails is resolved by keeping both, as the
	// maintainers' script does. Any other leaves the merge stuck.
	conflicts, stuck bool
}

func (b bare) forkOf(base, head string) (string, error) {
	fork, err := b.git("", "merge-base", base, head)
	return strings.TrimSpace(fork), err
}

func (b bare) merge(base, fork, head string) (merge, error) {
	m := merge{files: Files{}}
	changed, err := b.git("", "diff-tree", "-r", "-z", "--name-only", fork, head)
	for _, path := range strings.FieldsFunc(changed, func(r rune) bool { return r == 0 }) {
		versions := b.versions(path, base, fork, head)
		switch ours, old, theirs := versions[0], versions[1], versions[2]; {
		case ours == old || ours == theirs:
			m.files[path] = theirs
		case strings.HasPrefix(ours, old) && strings.HasPrefix(theirs, old):
			m.files[path], m.conflicts = ours+theirs[len(old):], true
		default:
			var clean bool
			if m.files[path], clean = b.mergeFile(versions); !clean {
				m.conflicts, m.stuck = true, true
			}
		}
	}
	return m, err
}

// versions returns a file as each commit has it. Where it is absent, it is empty.
func (b bare) versions(path string, commits ...string) (contents []string) {
	out, _ := b.git(strings.Join(commits, ":"+path+"\n")+":"+path+"\n", "cat-file", "--batch=%(objectsize)")
	for range commits {
		header, rest, _ := strings.Cut(out, "\n")
		size, _ := strconv.Atoi(header)
		contents, out = append(contents, rest[:size]), strings.TrimPrefix(rest[size:], "\n")
	}
	return contents
}

func (b bare) mergeFile(versions []string) (string, bool) {
	names := []string{"ours", "old", "theirs"}
	for i, name := range names {
		if os.WriteFile(filepath.Join(b.dir, name), []byte(versions[i]), 0o600) != nil {
			return "", false
		}
	}
	merged, err := b.git("", append([]string{"merge-file", "--stdout"}, names...)...)
	return merged, err == nil
}
