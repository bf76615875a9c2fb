package verdict

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
)

// A RecipeID is as much of one as a row tells: no row has its key.
type RecipeID struct {
	Model       string `json:"model"`
	Precision   string `json:"precision"`
	SKU         string `json:"sku"`
	Framework   string `json:"framework"`
	Speculation string `json:"speculation,omitempty"`
	Disagg      bool   `json:"disagg,omitempty"`
	Agentic     bool   `json:"agentic,omitempty"`
}

func (r RecipeID) parts() []string {
	parts := []string{r.Model, r.Precision, r.SKU, r.Framework}
	if r.Disagg && !strings.Contains(r.Framework, "disagg") {
		parts = append(parts, "disagg")
	}
	if r.Agentic {
		parts = append(parts, "agentic")
	}
	return lists.Where(append(parts, r.Speculation), func(part string) bool { return part != "" })
}

func (r RecipeID) String() string { return strings.Join(r.parts(), "-") }

// A Row is one measurement: a benchmark, or with a task an eval. Comments' markers
// store it, so its JSON names must stay.
type Row struct {
	RecipeID
	Setting string `json:"setting"` // The workload and the topology.
	Conc    int    `json:"conc"`
	Task    string `json:"task,omitempty"`
	Image   string `json:"image,omitempty"`

	Value float64 `json:"value"` // Throughput per GPU, or a score.
	TPOT  float64 `json:"tpot,omitempty"`
	// The P90 of an agentic point's end-to-end latency, and of its time to first token.
	Tail       float64 `json:"tail,omitempty"`
	FirstToken float64 `json:"ttft,omitempty"`
	Error      float64 `json:"error,omitempty"`
	Failed     float64 `json:"failed,omitempty"` // Of its requests, in percent.

	// Retired marks a baseline's row that the recipe no longer asks for.
	Retired bool `json:"retired,omitempty"`
}

// noScore is the value of an eval whose row has none, since 0 is a score.
const noScore = -1

// IsEval reports whether the row is of an accuracy test, and not of a benchmark.
func (r Row) IsEval() bool { return r.Task != "" }

// fields are those of a JSON object. Their types vary between sweeps: "8" and 8, "false" and false.
type fields map[string]json.RawMessage

func (f fields) text(path ...string) string {
	if len(path) > 1 {
		var nested fields
		_ = json.Unmarshal(f[path[0]], &nested) // What is no object has no fields.
		return nested.text(path[1:]...)
	}
	raw := f[path[0]]
	var s string
	if json.Unmarshal(raw, &s) == nil || len(raw) == 0 || raw[0] == '{' || raw[0] == '[' {
		return s
	}
	return string(raw)
}

// figure returns 0 for one that is missing or makes no sense.
func (f fields) figure(path ...string) float64 {
	if n, err := strconv.ParseFloat(f.text(path...), 64); err == nil && n > 1e-9 && n < 1e12 {
		return n
	}
	return 0
}

var foreign = regexp.MustCompile(`[^a-z0-9._+-]+`)

// word leaves nothing that could become markup, a mention or a command. It
// returns "" for the values that mean none, as older rows lack newer fields.
func word(s string) string {
	const longest = 60
	s = strings.ToLower(s[:min(len(s), longest)])
	if slices.Contains([]string{"none", "false", "0", "n/a"}, s) {
		return ""
	}
	return foreign.ReplaceAllString(s, "_")
}

