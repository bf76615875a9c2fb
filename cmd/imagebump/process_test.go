package main

import (
	"bufio"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

// command prepares a process of its own. TestMain has put imagebump on the PATH.
func (w *world) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(w.Context(), "imagebump", args...)
	cmd.Dir, cmd.Env = w.dir, append(os.Environ(), "GITHUB_ACTIONS=")
	for name, value := range w.variables {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

func (w *world) signInAsApp() {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(w, err)
	w.InstallApp(&key.PublicKey)
	w.variables["IMAGEBUMP_APP_KEY"] = string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))
	w.variables["IMAGEBUMP_APP_ID"], w.variables["GITHUB_TOKEN"] = "4242", ""
}

func TestRunSignsInAsAnApp(t *testing.T) {
	t.Parallel()
	w := simpleWorld(t).overHTTP()
	w.signInAsApp()
	contains(t, w.call(1, "run --app-id 1").stderr, "check the App's ID and key")
	w.run(opens)
	w.variables["IMAGEBUMP_APP_KEY"] = "no key"
	contains(t, w.call(2, "run").stderr, "give the PEM file")
}

func TestServe(t *testing.T) {
	slow(t)
	w := newWorld(t, twoImages, recipe("a", "h200", "v0.20.0"), "limits: {opn: 1}")
	w.signInAsApp()
	cmd := w.command("serve", "--schedule", "@every 1s", "--listen", "127.0.0.1:0", "--format", "json")
	stderr, err := cmd.StderrPipe()
	must(t, err)
	must(t, cmd.Start())
	lines := bufio.NewScanner(stderr)
	await := func(parts ...string) (record struct{ URL, Error string }) {
		t.Helper()
		for lines.Scan() {
			if must(t, json.Unmarshal(lines.Bytes(), &record)); strings.Contains(lines.Text(), parts[0]) {
				contains(t, lines.Text(), parts...)
				return record
			}
		}
		t.Fatalf("the log ended without %q", parts[0])
		return record
	}
	url := await(`"listening"`).URL
	health := func() string {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
		must(t, err)
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		must(t, err)
		return string(body)
	}
	await(`"waiting"`, "next_run")
	await(`"run finished"`, `"failed"`, "limits.opn")
	contains(t, health(), `"outcome":"failed"`)

	w.Commit(sandbox.Main, "Mend the config", sandbox.Files{settings: ""})
	await(`"outcome":"ok"`)
	contains(t, health(), `"outcome":"ok"`)
	w.wantFinished(w.pull(1))
	if n := sandboxtest.Count(w.Requests(), "access_tokens"); n < 2 {
		t.Errorf("%d sign-ins, want one for each run", n)
	}

	w.Inject(sandbox.Hang(), sandbox.RegistryAPI)
	await("run skipped")
	must(t, cmd.Process.Signal(syscall.SIGTERM))
	await(`"stopped"`)
	must(t, cmd.Wait())
}

func TestCtrlCLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	for line, service := range map[string]sandbox.Service{"bump vllm latest --local --yes": sandbox.RegistryAPI, "run": sandbox.GitServer} {
		w, temp, asked := simpleWorld(t).overHTTP(), t.TempDir(), make(chan bool, 1)
		w.variables["TMPDIR"] = temp
		w.Inject(sandbox.Fault(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
			asked <- true
			sandbox.Hang()(rw, r, next)
		}).Times(1), service)
		var stderr strings.Builder
		cmd := w.command(strings.Fields(line)...)
		cmd.Stderr = &stderr
		must(t, cmd.Start())
		<-asked
		must(t, cmd.Process.Signal(os.Interrupt))
		_ = cmd.Wait() // The exit code says it.
		same(t, 1, cmd.ProcessState.ExitCode())
		contains(t, stderr.String(), "interrupted")
		same(t, "", w.inCheckout("status", "--porcelain"))
		left, err := filepath.Glob(filepath.Join(temp, "imagebump-*"))
		must(t, err)
		same(t, nil, left)
	}
}

func TestNoTokenIsInGitsArguments(t *testing.T) {
	t.Parallel()
	w, trace := simpleWorld(t).overHTTP(), filepath.Join(t.TempDir(), "trace")
	w.variables["GIT_TRACE"] = trace
	must(t, w.command("run").Run())
	commands := readFile(t, trace)
	contains(t, commands, "git push")
	if strings.Contains(commands, sandbox.Token) || strings.Contains(commands, "Basic") {
		t.Errorf("a credential is in:\n%s", commands)
	}
}

func TestBumpAsks(t *testing.T) {
	t.Parallel()
	for answer, pulls := range map[string]int{"y\n": 1, "YES\r\n": 1, "\n": 0, "no\n": 0, "": 0} {
		w := simpleWorld(t)
		var screen strings.Builder
		terminal := stream{&screen, true, 80}
		e := env{func(name string) string { return w.variables[name] }, strings.NewReader(answer), true, terminal, terminal, w.Clock}
		same(t, 0, execute(t.Context(), e, []string{"bump", "vllm", "latest", "--dir", w.dir}))
		contains(t, screen.String(), "v0.20.0 → v0.21.0", "Go ahead?", "\x1b[")
		same(t, pulls, len(w.Pulls()))

		screen.Reset()
		w.variables["NO_COLOR"] = "1"
		execute(t.Context(), e, []string{"report", "--dir", w.dir})
		same(t, false, strings.Contains(screen.String(), "\x1b"))
	}
}
