// Package verdict turns a sweep's logs into a diagnosis, and its artifacts into a
// comparison with the old image. It words both.
package verdict

import (
	"slices"
)

// A Verdict sums a comparison up.
type Verdict string

// The verdicts.
const (
	Regressed  Verdict = "regressed"
	Incomplete Verdict = "incomplete"
	Improved   Verdict = "improved"
	Same       Verdict = "same"
	NoBaseline Verdict = "no-baseline"
	Unreadable Verdict = "unreadable"
)

// A Comparison sets the results of a sweep beside those of the old image. Changes are in percent.
type Comparison struct {
	Verdict Verdict `json:"verdict"`
	Problem Problem `json:"problem,omitzero"` // Why results are lacking.
	Run     int64   `json:"run,omitempty"`
	RunURL  string  `json:"run_url,omitempty"`
	// Baselines are the pull requests whose sweeps measured the old image.
	Baselines []int `json:"baselines,omitempty"`
	// Published is the API that gave what those sweeps did not.
	Published string `json:"published,omitempty"`

	Recipes []Recipe `json:"recipes,omitempty"` // Those with a pair, the worst first.
	Points  []Point  `json:"points,omitempty"`
	Evals   []Eval   `json:"evals,omitempty"`

	// Uncompared are the recipes that were measured, and have no point in the baseline.
	Uncompared []string `json:"uncompared,omitempty"`
}

// A Problem is why results are lacking.
type Problem struct {
	Code   ProblemCode `json:"code"`
	Detail string      `json:"detail,omitempty"`
}

// A ProblemCode is the kind of a problem.
type ProblemCode string

// The kinds.
const (
	Absent      ProblemCode = "absent"
	Expired     ProblemCode = "expired"
	Damaged     ProblemCode = "damaged"
	TooLarge    ProblemCode = "too-large"
	Forbidden   ProblemCode = "forbidden"
	Unreachable ProblemCode = "unreachable"
	OtherImage  ProblemCode = "other-image"
	NoEarlier   ProblemCode = "no-earlier-sweep"
	NoPairs     ProblemCode = "no-pairs"

	PublishedUnread ProblemCode = "published-unread"
)

// MayPass reports whether another look could find what this one did not.
func (p Problem) MayPass() bool {
	return slices.Contains([]ProblemCode{Absent, Damaged, Forbidden, Unreachable, PublishedUnread}, p.Code)
}

// A Recipe has the medians of its paired points.
type Recipe struct {
	Name      string  `json:"recipe"`
	Pairs     int     `json:"pairs"`
	Change    float64 `json:"throughput_change"`
	Regressed bool    `json:"regressed"`

	Latency      *float64 `json:"tpot_change,omitempty"` // Nil where no pair has the figure.
	Tail         *float64 `json:"tail_change,omitempty"` // Of an agentic recipe's P90 end-to-end latency.
	FirstToken   *float64 `json:"ttft_change,omitempty"` // Of its P90 time to first token.
	FallenPoints int      `json:"fallen_points,omitempty"`
	Signs        []Sign   `json:"signs,omitempty"` // Why it has regressed.
}

// A Sign is one way in which a recipe regresses.
type Sign string

// The signs, named after their settings.
const (
	ThroughputFell Sign = "throughput"
	PointsFell     Sign = "point"
	LatencyRose    Sign = "latency"
	TailRose       Sign = "tail"
)

// A Lack is why a point or an eval makes a sweep incomplete.
type Lack string

// The lacks.
const (
	Missing        Lack = "missing"
	NoThroughput   Lack = "no-throughput"
	FailedRequests Lack = "failed-requests"
)

// A Point is one benchmark of a recipe. A side that lacks it is nil.
type Point struct {
	Recipe  string   `json:"recipe"`
	Setting string   `json:"setting"`
	Before  *Figures `json:"before"`
	After   *Figures `json:"after"`
	Lack    Lack     `json:"lack,omitempty"`

	// These parts of the setting place it on a curve.
	Workload    string `json:"-"`
	Concurrency int    `json:"-"`
}

// Figures are what was measured at a point.
type Figures struct {
	Throughput float64 `json:"throughput_per_gpu"` // In tokens a second.
	TPOT       float64 `json:"tpot,omitempty"`     // The time per output token, in seconds.
	Tail       float64 `json:"e2el_p90,omitempty"`
	FirstToken float64 `json:"ttft_p90,omitempty"`
	Failed     float64 `json:"failed_requests,omitempty"` // In percent.
}

// Paired reports whether both sweeps measured the point.
func (p Point) Paired() bool { return p.Before != nil && p.After != nil && p.After.Throughput > 0 }

// Change is that of a paired point's throughput.
func (p Point) Change() float64 { return 100 * (p.After.Throughput/p.Before.Throughput - 1) }

// An Eval is one accuracy test of a recipe. A side that lacks it is nil.
type Eval struct {
	Recipe    string `json:"recipe"`
	Setting   string `json:"setting"`
	Before    *Score `json:"before"`
	After     *Score `json:"after"`
	Regressed bool   `json:"regressed"`
	Lack      Lack   `json:"lack,omitempty"`
}

// A Score lies between 0 and 1.
type Score struct {
	Value float64 `json:"score"`
	Error float64 `json:"standard_error,omitempty"`
}

// FitToMerge reports whether the results were compared, and nothing in them speaks against a merge.
func (c Comparison) FitToMerge() bool { return c.Verdict == Same || c.Verdict == Improved }
