package gitops

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/imagebump/imagebump/internal/forge"
	"github.com/imagebump/imagebump/internal/git"
	"github.com/imagebump/imagebump/internal/text"
)

// errOvertaken means that the world changed between the look and the write. It
// is no failure: the next run decides afresh.
var errOvertaken = git.ErrMoved

// apply carries out a decision about an open pull request.
func (r *run) apply(ctx context.Context, p *pull, d decision) error {
	switch d.action {
	case ActionHold:
		return r.noteReopening(ctx, p)
	case ActionDiagnose:
		return r.postDiagnosis(ctx, p)
	case ActionNone, ActionOpen, ActionWait:
		return nil
	case ActionClose, ActionReplace, ActionFinish, ActionRebuild, ActionRelabel:
	}
	if err := r.confirm(ctx, p); err != nil {
		return err
	}
	switch d.action {
	case ActionRelabel:
		return r.relabel(ctx, p)
	case ActionClose, ActionReplace:
		return r.close(ctx, p, d)
	default:
		return r.finish(ctx, p)
	}
}

// confirm looks once more just before a write that could cancel a sweep or close
// a person's work, since the run may have begun minutes ago.
func (r *run) confirm(ctx context.Context, p *pull) error {
	if err := r.forge.Pace(ctx); err != nil {
		return err
	}
	fresh, err := r.forge.Pull(ctx, p.Number)
	if err != nil {
		return err
	}
	if !fresh.Open || fresh.Head != p.Head || r.policy.labelled(fresh.Labels) != r.policy.labelled(p.Labels) {
		return errOvertaken
	}
	p.Pull = fresh
	state, _, err := r.readSweep(ctx, p)
	if err == nil && state != p.sweep {
		return errOvertaken
	}
	return err
}

// create takes the first two steps of an opening: the commit with the
// placeholder, and the pull request without its label.
func (r *run) create(ctx context.Context, p *pull, change Change) error {
	content, commit, err := r.commit(ctx, change, "")
	if err != nil {
		return err
	}
	leftover := r.heads[p.Branch]
	if leftover.Tree == commit.Tree && slices.Equal(leftover.Parents, commit.Parents) { // An earlier run got this far.
		commit = leftover
	} else if err := r.overwrite(ctx, p.Branch, commit.Hash, leftover.Hash); err != nil {
		return err
	}
	p.marker.LinkFile, p.marker.Placeholder = content.LinkFile, content.Placeholder
	p.Body, p.Base = p.marker.below(content.Body), r.baseName
	created, err := r.forge.Create(ctx, p.Pull)
	if err != nil {
		return err
	}
	p.Pull, p.head, p.linkPending, p.needsLabel = created, commit, content.LinkFile != "", r.policy.SweepLabel != ""
	return nil
}

// overwrite pushes to a branch that has no pull request, or deletes it.
func (r *run) overwrite(ctx context.Context, branch, commit, lease string) error {
	if lease != "" {
		if p, err := r.forge.OpenFrom(ctx, branch); err != nil {
			return err
		} else if p.Open {
			return errOvertaken
		}
	}
	return r.scratch.Push(ctx, branch, commit, lease)
}

