package decide

import (
	"strings"
	"time"

	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/git"
	"github.com/imagebump/imagebump/internal/github"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/text"
	"github.com/imagebump/imagebump/internal/verdict"
)

// A Pull is a pull request of ours, and all that was observed of it.
type Pull struct {
	Entry
	Err error // Why it could not be observed whole.

	Commit      git.Commit    // Its head.
	Remaining   []bump.Target // Those that the base still lacks.
	Outside     bool          // Of the run's filter, with all its targets.
	Events      []github.Event
	Comments    marker.Comments // Nil unless they were needed.
	LinkPending bool            // Its changelog entry still has the placeholder.
	NeedsLabel  bool

	Checked  bool          // By the preflight, in this run.
	Suspects []text.Phrase // The dependencies and defaults that its targets change.
	Findings []text.Phrase // Of that, which its description lacks.

	// Of a sweep that has ended.
	Swept      string // The commit.
	Run        github.Run
	ChecksGone bool // Only our comment tells of it.
	Failure    *Failure
	Verdict    *Verdict
	Cure       *Cure // For its failure.
}

// A Cure is what a person has done to another pull request that had failed in the same way.
type Cure struct {
	bump.Mend // Its tuning is empty unless it can be made here.
	Number    int
	IsTold    bool
}

// A Failure is why one attempt of a sweep failed.
type Failure struct {
	verdict.Diagnosis
	Attempt marker.Attempt
	Told    bool // Our comment is about this attempt.
	NoRetry bool // GitHub has refused to run it again.
}

// A Verdict is the judgement of a green sweep, and what that rests on.
type Verdict struct {
	verdict.Judgement
	Evidence *verdict.Evidence
	Pending  bool // It could still become a regression, so that followers should wait.
}

// LabelEvents returns the times that a label was put on or taken off, oldest first.
func (p Pull) LabelEvents(label string) []github.Event {
	return lists.Where(p.Events, func(e github.Event) bool { return strings.EqualFold(e.Label, label) })
}

// HadLabel reports whether it had a label at a time.
func (p Pull) HadLabel(label string, at time.Time) bool {
	earlier := lists.Where(p.LabelEvents(label), func(e github.Event) bool { return !e.At.After(at) })
	return len(earlier) > 0 && earlier[len(earlier)-1].Kind == github.Labelled
}
