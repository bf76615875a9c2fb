package main

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/imagebump/imagebump/internal/sandbox"
)

var passesGone = sandbox.Files{script: "sglang serve --tp 1 --gone"}

func TestTheCacheAnswersForASourceThatIsDown(t *testing.T) {
	slow(t)
	w := newEngineWorld(t, "", passesGone)
	w.run()
	w.Inject(sandbox.Status(http.StatusServiceUnavailable), sandbox.Source)
	same(t, "flag-rejected", w.run().Recipes[0].Reason)
	contains(t, w.execute(t.Context(), "doctor").stdout, "cannot be read")
}

func TestTheSourceGetsPatience(t *testing.T) {
	slow(t)
	for name, fault := range map[string]sandbox.Fault{
		"slow":         sandbox.Delay(4200 * time.Millisecond).Times(1),
		"busy":         sandbox.Status(http.StatusServiceUnavailable).Times(2),
		"busy to send": sandbox.Status(http.StatusServiceUnavailable).Times(2).After(3),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newEngineWorld(t, "", passesGone)
			w.Inject(fault, sandbox.Source)
			same(t, "flag-rejected", w.call(0, "report").Recipes[0].Reason)
		})
	}
}

func TestARebuildNeverLosesARepair(t *testing.T) {
	slow(t)
	w := newEngineWorld(t, "", nil)
	w.neverSwept("run")
	w.appendEntry()
	w.variables["IMAGEBUMP_CACHE_DIR"] = t.TempDir()
	heal := w.Inject(sandbox.Status(http.StatusServiceUnavailable), sandbox.Source)
	same(t, []string{"a none unknown"}, w.call(1, "run").actions())
	heal()
	same(t, []string{"a wait not-checked"}, w.call(0, "run --source-url off").actions())
	w.run("a rebuild conflict")
	contains(t, w.Read(w.pull(1).Head, script), "--graph-size-decode")
}

func TestAFindingKeepsAnOpenPullRequestFromItsSweep(t *testing.T) {
	t.Parallel()
	w := newEngineWorld(t, "", sandbox.Files{script: "sglang serve --tp 1"})
	w.neverSwept("run")
	w.Commit(sandbox.Main, "Pass a flag that the target lacks", passesGone)
	w.Clock.Advance(2 * time.Hour)
	w.run("a hold hold")
	same(t, 0, len(w.pull(1).Sweeps()))
}

func TestAnOpenPullRequestLearnsWhatWasNotKnown(t *testing.T) {
	slow(t)
	openBlind := func(files sandbox.Files, open func(engineWorld)) engineWorld {
		w := newEngineWorld(t, "", files)
		w.variables["IMAGEBUMP_SOURCE_URL"] = "off"
		open(w)
		w.variables["IMAGEBUMP_SOURCE_URL"] = w.URL(sandbox.Source)
		contains(t, w.pull(1).Body, "not checked")
		return w
	}
	w := openBlind(passesGone, func(w engineWorld) { w.call(0, "run") })
	w.run("a none sweep-running")
	contains(t, w.onlyComment(1), "rejects `--gone`", "不再接受 `--gone`")

	w = openBlind(passesGone, func(w engineWorld) { w.neverSwept("run") })
	w.Clock.Advance(2 * time.Hour)
	w.run("a hold hold")
	w.Commit(sandbox.Main, "Drop the flag", sandbox.Files{script: "sglang serve --tp 1"})
	w.Clock.Advance(-2 * time.Hour)
	w.run("a none never-swept")
	contains(t, w.onlyComment(1), "no longer holds")

	w = openBlind(nil, func(w engineWorld) { w.neverSwept("run") })
	same(t, []string{"a rebuild flag-rejected"}, w.call(0, "run").actions())
	contains(t, w.Read(w.pull(1).Head, script), "--graph-size-decode")
	w.writesNothing("run")
}

func TestADamagedPackIsThrownAway(t *testing.T) {
	slow(t)
	w := newEngineWorld(t, "", passesGone)
	w.call(0, "bump sglang v0.5.14 --local --dry-run")
	packs, _ := filepath.Glob(filepath.Join(w.variables["IMAGEBUMP_CACHE_DIR"], "source/*/*/*/files/git/objects/pack/*.pack"))
	if len(packs) == 0 {
		t.Fatal("the cache has no pack")
	}
	damaged := map[string]string{}
	for _, pack := range packs {
		data := []byte(readFile(t, pack))
		data[len(data)-25] ^= 0xff
		damaged[pack] = string(data)
		must(t, errors.Join(os.Remove(pack), os.WriteFile(pack, data, 0o600)))
	}
	w.Inject(sandbox.Fault(func(rw http.ResponseWriter, r *http.Request, source http.Handler) {
		if data, _ := os.ReadFile(packs[0]); string(data) == damaged[packs[0]] {
			t.Error("git was set to work on a damaged pack")
		}
		source.ServeHTTP(rw, r)
	}).After(2), sandbox.Source) // The list of tags needs no pack.
	same(t, "flag-rejected", w.call(0, "report").Recipes[0].Reason)
}

func TestOnlyATrueAliasIsARepair(t *testing.T) {
	slow(t)
	const path = "python/sglang/srt/server_args.py"
	const kept = "parser.add_argument('--tp')\nparser.add_argument('--enable-cp', action='store_true')\n"
	for field, want := range map[string]string{"enable_cp": "newer-release", "enable_nsa_cp": "flag-rejected"} {
		w := newEngineWorld(t, "", sandbox.Files{script: "sglang serve --enable-nsa-cp"})
		old := kept + "parser.add_argument('--enable-nsa-cp', dest='" + field + "', action=DeprecatedStoreTrueAction, new_flag='--enable-cp')\n"
		_, err := sandbox.Publish(w.source, "sgl-project/sglang",
			sandbox.Version{Tag: "v0.5.12", At: w.Clock.Now(), Files: sandbox.Files{path: old}}, sandbox.Version{Tag: "v0.5.18", At: w.Clock.Now(), Files: sandbox.Files{path: kept}})
		must(t, err)
		same(t, want, w.call(0, "report").Recipes[0].Reason)
	}
}

func TestAHalfReadLaunchIsNotChecked(t *testing.T) {
	slow(t)
	w := newEngineWorld(t, "", sandbox.Files{script: "source more.sh\nsglang serve --tp 1 $MORE\n", filepath.Dir(script) + "/more.sh": "if then (\n"})
	lacks(t, w.call(0, "report").stdout, "Checked")
}