func (f fields) row() Row {
	sku, _, _ := strings.Cut(strings.TrimPrefix(strings.ToLower(f.text("hw")), "cluster:"), "-")
	r := Row{
		RecipeID: RecipeID{
			Model: word(cmp.Or(f.text("infmax_model_prefix"), f.text("model_prefix"))), Precision: word(f.text("precision")), SKU: word(sku),
			Framework: word(f.text("framework")), Speculation: word(f.text("spec_decoding")), Disagg: word(f.text("disagg")) != "",
			Agentic: strings.HasPrefix(f.text("scenario_type"), "agentic") || f["request_metrics"] != nil,
		},
		Conc: int(math.Min(f.figure("conc"), math.MaxInt32)), Task: word(f.text("task")),
	}
	r.Setting = strings.Join(append(f.workload(r), f.topology()...), " ")
	if r.IsEval() {
		r.Value, r.Error = f.score(), f.figure("score_se")
		return r
	}
	r.Image = f.text("image")
	r.Value = cmp.Or(f.figure("tput_per_gpu"), f.figure("request_metrics", "throughput", "per_gpu", "total_tput_tps"))
	r.TPOT = cmp.Or(f.figure("median_tpot"), f.figure("request_metrics", "latency", "tpot", "p50"), f.figure("mean_tpot"))
	r.Tail, r.FirstToken = f.figure("request_metrics", "latency", "e2el", "p90"), f.figure("request_metrics", "latency", "ttft", "p90")
	r.Failed = f.failedShare()
	return r
}

func (f fields) score() float64 {
	if score, err := strconv.ParseFloat(f.text("score"), 64); err == nil && score >= 0 && score <= 1 {
		return score
	}
	return noScore
}

// failedShare leaves the warm-up out. A request that failed during it is counted
// both as an error and as warm-up, so the totals tell how many errors came later.
func (f fields) failedShare() float64 {
	count := func(name string) float64 { return f.figure("request_accounting", "records_"+name) }
	failed, warmUp, measured := count("error_dropped"), count("warmup_dropped"), count("profiled")
	if failed == 0 {
		return 0
	}
	afterWarmUp := cmp.Or(count("total"), f.figure("num_requests_total")) - warmUp
	if measured == 0 {
		return 100 * failed / max(afterWarmUp, failed)
	}
	if afterWarmUp > 0 {
		failed = min(failed, max(afterWarmUp-measured, failed-warmUp, 0))
	}
	return 100 * failed / (failed + measured)
}

func (f fields) workload(r Row) (parts []string) {
	if r.IsEval() {
		return nil
	}
	if in, out := word(f.text("isl")), word(f.text("osl")); in+out != "" {
		parts = append(parts, in+"→"+out)
	}
	if dataset := cmp.Or(f.text("dataset", "hf_dataset_name"), f.text("dataset", "loader"), f.text("dataset")); dataset != "" {
		parts = append(parts, word(path.Base(dataset)))
	}
	if offloading := word(f.text("kv_offloading")); offloading != "" {
		parts = append(parts, "offload-"+offloading)
	}
	return parts
}

func (f fields) topology() []string {
	stated := word(f.text("is_multinode"))
	if stated == "" && (f["is_multinode"] != nil || f.figure("prefill_tp")+f.figure("decode_tp") == 0) {
		return f.parallelism("")
	}
	return slices.Concat([]string{"prefill"}, f.parallelism("prefill_"), []string{"decode"}, f.parallelism("decode_"))
}

// parallelism leaves out each size that is 1, which is what an absent one means.
func (f fields) parallelism(prefix string) (parts []string) {
	for _, name := range []string{"num_workers", "tp", "pp", "ep", "dcp_size", "pcp_size"} {
		if size := f.figure(prefix + name); size > 1 {
			parts = append(parts, fmt.Sprintf("%s%g", strings.NewReplacer("num_workers", "×", "_size", "").Replace(name), size))
		}
	}
	if word(f.text(prefix+"dp_attention")) != "" {
		parts = append(parts, "dpa")
	}
	return parts
}

var topologyPart = regexp.MustCompile(`(^| )(prefill|decode|dpa|(×|tp|pp|ep|dcp|pcp)\d+)( .*|$)`)

// workload is the setting without the topology, which follows it.
func (r Row) workload() string { return topologyPart.ReplaceAllString(r.Setting, "") }
