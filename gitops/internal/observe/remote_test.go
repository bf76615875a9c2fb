package observe

import (
	"testing"

	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

func TestAStrangersCommentIsNotOurs(t *testing.T) {
	box, access := sandboxtest.Checkout(t)
	repo, err := OpenRepo(t.Context(), Options(access))
	sandboxtest.Must(t, err)
	defer repo.Git.Close()
	number := box.GitHub.Propose("topic", "", nil)
	box.GitHub.Comment(number, marker.Marker{Kind: marker.KindVerdict}.String())
	sandboxtest.Must(t, repo.Forge.Comment(t.Context(), number, marker.Marker{Kind: marker.KindDiagnosis}.String()))

	p, err := repo.Forge.Pull(t.Context(), number)
	sandboxtest.Must(t, err)
	ours, err := repo.Comments(t.Context(), p)
	if err != nil || ours[marker.KindVerdict].Exists() || !ours[marker.KindDiagnosis].Exists() {
		t.Errorf("%+v, %v", ours, err)
	}
}
