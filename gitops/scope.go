package gitops

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"

	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/internal/base/forge"
)

// scope names the folder that a run works in. The root is ".".
func (r *Repo) scope() string {

	return path.Clean(r.scratch.Prefix())
}

// inScope reports whether a pull request of the bot's is for this run's folder.
// A marker of the first release has no scope, so the files of its commit tell.
func (o *observer) inScope(ctx context.Context, p forge.Pull, m marker.Marker) bool {
	head := o.heads[p.Branch]
	if m.Scope != "" || !p.Open || !head.Ours {
		return m.Scope == "" || m.Scope == o.scope()
	}
	paths, err := o.scratch.Modified(ctx, head.Parents[0], head.Hash)
	return err == nil && len(paths) > 0 && (m.LinkFile == "" || slices.Contains(paths, m.LinkFile))
}

// scoped gives a change another branch when a pull request for another folder,
// with the same family and tag, has its name.
func (o *observer) scoped(change Change) Change {
	for _, p := range o.ledger.Others {
		if m, _ := marker.Read(p.Body); p.Local && p.Branch == change.Branch && len(m.Targets) > 0 && p.Base == o.baseName {
			change.Branch += fmt.Sprintf("-%.3x", sha256.Sum256([]byte(o.scope())))
		}
	}
	return change
}
