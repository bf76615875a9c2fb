package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

// A twin is one of two repositories in which upstream, the sweeps and the people do the same.
type twin struct {
	*world
	source string
	faulty bool
}

func newTwin(t *testing.T, faulty bool) twin {
	files := sandbox.Files{changelog: oldEntry, settings: noCanary}
	for key, flag := range map[string]string{"a": "--tp", "b": "--tp", "c": "--tp", "rejected": "--gone"} {
		files["benchmarks/single_node/"+key+"__h200.sh"] = "vllm serve m " + flag + " 1\n"
	}
	for key := range strings.FieldsSeq("a b c rejected") {
		files[master] += recipe(key, "h200", "v0.20.0")
	}
	w := twin{world: worldOf(t, sandboxtest.New(t, vllm+":v0.20.0 60\n"), files), source: t.TempDir(), faulty: faulty}
	w.publish("v0.20.0", "--tp", "--gone")
	must(t, w.HostSource(w.source))
	w.variables["IMAGEBUMP_SOURCE_URL"], w.variables["IMAGEBUMP_CACHE_DIR"] = w.URL(sandbox.Source), t.TempDir()
	w.Retention = 2 * day
	return w
}

func (w twin) publish(tag string, flags ...string) {
	arguments := "parser.add_argument('" + strings.Join(flags, "')\nparser.add_argument('") + "')\n"
	_, err := sandbox.Publish(w.source, "vllm-project/vllm", sandbox.Version{Tag: tag, At: w.Clock.Now(), Files: sandbox.Files{"vllm/engine/arg_utils.py": arguments}})
	must(w, err)
}

// weather runs the bot for some hours, under faults if this is the faulty twin, and then once in health.
func (w twin) weather(random *rand.Rand) (verdicts []string) {
	onArtifacts := func(f sandbox.Fault) sandbox.Fault { return f.After(random.Int64N(3)).On("/artifacts") }
	for range 3 {
		faults := []struct {
			fault   sandbox.Fault
			service sandbox.Service
		}{
			{onArtifacts(sandbox.Hollow()), sandbox.GitHubAPI},
			{onArtifacts(sandbox.Status(http.StatusForbidden)), sandbox.GitHubAPI},
			{onArtifacts(sandbox.Status(http.StatusNotFound)), sandbox.GitHubAPI},
			{sandbox.Answer("PK half a zip"), sandbox.LogStore},
			{sandbox.CutShort(), sandbox.LogStore},
			{sandbox.Status(http.StatusServiceUnavailable), sandbox.Source},
		}
		heal := func() {}
		if drawn := faults[random.IntN(len(faults))]; w.faulty {
			heal = w.Inject(drawn.fault, drawn.service)
		}
		w.execute(w.Context(), "run")
		heal()
		w.Clock.Advance(2 * time.Hour)
	}
	for _, o := range w.call(0, "run").PullRequests {
		verdicts = append(verdicts, fmt.Sprint(o.Keys, o.Sweep, " ", o.Verdict))
	}
	return verdicts
}

// live has some releases come, be swept, outlast their checks and be merged.
func (w twin) live(random *rand.Rand) (verdicts []string) {
	for minor := 21; minor < 26; minor++ {
		tag := fmt.Sprintf("v0.%d.0", minor)
		w.publish(tag, "--tp")
		w.release(tag)
		w.call(0, "run")
		for _, p := range w.openPulls() {
			key := markedTarget.FindStringSubmatch(p.Body)[1]
			w.EndSweep(p.Number, sandbox.Green, "", measured(key, tag, []float64{0, 80, 100, 100, 120}[random.IntN(5)]))
		}
		verdicts = append(verdicts, w.weather(random)...)
		w.Clock.Advance(3 * day)
		w.appendEntry()
		verdicts = append(verdicts, w.weather(random)...)
		for _, p := range w.openPulls() {
			same(w, true, w.Merge(p.Number))
		}
	}
	return verdicts
}

func TestSimulationOfFaultsThatChangeNoVerdict(t *testing.T) {
	slow(t)
	healthy, faulty := newTwin(t, false), newTwin(t, true)
	want := healthy.live(rand.New(rand.NewPCG(*simulatedSeed, 0)))
	same(t, want, faulty.live(rand.New(rand.NewPCG(*simulatedSeed, 0))))
	if *simulatedSeed == 1 {
		contains(t, fmt.Sprint(want), "regressed", "improved", "incomplete", "no-baseline")
	}
	for _, p := range faulty.Pulls() {
		lacks(t, p.Branch, "rejected")
		same(t, 1, len(p.Sweeps()))
	}
}
