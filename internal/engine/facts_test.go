package engine

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/tag"
)

var update = flag.Bool("update", false, "write what is found into the fixtures")

// A madeUp is the source of v1.0.0. Its file "edits" has lines of "old => new", which make v2.0.0 of it.
type madeUp []txtar.File

func (madeUp) Tags(context.Context, string) ([]string, error) {
	return []string{"v1.0.0", "v2.0.0"}, nil
}
func (madeUp) Resolve(_ context.Context, _, revision string) (string, error)  { return revision, nil }
func (madeUp) Contains(context.Context, string, string, string) (bool, error) { return false, nil }

func (m madeUp) Extract(_ context.Context, _, commit string, q Query) ([]byte, error) {
	var edits []string
	if commit == "v2.0.0" {
		listed, _ := lists.Find(m, func(file txtar.File) bool { return file.Name == "edits" })
		for line := range strings.Lines(string(listed.Data)) {
			edits = append(edits, strings.Split(strings.TrimSpace(line), " => ")...)
		}
	}
	files := map[string][]byte{}
	for _, file := range m {
		isAsked := slices.ContainsFunc(q.Folders, func(folder string) bool { return strings.HasPrefix(file.Name+"/", folder+"/") })
		if !isAsked || !q.Wants(file.Name) {
			continue
		}
		if files[file.Name] = []byte(strings.NewReplacer(edits...).Replace(string(file.Data))); q.Digest != nil {
			files[file.Name] = q.Digest(file.Name, files[file.Name])
		}
	}
	return q.Answer(files), nil
}

// TestWhatIsReadFromASource compares the text above each fixture's files with the facts of v1.0.0, and the changes since.
func TestWhatIsReadFromASource(t *testing.T) {
	for _, name := range Engines {
		path := filepath.Join("testdata", name+".txtar")
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		home, _ := lists.Find(Tracked(), func(p *Product) bool { return p.Engine == name })
		library := NewLibrary(madeUp(archive.Files), nil)
		first, second := library.Version(home, tag.Parse("v1.0.0")), library.Version(home, tag.Parse("v2.0.0"))

		var got strings.Builder
		show := func(fact any, err error) {
			spelt, _ := json.Marshal(fact)
			fmt.Fprintln(&got, strings.TrimSuffix(fmt.Sprint(strings.ReplaceAll(string(spelt), `"`, ""), " ", err), " <nil>"))
		}
		accepts, err := first.Flags(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range accepts.Flags {
			show(f, nil)
		}
		rest := *accepts
		rest.Flags = nil
		show(rest, nil)
		show(first.Idle(t.Context()))
		show(first.Variables(t.Context()))
		for _, comparer := range Comparers {
			differences, _ := comparer.Compare(t.Context(), first, second)
			for _, d := range differences {
				fmt.Fprintln(&got, d.Weight, d.Name, d.Message)
			}
		}

		if *update {
			archive.Comment = []byte(got.String())
			_ = os.WriteFile(path, txtar.Format(archive), 0o600)
		}
		if diff := cmp.Diff(string(archive.Comment), got.String()); diff != "" {
			t.Errorf("%s: -want +got:\n%s", path, diff)
		}
	}
}

func TestATableHasEachReleaseAndFlagOfItsSource(t *testing.T) {
	vllmSource, _ := txtar.ParseFile("testdata/vllm.txtar")
	files, err := MakeTable(t.Context(), madeUp(vllmSource.Files), "here")
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{releasesFile: vllm + "\tv2.0.0\tv2.0.0\there\n", flagsFile: "vllm\t--share\n", factFile(vllm, flagsFact.format): "\x28\xb5\x2f\xfd"} {
		if !strings.Contains(string(files[name]), want) {
			t.Errorf("%s lacks %q", name, want)
		}
	}
}
