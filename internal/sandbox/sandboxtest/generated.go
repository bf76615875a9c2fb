package sandboxtest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Generated wants the part of a page between the comments <!-- name --> and <!-- /name --> to be
// what the code makes. With IMAGEBUMP_UPDATE=1 it writes that part.
func Generated(t testing.TB, page, name, want string) {
	t.Helper()
	path, opening, closing := filepath.Join(Root(), page), "<!-- "+name+" -->\n", "<!-- /"+name+" -->"
	data, err := os.ReadFile(path)
	Must(t, err)
	before, rest, _ := strings.Cut(string(data), opening)
	got, after, isMarked := strings.Cut(rest, closing)
	switch {
	case !isMarked:
		t.Fatalf("%s has no part %s", page, name)
	case os.Getenv("IMAGEBUMP_UPDATE") != "":
		Must(t, os.WriteFile(path, []byte(before+opening+want+closing+after), 0o644))
	case got != want:
		t.Errorf("%s is out of date; run this test with IMAGEBUMP_UPDATE=1", page)
	}
}
