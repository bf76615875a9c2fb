package sandbox

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net/http"
	"strconv"
	"strings"
)

// ServeGit serves the bare repositories below root through git's own HTTP
// backend, which speaks protocol v2 and takes filters as GitHub does.
func ServeGit(root string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { bare{root}.serve(w, r, r.URL.Path) })
}

// serve answers for a path below the folder.
func (b bare) serve(w http.ResponseWriter, r *http.Request, path string) {
	body, err := io.ReadAll(r.Body) // CGI needs a length, and git sends large bodies in chunks.
	if err != nil {
		return
	}
	// A push that has arrived is carried out, whether or not its client waits.
	cmd := b.command(context.WithoutCancel(r.Context()), "-c", "uploadpack.allowFilter=true", "-c", "uploadpack.allowAnySHA1InWant=true", "http-backend")
	cmd.Stdin = bytes.NewReader(body)
	cmd.Env = append(cmd.Env, "GIT_PROJECT_ROOT="+b.dir, "GIT_HTTP_EXPORT_ALL=1", "PATH_INFO="+path,
		"REQUEST_METHOD="+r.Method, "QUERY_STRING="+r.URL.RawQuery, "CONTENT_LENGTH="+strconv.Itoa(len(body)),
		"CONTENT_TYPE="+r.Header.Get("Content-Type"), "HTTP_CONTENT_ENCODING="+r.Header.Get("Content-Encoding"),
		"GIT_PROTOCOL="+r.Header.Get("Git-Protocol"))
	out, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		http.Error(w, "git did not start", http.StatusInternalServerError)
		return
	}
	defer func() { _ = cmd.Wait() }() // A shallow fetch hangs up early, which git calls a failure.
	content, status := bufio.NewReader(out), http.StatusOK
	for line, _ := content.ReadString('\n'); strings.TrimSpace(line) != ""; line, _ = content.ReadString('\n') {
		if name, value, _ := strings.Cut(strings.TrimSpace(line), ": "); name == "Status" {
			status, _ = strconv.Atoi(value[:3])
		} else {
			w.Header().Set(name, value)
		}
	}
	w.WriteHeader(status)
	_, _ = io.Copy(flushing{w}, content) // The pipe ends with git.
}

// flushing passes git's progress on at once, and goes on when the client has gone.
type flushing struct{ w http.ResponseWriter }

func (f flushing) Write(data []byte) (int, error) {
	_, _ = f.w.Write(data)
	_ = http.NewResponseController(f.w).Flush()
	return len(data), nil
}
