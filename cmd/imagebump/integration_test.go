//go:build integration && unix

package main

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

const (
	user, password = "tester", "made-up-password"
	passwordHash   = "$2b$04$cEmkk.s4bqRR8CnqAoaOdOrdpaxoGU1VdgA8v6yLyhcSoTpDt6E9W"
)

func freeAddress(t *testing.T) string {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// startServer runs a server until the test ends, and waits until it listens.
func startServer(t *testing.T, cmd *exec.Cmd, address string) {
	var log bytes.Buffer
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &log, &log, time.Second
	if err := cmd.Start(); err != nil {
		t.Fatalf("%v; .ci/run installs it", err)
	}
	t.Cleanup(func() {
		if _ = cmd.Wait(); t.Failed() { // The test's context has killed it.
			t.Logf("%s", log.Bytes()[max(log.Len()-4000, 0):])
		}
	})
	for range 600 {
		if conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address); err == nil {
			must(t, conn.Close())
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
	t.Fatalf("%s does not listen", cmd.Path)
}

// push uploads a real image, or for several architectures an index, and returns its digest.
func push(t *testing.T, reference string, daysAgo int, architectures ...string) string {
	var pushed interface {
		remote.Taggable
		Digest() (v1.Hash, error)
	}
	var index v1.ImageIndex = empty.Index
	for _, arch := range architectures {
		image, err := random.Image(64, 1)
		must(t, err)
		config, err := image.ConfigFile()
		must(t, err)
		config.OS, config.Architecture, config.Created = "linux", arch, v1.Time{Time: sandboxtest.Today.AddDate(0, 0, -daysAgo)}
		image, err = mutate.ConfigFile(image, config)
		must(t, err)
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: config.Platform()}})
		if pushed = image; len(architectures) > 1 {
			pushed = index
		}
	}
	tag, err := name.NewTag(reference)
	must(t, err)
	must(t, remote.Push(tag, pushed, remote.WithContext(t.Context()), remote.WithAuth(&authn.Basic{Username: user, Password: password})))
	digest, err := pushed.Digest()
	must(t, err)
	return digest.String()
}

