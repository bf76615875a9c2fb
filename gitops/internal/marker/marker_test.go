package marker

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/imagebump/imagebump/internal/bump"
)

// Pull requests keep their markers for good, so this text must never change.
const markerV1 = `<!-- imagebump:v1 {"family":"f","targets":[{"key":"k","sku":"b200","from":"a/b:1","to":"a/b:2","trial":"t","nightly":true,"rolling":true}],` +
	`"link_file":"log.yaml","placeholder":"LINK","manual":true,"closed":"pruned","reopened":true,"relabel":1,"kind":"diagnosis","cause":"image","signature":"s"} -->`

func TestAStoredMarkerIsReadWhole(t *testing.T) {
	want := Marker{
		Family: "f", Targets: []bump.Target{{Key: "k", SKU: "b200", From: "a/b:1", To: "a/b:2", Trial: "t", Nightly: true, Rolling: true}}, LinkFile: "log.yaml", Placeholder: "LINK",
		Manual: true, Closed: "pruned", Reopened: true, Relabel: 1, Kind: KindDiagnosis, Cause: "image", Signature: "s",
	}
	got, _ := Read("Text that quotes <!-- imagebump:v1 {} -->\r\n" + markerV1 + "\r\nA person's note.")
	if diff := cmp.Diff(want, got); diff != "" || want.String() != markerV1 {
		t.Errorf("%s\nwritten as %s", diff, want)
	}
}

func TestALongBodyKeepsBothLanguagesAndItsMarker(t *testing.T) {
	var m Marker
	english, chinese := "## Summary\n", "## 中文说明\n"
	for i := range 2000 {
		m.Targets = append(m.Targets, bump.Target{Key: fmt.Sprint("recipe-", i), From: "a/b:1", To: "a/b:2"})
		english, chinese = english+"- a line of some length.\n", chinese+"- 这是一行中文说明文字.\n"
	}
	body := m.Below([]string{english + "## Test plan\n- [ ] The sweep.\n", chinese})
	read, _ := Read(body)
	if len(body) > maxBody || len(read.Targets) != 2000 || !strings.Contains(body, "- [ ] The sweep") || !strings.Contains(body, "## 中文说明\n- 这是") {
		t.Errorf("%d bytes with %d targets", len(body), len(read.Targets))
	}
	for line := range strings.Lines(body) {
		if strings.HasPrefix(line, "- ") && !strings.HasSuffix(line, ".\n") {
			t.Errorf("the line %q is cut", line)
		}
	}
}

func FuzzMarker(f *testing.F) {
	f.Add(markerV1, "key")
	f.Add("<!-- imagebump:v1 H4sIAAAA -->", "--> <!-- imagebump:v1 {} -->")
	f.Add("<!-- imagebump:v1 {", "\n")
	f.Fuzz(func(t *testing.T, body, key string) {
		m, _ := Read(body)
		if !utf8.ValidString(key) {
			return
		}
		m.Targets = append(m.Targets, bump.Target{Key: key})
		for _, written := range []string{m.Into(body), m.Below([]string{body})} {
			if read, ok := Read(written); !ok || !cmp.Equal(m, read) {
				t.Errorf("%q reads back as %+v", written, read)
			}
		}
	})
}
