package gitops

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/imagebump/imagebump/gitops/internal/decide"
	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/internal/base/forge"
	"github.com/imagebump/imagebump/internal/base/git"
	"github.com/imagebump/imagebump/internal/base/text"
)

// A writer makes the writes that decisions call for.
type writer struct {
	*observer
	refused    bool   // GitHub has refused a write in a way that would repeat.
	rejections streak // Of openings.

	laterTip  string            // Of the base, if it has moved during the run.
	overtaken func(Target) bool // By that commit.
}

// apply carries out a decision about an open pull request.
func (w *writer) apply(ctx context.Context, p *pull, d decide.Decision) error {
	var writes func(context.Context, *pull) error
	switch d.Action {
	case decide.Finish, decide.Rebuild:
		writes = w.finish
	case decide.Relabel:
		writes = w.relabel
	case decide.Diagnose:
		writes = func(ctx context.Context, p *pull) error {
			return cmp.Or(w.postDiagnosis(ctx, p), w.postFindings(ctx, p))
		}
	case decide.Retry:
		writes = w.retry
	case decide.Close, decide.Replace:
		writes = func(ctx context.Context, p *pull) error { return w.close(ctx, p, d) }
	case decide.Hold:
		if p.Marker.Closed != "" {
			writes = w.noteReopening
		}
	case decide.None, decide.Open, decide.Wait:
	}
	if writes == nil && w.refused {
		return nil
	}
	if writes == nil {
		err := w.report(ctx, p)
		w.refused = forge.IsRefusal(err)
		return err
	}
	return w.attempt(d.Action, p, func() error { return writes(ctx, p) })
}

// relabel notes its intent first, so that a later run can tell our removal from a person's.
func (w *writer) relabel(ctx context.Context, p *pull) error {
	if err := w.confirmWanted(ctx, p); err != nil {
		return err
	}
	if p.Marker.Relabel == 0 {
		if err := w.confirm(ctx, p); err != nil {
			return err
		}
		p.Marker.Relabel = len(p.labelEvents(w.policy.SweepLabel))
		if err := w.saveMarker(ctx, p); err != nil {
			return err
		}
	}
	if err := w.confirm(ctx, p); err != nil {
		return err
	}
	if err := w.forge.RemoveLabel(ctx, p.Number, w.policy.SweepLabel); err != nil {
		return err
	}
	return w.forge.AddLabels(ctx, p.Number, w.policy.SweepLabel)
}

// close writes its reason and the closure at once, so any closure without one is a person's.
func (w *writer) close(ctx context.Context, p *pull, d decide.Decision) error {
	if err := w.confirm(ctx, p); err != nil {
		return err
	}
	if d.Action == decide.Replace {
		if err := cmp.Or(w.postDiagnosis(ctx, p), w.postVerdict(ctx, p)); err != nil {
			return err
		}
	}
	err := w.say(ctx, p.Pull.Pull, marker.KindClosing, marker.Marker{Kind: marker.KindClosing}.Below(text.Closing(d.Reason, w.policy.voice())))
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
	if w.refused || len(w.orphans()) > 0 && w.readLatestClosed(ctx) != nil {
		return
	}
	w.history.pullRefs = nil // The run may have opened some since.
	unexplained := w.orphans()
	for branch, head := range w.heads {
		if !w.ledger.IsLeftover(branch, head, w.now) || slices.Contains(unexplained, branch) && !w.neverHadPull(ctx, branch) {
			continue
		}
		if err := w.overwrite(ctx, branch, "", head.Hash); err != nil && !errors.Is(err, errOvertaken) {
			w.log.Warn("a leftover branch was not deleted", "branch", branch, "error", err)
			if isRefusal(err) {
				return
			}
		}
	}
}

var errAfterRefusal = errors.New("an earlier write was refused")

// attempt makes the writes of one action, unless they would only be refused again.
func (w *writer) attempt(action decide.Action, p *pull, writes func() error) error {
	if w.refused {
		return errAfterRefusal
	}
	err := writes()
	if action == decide.Open {
		w.rejections = w.rejections.after(err)
	}
	w.refused = isRefusal(err) || w.rejections.length == longestStreak
	if err == nil {
		w.log.Info(string(action), "family", p.Marker.Family, "pr", p.URL)
	}
	return err
}

// A streak is rejections in a row in the same words. No family is to blame for a
// long one, and each further opening would only leave another branch behind.
type streak struct {
	words  string
	length int
}

const longestStreak = 3

func (s streak) after(err error) streak {
	switch {
	case forge.Status(err) == 0:
		return streak{}
	case err.Error() != s.words:
		return streak{err.Error(), 1}
	}
	return streak{s.words, s.length + 1}
}

func isRefusal(err error) bool { return forge.IsRefusal(err) || errors.Is(err, git.ErrRefused) }

// neverHadPull asks git first, which answers for all old branches at once.
func (w *writer) neverHadPull(ctx context.Context, branch string) bool {
	numbers, err := w.pullNumbers(ctx)
	if err != nil || len(numbers[w.heads[branch].Hash]) > 0 || len(numbers) == 0 && len(w.entered) > 0 { // Origin hides them.
		return false
	}
	pulls, err := w.forge.From(ctx, branch, "all")
	return err == nil && len(pulls) == 0
}
