package apply

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/git"
	"github.com/imagebump/imagebump/internal/github"
)

// open makes a pull request: the commit with the placeholder, the pull request
// without its label, and then the rest.
func (a *Applier) open(ctx context.Context, p *pull, change bump.Change) error {
	p.justOpened = true
	content, commit, err := a.commit(ctx, change, "")
	if err != nil {
		return err
	}
	if err := a.guard.confirmWanted(ctx, p); err != nil {
		return err
	}
	leftover := a.observer.Snapshot().Heads[p.Branch]
	if leftover.Tree == commit.Tree && slices.Equal(leftover.Parents, commit.Parents) { // An earlier run got this far.
		commit = leftover
	} else if err := a.overwrite(ctx, p.Branch, commit.Hash, leftover.Hash); err != nil {
		return err
	}

	p.Marker.LinkFile, p.Marker.Placeholder = content.LinkFile, content.Placeholder
	p.Body, p.Base = p.Marker.Below(content.Body), a.BaseName
	created, err := a.Forge.Create(ctx, p.Entry.Pull)
	if err != nil {
		return err
	}
	p.Entry.Pull, p.Commit = created, commit
	p.LinkPending, p.NeedsLabel = content.LinkFile != "", a.policy.SweepLabel != ""
	a.observer.Record(p.Entry)
	if a.policy.IsLabelled(created.Labels) && p.LinkPending { // Another run has made it, and is further.
		return errOvertaken
	}
	return a.finish(ctx, p)
}

// overwrite pushes to a branch that has no pull request, or deletes it.
func (a *Applier) overwrite(ctx context.Context, branch, commit, lease string) error {
	if lease != "" {
		if p, err := a.Forge.OpenFrom(ctx, branch); err != nil {
			return err
		} else if p.Open {
			return errOvertaken
		}
	}
	return a.Git.Push(ctx, branch, commit, lease)
}

// commit makes a change on the base, with the link if it is known.
func (a *Applier) commit(ctx context.Context, change bump.Change, link string) (bump.Content, git.Commit, error) {
	content, err := change.Content()
	if err != nil {
		return content, git.Commit{}, err
	}
	if link != "" && content.LinkFile != "" {
		content.Files[content.LinkFile] = withLink(content.Files[content.LinkFile], content.Placeholder, link)
	}
	commit, err := a.Git.Commit(ctx, git.Draft{Parent: a.BaseTip, From: a.BaseTip, Files: content.Files, Message: content.Message})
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
func (a *Applier) finish(ctx context.Context, p *pull) error {
	if p.LinkPending || p.NeedsLabel || p.justOpened {
		if err := a.decorate(ctx, p); err != nil {
			return err
		}
	}
	pushes := p.Conflicts || p.LacksRepair || p.LinkPending
	if pushes {
		if err := a.pushAgain(ctx, p); err != nil {
			return err
		}
	}
	if !p.NeedsLabel {
		return nil
	}
	if err := a.guard.confirmWanted(ctx, p); err != nil {
		return err
	}
	if !pushes {
		if err := a.guard.confirm(ctx, p); err != nil {
			return err
		}
	}
	switch fresh, err := a.Await(ctx, p.Number, func(now github.Pull) bool { return now.Head == p.Commit.Hash }); {
	case err != nil:
		return err
	case !fresh.Open:
		return errOvertaken
	case a.policy.IsLabelled(fresh.Labels):
		return nil
	}
	return a.Forge.AddLabels(ctx, p.Number, a.policy.SweepLabel)
}

// pushAgain fills the link in, on today's base if the pull request conflicts.
func (a *Applier) pushAgain(ctx context.Context, p *pull) error {
	remake := a.link
	if p.Conflicts || p.LacksRepair {
		remake = a.rebuild
	}
	commit, err := remake(ctx, p)
	if err == nil {
		err = a.guard.confirmWanted(ctx, p)
	}
	if err == nil {
		err = a.guard.confirm(ctx, p)
	}
	if err == nil {
		err = a.Git.Push(ctx, p.Branch, commit.Hash, p.Commit.Hash)
		p.Commit = commit
	}
	return err
}

func (a *Applier) decorate(ctx context.Context, p *pull) error {
	if missing := slices.DeleteFunc(slices.Clone(a.policy.Labels), p.HasLabel); len(missing) > 0 {
		if err := a.Forge.AddLabels(ctx, p.Number, missing...); err != nil {
			return err
		}
	}
	if len(a.policy.Reviewers) > 0 {
		if err := a.Forge.RequestReviews(ctx, p.Number, a.policy.Reviewers); err != nil { // A wrong name must not keep every sweep from starting.
			a.Log.Warn("no review was requested", "pr", p.URL, "error", err)
		}
	}
	return nil
}

func (a *Applier) link(ctx context.Context, p *pull) (git.Commit, error) {
	data, err := a.ReadFile(ctx, p.Commit.Hash, p.Marker.LinkFile)
	if err != nil {
		return git.Commit{}, err
	}
	files := map[string][]byte{p.Marker.LinkFile: withLink(data, p.Marker.Placeholder, p.URL)}
	return a.Git.Commit(ctx, git.Draft{Parent: p.Commit.Parents[0], From: p.Commit.Hash, Files: files, Message: p.Commit.Message})
}

// rebuild makes the same moves on today's base, less those that it has made itself.
func (a *Applier) rebuild(ctx context.Context, p *pull) (git.Commit, error) {
	retarget := a.source.Retarget
	if p.Manual {
		retarget = a.source.RetargetAnyway
	}
	change, err := retarget(ctx, p.Remaining)
	if err != nil {
		return git.Commit{}, fmt.Errorf("rebuilding: %w; mend that, or close the pull request", err)
	}
	content, commit, err := a.commit(ctx, change, p.URL)
	// The message tells a repair that is new, and has no ages, unlike the body.
	same := slices.Equal(change.Targets, p.Marker.Targets) && strings.TrimSpace(content.Message) == strings.TrimSpace(p.Commit.Message)
	if err != nil || same && content.LinkFile == p.Marker.LinkFile {
		return commit, err
	}
	if err := a.guard.confirm(ctx, p); err != nil {
		return commit, err
	}
	p.Marker.Targets, p.Marker.LinkFile = change.Targets, content.LinkFile
	p.Title, p.Body = change.Title, p.Marker.Below(content.Body)
	return commit, a.Forge.Edit(ctx, p.Entry.Pull)
}
