package gitops

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/gitops/internal/decide"
	"github.com/imagebump/imagebump/internal/base/forge"
	"github.com/imagebump/imagebump/internal/base/git"
)

// create opens a pull request: the commit with the placeholder, the pull request
// without its label, and then the rest.
func (w *writer) create(ctx context.Context, p *pull, change Change) error {
	return w.attempt(decide.Open, p, func() error {
		p.justOpened = true
		content, commit, err := w.commit(ctx, change, "")
		if err == nil {
			err = w.confirmWanted(ctx, p)
		}
		if err != nil {
			return err
		}
		leftover := w.heads[p.Branch]
		if leftover.Tree == commit.Tree && slices.Equal(leftover.Parents, commit.Parents) { // An earlier run got this far.
			commit = leftover
		} else if err := w.overwrite(ctx, p.Branch, commit.Hash, leftover.Hash); err != nil {
			return err
		}
		p.Marker.LinkFile, p.Marker.Placeholder = content.LinkFile, content.Placeholder
		p.Body, p.Base = p.Marker.Below(content.Body), w.baseName
		created, err := w.forge.Create(ctx, p.Pull.Pull)
		if err != nil {
			return err
		}
		p.Pull.Pull, p.head, p.linkPending, p.needsLabel = created, commit, content.LinkFile != "", w.policy.SweepLabel != ""
		w.entered[p.Number] = true
		if w.policy.labelled(created.Labels) && p.linkPending { // Another run has made it, and is further.
			return errOvertaken
		}
		return w.finish(ctx, p)
	})
}

// overwrite pushes to a branch that has no pull request, or deletes it.
func (w *writer) overwrite(ctx context.Context, branch, commit, lease string) error {
	if lease != "" {
		if p, err := w.forge.OpenFrom(ctx, branch); err != nil {
			return err
		} else if p.Open {
			return errOvertaken
		}
	}
	return w.scratch.Push(ctx, branch, commit, lease)
}

// commit makes a change on the base, with the link if it is known.
func (w *writer) commit(ctx context.Context, change Change, link string) (Content, git.Commit, error) {
	content, err := change.Content()
	if err != nil {
		return content, git.Commit{}, err
	}
	if link != "" && content.LinkFile != "" {
		content.Files[content.LinkFile] = withLink(content.Files[content.LinkFile], content.Placeholder, link)
	}
	commit, err := w.scratch.Commit(ctx, git.Draft{Parent: w.baseTip, From: w.baseTip, Files: content.Files, Message: content.Message})
	return content, commit, err
}

// withLink fills in our own entry, which is the last. Older ones may have a placeholder too.
func withLink(data []byte, placeholder, link string) []byte {
	at := bytes.LastIndex(data, []byte(placeholder))
	if at < 0 {
		return data
	}
	return slices.Concat(data[:at], []byte(link), data[at+len(placeholder):])
}

// finish takes whichever steps a pull request still needs. The label starts the
// sweep and any push cancels it, so the label comes last.
func (w *writer) finish(ctx context.Context, p *pull) error {
	if p.linkPending || p.needsLabel || p.justOpened {
		if err := w.decorate(ctx, p); err != nil {
			return err
		}
	}
	pushes := p.Conflicts || p.LacksRepair || p.linkPending
	if pushes {
		if err := w.pushAgain(ctx, p); err != nil {
			return err
		}
	}
	if !p.needsLabel {
		return nil
	}
	if err := w.confirmWanted(ctx, p); err != nil {
		return err
	}
	if !pushes {
		if err := w.confirm(ctx, p); err != nil {
			return err
		}
	}
	switch fresh, err := w.await(ctx, p.Number, func(now forge.Pull) bool { return now.Head == p.head.Hash }); {
	case err != nil:
		return err
	case !fresh.Open:
		return errOvertaken
	case w.policy.labelled(fresh.Labels):
		return nil
	}
	return w.forge.AddLabels(ctx, p.Number, w.policy.SweepLabel)
}

// pushAgain fills the link in, on today's base if the pull request conflicts.
func (w *writer) pushAgain(ctx context.Context, p *pull) error {
	remake := w.link
	if p.Conflicts || p.LacksRepair {
		remake = w.rebuild
	}
	commit, err := remake(ctx, p)
	if err == nil {
		err = w.confirmWanted(ctx, p)
	}
	if err == nil {
		err = w.confirm(ctx, p)
	}
	if err == nil {
		err = w.scratch.Push(ctx, p.Branch, commit.Hash, p.head.Hash)
		p.head = commit
	}
	return err
}

func (w *writer) decorate(ctx context.Context, p *pull) error {
	if missing := slices.DeleteFunc(slices.Clone(w.policy.Labels), p.HasLabel); len(missing) > 0 {
		if err := w.forge.AddLabels(ctx, p.Number, missing...); err != nil {
			return err
		}
	}
	if len(w.policy.Reviewers) > 0 {
		if err := w.forge.RequestReviews(ctx, p.Number, w.policy.Reviewers); err != nil { // A wrong name must not keep every sweep from starting.
			w.log.Warn("no review was requested", "pr", p.URL, "error", err)
		}
	}
	return nil
}

func (w *writer) link(ctx context.Context, p *pull) (git.Commit, error) {
	data, err := w.linkFile(ctx, p)
	if err != nil {
		return git.Commit{}, err
	}
	files := map[string][]byte{p.Marker.LinkFile: withLink(data, p.Marker.Placeholder, p.URL)}
	return w.scratch.Commit(ctx, git.Draft{Parent: p.head.Parents[0], From: p.head.Hash, Files: files, Message: p.head.Message})
}

// rebuild makes the same moves on today's base, less those that it has made itself.
func (w *writer) rebuild(ctx context.Context, p *pull) (git.Commit, error) {
	retarget := w.source.Retarget
	if overrider, ok := w.source.(Overrider); ok && p.Manual {
		retarget = overrider.RetargetAnyway
	}
	change, err := retarget(ctx, exported(p.remaining))
	if err != nil {
		return git.Commit{}, fmt.Errorf("rebuilding: %w; mend that, or close the pull request", err)
	}
	content, commit, err := w.commit(ctx, change, p.URL)
	// The message tells a repair that is new, and has no ages, unlike the body.
	same := slices.Equal(stored(change.Targets), p.Marker.Targets) && strings.TrimSpace(content.Message) == strings.TrimSpace(p.head.Message)
	if err != nil || same && content.LinkFile == p.Marker.LinkFile {
		return commit, err
	}
	if err := w.confirm(ctx, p); err != nil {
		return commit, err
	}
	p.Marker.Targets, p.Marker.LinkFile = stored(change.Targets), content.LinkFile
	p.Title, p.Body = change.Title, p.Marker.Below(content.Body)
	return commit, w.forge.Edit(ctx, p.Pull.Pull)
}
