package demo

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/gitops"
	"github.com/imagebump/imagebump/internal/sandbox"
)

// throughputs are made up: tokens a second per GPU at four concurrencies.
var throughputs = map[int]float64{4: 212.4, 16: 655.1, 64: 1630.8, 256: 3127.5}

// rows spells the results of a family, each figure times a factor.
func rows(family, image string, factor float64) (all []string) {
	parts := strings.SplitN(family, "-", 4)
	for _, conc := range slices.Sorted(maps.Keys(throughputs)) {
		factor := 1 + (factor-1)*(1+math.Log2(float64(conc))/8)
		all = append(all, fmt.Sprintf(
			`{"infmax_model_prefix": %q, "precision": %q, "hw": %q, "framework": %q, "image": %q, "isl": 8192, "osl": 1024, "tp": 8, "conc": %d, "tput_per_gpu": %f, "median_tpot": %f}`,
			parts[0], parts[1], parts[2], parts[3], image, conc, throughputs[conc]*factor, float64(conc)/throughputs[conc]/factor))
	}
	return all
}

func results(rows ...string) sandbox.Artifact {
	return sandbox.Zipped("results_bmk", "agg_bmk.json", "["+strings.Join(rows, ",")+"]")
}

// EndSweeps makes the sweep of one pull request improve and that of another
// regress, against an earlier sweep of their old images.
func (s *Stage) EndSweeps(improves, regresses gitops.Outcome) error {
	const changelog = "perf-changelog.yaml"
	g := s.GitHub
	var baseline, keys []string
	for i, o := range []gitops.Outcome{improves, regresses} {
		g.EndSweep(o.Number, sandbox.Green, "", results(rows(o.Family, o.Targets[0].To, []float64{1.05, 0.92}[i])...))
		baseline, keys = append(baseline, rows(o.Family, o.Targets[0].From, 1)...), append(keys, o.Keys...)
	}
	entry := func(link string) sandbox.Files {
		return sandbox.Files{changelog: g.Read(sandbox.Main, changelog) +
			"\n- config-keys: [" + strings.Join(keys, ", ") + "]\n  description: [Measure again]\n  pr-link: " + link + "\n"}
	}
	earlier := g.Propose("measure-again", "", entry("XXX"))
	g.SetLabels(earlier, sandbox.SweepLabel)
	g.EndSweep(earlier, sandbox.Green, "", results(baseline...))
	g.Decline(earlier)
	g.Commit(sandbox.Main, "Measure again", entry(g.PullURL(earlier)))
	return g.Err()
}
