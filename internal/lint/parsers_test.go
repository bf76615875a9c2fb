package lint

import (
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/shell"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/repo/tree"
	"github.com/imagebump/imagebump/internal/tag"
)

var builtIn = engine.NewLibrary(engine.Builtin{}, nil)

// onRelease lints the launch of a script, which may have a config.yaml beside it, on a built-in release.
func onRelease(t *testing.T, release, script, config string) []Diagnostic {
	files := tree.New(fstest.MapFS{"a.sh": {Data: []byte(script)}, "config.yaml": {Data: []byte("port: 8000\n" + config)}}, func(string) string { return "" })
	file, _ := files.Read("a.sh")
	launches := shell.NewReader(files).Host(file, launch.OfFile(file), nil).Runs[0].Launches
	version := builtIn.Version(engine.Unnamed(launches[0].Engine), tag.Parse(release))
	return Judge(t.Context(), Subject{Launches: launches, Sites: []site.Site{file.Line(1)}}, version, version).Diagnostics
}

func TestWeAgreeWithTheRealParsers(t *testing.T) {
	t.Parallel()
	recorded, err := os.ReadFile("testdata/real-parsers.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(recorded)) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		row := append(strings.Split(strings.TrimSpace(line), "\t"), "")
		release, verdict, command, config := row[0], row[1], row[2], row[3]
		found := onRelease(t, release, command, config)
		isRefused := slices.ContainsFunc(found, func(d Diagnostic) bool { return d.Severity == Error })
		if isRefused != (verdict == "refuses" || verdict == "later") {
			t.Errorf("%s %s %s %s, and we find: %s", release, verdict, command, config, summary(found, nil))
		}
	}
}
