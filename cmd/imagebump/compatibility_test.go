//go:build integration && unix

package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"

	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

func (r release) run(w *world, line string) string {
	// It cannot decode a repository whose custom properties have arrays.
	defer w.Inject(func(rw http.ResponseWriter, r *http.Request, github http.Handler) {
		answer := httptest.NewRecorder()
		github.ServeHTTP(answer, r)
		maps.Copy(rw.Header(), answer.Header())
		rw.Header().Del("Content-Length")
		rw.WriteHeader(answer.Code)
		fmt.Fprint(rw, strings.ReplaceAll(answer.Body.String(), `["a", "b"]`, `"a"`))
	}, sandbox.GitHubAPI)()
	cmd := w.command(strings.Fields(line)...)
	cmd.Path = r.binary
	out, err := cmd.Output()
	if len(out) == 0 {
		w.Fatalf("the released %s: %v", line, err)
	}
	return string(out)
}

func TestIntegrationWithEachRelease(t *testing.T) {
	for _, tree := range releasedTrees(t) {
		t.Run(filepath.Base(tree), func(t *testing.T) { compareWith(t, buildRelease(t, tree)) })
	}
}

func (r release) has(command string) bool {
	_, err := os.Stat(filepath.Join(r.source, "cmd/imagebump", command+".go"))
	return err == nil
}

func compareWith(t *testing.T, old release) {
	recipes := recipe("a", "h200", "v0.20.0") + recipe("b", "b200", "v0.20.0") + recipe("c", "b300", "v0.20.0") + recipe("d", "h100", "v0.20.0")

	t.Run("what it stored", func(t *testing.T) {
		w := newWorld(t, twoImages, recipes, "")
		w.Clock.Advance(time.Since(sandboxtest.Today)) // It runs on the real clock.
		old.run(w, "init --force")
		w.Commit(sandbox.Main, "Set imagebump up", sandbox.Files{settings: readFile(t, w.dir, settings)})
		w.LosesLabelRuns = true
		old.run(w, "bump vllm latest a --yes")
		w.LosesLabelRuns = false
		old.run(w, "run")
		w.EndSweep(2, sandbox.Failed, engineLog)
		old.run(w, "run")
		w.Decline(3)
		w.appendEntry()
		w.Clock.Advance(20 * time.Minute)
		same(t, []string{"a rebuild conflict", "b none sweep-failed", "d none sweep-running", "c wait declined"}, w.call(0, "run").actions())
		w.wantFinished(w.pull(1))
		w.writesNothing("run")
		same(t, []int{4, 1, 1}, []int{len(w.Pulls()), len(w.pull(2).Comments), len(w.Issues())})
		contains(t, w.call(0, "config").stdout, `"preset": "inferencex-classic"`)
	})

	t.Run("its verdicts", func(t *testing.T) {
		if !old.has("compare") {
			t.Skip("skipped: it gave none")
		}
		w := newWorld(t, twoImages, recipe("a", "h200", "v0.20.0"), "")
		w.Clock.Advance(time.Since(sandboxtest.Today))
		w.sweepEarlier("a", curve("v0.20.0", 100, 100), scored("0.95", "0.01"))
		old.run(w, "run")
		w.Clock.Advance(10 * time.Minute) // Past its commit, which has the real time.
		w.EndSweep(2, sandbox.Green, "", curve("v0.21.0", 100, 100), scored("0", "0"))
		fromComment := "regressed"
		if strings.Contains(old.run(w, "run --format json"), `"verdict": "same"`) { // That release left a score of zero out.
			fromComment = "incomplete"
		}
		stored := w.onlyComment(2)

		// Its comment alone proves the sweep, and has every row that it kept.
		w.Retention = time.Hour
		w.Clock.Advance(2 * time.Hour)
		got := w.call(0, "run --dry-run").PullRequests[0]
		if got.Comparison == nil {
			t.Fatalf("there is no verdict in %+v", got)
		}
		same(t, []any{"green", fromComment, 2}, []any{got.Sweep, got.Verdict, got.Comparison.Recipes[0].Pairs})
		same(t, stored, w.onlyComment(2))

		// While the artifacts last, what it left out is read again.
		w.Retention = 90 * day
		same(t, "regressed", w.call(0, "run").PullRequests[0].Verdict)
		w.onlyComment(2)
		w.downloadsNothing()
	})

	t.Run("its flags", func(t *testing.T) {
		w := simpleWorld(t)
		for command := range strings.FieldsSeq("report run bump explain check serve init demo version compare doctor config") {
			if !old.has(command) {
				continue
			}
			help := w.execute(t.Context(), command, "--help").stdout
			contains(t, help, regexp.MustCompile(`(?m)^ +(-\w, )?--[\w-]+`).FindAllString(old.run(w, command+" --help"), -1)...)
		}
	})

	t.Run("its JSON", func(t *testing.T) {
		w := newWorld(t, twoImages, recipes, "")
		writeFiles(t, w.dir, sandbox.Files{master: strings.Replace(recipes, "v0.20.0", "v0.19.0", 1)})
		for _, line := range []string{"report --diff", "run --dry-run", "bump vllm latest --dry-run", "explain a", "check --base HEAD"} {
			line += " --format json"
			var before, after any
			must(t, json.Unmarshal([]byte(old.run(w, line)), &before))
			must(t, json.Unmarshal([]byte(w.execute(t.Context(), strings.Fields(line)...).stdout), &after))
			contains(t, strings.Join(fields("", after), ""), fields("", before)...)
		}
	})

	t.Run("its action", func(t *testing.T) {
		var before, after struct {
			Inputs, Outputs map[string]struct{ Default string }
		}
		must(t, yaml.Unmarshal([]byte(readFile(t, old.source, "action.yml")), &before))
		must(t, yaml.Unmarshal([]byte(readFile(t, sandboxtest.Root(), "action.yml")), &after))
		for name, input := range before.Inputs {
			contains(t, fmt.Sprint(after.Inputs), fmt.Sprint(name, ":", input))
		}
		contains(t, fmt.Sprint(after.Outputs), slices.Collect(maps.Keys(before.Outputs))...)
	})
}

// fields spells the path and the type of each value of a JSON document.
func fields(path string, value any) (all []string) {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			all = append(all, fields(path+"."+key, item)...)
		}
	case []any:
		for _, item := range value {
			all = append(all, fields(path+"[]", item)...)
		}
	}
	return append(all, fmt.Sprintf("<%s %T>", path, value))
}
