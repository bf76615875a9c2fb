package gitops

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/imagebump/imagebump/gitops/internal/decide"
	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/internal/base/forge"
	"github.com/imagebump/imagebump/internal/base/git"
	"github.com/imagebump/imagebump/internal/base/text"
)

// errOvertaken means that the world changed between the look and the write. It
// is no failure: the next run decides afresh.
var errOvertaken = git.ErrMoved

// A writer makes the writes that decisions call for.
type writer struct{ *observer }

// apply carries out a decision about an open pull request.
func (w *writer) apply(ctx context.Context, p *pull, d decide.Decision) error {
	err := w.carryOut(ctx, p, d)
	if err == nil && d.Action != decide.None && d.Action != decide.Hold {
		w.log.Info(string(d.Action), "family", p.Marker.Family, "pr", p.URL)
	}
	return err
}

func (w *writer) carryOut(ctx context.Context, p *pull, d decide.Decision) error {
	switch d.Action {
	case decide.Hold:
		return w.noteReopening(ctx, p)
	case decide.Diagnose:
		return w.postDiagnosis(ctx, p)
	case decide.None, decide.Open, decide.Wait:
		return nil
	case decide.Close, decide.Replace, decide.Finish, decide.Rebuild, decide.Relabel:
	}
	if err := w.confirm(ctx, p); err != nil {
		return err
	}
	switch d.Action {
	case decide.Relabel:
		return w.relabel(ctx, p)
	case decide.Close, decide.Replace:
		return w.close(ctx, p, d)
	default:
		return w.finish(ctx, p)
	}
}

// confirm looks once more just before a write that could cancel a sweep or close
// a person's work, since the run may have begun minutes ago.
func (w *writer) confirm(ctx context.Context, p *pull) error {
	if err := w.forge.Pace(ctx); err != nil {
		return err
	}
	fresh, err := w.forge.Pull(ctx, p.Number)
	if err != nil {
		return err
	}
	if !fresh.Open || fresh.Head != p.Head || w.policy.labelled(fresh.Labels) != w.policy.labelled(p.Labels) {
		return errOvertaken
	}
	p.Pull.Pull = fresh
	state, _, err := w.readSweep(ctx, p)
	if err == nil && state != p.Sweep {
		return errOvertaken
	}
	return err
}

// create takes the first two steps of an opening: the commit with the
// placeholder, and the pull request without its label.
func (w *writer) create(ctx context.Context, p *pull, change Change) error {
	content, commit, err := w.commit(ctx, change, "")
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
	w.log.Info("open", "family", p.Marker.Family, "pr", p.URL)
	return w.finish(ctx, p)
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
	if p.linkPending || p.needsLabel {
		if err := w.decorate(ctx, p); err != nil {
			return err
		}
	}
	var commit git.Commit
	var err error
	switch {
	case p.Conflicts:
		commit, err = w.rebuild(ctx, p)
	case p.linkPending:
		commit, err = w.link(ctx, p)
	}
	if err == nil && commit.Hash != "" {
		err = w.scratch.Push(ctx, p.Branch, commit.Hash, p.head.Hash)
		p.head = commit
	}
	if err != nil || !p.needsLabel {
		return err
	}
	fresh, err := w.await(ctx, p.Number, func(now forge.Pull) bool { return now.Head == p.head.Hash })
	switch {
	case err != nil:
		return err
	case !fresh.Open:
		return errOvertaken
	case w.policy.labelled(fresh.Labels):
		return nil
	}
	return w.forge.AddLabels(ctx, p.Number, w.policy.SweepLabel)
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
	change, err := w.source.Retarget(ctx, exported(p.remaining))
	if err != nil {
		return git.Commit{}, fmt.Errorf("rebuilding: %w; mend that, or close the pull request", err)
	}
	content, commit, err := w.commit(ctx, change, p.URL)
	if err != nil || slices.Equal(stored(change.Targets), p.Marker.Targets) {
		return commit, err
	}
	p.Marker.Targets = stored(change.Targets)
	p.Title, p.Body = change.Title, p.Marker.Below(content.Body)
	return commit, w.forge.Edit(ctx, p.Pull.Pull)
}

// relabel notes its intent first, so that a later run can tell our removal from a person's.
func (w *writer) relabel(ctx context.Context, p *pull) error {
	if p.Marker.Relabel == 0 {
		p.Marker.Relabel = p.labelEvents
		if err := w.saveMarker(ctx, p); err != nil {
			return err
		}
	}
	if err := w.confirm(ctx, p); err != nil {
		return err
	}
	// Another run may have put the label back, and its sweep may not show yet.
	if events, err := w.forge.LabelEvents(ctx, p.Number, w.policy.SweepLabel); err != nil || len(events) != p.labelEvents {
		return cmp.Or(err, errOvertaken)
	}
	if err := w.forge.RemoveLabel(ctx, p.Pull.Pull, w.policy.SweepLabel); err != nil {
		return err
	}
	return w.forge.AddLabels(ctx, p.Number, w.policy.SweepLabel)
}

// close writes its reason and the closure at once, so any closure without one is a person's.
func (w *writer) close(ctx context.Context, p *pull, d decide.Decision) error {
	if d.Action == decide.Replace {
		if err := w.postDiagnosis(ctx, p); err != nil {
			return err
		}
	}
	_, said, err := w.findComment(ctx, p, marker.KindClosing)
	if err == nil && !said {
		err = w.forge.Comment(ctx, p.Number, marker.Marker{Kind: marker.KindClosing}.Below(text.Closing(d.Reason, w.policy.voice())))
	}
	if err == nil {
		err = w.confirm(ctx, p) // The comments took seconds.
	}
	if err != nil {
		return err
	}
	closing := *p.Pull
	closing.Open, closing.Marker.Closed = false, d.Reason
	if err := w.saveMarker(ctx, &pull{Pull: &closing}); err != nil {
		return err
	}
	*p.Pull = closing
	if err := w.scratch.Push(ctx, p.Branch, "", p.head.Hash); err != nil {
		return ignore(git.ErrMoved, err) // A person's last-second commit stays on its branch.
	}
	delete(w.heads, p.Branch)
	return nil
}

// noteReopening takes our reason out of the marker, so that the next closure counts as a person's.
func (w *writer) noteReopening(ctx context.Context, p *pull) error {
	if p.Marker.Closed == "" {
		return nil
	}
	p.Marker.Closed, p.Marker.Reopened = "", true
	return w.saveMarker(ctx, p)
}

func (w *writer) saveMarker(ctx context.Context, p *pull) error {
	p.Body = p.Marker.Into(p.Body)
	return w.forge.Edit(ctx, p.Pull.Pull)
}

// tidy deletes the branches that an interrupted run left behind. They hold only
// a commit of ours, and nothing depends on it, so a failure is only logged.
func (w *writer) tidy(ctx context.Context) {
	for branch, head := range w.heads {
		if w.ledger.IsLeftover(branch, head, w.now) {
			if err := w.overwrite(ctx, branch, "", head.Hash); err != nil && !errors.Is(err, errOvertaken) {
				w.log.Warn("a leftover branch was not deleted", "branch", branch, "error", err)
			}
		}
	}
}
