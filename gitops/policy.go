package gitops

import (
	"regexp"
	"time"

	"github.com/imagebump/imagebump/gitops/internal/decide"
	"github.com/imagebump/imagebump/gitops/internal/sweep"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/text"
	"github.com/imagebump/imagebump/internal/verdict"
)

// A Policy says how pull requests are opened and looked after. It comes from the config and its preset.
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

// A Signature is a line of a job's log that gives a failure away.
type Signature struct {
	Pattern *regexp.Regexp
	Cause   string // "cluster", "image" or "engine".
	// Advice replaces the cause's general advice.
	Advice, AdviceZH string
}

func (p Policy) internal() decide.Policy {
	opensDormant := p.Draft && !p.DraftsSweep
	return decide.Policy{
		Limits: decide.Limits{
			MaxOpen: p.MaxOpen, MaxPerSKU: p.MaxPerSKU, MaxSweeps: p.MaxSweeps, MaxQueue: p.MaxQueue, Schedule: p.Schedule,
			OpensDormant: opensDormant, Canary: p.Canary && !opensDormant, Rest: p.NightlyInterval,
		},
		Checks: sweep.Rules{AnyCheck: p.SweepLabel == "", Jobs: p.SweepJobs, Ignored: p.IgnoredJobs, Gates: p.SweepGates},
		Regression: verdict.Limits{
			Throughput: p.ThroughputFall, Accuracy: p.AccuracyFall, Point: p.PointFall, Latency: p.LatencyRise, Tail: p.TailRise, Errors: p.FailedRequests,
		},
		Voice:      text.Voice{Languages: p.Languages, Folded: p.FoldChinese, Checks: p.OrdinaryChecks},
		Signatures: lists.Map(p.Signatures, Signature.internal),

		SweepLabel: p.SweepLabel, OtherLabels: p.OtherLabels, UnusableLabels: p.UnusableLabels,
		Labels: p.Labels, Reviewers: p.Reviewers, Draft: p.Draft, DraftsSweep: p.DraftsSweep,
		RebuildGreen: p.RebuildGreen, Retries: p.Retries, Results: p.Results, Published: p.Published, UseCommand: p.UseCommand,
	}
}

func (s Signature) internal() verdict.Signature {
	return verdict.Signature{Pattern: s.Pattern, Cause: verdict.Cause(s.Cause), Advice: text.Phrase{EN: s.Advice, ZH: s.AdviceZH}}
}
