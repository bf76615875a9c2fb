package gitops

import (
	"cmp"
	"regexp"
	"time"

	"github.com/imagebump/imagebump/gitops/internal/admit"
	"github.com/imagebump/imagebump/gitops/internal/diagnosis"
	"github.com/imagebump/imagebump/gitops/internal/policy"
	"github.com/imagebump/imagebump/gitops/internal/results"
	"github.com/imagebump/imagebump/gitops/internal/sweep"
	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/text"
)

// A Policy says how pull requests are opened and looked after. Start from [DefaultPolicy].
type Policy struct {
	MaxOpen, MaxPerSKU int
	MaxSweeps          *int     // That run or are about to; nil for any number.
	MaxQueue           *int     // No sweep starts while more workflow runs are queued; nil for any number.
	Schedule           []string // Cron patterns of the minutes in which sweeps may start; empty for all.
	Canary             bool
	NightlyInterval    time.Duration

	SweepLabel     string      // Starts the sweep. When empty, every check counts as one.
	OtherLabels    []string    // Patterns of further labels that start a sweep.
	SweepJobs      []string    // How the names of a sweep's jobs begin.
	IgnoredJobs    []string    // Parts of the names of jobs that only report.
	SweepGates     []string    // Jobs whose failure fails the sweep, but which are none.
	DraftsSweep    bool        // A labelled draft starts a sweep too.
	Signatures     []Signature // Tried before the built-in ones.
	RebuildGreen   bool        // A green pull request that conflicts is made again, since its checks are cheap.
	OrdinaryChecks bool        // Texts speak of checks, and not of sweeps.
	Retries        int         // Of a sweep that the cluster made fail.

	Results    []string // Patterns of the artifacts with results. Without any, no sweep gets a verdict.
	Published  string   // The URL of InferenceX's results API, as the last source of a baseline.
	UseCommand string   // What a maintainer comments, before a run's number, to merge with its results.
	// A fall this large is a regression: in percent of a recipe's throughput, and in points of an eval.
	ThroughputFall, AccuracyFall float64
	// So is this fall of two of a recipe's points, and this rise of its time per output token, in percent.
	PointFall, LatencyRise float64
	// And this rise of an agentic recipe's P90 end-to-end latency.
	TailRise float64
	// A sweep is incomplete if more of a point's requests have failed, in percent.
	FailedRequests float64
	UnusableLabels []string // A run with one of these cannot be reused for a merge.

	Labels      []string
	Reviewers   []string // People, and teams as organisation/team.
	Draft       bool
	Languages   []string // Of comments: "en", "zh".
	FoldChinese bool     // The Chinese of a comment opens on a click.
}

// DefaultPolicy has the conventions of InferenceX.
func DefaultPolicy() Policy {
	return Policy{
		MaxOpen: 10, MaxPerSKU: 5, Canary: true, NightlyInterval: 7 * 24 * time.Hour,
		SweepLabel:     "full-sweep-fail-fast",
		OtherLabels:    []string{"*sweep*"},
		SweepJobs:      []string{"canary /", "single-node ", "multi-node ", "agentic ", "eval /"},
		SweepGates:     []string{"check-changelog", "setup"},
		Languages:      []string{"en", "zh"},
		Results:        []string{"results_bmk", "eval_results_all", "bmk_agentic_*"},
		UseCommand:     "/use",
		ThroughputFall: 5, AccuracyFall: 2, PointFall: 10, LatencyRise: 10, TailRise: 20, FailedRequests: 2,
		UnusableLabels: []string{"agentx-fast", "evals-only"},
	}
}

// A Signature is a line of a job's log that gives a failure away.
type Signature struct {
	Pattern *regexp.Regexp
	Cause   string // "cluster", "image" or "engine".
	// Advice replaces the cause's general advice.
	Advice, AdviceZH string
}

func (p Policy) internal() policy.Policy {
	opensDormant := p.Draft && !p.DraftsSweep
	usual := DefaultPolicy()
	return policy.Policy{
		Limits: admit.Limits{
			MaxOpen: p.MaxOpen, MaxPerSKU: p.MaxPerSKU, MaxSweeps: p.MaxSweeps, MaxQueue: p.MaxQueue, Schedule: p.Schedule,
			OpensDormant: opensDormant, Canary: p.Canary && !opensDormant, Rest: p.NightlyInterval,
		},
		Checks: sweep.Rules{AnyCheck: p.SweepLabel == "", Jobs: p.SweepJobs, Ignored: p.IgnoredJobs, Gates: p.SweepGates},
		Regression: results.Limits{
			Throughput: cmp.Or(p.ThroughputFall, usual.ThroughputFall),
			Accuracy:   cmp.Or(p.AccuracyFall, usual.AccuracyFall),
			Point:      cmp.Or(p.PointFall, usual.PointFall),
			Latency:    cmp.Or(p.LatencyRise, usual.LatencyRise),
			Tail:       cmp.Or(p.TailRise, usual.TailRise),
			Errors:     cmp.Or(p.FailedRequests, usual.FailedRequests),
		},
		Voice:      text.Voice{Languages: p.Languages, Folded: p.FoldChinese, Checks: p.OrdinaryChecks},
		Signatures: lists.Map(p.Signatures, Signature.internal),

		SweepLabel: p.SweepLabel, OtherLabels: p.OtherLabels, UnusableLabels: p.UnusableLabels,
		Labels: p.Labels, Reviewers: p.Reviewers, Draft: p.Draft, DraftsSweep: p.DraftsSweep,
		RebuildGreen: p.RebuildGreen, Retries: p.Retries, Results: p.Results, Published: p.Published, UseCommand: p.UseCommand,
	}
}

func (s Signature) internal() diagnosis.Signature {
	return diagnosis.Signature{Pattern: s.Pattern, Cause: diagnosis.Cause(s.Cause), Advice: text.Phrase{EN: s.Advice, ZH: s.AdviceZH}}
}
