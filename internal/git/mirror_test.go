package git

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/imagebump/imagebump/internal/sandbox"
)

func TestManyFilesAreFetchedByFolderIfTheServerLets(t *testing.T) {
	root, files := t.TempDir(), sandbox.Files{}
	for i := range 600 {
		files[fmt.Sprint("src/", i, ".py")] = fmt.Sprint("x = ", i)
	}
	commits, err := sandbox.Publish(root, "o/r", sandbox.Version{At: time.Now(), Files: files})
	if err != nil {
		t.Fatal(err)
	}
	for servesFolders, wantedSingly := range map[bool]int64{true: 1, false: 601} { // The one is the commit.
		var singly atomic.Int64
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			switch isFetch := bytes.Contains(body, []byte("command=fetch")); {
			case r.Header.Get("Content-Encoding") == "gzip": // Only a long list is packed.
				singly.Add(600)
			case isFetch && bytes.Contains(body, []byte("filter blob:none")):
				singly.Store(max(singly.Load(), 1))
			case isFetch && !servesFolders:
				http.NotFound(w, r)
				return
			}
			sandbox.ServeGit(root).ServeHTTP(w, r)
		}))
		defer server.Close()

		m, err := OpenFiles(t.Context(), filepath.Join(t.TempDir(), "git"), Remote{URL: server.URL + "/o/r"}, sandbox.NewClock(time.Now()))
		if err != nil {
			t.Fatal(err)
		}
		defer m.Close()
		selection, err := m.Files(t.Context(), commits[0], []string{"src"}, func(string) bool { return true })
		read, _ := m.Read(t.Context(), selection)
		if err != nil || string(read["src/599.py"]) != "x = 599" || singly.Load() != wantedSingly {
			t.Errorf("with folders %v: %d files, %d objects by their hashes, %v", servesFolders, len(read), singly.Load(), err)
		}
	}
}
