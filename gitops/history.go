package gitops

import (
	"context"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/imagebump/imagebump/gitops/internal/admit"
	"github.com/imagebump/imagebump/internal/base/forge"
	"github.com/imagebump/imagebump/internal/base/lists"
)

// A history is how much has been read of the closed pull requests. A repository
// has thousands, so a run reads the latest page and asks for the rest by branch.
type history struct {
	pages    int
	reached  time.Time // Every one that was updated since has been read.
	complete bool
	empty    bool             // The list has none at all.
	probed   bool             // Git has been asked for one that no list has shown.
	asked    []string         // Branches.
	pullRefs map[string][]int // The pull requests whose head a commit is. Nil until needed.
}

// readLatestClosed reads the first page, once.
func (o *observer) readLatestClosed(ctx context.Context) error {
	_, err := o.readClosed(ctx, time.Time{})
	return err
}

// readClosed reads the first page, and on until it has all that were updated
// since a time, unless that is zero. It reports whether any of ours was new.
func (o *observer) readClosed(ctx context.Context, since time.Time) (learnt bool, err error) {
	for h := &o.history; h.pages == 0 || !h.complete && !since.IsZero() && h.reached.After(since); h.pages++ {
		pulls, more, err := o.forge.Latest(ctx, "closed", h.pages+1)
		if err == nil && len(pulls) == 0 { // One empty answer is no proof.
			pulls, more, err = o.forge.Latest(ctx, "closed", h.pages+1)
		}
		if err != nil {
			return learnt, err
		}
		learnt, h.complete = len(o.enter(ctx, pulls)) > 0 || learnt, !more || len(pulls) == 0
		h.empty = h.pages == 0 && len(pulls) == 0
		if len(pulls) > 0 {
			h.reached = pulls[len(pulls)-1].Updated
		}
	}
	return learnt, nil
}

// readRelated looks for every earlier pull request that could speak against a
// change, and reports whether it found one.
func (o *observer) readRelated(ctx context.Context, change Change) (learnt bool, err error) {
	var since time.Time
	if slices.ContainsFunc(change.Targets, func(t Target) bool { return t.Nightly }) { // Its family may be resting.
		since = o.now.Add(-o.policy.NightlyInterval)
	}
	learnt, err = o.readClosed(ctx, since)
	if err != nil || learnt {
		return learnt, err
	}
	_, tag, _ := strings.Cut(change.Branch, change.Family)
	related := lists.Where(o.orphans(), func(branch string) bool {
		return isOfFamily(branch, change) || tag != "" && strings.HasSuffix(branch, tag) || o.noneListed
	})
	const mostRelated = 5
	for _, branch := range append([]string{change.Branch}, lists.First(related, mostRelated)...) {
		pulls, err := o.pullsFrom(ctx, branch)
		if err != nil {
			return false, err
		}
		if len(o.enterLate(ctx, pulls)) > 0 {
			learnt = true
		}
		if learnt && branch == change.Branch {
			break
		}
	}
	return learnt, nil
}

// orphans returns our branches of which the ledger has no pull request, newest first.
func (o *observer) orphans() []string {
	orphans := lists.Where(slices.Sorted(maps.Keys(o.heads)), func(branch string) bool {
		_, used := o.ledger.User(branch)
		return !used && strings.HasPrefix(branch, admit.BranchPrefix) &&
			!slices.ContainsFunc(o.ledger.Closed, func(p *admit.Pull) bool { return p.Branch == branch })
	})
	slices.SortStableFunc(orphans, func(a, b string) int { return o.heads[b].Time.Compare(o.heads[a].Time) })
	return orphans
}

// pullsFrom returns the pull requests of a branch, once in a run. An empty list is
// no proof, so it asks again in another way, and then asks git.
func (o *observer) pullsFrom(ctx context.Context, branch string) ([]forge.Pull, error) {
	if slices.Contains(o.history.asked, branch) {
		return nil, nil
	}
	pulls, err := o.forge.From(ctx, branch, "all")
	if err == nil && len(pulls) == 0 {
		pulls, err = o.forge.From(ctx, branch, "closed")
	}
	if head, exists := o.heads[branch]; err == nil && len(pulls) == 0 && exists {
		pulls, err = o.pullsAt(ctx, head.Hash)
	}
	if err == nil {
		o.history.asked = append(o.history.asked, branch)
	}
	return pulls, err
}

func (o *observer) pullsAt(ctx context.Context, commit string) (pulls []forge.Pull, err error) {
	numbers, err := o.pullNumbers(ctx)
	for _, number := range numbers[commit] {
		p, err := o.forge.Pull(ctx, number)
		if err != nil {
			return nil, err
		}
		pulls = append(pulls, p)
	}
	return pulls, err
}

// pullNumbers returns the pull requests that git knows, by their heads.
func (o *observer) pullNumbers(ctx context.Context) (map[string][]int, error) {
	if o.history.pullRefs == nil {
		refs, err := o.scratch.List(ctx, pullRefs+"*/head")
		if err != nil {
			return nil, err
		}
		o.history.pullRefs = map[string][]int{}
		for ref, hash := range refs {
			number, _ := strconv.Atoi(path.Base(path.Dir(ref)))
			o.history.pullRefs[hash] = append(o.history.pullRefs[hash], number)
		}
	}
	return o.history.pullRefs, nil
}

// closer takes our own account for a person, who may share its token. The workflow's
// token is the exception: every stale bot has that one.
func (o *observer) closer(ctx context.Context, p *admit.Pull) (admit.Closer, error) {
	events, err := o.forge.Events(ctx, p.Number)
	if err == nil && len(events) == 0 { // One empty answer is no proof.
		events, err = o.forge.Events(ctx, p.Number)
	}
	for _, e := range slices.Backward(events) {
		if e.Kind != forge.Closed {
			continue
		}
		if e.ByBot && (e.Actor != p.Author || e.Actor == "github-actions[bot]") {
			return admit.OtherBot, nil
		}
		break
	}
	if isLasting(err) {
		err = nil
	}
	return admit.Person, err
}