func TestIntegrationWithDockerRegistry(t *testing.T) {
	dir, address := t.TempDir(), freeAddress(t)
	writeFiles(t, dir, sandbox.Files{
		"htpasswd":    user + ":" + passwordHash + "\n",
		"config.json": fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, address, base64.StdEncoding.EncodeToString([]byte(user+":"+password))),
		"config.yml": fmt.Sprintf("version: 0.1\nstorage: {filesystem: {rootdirectory: %q}}\nhttp: {addr: %q}\nauth: {htpasswd: {realm: test, path: %q}}\n",
			filepath.Join(dir, "data"), address, filepath.Join(dir, "htpasswd")),
	})
	startServer(t, exec.CommandContext(t.Context(), "docker-registry", "serve", filepath.Join(dir, "config.yml")), address)
	hub := address + "/" + vllm + ":"
	push(t, hub+"v0.20.0", 60, "amd64", "arm64")
	multiArch, singleArch := push(t, hub+"v0.21.0", 30, "amd64", "arm64"), push(t, hub+"v0.22.0", 10, "amd64")
	push(t, hub+nightly(1), 1, "amd64")
	push(t, hub+nightly(2), 9, "amd64", "arm64")
	push(t, address+"/nvidia/trt:1.3.0rc23", 5, "amd64")

	w := newWorld(t, "", recipe("a", "h200", "v0.20.0")+recipe("b", "gb200", "v0.20.0")+recipe("c", "b200", nightly(2)), "")
	w.variables["IMAGEBUMP_HUB_URL"], w.variables["IMAGEBUMP_REGISTRY_URL"] = "off", "http://"+address
	contains(t, w.call(1, "report").stderr, "401 Unauthorized; set or check DOCKERHUB_USERNAME")

	w.variables["DOCKERHUB_USERNAME"], w.variables["DOCKERHUB_TOKEN"] = user, password
	found := w.call(0, "report").Recipes
	same(t, []string{vllm + ":v0.22.0", singleArch, vllm + ":v0.21.0", multiArch, vllm + ":" + nightly(1)},
		[]string{found[0].Target, found[0].Digest, found[1].Target, found[1].Digest, found[2].Target})
	contains(t, w.call(2, "bump vllm v0.22.0 b --yes").stderr, "no linux/arm64 image", "would do: v0.21.0")
	same(t, []string{"b open requested"}, w.call(0, "bump vllm v0.21.0 b --yes").actions())
	contains(t, w.pull(1).Body, multiArch)

	// Another registry, in enroot's spelling, with the Docker keychain.
	t.Setenv("DOCKER_CONFIG", dir)
	w.variables = map[string]string{"IMAGEBUMP_SOURCE_URL": "off", "IMAGEBUMP_HUB_URL": "off", "IMAGEBUMP_REGISTRY_URL": w.URL(sandbox.RegistryAPI)}
	writeFiles(t, w.dir, sandbox.Files{
		master:   "t: {image: '" + address + "#nvidia/trt:1.3.0rc9', runner: b200}\n",
		settings: "images: [{repository: '" + address + "/nvidia/trt', name: TRT}]",
	})
	w.call(0, "bump trt latest --local --yes")
	contains(t, readFile(t, w.dir, master), address+"#nvidia/trt:1.3.0rc23")

	// The same as a mirror with a password, and through a cache in front of it, which has pulled nothing yet.
	cache := freeAddress(t)
	writeFiles(t, dir, sandbox.Files{"cache.yml": fmt.Sprintf("version: 0.1\nstorage: {filesystem: {rootdirectory: %q}}\nhttp: {addr: %q}\nproxy: {remoteurl: %q}\n",
		filepath.Join(dir, "cache"), cache, "http://"+openCopy(t, address))})
	startServer(t, exec.CommandContext(t.Context(), "docker-registry", "serve", filepath.Join(dir, "cache.yml")), cache)
	writeFiles(t, w.dir, sandbox.Files{
		master:   fmt.Sprintf("a: {image: '%s/%s:v0.20.0', runner: gb200}\nb: {image: '%s/%[2]s:v0.20.0', runner: h200}\n", address, vllm, cache),
		settings: fmt.Sprintf("images: [{repository: '%s/%s', engine: vllm}, {repository: '%s/%[2]s', engine: vllm, upstream: '%[1]s/%[2]s'}]", address, vllm, cache),
	})
	found = w.call(0, "report").Recipes
	same(t, []string{hub + "v0.21.0", cache + "/" + vllm + ":v0.22.0", singleArch}, []string{found[0].Target, found[1].Target, found[1].Digest})
}

// openCopy returns an address that signs in to a registry, since docker-registry as a cache knows only token services.
func openCopy(t *testing.T, address string) string {
	server := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL.Scheme, r.Out.URL.Host = "http", address
		r.Out.SetBasicAuth(user, password)
	}})
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// startGitea returns its URL and a token. It refuses to run as root.
func startGitea(t *testing.T) (url, token string) {
	dir, err := os.MkdirTemp("", "imagebump-gitea-") // The test's own folder is closed to other users.
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	address := freeAddress(t)
	host, port, _ := strings.Cut(address, ":")
	writeFiles(t, dir, sandbox.Files{"app.ini": fmt.Sprintf(`WORK_PATH = %s
[server]
HTTP_ADDR = %s
HTTP_PORT = %s
ROOT_URL = http://%s/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
`, dir, host, port, address)})
	var attributes syscall.SysProcAttr
	if os.Getuid() == 0 {
		const nobody = 65534
		attributes.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		must(t, cmp.Or(os.Chown(dir, nobody, nobody), os.Chown(filepath.Join(dir, "app.ini"), nobody, nobody)))
	}
	gitea := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), "gitea", append([]string{"--config", filepath.Join(dir, "app.ini")}, args...)...)
		cmd.Dir, cmd.SysProcAttr, cmd.Env = dir, &attributes, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "USER=gitea"}
		return cmd
	}
	for _, line := range []string{
		"migrate",
		"admin user create --username " + user + " --password " + password + " --email tester@example.invalid --must-change-password=false",
		"admin user generate-access-token --username " + user + " --scopes all --raw",
	} {
		out, err := gitea(strings.Fields(line)...).Output()
		if token = strings.TrimSpace(string(out)); err != nil {
			t.Fatalf("gitea %s: %v: %s; .ci/run installs it", line, err, out)
		}
	}
	startServer(t, gitea("web"), address)
	return "http://" + address, token
}

