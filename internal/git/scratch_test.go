package git

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/imagebump/imagebump/internal/clock"
)

func gitIn(t *testing.T, dir string) func(args ...string) string {
	return func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), "git", append([]string{"-c", "user.name=a", "-c", "user.email=a@example.invalid"}, args...)...)
		cmd.Dir = dir
		out, err := cmd.Output()
		must(t, err)
		return string(out)
	}
}

// pushTopic changes one file of origin's main, and pushes that as the branch topic.
func pushTopic(t *testing.T, dir, name, content string) {
	checkout, err := OpenCheckout(t.Context(), dir)
	must(t, err)
	s, err := NewScratch(t.Context(), checkout, "", clock.OrSystem(nil))
	must(t, err)
	defer s.Close()
	must(t, s.Fetch(t.Context(), "refs/heads/main"))
	base, err := s.Resolve(t.Context(), "main")
	must(t, err)
	commit, err := s.Commit(t.Context(), Draft{Parent: base, From: base, Files: map[string][]byte{name: []byte(content)}, Message: "Second"})
	must(t, err)
	must(t, s.Push(t.Context(), "topic", commit.Hash, ""))
}

func TestACommitReachesThePushURLWithItsNamesAndModes(t *testing.T) {
	const name, content = "a \"b\"\\\n镜像/run.sh", "no final newline\x00"
	for hash, setPushURL := range map[string]string{
		"sha1":   "remote.origin.pushurl=DIR/pushed",
		"sha256": "url.DIR/pushed.pushInsteadOf=DIR/origin",
	} {
		t.Run(hash, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			git := gitIn(t, dir)
			git("init", "--object-format="+hash, "--initial-branch=main", "origin")
			must(t, os.Mkdir(filepath.Join(dir, "origin", filepath.Dir(name)), 0o700))
			must(t, os.WriteFile(filepath.Join(dir, "origin", name), []byte("old"), 0o700))
			git("-C", "origin", "add", ".")
			git("-C", "origin", "commit", "-m", "First")
			git("clone", "--bare", "origin", "pushed")
			git("clone", "--config", strings.ReplaceAll(setPushURL, "DIR", dir), dir+"/origin", "checkout")

			pushTopic(t, filepath.Join(dir, "checkout"), name, content)

			if got := git("-C", "pushed", "ls-tree", "-rz", "topic"); !strings.HasPrefix(got, "100755") || !strings.HasSuffix(got, "\t"+name+"\x00") || strings.Count(got, "blob") != 1 {
				t.Errorf("the tree is %q", got)
			}
			if got := git("-C", "pushed", "cat-file", "blob", "topic:"+name); got != content {
				t.Errorf("the file has %q", got)
			}
		})
	}
}

func TestACommitTellsNamesApartByCaseWhateverTheUserHasSet(t *testing.T) {
	dir := t.TempDir()
	git := gitIn(t, dir)
	git("init", "--initial-branch=main", "origin")
	must(t, os.WriteFile(filepath.Join(dir, "origin", "content"), []byte("old"), 0o600))
	blob := strings.TrimSpace(git("-C", "origin", "hash-object", "-w", "content"))
	for _, name := range []string{"Run.sh", "run.sh"} { // The disk may not hold both.
		git("-C", "origin", "-c", "core.ignoreCase=false", "update-index", "--add", "--cacheinfo", "100644,"+blob+","+name)
	}
	git("-C", "origin", "commit", "-m", "First")
	git("clone", "--no-checkout", "origin", "checkout")
	global := filepath.Join(dir, ".gitconfig")
	must(t, os.WriteFile(global, []byte("[core]\nignoreCase = true\n"), 0o600))
	t.Setenv("HOME", dir)
	t.Setenv("GIT_CONFIG_GLOBAL", global)

	pushTopic(t, filepath.Join(dir, "checkout"), "run.sh", "new")

	if got := git("-C", "origin", "diff-tree", "--name-only", "main", "topic"); got != "run.sh\n" {
		t.Errorf("the commit changes %q", got)
	}
}
