package job

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/gitops"
	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/dashboard"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/text"
)

// publish writes the dashboard after any run, since it has the pause box.
func publish(ctx context.Context, j Job, repo *gitops.Repo, result Result, steered steering, d dashboard.State) (string, error) {
	overtaken := slices.ContainsFunc(result.PullRequests, func(o gitops.Outcome) bool { return o.Reason == string(reason.Overtaken) })
	seen := result // A missing permission hides nothing, and may last.
	seen.PullRequests = lists.Where(result.PullRequests, func(o gitops.Outcome) bool { return o.Reason != string(reason.NoPermission) })
	sawAll := !overtaken && seen.failure() == nil
	url, err := repo.WriteBoard(ctx, func(now dashboard.Board) dashboard.Page {
		settled := steered.settle(d, now, result.PullRequests, sawAll, j.Now())
		settled.Behind = behindSince(result.Recipes, now.Behind)
		return settled.Page()
	})
	if err != nil {
		err = fmt.Errorf("the dashboard: %w, or set `dashboard: false` in the config", err)
	}
	return url, err
}

// behindSince gives each lag the day of the first newer image that a run has seen for it.
func behindSince(recipes []bumper.Result, remembered map[string]string) map[string]string {
	days := map[string]string{}
	for _, r := range recipes {
		lag := lagOf(r)
		day := cmp.Or(days[lag], remembered[lag])
		if remembered[lag] == "" && !r.Pushed.IsZero() && r.Reason != string(reason.OptIn) {
			pushed := text.Date(r.Pushed)
			day = min(pushed, cmp.Or(day, pushed))
		}
		if day != "" {
			days[lag] = day
		}
	}
	return days
}

// lagOf is the same for all pins on one image that have one kind of machine.
func lagOf(r bumper.Result) string { return dashboard.OpenBox(r.SKU, []string{r.Current}) }

// dashboardOf sorts by what does not change from run to run.
func dashboardOf(result Result, ways []detour, voice text.Voice) dashboard.State {
	d := dashboard.State{Voice: voice, LeftOut: bumper.LeftOut(result.Recipes)}
	lags := map[string]string{}
	for _, r := range result.Recipes {
		lags[r.Key] = lagOf(r)
		addPin(&d, r)
	}
	for _, o := range result.PullRequests {
		addOutcome(&d, o, lists.Map(o.Keys, func(key string) string { return lags[key] }))
	}
	for _, way := range ways {
		hasPull := func(o gitops.Outcome) bool {
			return o.Number != 0 && !isClosing(o) && slices.Contains(o.Keys, way.targets[0].Key)
		}
		offer := dashboard.Wait{Box: way.boxes[0], Family: way.family, Images: []string{way.targets[0].To}, Without: way.without}
		switch {
		case slices.ContainsFunc(result.PullRequests, hasPull):
			d.Held = lists.Where(d.Held, func(pin dashboard.Pin) bool {
				return len(way.without) == 0 || !slices.Contains(bump.Keys(way.targets), pin.Key)
			})
		case len(way.without) > 0:
			d.Drops = append(d.Drops, offer)
		default:
			d.Releases = append(d.Releases, offer)
		}
	}
	slices.SortFunc(d.Open, func(a, b dashboard.OpenPull) int { return a.Number - b.Number })
	slices.SortStableFunc(d.Waiting, func(a, b dashboard.Wait) int { return strings.Compare(a.Family, b.Family) })
	return d
}

func isClosing(o gitops.Outcome) bool {
	return o.Action == gitops.ActionClose || o.Action == gitops.ActionReplace
}

func addOutcome(d *dashboard.State, o gitops.Outcome, lags []string) {
	why := reason.Code(o.Reason)
	if o.Action == gitops.ActionOpen || o.Action == gitops.ActionRetry || !reason.YieldsToBox(why) && o.Number == 0 {
		o.Box = ""
	}
	switch {
	case isClosing(o):
	case o.Number != 0:
		d.Open = append(d.Open, dashboard.OpenPull{
			Number: o.Number, Family: o.Family, Images: o.Images, Opened: o.Opened, Sweep: o.Sweep, Reason: why,
			Comparison: o.Comparison, ImageGone: o.ImageGone, Cause: o.Cause, LogLine: o.LogLine, Box: o.Box, Lags: lags,
			CureBox: o.CureBox, MendedIn: o.MendedIn,
		})
	default:
		d.Waiting = append(d.Waiting, dashboard.Wait{Family: o.Family, Images: o.Images, Why: text.Reason(why, o.WaitsFor, o.Until), Box: o.Box, Lags: lags})
	}
}

func addPin(d *dashboard.State, r bumper.Result) {
	pin := dashboard.Pin{Key: r.Key, Image: r.Current, Reason: reason.Code(r.Reason), Detail: r.Message, Advice: r.Advice, Lag: lagOf(r)}
	if r.Missing {
		d.Dead = append(d.Dead, pin)
	}
	if r.Status == bumper.StatusUnknown {
		d.Unknown = append(d.Unknown, pin)
	}
	if r.Status == bumper.StatusHeld {
		d.Held = append(d.Held, pin)
	}
}
