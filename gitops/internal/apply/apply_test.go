package apply

import (
	"testing"

	"github.com/imagebump/imagebump/gitops/internal/admit"
	"github.com/imagebump/imagebump/gitops/internal/decide"
	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/gitops/internal/observe"
	"github.com/imagebump/imagebump/gitops/internal/policy"
	"github.com/imagebump/imagebump/gitops/internal/remote"
	"github.com/imagebump/imagebump/gitops/internal/snapshot"
	"github.com/imagebump/imagebump/gitops/internal/steps"
	"github.com/imagebump/imagebump/gitops/internal/sweep"
	"github.com/imagebump/imagebump/internal/base/forge"
	"github.com/imagebump/imagebump/internal/base/reason"
	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

func TestNothingIsClosedOnceItsHeadHasMoved(t *testing.T) {
	box, access := sandboxtest.Checkout(t)
	repo, err := remote.Open(t.Context(), remote.Options(access))
	sandboxtest.Must(t, err)
	defer repo.Git.Close()
	job := observe.Job{Source: sandboxtest.Source{}, Policy: policy.Policy{Checks: sweep.Rules{Jobs: []string{"gpu"}}}}
	start := func() (*observe.Observer, *Applier) {
		listing, err := observe.List(t.Context(), repo)
		sandboxtest.Must(t, err)
		observer := observe.New(t.Context(), repo, listing, job)
		observer.Observe(t.Context(), func(*admit.Entry) bool { return true })
		return observer, New(repo, observer, job, nil)
	}
	change := sandboxtest.Change("a")
	draft := snapshot.Pull{Entry: admit.Entry{Pull: forge.Pull{Branch: change.Branch, Title: change.Title}, Marker: marker.Marker{Targets: change.Targets}}}
	_, applier := start()
	sandboxtest.Must(t, applier.Do(t.Context(), steps.Step{Decision: decide.Because(decide.Open, reason.NewerImage), Change: change, Pull: &draft}).Err)

	observer, applier := start()
	box.GitHub.Commit(change.Branch, "Fix a flag", sandbox.Files{"fix": "x"})
	ended := applier.Do(t.Context(), steps.Step{Decision: decide.Because(decide.Close, reason.Reached), Pull: &observer.Snapshot().Pulls[0]})
	if p := box.GitHub.Pulls()[0]; ended.Reason != reason.Overtaken || !p.Open || len(p.Comments) > 0 || len(observer.Snapshot().Ledger.Open) != 1 {
		t.Errorf("the step ended as %s, and left %+v", ended.Reason, p)
	}
}
