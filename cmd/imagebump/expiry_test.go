package main

import (
	"fmt"
	"testing"
	"time"

	"github.com/imagebump/imagebump/internal/sandbox"
)

const day = 24 * time.Hour

func TestASweepOutlastsItsChecks(t *testing.T) {
	slow(t)
	for name, c := range map[string]struct {
		config string
		state  sandbox.State
		days   int
		want   string
	}{
		"green":                   {"", sandbox.Green, 2, "a none sweep-green"},
		"failed":                  {"", sandbox.Failed, 2, "a none sweep-failed"},
		"green without a verdict": {"sweep: {results: []}", sandbox.Green, 8, "a hold sweep-expired"},
		"stopped":                 {"", sandbox.Cancelled, 8, "a hold sweep-expired"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := opened(swept(c.state, newWorld(t, twoImages, recipe("a", "h200", "v0.20.0"), c.config)))
			w.Retention = day
			w.Clock.Advance(time.Duration(c.days) * day)
			w.run(c.want)
			w.appendEntry()
			if c.state != sandbox.Failed {
				w.release("v0.22.0")
			}
			w.run(c.want)
			same(t, 1, len(w.pull(1).Sweeps()))
			lacks(t, fmt.Sprint(w.pull(1).Comments), "/use")
		})
	}
}

func TestADiagnosisSaysNothingOfTheAttemptAfterIt(t *testing.T) {
	slow(t)
	for name, rerun := range map[string]func() *world{
		"retried": func() *world { return failedWorld(t, oneRetry) },
		"ticked":  func() *world { return opened(failedWorld(t, "")).tick("#1") },
	} {
		w := opened(rerun())
		w.EndSweep(1, sandbox.Green, "")
		w.Retention = day
		w.Clock.Advance(2 * day)
		w.release("v0.22.0")
		same(t, name+": a hold sweep-expired", name+": "+w.call(0, "run").actions()[0])
	}
}

func TestOneErrorTwiceKeepsTheRestWaiting(t *testing.T) {
	slow(t)
	for second, want := range map[string]string{"(pid=98) KeyError: 3 in /tmp/b/x.py": "c wait canary", "TypeError: another": "c open newer-image"} {
		w := opened(newWorld(t, twoImages, recipe("a", "h200", "v0.20.0")+recipe("b", "h200", "v0.20.0")+recipe("c", "h200", "v0.20.0"), ""))
		w.EndSweep(1, sandbox.Failed, "(pid=7) KeyError: 12 in /tmp/a/x.py\n")
		number := w.call(0, "run").PullRequests[1].Number
		w.EndSweep(number, sandbox.Failed, second+"\n")
		w.run("a none sweep-failed", "b diagnose sweep-failed", want)
	}
}

func TestAStaleBotDeclinesNothing(t *testing.T) {
	slow(t)
	w := opened(simpleWorld(t))
	w.Expire(1)
	w.run("a wait expired")
	lacks(t, w.Issues()[0].Body, "a person closed")

	w = opened(newWorld(t, vllm+":"+nightly(1)+" 20\n"+vllm+":"+nightly(2)+" 3", recipe("a", "h200", nightly(1)), ""))
	w.Expire(1)
	w.release(nightly(3))
	w.run("a open newer-image")
}
