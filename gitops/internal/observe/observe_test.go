package observe

import (
	"testing"

	"github.com/imagebump/imagebump/gitops/internal/decide"
	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/gitops/internal/sweep"
	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

func TestASnapshotNeverChanges(t *testing.T) {
	box, access := sandboxtest.Checkout(t)
	repo, err := OpenRepo(t.Context(), Options(access))
	sandboxtest.Must(t, err)
	defer repo.Git.Close()
	number := box.GitHub.Propose("topic", "", sandbox.Files{"image": "engine:v2\n"})
	listing, err := List(t.Context(), repo)
	sandboxtest.Must(t, err)
	o := New(t.Context(), repo, listing, decide.Job{Source: sandboxtest.Source{}})

	before := o.Snapshot()
	o.Answer(t.Context(), decide.Question{Topic: decide.Claims})
	o.Answer(t.Context(), decide.Question{Topic: decide.Doubts, Change: sandboxtest.Change("a")})
	o.Record(decide.Entry{})
	after := o.Snapshot()
	if before.Claims != nil || len(before.Confirmed) > 0 || len(before.Ledger.Open) > 0 {
		t.Errorf("the first snapshot has become %+v", before)
	}
	if after.Claims.Value["image"] != number || len(after.Confirmed) != 1 || len(after.Ledger.Open) != 1 {
		t.Errorf("the second is %+v", after)
	}
}

func TestWhatOurCommentsProve(t *testing.T) {
	said := func(kind, head string, superseded bool) marker.Comments {
		return marker.Comments{kind: {Marker: marker.Marker{Kind: kind, Head: head, Superseded: superseded}}}
	}
	var p decide.Pull
	p.Head, p.Commit.Time = "head", sandboxtest.Today
	for name, c := range map[string]struct {
		ours marker.Comments
		want sweep.State
	}{
		"a verdict":                    {said(marker.KindVerdict, "head", false), sweep.Green},
		"a diagnosis":                  {said(marker.KindDiagnosis, "head", false), sweep.Failed},
		"a failure that passed later":  {said(marker.KindDiagnosis, "head", true), sweep.Green},
		"a verdict on another commit":  {said(marker.KindVerdict, "other", false), sweep.Expired},
		"one older than the last push": {said(marker.KindVerdict, "", false), sweep.Expired},
		"findings":                     {said(marker.KindFindings, "head", false), sweep.Expired},
	} {
		if got := recall(p, c.ours, true).State; got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}
