package lint

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/shell"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/repo/tree"
	"github.com/imagebump/imagebump/internal/tag"
)

var update = flag.Bool("update", false, "write what is found into testdata/releases.txt")

// TestFindingsOnBuiltInReleases reads lines of "ENGINE RELEASE | SCRIPT", where IMAGE is the pin and \n a line end.
// With two releases it is a move, and with "changes" in front, what of their differences concerns the launch.
// The findings are indented below each.
func TestFindingsOnBuiltInReleases(t *testing.T) {
	t.Parallel()
	const path = "testdata/releases.txt"
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	for line := range strings.Lines(string(want)) {
		if strings.HasPrefix(line, "  ") {
			continue
		}
		got.WriteString(line)
		if head, script, isCase := strings.Cut(strings.TrimSpace(line), " | "); isCase {
			for _, finding := range findingsOf(t, strings.Fields(head), script) {
				fmt.Fprintln(&got, " ", finding)
			}
		}
	}
	if *update {
		_ = os.WriteFile(path, []byte(got.String()), 0o600)
	} else if diff := cmp.Diff(string(want), got.String()); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func findingsOf(t *testing.T, head []string, script string) []string {
	wantsChanges := head[0] == "changes"
	if wantsChanges {
		head = head[1:]
	}
	home, _ := lists.Find(engine.Tracked(), func(p *engine.Product) bool { return p.Engine == head[0] })
	from, to := builtIn.Version(home, tag.Parse(head[1])), builtIn.Version(home, tag.Parse(head[len(head)-1]))
	files := tree.New(fstest.MapFS{"a.sh": {Data: []byte(strings.ReplaceAll(script, `\n`, "\n"))}}, func(image string) string {
		return map[string]string{"IMAGE": home.Engine}[image]
	})
	file, _ := files.Read("a.sh")
	runs := shell.NewReader(files).Host(file, launch.OfFile(file), nil).Runs
	s := Subject{Key: "a", Launches: runs[len(runs)-1].Launches, Sites: []site.Site{file.Line(1)}, Models: byName{}, Scripts: func(string) []*site.File { return nil }}
	switch {
	case wantsChanges:
		return concerning(t, s, from, to)
	case len(head) == 2:
		return lists.Map(Distinct(Judge(t.Context(), s, to, to).Diagnostics), describe)
	}
	found := Foretell(t.Context(), Move{Subject: s, From: from, To: to}).Diagnostics
	return lists.Map(lists.Where(found, func(d Diagnostic) bool { return !d.IsBackground() }), describe)
}

func concerning(t *testing.T, s Subject, from, to engine.Version) (lines []string) {
	for _, comparer := range engine.Comparers {
		differences, _ := comparer.Compare(t.Context(), from, to)
		for _, d := range differences {
			if d.Kind != "default" && d.Kind != "dependency" && s.Concerns(t.Context(), from, d) {
				lines = append(lines, fmt.Sprint(d.Weight, " ", d.Name, " ", d.Message))
			}
		}
	}
	return lines
}

func describe(d Diagnostic) string {
	line := fmt.Sprintf("%s, %s: %s", map[bool]string{true: "error", false: "warning"}[d.Severity.HoldsPin()], d.Rule, d.Message)
	switch {
	case d.Fix != nil:
		return fmt.Sprintf("%s [fix %s%s, %d values]", line, d.Fix.Setting(), cure(d.Fix.To, " to %s"), d.Fix.Values)
	case d.Drop != nil:
		return fmt.Sprintf("%s [offer %s]", line, d.Drop.Setting())
	}
	return line
}
