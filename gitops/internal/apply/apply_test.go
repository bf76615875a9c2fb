package apply

import (
	"testing"

	"github.com/imagebump/imagebump/gitops/internal/decide"
	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/gitops/internal/observe"
	"github.com/imagebump/imagebump/gitops/internal/sweep"
	"github.com/imagebump/imagebump/internal/github"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

func TestNothingIsClosedOnceItsHeadHasMoved(t *testing.T) {
	box, access := sandboxtest.Checkout(t)
	repo, err := observe.OpenRepo(t.Context(), observe.Options(access))
	sandboxtest.Must(t, err)
	defer repo.Git.Close()
	job := decide.Job{Source: sandboxtest.Source{}, Policy: decide.Policy{Rules: sweep.Rules{SweepLabel: sandbox.SweepLabel, SweepJobs: []string{"gpu"}}}}
	start := func() (*observe.Observer, *Applier) {
		listing, err := observe.List(t.Context(), repo)
		sandboxtest.Must(t, err)
		observer := observe.New(t.Context(), repo, listing, job)
		observer.Observe(t.Context(), func(*decide.Entry) bool { return true })
		return observer, New(repo, observer, job)
	}
	change := sandboxtest.Change("a")
	draft := decide.Pull{Entry: decide.Entry{Pull: github.Pull{Branch: change.Branch, Title: change.Title}, Marker: marker.Marker{Targets: change.Targets}}}
	_, applier := start()
	sandboxtest.Must(t, applier.Do(t.Context(), decide.Step{Decision: decide.Because(decide.Open, reason.NewerImage), Change: change, Pull: &draft}).Err)

	observer, applier := start()
	box.GitHub.Commit(change.Branch, "Fix a flag", sandbox.Files{"fix": "x"})
	ended := applier.Do(t.Context(), decide.Step{Decision: decide.Because(decide.Close, reason.Reached), Pull: &observer.Snapshot().Pulls[0]})
	if p := box.GitHub.Pulls()[0]; ended.Reason != reason.Overtaken || !p.Open || len(p.Comments) > 0 || len(observer.Snapshot().Ledger.Open) != 1 {
		t.Errorf("the step ended as %s, and left %+v", ended.Reason, p)
	}
}
