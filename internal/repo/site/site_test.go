package site

import (
	"bytes"
	"errors"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/imagebump/imagebump/internal/tag"
)

const digest = "sha256:0000000000000000000000000000000000000000000000000000000000000002"

func TestASiteKeepsItsSpelling(t *testing.T) {
	from, to := tag.ParseReference("a/b:v1"), tag.ParseReference("a/b:v2")
	for _, c := range []struct {
		Site
		want string // Empty for an error.
	}{
		{Site{Text: "docker.io#a/b:v1"}, "docker.io#a/b:v2"},
		{Site{Text: "a/b:v1@" + strings.Replace(digest, "02", "01", 1)}, "a/b:v2@" + digest},
		{Site{Text: "1", Part: Tag, Prefix: "v"}, "2"},
		{Site{Text: "v1", Part: Tag, Suffix: "-cu130"}, ""},
		{Site{Text: "a/b:v1", Offset: -1}, ""},
	} {
		if edit, err := c.MoveTo(from, c.InItsForm(from, to, digest)); edit.New != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%+v becomes %q, %v", c.Site, edit.New, err)
		}
	}
}

func TestEditsAreVerifiedAndMustAgree(t *testing.T) {
	errUnsound := errors.New("unsound")
	file := &File{Path: "f", Data: []byte("a b\nc"), Verify: func(changed []byte, _ []Edit) error {
		if bytes.Contains(changed, []byte("!")) {
			return errUnsound
		}
		return nil
	}}
	a, c := file.At(0, "a"), file.At(4, "c")
	rewrites, err := Apply([]Edit{{Site: c, New: "C"}, {Site: a, New: "AA"}, {Site: a, New: "AA"}})
	if err != nil || string(rewrites[0].New) != "AA b\nC" || c.Line != 2 {
		t.Errorf("%v, %v", rewrites, err)
	}
	if _, err := Apply([]Edit{{Site: a, New: "!"}}); !errors.Is(err, errUnsound) {
		t.Errorf("an unsound edit gives %v", err)
	}
	if _, err := Apply([]Edit{{Site: a, New: "x"}, {Site: a, New: "y"}}); err == nil {
		t.Error("two edits of one value were both made")
	}
}

func TestNoLinkLeadsOut(t *testing.T) {
	link := func(target string) *fstest.MapFile {
		return &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte(target)}
	}
	files := fstest.MapFS{"a/f": {}, ".git/config": {}, "b": link("a"), "up": link("../a/f"), "git": link(".git/config"), "loop": link("loop")}
	for name, want := range map[string]string{"b/f": "a/f", "up": "", "git": "", "loop": "", "/etc/passwd": ""} {
		if got, _ := Resolve(files, name); got != want {
			t.Errorf("%s leads to %q", name, got)
		}
	}
}