func TestIntegrationWithGitea(t *testing.T) {
	url, token := startGitea(t)
	api := func(method, path, body string) string {
		t.Helper()
		request, err := http.NewRequestWithContext(t.Context(), method, url+"/api/v1"+path, strings.NewReader(body))
		must(t, err)
		request.Header = http.Header{"Authorization": {"token " + token}, "Content-Type": {"application/json"}}
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		defer response.Body.Close()
		answer, err := io.ReadAll(response.Body)
		if must(t, err); response.StatusCode >= http.StatusMultipleChoices {
			t.Fatalf("%s %s: %s: %s", method, path, response.Status, answer)
		}
		return string(answer)
	}
	for i, flag := range thinClones {
		name := fmt.Sprint("recipes", i)
		repo, origin := "/repos/"+user+"/"+name, url+"/"+user+"/"+name+".git"
		api(http.MethodPost, "/user/repos", `{"name": "`+name+`", "private": true, "default_branch": "main"}`)
		api(http.MethodPost, repo+"/labels", `{"name": "`+sandbox.SweepLabel+`", "color": "#ededed"}`)

		r := newRunner(simpleWorld(t))
		signedIn := strings.Replace(origin, "//", "//"+user+":"+token+"@", 1)
		r.inCheckout("push", "--quiet", signedIn, sandbox.Main)
		r.cloneThinly(flag, signedIn)
		r.inCheckout("remote", "set-url", "origin", origin)
		r.variables["GITHUB_API_URL"], r.variables["GITHUB_SERVER_URL"], r.variables["GITHUB_REPOSITORY"] = url+"/api/v1", url, ""
		for strings.Contains(api(http.MethodGet, repo, ""), `"empty":true`) { // Gitea takes a push in a moment later.
			time.Sleep(100 * time.Millisecond)
		}
		run := func(opened string) string {
			log, outputs, _ := r.run(map[string]string{"command": "run", "token": token})
			if outputs["opened"] != opened {
				t.Fatal(log)
			}
			return log
		}
		run("1")

		var pull struct {
			URL    string `json:"html_url"`
			Labels []struct{ Name string }
			Head   struct{ SHA string }
		}
		must(t, json.Unmarshal([]byte(api(http.MethodGet, repo+"/pulls/1", "")), &pull))
		same(t, "[{"+sandbox.SweepLabel+"}]", fmt.Sprint(pull.Labels))
		same(t, oldEntry+"\n- config-keys:\n    - a\n  description:\n    - \"Update vLLM image from v0.20.0 to v0.21.0\"\n  pr-link: "+pull.URL+"\n",
			api(http.MethodGet, repo+"/raw/"+changelog+"?ref="+pull.Head.SHA, ""))

		refs := r.inCheckout("ls-remote", signedIn)
		r.variables["GITHUB_API_URL"] = readOnlyProxy(t, url) + "/api/v1"
		contains(t, run("0"), "state cannot be read")
		same(t, refs, r.inCheckout("ls-remote", signedIn))
	}
}

// readOnlyProxy fails the test on a write.
func readOnlyProxy(t *testing.T, to string) string {
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		same(t, http.MethodGet, r.In.Method)
		r.Out.URL.Scheme, r.Out.URL.Host, _ = strings.Cut(to, "://")
	}})
	t.Cleanup(proxy.Close)
	return proxy.URL
}
