package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/imagebump/imagebump/internal/sandbox"
)

func TestReplaceWritesAllOrNone(t *testing.T) {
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
			must(t, os.WriteFile(filepath.Join(dir, file), []byte("old"), 0o440))
		}
		editor, err := OpenEditor(t.Context(), dir)
		must(t, err)
		err = editor.Replace(c.ctx, []FileEdit{{Path: "a", Old: []byte("old"), New: []byte("new")}, {Path: c.second, Old: []byte(c.read), New: []byte("new")}})
		files, _ := sandbox.ReadFiles(os.DirFS(dir))
		info, _ := os.Stat(filepath.Join(dir, "a"))
		if fmt.Sprint(files) != c.want || (err == nil) != (files["a"] == "new") || info.Mode() != 0o440 {
			t.Errorf("%s: %v with the mode %v, and %v", name, files, info.Mode(), err)
		}
	}
}

func TestAnInterruptedReplacementIsFinishedOrUndone(t *testing.T) {
	files := []FileEdit{{"a", []byte("old"), []byte("new")}, {"b", []byte("old"), []byte("new")}}
	commit := func(e *Editor) error { return e.root.Rename(journal+".new", journal) }
	for want, steps := range map[string]func(*Editor) error{
		"map[a:old b:old]": func(*Editor) error { return nil },
		"map[a:new b:new]": func(e *Editor) error { return errors.Join(commit(e), e.root.Rename(staged(0), "a")) },
		"a:old b:mine]":    func(e *Editor) error { return errors.Join(commit(e), e.root.WriteFile("b", []byte("mine"), 0o600)) },
	} {
		dir := t.TempDir()
		e, err := OpenEditor(t.Context(), dir)
		must(t, err)
		must(t, errors.Join(e.root.WriteFile("a", []byte("old"), 0o600), e.root.WriteFile("b", []byte("old"), 0o600), e.stage(files), steps(e)))
		_, err = e.Finish()
		if got, _ := sandbox.ReadFiles(os.DirFS(dir)); !strings.HasSuffix(fmt.Sprint(got), want) || (err != nil) != strings.Contains(want, "mine") {
			t.Errorf("got %v and %v, want %s", got, err, want)
		}
	}
}

func TestOneEditorAtATime(t *testing.T) {
	dir := t.TempDir()
	first, err := OpenEditor(t.Context(), dir)
	must(t, err)
	brief, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := OpenEditor(brief, dir); err == nil {
		t.Error("two editors have the folder")
	}
	must(t, first.Close())
	_, err = OpenEditor(t.Context(), dir)
	must(t, err)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
