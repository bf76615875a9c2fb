package job

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

func TestOriginsNameTheirRepository(t *testing.T) {
	for origin, want := range map[string]string{
		"https://github.com/Owner/re.po.git":       "Owner/re.po",
		"https://example.invalid:8443/git/o/r/":    "o/r",
		"git@github.com:o/r.git":                   "o/r",
		"work-alias:o/r":                           "o/r",
		"ssh://git@example.invalid:2222/o/r.git":   "o/r",
		"/srv/git/r.git":                           "",
		"file:///srv/git/r.git":                    "",
		"https://example.invalid/only-a-name.git/": "",
	} {
		if got := append(hostedOrigin.FindStringSubmatch(origin), "", "")[1]; got != want {
			t.Errorf("%s names %q, want %q", origin, got, want)
		}
	}
}

func TestReplaceAllWritesAllOrNone(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for name, c := range map[string]struct {
		ctx          context.Context
		second, read string
		want         string
	}{
		"all is well":             {t.Context(), "b", "old", "map[a:new b:new]"},
		"somebody edited one":     {t.Context(), "b", "older", "map[a:old b:old]"},
		"one has vanished":        {t.Context(), "c", "old", "map[a:old b:old]"},
		"the user pressed Ctrl-C": {cancelled, "b", "old", "map[a:old b:old]"},
	} {
		dir := t.TempDir()
		for _, file := range []string{"a", "b"} {
			sandboxtest.Must(t, os.WriteFile(filepath.Join(dir, file), []byte("old"), 0o440))
		}
		err := replaceAll(c.ctx, dir, []bumper.File{{Path: "a", Old: []byte("old"), New: []byte("new")}, {Path: c.second, Old: []byte(c.read), New: []byte("new")}})
		files, _ := sandbox.ReadFiles(os.DirFS(dir))
		info, _ := os.Stat(filepath.Join(dir, "a"))
		if fmt.Sprint(files) != c.want || (err == nil) != (files["a"] == "new") || info.Mode() != 0o440 {
			t.Errorf("%s: %v with the mode %v, and %v", name, files, info.Mode(), err)
		}
	}
}
