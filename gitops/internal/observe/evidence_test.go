package observe

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/imagebump/imagebump/gitops/internal/decide"
	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

func TestNoOlderBaselineStandsInForOneThatIsUnreachable(t *testing.T) {
	box, access := sandboxtest.Checkout(t)
	repo, err := OpenRepo(t.Context(), Options(access))
	sandboxtest.Must(t, err)
	defer repo.Git.Close()
	for _, image := range []string{"engine:v1", "engine:v1", "engine:v2"} {
		number := box.GitHub.Propose("topic", "", sandbox.Files{"swept": fmt.Sprint(len(box.GitHub.Pulls()))})
		box.GitHub.SetLabels(number, sandbox.SweepLabel)
		row := fmt.Sprintf(`{"model_prefix":"a","image":%q,"conc":4,"tput_per_gpu":100}`, image)
		box.GitHub.EndSweep(number, sandbox.Green, "", sandbox.Zipped("results", "a.json", row))
	}
	source := sandboxtest.Source{Earlier: []int{2, 1}}
	r := EvidenceReader{Repo: repo, Policy: decide.Policy{Results: []string{"results"}}, Known: source, Inspector: source, Now: box.Clock.Now()}
	pull, err := repo.Forge.Pull(t.Context(), 3)
	sandboxtest.Must(t, err)
	review := func() string {
		p, err := r.Review(t.Context(), pull, sandboxtest.Change("a").Targets)
		sandboxtest.Must(t, err)
		return fmt.Sprint(p.Verdict.Baselines, p.Verdict.Problem.Code)
	}

	heal := box.Inject(sandbox.Status(http.StatusBadGateway).On("/pulls/2"), sandbox.GitHubAPI)
	if got := review(); got != "[]unreachable" {
		t.Errorf("while it is unreachable: %s", got)
	}
	heal()
	if got := review(); got != "[2]" {
		t.Errorf("afterwards: %s", got)
	}
}
