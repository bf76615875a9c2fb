package observe

import (
	"context"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/imagebump/imagebump/gitops/internal/decide"
	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/github"
	"github.com/imagebump/imagebump/internal/lists"
)

// A history is how much has been read of the closed pull requests. A repository
// has thousands, so a run reads the latest page and asks for the rest by branch.
type history struct {
	*index
	now        time.Time
	noneListed bool        // As open.
	leftOut    github.Pull // Of a list that should have had it.

	pages    int
	reached  time.Time // Every one that was updated since has been read.
	complete bool
	empty    bool             // The list has none at all.
	probed   bool             // Git has been asked for one that no list has shown.
	asked    []string         // Branches.
	pullRefs map[string][]int // The pull requests whose head a commit is. Nil until needed.
}

// readLatestClosed reads the first page, once.
func (h *history) readLatestClosed(ctx context.Context) error {
	_, err := h.readClosed(ctx, time.Time{})
	return err
}

// readClosed reads the first page, and on until it has all that were updated
// since a time, unless that is zero. It reports whether any of ours was new.
func (h *history) readClosed(ctx context.Context, since time.Time) (learnt bool, err error) {
	for ; h.pages == 0 || !h.complete && !since.IsZero() && h.reached.After(since); h.pages++ {
		pulls, more, err := h.Forge.Latest(ctx, "closed", h.pages+1)
		if err == nil && len(pulls) == 0 { // One empty answer is no proof.
			pulls, more, err = h.Forge.Latest(ctx, "closed", h.pages+1)
		}
		if err != nil {
			return learnt, err
		}
		learnt, h.complete = h.enter(ctx, pulls) || learnt, !more || len(pulls) == 0
		h.empty = h.pages == 0 && len(pulls) == 0
		if len(pulls) > 0 {
			h.reached = pulls[len(pulls)-1].Updated
		}
	}
	return learnt, nil
}

// readRelated looks for every earlier pull request that could speak against a
// change, and reports whether it found one.
func (h *history) readRelated(ctx context.Context, change bump.Change) (learnt bool, err error) {
	var since time.Time
	if slices.ContainsFunc(change.Targets, func(t bump.Target) bool { return t.Nightly }) { // Its family may be resting.
		since = h.now.Add(-h.job.Policy.NightlyInterval)
	}
	learnt, err = h.readClosed(ctx, since)
	if err != nil || learnt {
		return learnt, err
	}
	_, tag, _ := strings.Cut(change.Branch, change.Family)
	related := lists.Where(h.orphans(), func(branch string) bool {
		return isOfFamily(branch, change) || tag != "" && strings.HasSuffix(branch, tag) || h.noneListed
	})
	const mostRelated = 5
	for _, branch := range append([]string{change.Branch}, lists.First(related, mostRelated)...) {
		pulls, err := h.pullsFrom(ctx, branch)
		if err != nil {
			return false, err
		}
		if h.enterLate(ctx, pulls) {
			learnt = true
		}
		if learnt && branch == change.Branch {
			break
		}
	}
	return learnt, nil
}

// orphans returns our branches of which the ledger has no pull request, newest first.
func (h *history) orphans() []string {
	orphans := lists.Where(slices.Sorted(maps.Keys(h.heads)), func(branch string) bool {
		_, used := h.ledger.User(branch)
		return !used && strings.HasPrefix(branch, decide.BranchPrefix) &&
			!slices.ContainsFunc(h.ledger.Closed, func(p *decide.Entry) bool { return p.Branch == branch })
	})
	slices.SortStableFunc(orphans, func(a, b string) int { return h.heads[b].Time.Compare(h.heads[a].Time) })
	return orphans
}

// pullsFrom returns the pull requests of a branch, once in a run. An empty list is
// no proof, so it asks again in another way, and then asks git.
func (h *history) pullsFrom(ctx context.Context, branch string) ([]github.Pull, error) {
	if slices.Contains(h.asked, branch) {
		return nil, nil
	}
	pulls, err := h.Forge.From(ctx, branch, "all")
	if err == nil && len(pulls) == 0 {
		pulls, err = h.Forge.From(ctx, branch, "closed")
	}
	if head, exists := h.heads[branch]; err == nil && len(pulls) == 0 && exists {
		pulls, err = h.pullsAt(ctx, head.Hash)
	}
	if err == nil {
		h.asked = append(h.asked, branch)
	}
	return pulls, err
}

func (h *history) pullsAt(ctx context.Context, commit string) (pulls []github.Pull, err error) {
	numbers, err := h.pullNumbers(ctx)
	for _, number := range numbers[commit] {
		p, err := h.Forge.Pull(ctx, number)
		if err != nil {
			return nil, err
		}
		pulls = append(pulls, p)
	}
	return pulls, err
}

// pullNumbers returns the pull requests that git knows, by their heads.
func (h *history) pullNumbers(ctx context.Context) (map[string][]int, error) {
	if h.pullRefs == nil {
		refs, err := h.Git.List(ctx, PullRefs+"*/head")
		if err != nil {
			return nil, err
		}
		h.pullRefs = map[string][]int{}
		for ref, hash := range refs {
			number, _ := strconv.Atoi(path.Base(path.Dir(ref)))
			h.pullRefs[hash] = append(h.pullRefs[hash], number)
		}
	}
	return h.pullRefs, nil
}

// closer takes our own account for a person, who may share its token. The workflow's
// token is the exception: every stale bot has that one.
func (h *history) closer(ctx context.Context, p *decide.Entry) (decide.Closer, error) {
	events, err := h.Forge.Events(ctx, p.Number)
	if err == nil && len(events) == 0 { // One empty answer is no proof.
		events, err = h.Forge.Events(ctx, p.Number)
	}
	for _, e := range slices.Backward(events) {
		if e.Kind != github.Closed {
			continue
		}
		if e.ByBot && (e.Actor != p.Author || e.Actor == "github-actions[bot]") {
			return decide.OtherBot, nil
		}
		break
	}
	if github.IsLasting(err) {
		err = nil
	}
	return decide.Person, err
}

// neverHadPull asks git first, which answers for all old branches at once.
func (h *history) neverHadPull(ctx context.Context, branch string) bool {
	numbers, err := h.pullNumbers(ctx)
	if err != nil || len(numbers[h.heads[branch].Hash]) > 0 || len(numbers) == 0 && len(h.entered) > 0 { // Origin hides them.
		return false
	}
	pulls, err := h.Forge.From(ctx, branch, "all")
	return err == nil && len(pulls) == 0
}
