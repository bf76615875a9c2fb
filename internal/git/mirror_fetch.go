package git

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha1"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/imagebump/imagebump/internal/secret"
)

// A pulse takes git's progress as a sign of life, and keeps its last words.
type pulse struct {
	beat func()
	last []byte
}

func (p *pulse) Write(data []byte) (int, error) {
	p.beat()
	p.last = append(p.last[max(len(p.last)-200, 0):], data...)
	return len(data), nil
}

func (m *Mirror) fetch(ctx context.Context, wanted []string, options ...string) error {
	return patiently(ctx, m.clock, func() error { return m.fetchOnce(ctx, wanted, options) })
}

// fetchOnce ends when git falls silent, or when the copy outgrows its limit.
func (m *Mirror) fetchOnce(ctx context.Context, wanted, options []string) error {
	bounded, cancel := context.WithTimeout(ctx, longestFetch)
	defer cancel()
	watchdog := time.AfterFunc(longestSilence, cancel)
	defer watchdog.Stop()
	var tooLarge atomic.Bool
	progress := &pulse{beat: func() {
		watchdog.Reset(longestSilence)
		if time.Since(m.measured) < time.Second/10 { // That visits every pack, and git beats often.
			return
		}
		if m.measured = time.Now(); m.size() > largestMirror {
			tooLarge.Store(true)
			cancel()
		}
	}}
	settings := []string{"-c", "remote.origin.url=" + m.url, "-c", "protocol.allow=user"}
	fetch := []string{"fetch", "--progress", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"}
	cmd := m.command(bounded, call{
		args:  slices.Concat(settings, fetch, options, []string{"--stdin", "origin"}),
		stdin: []byte(strings.Join(wanted, "\n") + "\n"), env: []string{"GIT_PROGRESS_DELAY=0"},
	})
	cmd.Stderr = progress
	switch err := cmd.Run(); {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return nil
	case tooLarge.Load():
		return errors.New("it sends more than the limit of 512 MiB")
	case bounded.Err() != nil:
		return cmp.Or(ctx.Err(), ErrSilent)
	}
	lines := strings.FieldsFunc(string(progress.last), func(r rune) bool { return r == '\n' || r == '\r' })
	return fmt.Errorf("git fetch: %s", secret.Mask(strings.Join(lines[max(len(lines)-2, 0):], " "), m.token))
}

func (m *Mirror) size() (total int64) {
	packs, _ := os.ReadDir(filepath.Join(m.dir, "objects", "pack")) // There may be none yet.
	for _, pack := range packs {
		if info, err := pack.Info(); err == nil {
			total += info.Size()
		}
	}
	return total
}

// packsAreWhole checks the sum with which each pack and index ends. Git does not,
// and can spend minutes on a damaged one before it fails.
func (m *Mirror) packsAreWhole() bool {
	folder := filepath.Join(m.dir, "objects", "pack")
	packs, _ := filepath.Glob(filepath.Join(folder, "pack-*.pack")) // The pattern is well formed.
	return !slices.ContainsFunc(packs, func(pack string) bool {
		return !endsInItsSum(pack) || !endsInItsSum(strings.TrimSuffix(pack, ".pack")+".idx")
	})
}

func endsInItsSum(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return false
	}
	sum := sha1.New()
	_, copyErr := io.CopyN(sum, file, info.Size()-sha1.Size)
	stated, readErr := io.ReadAll(file)
	return copyErr == nil && readErr == nil && bytes.Equal(stated, sum.Sum(nil))
}
