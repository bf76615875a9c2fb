package gitops

import (
	"strings"
	"testing"
	"time"

	"github.com/imagebump/imagebump/gitops/internal/sweep"
	"github.com/imagebump/imagebump/internal/text"
)

func flagsOf(f *facts) map[string]*bool {
	return map[string]*bool{
		"unknown": &f.Unknown, "gone": &f.Gone, "reached": &f.Reached, "held": &f.Held, "pruned": &f.Pruned,
		"release": &f.NewerRelease, "nightly": &f.NewerNightly, "rested": &f.rested, "manual": &f.manual, "human": &f.humanCommits,
		"diagnosed": &f.diagnosed, "unfinished": &f.unfinished, "unlabelled": &f.labelRemoved, "conflicts": &f.conflicts,
	}
}

func TestDecide(t *testing.T) {
	for found, want := range map[string]string{
		"never unknown gone":             "none unknown",
		"never human reached":            "hold human-commits",
		"running reached conflicts":      "none sweep-running",
		"unreadable release":             "none sweep-unreadable",
		"green reached":                  "close reached",
		"failed gone":                    "close recipe-gone",
		"green release conflicts":        "none sweep-green",
		"stopped pruned":                 "none sweep-stopped",
		"failed conflicts":               "diagnose sweep-failed",
		"failed diagnosed nightly":       "none sweep-failed",
		"failed nightly rested":          "replace newer-nightly",
		"failed release":                 "replace newer-release",
		"failed release manual":          "diagnose sweep-failed",
		"never unfinished release":       "finish unfinished",
		"never unfinished pruned":        "replace pruned",
		"never unfinished held":          "hold hold",
		"never release conflicts":        "replace newer-release",
		"never nightly rested":           "none never-swept",
		"never release manual conflicts": "rebuild conflict",
		"never unlabelled":               "hold label-removed",
	} {
		words := strings.Fields(found)
		f := facts{sweep: sweep.State(words[0])}
		for _, word := range words[1:] {
			*flagsOf(&f)[word] = true
		}
		if d := decide(f); string(d.action)+" "+d.reason != want {
			t.Errorf("%s gives %s %s, want %s", found, d.action, d.reason, want)
		}
	}
}

func TestNoCombinationOfFactsWastesASweepOrLosesWork(t *testing.T) {
	var f facts
	var flags []*bool
	for _, flag := range flagsOf(&f) {
		flags = append(flags, flag)
	}
	reasons := map[string]bool{}
	for _, f.sweep = range []sweep.State{sweep.Never, sweep.Running, sweep.Green, sweep.Failed, sweep.Stopped, sweep.Unreadable} {
		for bits := range 2 << len(flags) {
			for i, flag := range flags {
				*flag = bits>>i&1 == 1
			}
			f.idle = time.Duration(bits>>len(flags)) * time.Hour
			d := decide(f)
			reasons[d.reason] = true
			restarts := d.action == ActionFinish || d.action == ActionRebuild || d.action == ActionRelabel
			writes := d.action != ActionNone && d.action != ActionHold
			if restarts && f.sweep != sweep.Never || d.action == ActionReplace && f.manual ||
				writes && (f.Unknown || f.humanCommits || f.sweep == sweep.Running || f.sweep == sweep.Unreadable) {
				t.Fatalf("%+v gives %s", f, d.action)
			}
		}
	}
	for reason := range reasons {
		if phrase := text.Reason(reason, "", time.Time{}); phrase.EN == phrase.ZH || strings.Contains(phrase.EN+phrase.ZH, "%") {
			t.Errorf("the reason %s reads %q", reason, phrase)
		}
	}
}

func TestSignatures(t *testing.T) {
	for log, want := range map[string]string{
		"enroot-aufs2ovlfs: failed to set capabilities":                   causeCluster,
		"/data/vllm.sqsh: No such file or directory":                      causeCluster,
		"OSError: Address already in use":                                 causeCluster,
		"permission denied while trying to connect to the docker API":     causeCluster,
		"MANIFEST UNKNOWN\n/data/vllm.sqsh: No such file or directory":    causeImage,
		"no matching manifest for linux/arm64":                            causeImage,
		"exec format error":                                               causeImage,
		"CUDA out of memory\nAddress already in use":                      causeEngine,
		"HSA_STATUS_ERROR_OUT_OF_RESOURCES":                               causeEngine,
		"CUDA_ERROR_ILLEGAL_ADDRESS":                                      causeEngine,
		"importing /data/vllm.sqsh\nProcess completed with exit code 137": "",
	} {
		if got := match(signatures, []text.Job{{}}, []string{log}); got.Cause != want {
			t.Errorf("%q is caused by %q, want %q", log, got.Cause, want)
		}
	}
}
