package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

// killAt sends SIGKILL to a run, and to the git that it has started, just before
// or after its nth write. It reports whether the run got that far.
func (w *world) killAt(n int64, after bool) bool {
	cmd := w.command("run")
	cmd.Env, cmd.SysProcAttr = append(cmd.Env, "TEST_NOW="+w.Clock.Now().Format(time.RFC3339)), &syscall.SysProcAttr{Setpgid: true}
	started := make(chan struct{})
	var writes atomic.Int64
	defer w.Inject(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if !sandbox.IsWrite(r) || writes.Add(1) != n {
			next.ServeHTTP(rw, r)
			return
		}
		if after {
			next.ServeHTTP(httptest.NewRecorder(), r)
		}
		<-started
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // The count below shows whether it worked.
		panic(http.ErrAbortHandler)
	}, sandbox.GitHubAPI, sandbox.GitServer)()
	must(w, cmd.Start())
	close(started)
	_ = cmd.Wait() // The signal says it.
	same(w, writes.Load() >= n, cmd.ProcessState.Sys().(syscall.WaitStatus).Signaled())
	return writes.Load() >= n
}

func TestAKilledRunsFolderIsRemovedByTheNext(t *testing.T) {
	t.Parallel()
	w, temp := simpleWorld(t).overHTTP(), t.TempDir()
	w.variables["TMPDIR"] = temp
	left := func() int {
		folders, err := filepath.Glob(filepath.Join(temp, "imagebump-*"))
		must(t, err)
		return len(folders)
	}
	w.killAt(1, false)
	same(t, 1, left())
	must(t, w.command("run").Run())
	same(t, 0, left())
}

// manyFiles has a recipe with enough companions for a kill to land between two renames.
func manyFiles(t *testing.T) *world {
	files := sandbox.Files{master: recipe("b", "b200", "v0.20.0") + recipe("a", "h200", "v0.20.0") + "  additional-settings:\n", changelog: oldEntry}
	for i := range 300 {
		files[master] += fmt.Sprintf("  - CONFIG_FILE=recipes/%03d.yaml\n", i)
		files[fmt.Sprintf("%s%03d.yaml", multiNode, i)] = "model: {container: " + vllm + ":v0.20.0}\n"
	}
	return worldOf(t, sandboxtest.New(t, twoImages), files)
}

func TestAKilledLocalBumpIsFinishedByTheNext(t *testing.T) {
	slow(t)
	w, line := manyFiles(t), strings.Fields("bump vllm latest a --local --yes")
	staged := func(name string) bool {
		_, err := os.Stat(filepath.Join(w.dir, ".imagebump-staged", name))
		return err == nil
	}
	moments := []func() bool{
		func() bool { return staged("0") },
		func() bool { return staged("journal.json") },
		func() bool { return staged("journal.json") && !staged("0") },
	}
	for attempt, halfDone := 0, 0; halfDone < 2; attempt++ {
		if attempt == 90 {
			t.Fatal("no two kills landed between renames")
		}
		w.inCheckout("reset", "--quiet", "--hard")
		cmd, ended := w.command(line...), make(chan error, 1)
		must(t, cmd.Start())
		go func() { ended <- cmd.Wait() }()
		for len(ended) == 0 {
			if moments[attempt%len(moments)]() {
				_ = cmd.Process.Kill() // It may have ended.
				break
			}
		}
		<-ended
		if changed := strings.Count(w.inCheckout("diff", "--name-only"), "\n"); changed > 0 && changed < 302 {
			halfDone++
		}
		must(t, w.command(line...).Run())
		same(t, 302, strings.Count(w.inCheckout("status", "--porcelain"), "\n"))
		same(t, 2, strings.Count(readFile(t, w.dir, changelog), "config-keys"))
	}

}

func TestTwoLocalBumpsAtOnceLoseNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoImages, recipe("a", "h200", "v0.20.0")+recipe("b", "b200", "v0.20.0"), "")
	var bumps sync.WaitGroup
	for _, key := range []string{"a", "b"} {
		bumps.Go(func() { same(t, 0, w.execute(t.Context(), "bump", "vllm", "latest", key, "--local", "--yes").code) })
	}
	bumps.Wait()
	same(t, []int{2, 3}, []int{strings.Count(readFile(t, w.dir, master), "v0.21.0"), strings.Count(readFile(t, w.dir, changelog), "config-keys")})
}

func TestAKillAtAnyWriteLosesNothing(t *testing.T) {
	slow(t)
	for name, prepare := range procedures {
		for _, after := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " after=", after), func(t *testing.T) {
				t.Parallel()
				for n := int64(1); !t.Failed(); n++ {
					w := simpleWorld(t).overHTTP()
					prepare(w)
					if !w.killAt(n, after) {
						if t.Logf("%d writes", n-1); n == 1 {
							t.Error("there was nothing to kill")
						}
						return
					}
					t.Logf("killed at write %d, then: %q", n, w.call(0, "run").actions())
					w.wantOneFinished()
					w.writesNothing("run")
				}
			})
		}
	}
}
