package bumper_test

import (
	"os"
	"strings"
	"testing"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
	"github.com/imagebump/imagebump/internal/tag"
)

func TestInferenceXGivesTheExpectedRows(t *testing.T) {
	for name, hubOff := range map[string]bool{"with the Hub": false, "from manifests alone": true} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, "")
			b.hubOff = hubOff
			sandboxtest.PushReferenceTags(t, b.Sandbox, nil)
			tree, err := bumper.Load(os.DirFS(sandboxtest.Reference(t, "inferencex")), b.rules)
			must(t, err)
			plan, err := tree.Plan(t.Context(), b.client(), today)
			must(t, err)
			results := map[string]bumper.Result{}
			for _, r := range plan.Recipes {
				results[r.Key] = r
			}
			rows := sandboxtest.Rows(t, "expected.tsv")
			if len(rows) != len(results) {
				t.Errorf("got %d recipes, want %d", len(results), len(rows))
			}
			for _, row := range rows {
				r, target := results[row[0]], ""
				if r.Status == bumper.StatusUpdate {
					target = tag.ParseReference(r.Target).Tag
				}
				if string(r.Status) != row[2] || target != row[3] || r.Missing != (row[4] == "true") && !strings.Contains(r.Current, "@") { // The model has no digests.
					t.Errorf("%s is %q (%s), want %q", row[0], verdict(r), r.Message, row[2:])
				}
			}
			requests := b.Requests()
			if pulls := sandboxtest.Count(requests, "GET", "/manifests/"); !hubOff && (pulls > 0 || len(requests) > 60) {
				t.Errorf("%d requests with %d manifest GETs, want at most 60 with none", len(requests), pulls)
			}
		})
	}
}

func TestHistoryGivesTheExpectedTags(t *testing.T) {
	for _, row := range sandboxtest.Rows(t, "history.tsv") {
		t.Run(row[0]+" "+row[1], func(t *testing.T) {
			b, last := newBench(t, ""), tag.ParseReference(row[5])
			sandboxtest.PushReferenceTags(t, b.Sandbox, func(repository, name string) bool {
				return repository == last.Repository() && tag.Parse(name).Version.Compare(tag.Parse(last.Tag).Version) <= 0
			})
			if r := b.plan(files(recipe(row[1], row[2], row[4]))).Recipes[0]; r.Status != bumper.StatusUpdate || r.Target != row[6] {
				t.Errorf("%s on %s is %q (%s), want %s", row[4], row[2], verdict(r), r.Message, row[6])
			}
		})
	}
}