// commit makes a change on the base, with the link if it is known.
func (r *run) commit(ctx context.Context, change Change, link string) (Content, git.Commit, error) {
	content, err := change.Content()
	if err != nil {
		return content, git.Commit{}, err
	}
	if link != "" && content.LinkFile != "" {
		content.Files[content.LinkFile] = withLink(content.Files[content.LinkFile], content.Placeholder, link)
	}
	commit, err := r.scratch.Commit(ctx, git.Draft{Parent: r.baseTip, From: r.baseTip, Files: content.Files, Message: content.Message})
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
func (r *run) finish(ctx context.Context, p *pull) error {
	if p.linkPending || p.needsLabel {
		if err := r.decorate(ctx, p); err != nil {
			return err
		}
	}
	var commit git.Commit
	var err error
	switch {
	case p.conflicts:
		commit, err = r.rebuild(ctx, p)
	case p.linkPending:
		commit, err = r.link(ctx, p)
	}
	if err == nil && commit.Hash != "" {
		err = r.scratch.Push(ctx, p.Branch, commit.Hash, p.head.Hash)
		p.head = commit
	}
	if err != nil || !p.needsLabel {
		return err
	}
	fresh, err := r.await(ctx, p.Number, func(now forge.Pull) bool { return now.Head == p.head.Hash })
	switch {
	case err != nil:
		return err
	case !fresh.Open:
		return errOvertaken
	case r.policy.labelled(fresh.Labels):
		return nil
	}
	return r.forge.AddLabels(ctx, p.Number, r.policy.SweepLabel)
}

func (r *run) decorate(ctx context.Context, p *pull) error {
	if missing := slices.DeleteFunc(slices.Clone(r.policy.Labels), p.HasLabel); len(missing) > 0 {
		if err := r.forge.AddLabels(ctx, p.Number, missing...); err != nil {
			return err
		}
	}
	if len(r.policy.Reviewers) > 0 {
		if err := r.forge.RequestReviews(ctx, p.Number, r.policy.Reviewers); err != nil { // A wrong name must not keep every sweep from starting.
			r.log.Warn("no review was requested", "pr", p.URL, "error", err)
		}
	}
	return nil
}

func (r *run) link(ctx context.Context, p *pull) (git.Commit, error) {
	data, err := r.linkFile(ctx, p)
	if err != nil {
		return git.Commit{}, err
	}
	files := map[string][]byte{p.marker.LinkFile: withLink(data, p.marker.Placeholder, p.URL)}
	return r.scratch.Commit(ctx, git.Draft{Parent: p.head.Parents[0], From: p.head.Hash, Files: files, Message: p.head.Message})
}

// rebuild makes the same moves on today's base, less those that it has made itself.
func (r *run) rebuild(ctx context.Context, p *pull) (git.Commit, error) {
	change, err := r.source.Retarget(ctx, p.remaining)
	if err != nil {
		return git.Commit{}, fmt.Errorf("rebuilding: %w; mend that, or close the pull request", err)
	}
	content, commit, err := r.commit(ctx, change, p.URL)
	if err != nil || slices.Equal(change.Targets, p.marker.Targets) {
		return commit, err
	}
	p.marker.Targets = change.Targets
	p.Title, p.Body = change.Title, p.marker.below(content.Body)
	return commit, r.forge.Edit(ctx, p.Pull)
}

// relabel notes its intent first, so that a later run can tell our removal from a person's.
func (r *run) relabel(ctx context.Context, p *pull) error {
	if p.marker.Relabel == 0 {
		p.marker.Relabel = p.labelEvents
		if err := r.saveMarker(ctx, p); err != nil {
			return err
		}
	}
	if err := r.confirm(ctx, p); err != nil {
		return err
	}
	// Another run may have put the label back, and its sweep may not show yet.
	if events, err := r.forge.LabelEvents(ctx, p.Number, r.policy.SweepLabel); err != nil || len(events) != p.labelEvents {
		return cmp.Or(err, errOvertaken)
	}
	if err := r.forge.RemoveLabel(ctx, p.Pull, r.policy.SweepLabel); err != nil {
		return err
	}
	return r.forge.AddLabels(ctx, p.Number, r.policy.SweepLabel)
}

// close writes its reason and the closure at once, so any closure without one is a person's.
func (r *run) close(ctx context.Context, p *pull, d decision) error {
	if d.action == ActionReplace {
		if err := r.postDiagnosis(ctx, p); err != nil {
			return err
		}
	}
	_, said, err := r.findComment(ctx, p, kindClosing)
	if err == nil && !said {
		err = r.forge.Comment(ctx, p.Number, marker{Kind: kindClosing}.below(text.Closing(d.reason, d.action == ActionReplace, r.policy.voice())))
	}
	if err == nil {
		err = r.confirm(ctx, p) // The comments took seconds.
	}
	if err != nil {
		return err
	}
	closing := *p
	closing.Open, closing.marker.Closed = false, d.reason
	if err := r.saveMarker(ctx, &closing); err != nil {
		return err
	}
	*p = closing
	if err := r.scratch.Push(ctx, p.Branch, "", p.head.Hash); err != nil {
		return ignore(git.ErrMoved, err) // A person's last-second commit stays on its branch.
	}
	delete(r.heads, p.Branch)
	return nil
}

// noteReopening takes our reason out of the marker, so that the next closure counts as a person's.
func (r *run) noteReopening(ctx context.Context, p *pull) error {
	if p.marker.Closed == "" {
		return nil
	}
	p.marker.Closed, p.marker.Reopened = "", true
	return r.saveMarker(ctx, p)
}

func (r *run) saveMarker(ctx context.Context, p *pull) error {
	p.Body = p.marker.into(p.Body)
	return r.forge.Edit(ctx, p.Pull)
}

// tidy deletes the branches that an interrupted run left behind. They hold only
// a commit of ours, and nothing depends on it, so a failure is only logged.
func (r *run) tidy(ctx context.Context) {
	for branch, head := range r.heads {
		if r.isLeftover(branch, head, r.now) {
			if err := r.overwrite(ctx, branch, "", head.Hash); err != nil && !errors.Is(err, errOvertaken) {
				r.log.Warn("a leftover branch was not deleted", "branch", branch, "error", err)
			}
		}
	}
}
