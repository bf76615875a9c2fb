package job

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/gitops"
	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/dashboard"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/text"
)

// A steering is the ticks that a run has taken up.
type steering struct {
	ticks   []dashboard.Tick
	edit    dashboard.Edit
	resumed bool
	// These are for the boxes of detours.
	standsFor map[string]string // The box that opens the change.
	failures  map[string]error  // Why there is no such change.
}

// readSteering takes only the pause up for a run with a filter, which cannot clear a box.
func (r Run) readSteering(ctx context.Context, repo *gitops.Repo) (steering, error) {
	edit, err := readEdit(r.EventPath)
	if err != nil {
		return steering{}, err
	}
	board, err := repo.ReadBoard(ctx, edit)
	if err != nil {
		return steering{}, fmt.Errorf("the dashboard may say to pause, so nothing was done: %w; let the token read issues, or set `dashboard: false` in the config", err)
	}
	ticks := lists.Where(board.Ticks, func(t dashboard.Tick) bool { return len(r.Filter) == 0 || t.Box == dashboard.PauseBox })
	return steering{ticks: ticks, edit: edit, resumed: board.Resumed}, nil
}

func readEdit(eventPath string) (dashboard.Edit, error) {
	if eventPath == "" {
		return dashboard.Edit{}, nil
	}
	var event struct {
		Issue struct {
			Number  int
			Body    string
			Updated time.Time `json:"updated_at"`
		}
		Changes struct{ Body struct{ From string } }
	}
	data, err := os.ReadFile(eventPath)
	if err == nil {
		err = json.Unmarshal(data, &event)
	}
	if err != nil {
		return dashboard.Edit{}, fmt.Errorf("reading the event in GITHUB_EVENT_PATH: %w", err)
	}
	if event.Changes.Body.From == "" {
		return dashboard.Edit{}, nil
	}
	return dashboard.Edit{Number: event.Issue.Number, Before: event.Changes.Body.From, After: event.Issue.Body, At: event.Issue.Updated}, nil
}

func (s steering) boxes() []string {
	return lists.Map(s.ticks, func(t dashboard.Tick) string { return s.opening(t.Box) })
}

func (s steering) opening(box string) string {
	if other, isRelease := s.standsFor[box]; isRelease {
		return other
	}
	return box
}

// A detour is a change that only a tick makes: from custom builds or nightlies to a release, or past settings that the target rejects.
type detour struct {
	family  string
	boxes   []string // One name for each image. The first is shown, and a tick on any counts.
	targets []bump.Target
	without []string // The settings that it drops.
}

func detoursOf(plan *bumper.Plan) (ways []detour) {
	for _, r := range plan.Recipes {
		target, without := bump.Target{Key: r.Key, From: r.Current, To: plan.Release(r.Key)}, plan.Droppable(r.Key)
		box := dashboard.ReleaseBox(r.Family, r.Current)
		switch {
		case len(without) > 0:
			target.To, target.DropsRejected, box = r.Target, true, dashboard.DropBox(r.Family, r.Target)
		case target.To == "" || target.To == r.Target || r.Reason == string(reason.Hold) || r.Reason == string(reason.OptIn):
			continue
		}
		i := slices.IndexFunc(ways, func(w detour) bool { return w.family == r.Family && w.targets[0].DropsRejected == target.DropsRejected })
		if i < 0 {
			i, ways = len(ways), append(ways, detour{family: r.Family})
		}
		ways[i].boxes, ways[i].without = lists.Add(ways[i].boxes, box), lists.Add(ways[i].without, without...)
		ways[i].targets = append(ways[i].targets, target)
	}
	return ways
}

// withDetours puts the ticked ones into a plan. The rest of such a family moves with them, as planned.
func (s steering) withDetours(ctx context.Context, plan *bumper.Plan) steering {
	s.standsFor, s.failures = map[string]string{}, map[string]error{}
	for _, way := range detoursOf(plan) {
		ticked := lists.Where(way.boxes, func(box string) bool { return dashboard.Has(s.ticks, box) })
		if len(ticked) == 0 {
			continue
		}
		change, err := way.change(ctx, plan)
		for _, box := range ticked {
			if s.failures[box] = err; err == nil {
				s.standsFor[box] = dashboard.OpenBox(change.Family, lists.Map(change.Targets, func(t bump.Target) string { return t.From }))
			}
		}
		if err == nil {
			others := lists.Where(plan.Changes, func(c bumper.Change) bool { return c.Family != change.Family })
			plan.Changes = append([]bumper.Change{change}, others...)
		}
	}
	return s
}

func (w detour) change(ctx context.Context, plan *bumper.Plan) (bumper.Change, error) {
	if slices.ContainsFunc(w.targets, func(t bump.Target) bool { return plan.Assess(ctx, t).Held }) {
		return bumper.Change{}, errors.New("that image is on hold")
	}
	planned, _ := lists.Find(plan.Changes, func(c bumper.Change) bool { return c.Family == w.family })
	return plan.Retarget(ctx, slices.Concat(planned.Targets, w.targets)) // A later target of a key wins.
}

// refusal says why a tick was not done. It is empty for one that was.
func (s steering) refusal(tick dashboard.Tick, outcomes []gitops.Outcome) text.Phrase {
	if err := s.failures[tick.Box]; err != nil {
		return dashboard.TickFailed(err.Error())
	}
	o, found := lists.Find(outcomes, func(o gitops.Outcome) bool { return o.Box == s.opening(tick.Box) })
	wasDone := func(o gitops.Outcome) bool { return slices.Contains(o.Done, s.opening(tick.Box)) }
	switch {
	case slices.ContainsFunc(outcomes, wasDone):
		return text.Phrase{}
	case !found:
		return dashboard.TickOutdated
	case o.Action == gitops.ActionOpen || o.Action == gitops.ActionRetry:
		return text.Phrase{}
	case o.Reason == string(reason.SweepFailed):
		return dashboard.RerunRefused
	}
	return text.Reason(reason.Code(o.Reason), o.WaitsFor, o.Until)
}

// settle adds to a dashboard what became of the ticks, given the board as it is now.
// After a run that did not see everything, a tick that was not done stays for the next.
func (s steering) settle(d dashboard.State, now dashboard.Board, outcomes []gitops.Outcome, sawAll bool, today time.Time) dashboard.State {
	const shownForDays, mostShown = 7, 10
	oldest := text.Date(today.AddDate(0, 0, -shownForDays))
	d.Refusals = lists.Where(now.Refusals, func(r dashboard.Refusal) bool { return r.Day >= oldest })
	d.Ticks = lists.Where(now.Ticks, func(t dashboard.Tick) bool {
		if t.Box == dashboard.PauseBox {
			return !s.resumed
		}
		return !dashboard.Has(s.ticks, t.Box)
	})
	for _, tick := range s.ticks {
		switch why := s.refusal(tick, outcomes); {
		case tick.Box == dashboard.PauseBox && tick.Covered:
			d.Ticks = append(d.Ticks, tick)
		case tick.Box == dashboard.PauseBox || why.EN == "":
		case !sawAll:
			d.Ticks = append(d.Ticks, tick)
		default:
			d.Refusals = lists.Add(d.Refusals, dashboard.Refusal{Day: text.Date(today), Label: tick.Label, Why: d.Voice.Both(why)})
		}
	}
	d.Refusals = d.Refusals[max(len(d.Refusals)-mostShown, 0):]
	return d
}
