package imagebump_test

import (
	"testing"

	"github.com/imagebump/imagebump"
	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

func TestFromAFolderToPullRequests(t *testing.T) {
	box, dir := sandboxtest.New(t, "vllm/vllm-openai:v0.20.0 60\nvllm/vllm-openai:v0.21.0 30"), t.TempDir()
	const recipes = "a: {image: 'vllm/vllm-openai:v0.20.0', runner: h200}\nb: {image: 'vllm/vllm-openai:v0.20.0', runner: b200}\n"
	sandboxtest.Host(t, box, sandbox.Files{"configs/a-master.yaml": recipes, ".github/imagebump.yaml": "changelog: off"})
	box.GitHub.Git("clone", "--quiet", box.GitHub.Path(), dir)
	project := imagebump.Project{
		Dir: dir, SourceURL: "off", Registry: sandboxtest.Options(box),
		GitHub: imagebump.GitHub{Token: sandbox.Token, Repository: sandbox.Repository, APIURL: box.URL(sandbox.GitHubAPI)},
	}
	if plan, err := project.Plan(t.Context()); err != nil || len(plan.Pins) != 2 || len(plan.Files) != 1 {
		t.Fatalf("got %+v, %v", plan, err)
	}

	// What changes while a person thinks does not change what was confirmed.
	_, err := project.Bump(t.Context(), bumper.Request{Engine: "vllm", Target: "latest", Filter: []string{"a"}}, func(imagebump.Report) error {
		box.Registry.Push("vllm/vllm-openai", "v0.22.0", box.Clock.Now(), "amd64")
		return nil
	})
	sandboxtest.Must(t, err)
	if pulls := box.GitHub.Pulls(); len(pulls) != 1 || pulls[0].Branch != "imagebump/a-v0.21.0" {
		t.Fatalf("got %+v", pulls)
	}
	if report, err := project.Run(t.Context()); err != nil || len(report.PullRequests) != 1 {
		t.Errorf("got %+v, %v", report, err)
	}
}
