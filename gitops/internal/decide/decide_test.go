package decide

import (
	"strings"
	"testing"
	"time"

	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/gitops/internal/sweep"
	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/text"
)

func flagsOf(f *Facts) map[string]*bool {
	return map[string]*bool{
		"unknown": &f.Unknown, "gone": &f.Gone, "reached": &f.Reached, "held": &f.Held, "pruned": &f.Pruned,
		"release": &f.NewerRelease, "nightly": &f.NewerNightly, "rested": &f.Rested, "manual": &f.Manual, "human": &f.HumanCommits,
		"diagnosed": &f.Diagnosed, "unfinished": &f.Unfinished, "unlabelled": &f.LabelRemoved, "conflicts": &f.Conflicts,
		"retry": &f.MayRetry, "regressed": &f.Regressed, "repaired": &f.RisksRepair,
	}
}

func TestDecide(t *testing.T) {
	for found, want := range map[string]string{
		"never unknown gone":                  "none unknown",
		"never human reached":                 "hold human-commits",
		"running reached conflicts":           "none sweep-running",
		"unreadable release":                  "none sweep-unreadable",
		"green reached":                       "close reached",
		"failed gone":                         "close recipe-gone",
		"green release conflicts":             "none sweep-green",
		"stopped pruned":                      "none sweep-stopped",
		"failed conflicts":                    "diagnose sweep-failed",
		"failed retry":                        "retry cluster-fault",
		"failed retry pruned":                 "diagnose sweep-failed",
		"failed retry held":                   "diagnose sweep-failed",
		"failed retry release":                "replace newer-release",
		"green regressed":                     "none sweep-green",
		"green regressed release":             "replace newer-release",
		"green regressed release manual":      "none sweep-green",
		"failed diagnosed nightly":            "none sweep-failed",
		"failed nightly rested":               "replace newer-nightly",
		"failed release":                      "replace newer-release",
		"failed release manual":               "diagnose sweep-failed",
		"never unfinished release":            "finish unfinished",
		"never unfinished pruned":             "replace pruned",
		"never unfinished held":               "hold hold",
		"never release conflicts":             "replace newer-release",
		"never nightly rested":                "none never-swept",
		"never release manual conflicts":      "rebuild conflict",
		"expired release conflicts":           "hold sweep-expired",
		"expired reached":                     "close reached",
		"never conflicts repaired unfinished": "wait not-checked",
		"never unlabelled":                    "hold label-removed",
	} {
		words := strings.Fields(found)
		f := Facts{Sweep: sweep.State(words[0])}
		for _, word := range words[1:] {
			*flagsOf(&f)[word] = true
		}
		if d := Fate(f); string(d.Action)+" "+string(d.Reason) != want {
			t.Errorf("%s gives %s %s, want %s", found, d.Action, d.Reason, want)
		}
	}
}

func TestNoCombinationOfFactsWastesASweepOrLosesWork(t *testing.T) {
	var f Facts
	var flags []*bool
	for _, flag := range flagsOf(&f) {
		flags = append(flags, flag)
	}
	reasons := map[reason.Code]bool{}
	for _, f.Sweep = range []sweep.State{sweep.Never, sweep.Running, sweep.Green, sweep.Failed, sweep.Stopped, sweep.Expired, sweep.Unreadable} {
		for bits := range 2 << len(flags) {
			for i, flag := range flags {
				*flag = bits>>i&1 == 1
			}
			f.Idle = time.Duration(bits>>len(flags)) * time.Hour
			d := Fate(f)
			reasons[d.Reason] = true
			restarts := d.Action == Finish || d.Action == Rebuild || d.Action == Relabel
			writes := d.Action != None && d.Action != Hold && d.Action != Wait
			if restarts && f.Sweep != sweep.Never || d.Action == Replace && f.Manual ||
				writes && (f.Unknown || f.HumanCommits || f.Sweep == sweep.Running || f.Sweep == sweep.Unreadable) {
				t.Fatalf("%+v gives %s", f, d.Action)
			}
		}
	}
	for code := range reasons {
		if phrase := text.Reason(code, "", time.Time{}); phrase.EN == phrase.ZH || strings.Contains(phrase.EN+phrase.ZH, "%") {
			t.Errorf("the reason %s reads %q", code, phrase)
		}
	}
}

func TestALabelIsPutBackAfterAnHour(t *testing.T) {
	for idle, want := range map[time.Duration]Action{time.Hour - time.Second: None, time.Hour: Relabel} {
		if got := Fate(Facts{Sweep: sweep.Never, Idle: idle}).Action; got != want {
			t.Errorf("after %v: %s", idle, got)
		}
	}
}

func TestCombine(t *testing.T) {
	for _, c := range []struct {
		manual     bool
		a, b, want bump.Standing
		remaining  int
	}{
		{false, bump.Standing{Gone: true}, bump.Standing{Gone: true}, bump.Standing{Gone: true, Reached: true}, 0},
		{false, bump.Standing{Gone: true}, bump.Standing{Held: true, NewerRelease: true}, bump.Standing{Held: true, NewerRelease: true}, 1},
		{false, bump.Standing{Reached: true, Pruned: true}, bump.Standing{Equal: true}, bump.Standing{Reached: true}, 0},
		{true, bump.Standing{Reached: true, Pruned: true}, bump.Standing{Equal: true}, bump.Standing{Pruned: true}, 1},
		{false, bump.Standing{Unknown: true}, bump.Standing{Filtered: true, NewerNightly: true}, bump.Standing{Unknown: true, Filtered: true, NewerNightly: true}, 2},
	} {
		if got, remaining := Combine(marker.Marker{Manual: c.manual, Targets: make([]bump.Target, 2)}, []bump.Standing{c.a, c.b}); got != c.want || len(remaining) != c.remaining {
			t.Errorf("%+v gives %+v and %v", c, got, remaining)
		}
	}
}
