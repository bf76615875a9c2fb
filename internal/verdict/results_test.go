package verdict

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

var family = []Move{{Key: "m-fp8-h200-vllm", From: "old", To: "new"}, {Key: "m-fp8-h200-vllm-mtp", From: "older", To: "new"}}

var (
	usual   = Limits{Tail: 20, Throughput: 5, Accuracy: 2, Point: 10, Latency: 10, Errors: 2}
	oldSide = Side{Image: func(m Move) string { return m.From }, LoneEvals: true}
	newSide = Side{Image: func(m Move) string { return m.To }, LoneEvals: true}
)

// row spells a single-node row. Later fields replace earlier ones.
func row(image string, conc int, throughput any, more ...string) string {
	return fmt.Sprintf(`{"infmax_model_prefix":"m","precision":"fp8","hw":"h200-x","framework":"vllm","spec_decoding":"none","isl":1,"osl":1,"tp":8,"image":%q,"conc":%d,"tput_per_gpu":%v%s}`,
		image, conc, throughput, strings.Join(append([]string{""}, more...), ","))
}

func eval(score, se any) string {
	return fmt.Sprintf(`{"model_prefix":"m","precision":"fp8","hw":"H200","framework":"vllm","tp":8,"conc":4,"task":"gsm8k","score":%v,"score_se":%v}`, score, se)
}

func read(t testing.TB, rows ...string) []Row {
	var r RowReader
	if problem := r.Add("a", sandbox.Zipped("a", "a.json", "["+strings.Join(rows, ",")+"]").Zip); problem.Code != "" {
		t.Fatal(problem)
	}
	return r.Rows
}

func compared(t testing.TB, moves []Move, before, after []string) Comparison {
	same := func(a, b string) bool { return a == b }
	now := Select(read(t, after...), moves, newSide, same)
	return Compare(Evidence{Before: Baseline(Select(read(t, before...), moves, oldSide, same), now, moves), After: now}, usual)
}

func curve(image string, throughputs ...float64) (rows []string) {
	for i, throughput := range throughputs {
		rows = append(rows, row(image, i+1, throughput))
	}
	return rows
}

func requests(total, warmUp, measured, failed int) string {
	return fmt.Sprintf(`"request_accounting":{"records_total":%d,"records_warmup_dropped":%d,"records_profiled":%d,"records_error_dropped":%d}`, total, warmUp, measured, failed)
}

func TestWhichPointsAreStillAskedFor(t *testing.T) {
	demand := bump.Demand{Fields: map[string]string{"model_prefix": "m", "isl": "1", "osl": "1", "tp": "8"}, Concurrencies: []int{4, 8}}
	moves := []Move{{Key: "any-name", SKU: "h200", From: "old", To: "new", Demands: []bump.Demand{demand}}}
	for lost, want := range map[string]Verdict{
		row("old", 8, 1):                              Incomplete,
		row("old", 8, 1, `"dcp_size":2`):              Incomplete, // The recipe does not rule it out.
		eval(0.9, 0.1):                                Incomplete,
		row("old", 16, 1):                             Same,
		row("old", 8, 1, `"tp":4`):                    Same,
		row("old", 8, 1, `"ep":8`):                    Same,
		row("old", 8, 1, `"isl":8`):                   Same,
		row("old", 8, 1, `"hw":"b200"`):               Same,
		row("old", 8, 1, `"spec_decoding":"mtp"`):     Same,
		row("old", 8, 1, `"infmax_model_prefix":"n"`): Same,
	} {
		if got := compared(t, moves, []string{row("old", 4, 1), lost}, []string{row("new", 4, 1)}); got.Verdict != want {
			t.Errorf("without %s: %s, want %s", lost, got.Verdict, want)
		}
	}
}

func TestVerdicts(t *testing.T) {
	const mtp, multi = `"spec_decoding":"mtp"`, `"is_multinode":true,"prefill_tp":4,"decode_tp":8`
	type rows = []string
	old, steady := row("old", 4, 100), row("new", 4, 100)
	for name, c := range map[string]struct {
		before, after rows
		want          Verdict
	}{
		"a slower tail":                  {rows{row("old", 4, 100, latency(10, 1))}, rows{row("new", 4, 100, latency(12, 3))}, Regressed},
		"just short of a slower tail":    {rows{row("old", 4, 100, latency(10, 1))}, rows{row("new", 4, 100, latency(11.9, 1))}, Same},
		"just short of a fall":           {rows{old}, rows{row("new", 4, 95.1)}, Same},
		"a fall":                         {rows{old}, rows{row("new", 4, 95)}, Regressed},
		"just short of a rise":           {rows{old}, rows{row("new", 4, 104.9)}, Same},
		"a rise":                         {rows{old}, rows{row("new", 4, 105)}, Improved},
		"only -mtp falls":                {rows{old, row("older", 4, 100, mtp)}, rows{row("new", 4, 150), row("new", 4, 90, mtp)}, Regressed},
		"only -mtp rises":                {rows{old, row("older", 4, 100, mtp)}, rows{steady, row("new", 4, 110, mtp)}, Improved},
		"the sibling's old image":        {rows{old, row("old", 4, 200, mtp)}, rows{steady, row("new", 4, 100, mtp)}, Same},
		"one point of three":             {rows{old, row("old", 8, 100), row("old", 9, 100)}, rows{steady, row("new", 8, 100), row("new", 9, 1)}, Same},
		"the median of two":              {rows{old, row("old", 8, 100)}, rows{steady, row("new", 8, 90)}, Regressed},
		"points appear and vanish":       {rows{old, row("old", 64, 900)}, rows{steady, row("new", 1, 1)}, Incomplete},
		"a point repeats":                {rows{old, row("old", 8, 100), row("old", 9, 100)}, rows{steady, row("new", 8, 100), row("new", 9, 1), row("new", 9, 1), row("new", 9, 1)}, Same},
		"no figure":                      {rows{old, row("old", 8, 100), row("old", 9, 0)}, rows{steady, row("new", 8, 0), row("new", 8, "null"), row("new", 8, "NaN"), row("new", 8, -1), row("new", 9, 5)}, Incomplete},
		"a third image":                  {rows{old}, rows{steady, row("other", 4, 1), row("other", 4, 1)}, Same},
		"only a third image":             {rows{old}, rows{row("other", 4, 1)}, Unreadable},
		"a baseline of a third image":    {rows{row("other", 4, 900)}, rows{steady}, NoBaseline},
		"another topology":               {rows{old}, rows{row("new", 4, 1, `"ep":8`), row("new", 4, 1, `"dp_attention":"true"`), row("new", 4, 1, `"isl":2`)}, Incomplete},
		"newer fields":                   {rows{old}, rows{row("new", 4, 50, `"tp":"8","pp":1,"dcp_size":1,"dp_attention":"false","disagg":false,"recipe_fingerprint":"x"`)}, Regressed},
		"multi-node":                     {rows{row("old", 4, 100, multi)}, rows{row("new", 4, 50, multi), row("new", 4, 900, multi, `"decode_num_workers":2`)}, Regressed},
		"another dataset":                {rows{row("old", 4, 100, `"dataset":{"loader":"a"}`)}, rows{row("new", 4, 1, `"dataset":{"loader":"b"}`), row("new", 4, 1, `"dataset":{"loader":"a"},"kv_offloading":"dram"`)}, Incomplete},
		"an eval falls":                  {rows{old, eval(0.95, 0.004)}, rows{steady, eval(0.93, 0.004)}, Regressed},
		"an eval falls a little":         {rows{old, eval(0.95, 0.001)}, rows{steady, eval(0.931, 0.001)}, Same},
		"an eval says less":              {rows{row("older", 4, 1, mtp), eval(0.95, 0.001)}, rows{row("new", 4, 1, mtp), eval(0.5, 0.001)}, Regressed},
		"an eval of a third image":       {rows{old, row("older", 4, 1, mtp), eval(0.95, 0.001)}, rows{row("other", 4, 1), row("new", 4, 1, mtp), eval(0.5, 0.001)}, Incomplete},
		"an eval is noisy":               {rows{old, eval(0.95, 0.02)}, rows{steady, eval(0.9, 0.02)}, Same},
		"an eval lacks a figure":         {rows{old, eval(0.95, 0.001)}, rows{steady, eval("null", 0.001)}, Incomplete},
		"an eval lacks its error":        {rows{old, eval(0.95, 0)}, rows{steady, eval(0.5, 0)}, Regressed},
		"one side lacks its error":       {rows{old, eval(0.95, 0.1)}, rows{steady, eval(0.9, "null")}, Regressed},
		"a score of zero":                {rows{old, eval(0.95, 0.001)}, rows{steady, eval(0, 0)}, Regressed},
		"evals alone fall":               {rows{old, eval(0.95, 0.001)}, rows{eval(0.1, 0.001)}, Regressed},
		"evals alone hold":               {rows{old, eval(0.95, 0.001)}, rows{eval(0.95, 0.001)}, Incomplete},
		"an eval at another concurrency": {rows{old, eval(0.95, 0.001)}, rows{steady, strings.Replace(eval(0, 0), `"conc":4`, `"conc":8`, 1)}, Regressed},
		"two points of five":             {curve("old", 100, 100, 100, 100, 100), curve("new", 100, 100, 100, 90, 90), Regressed},
		"two points fall a little":       {curve("old", 100, 100, 100, 100, 100), curve("new", 100, 100, 100, 90.1, 50), Same},
		"tokens come slower":             {rows{row("old", 4, 100, `"median_tpot":0.010`)}, rows{row("new", 4, 100, `"median_tpot":0.011`)}, Regressed},
		"tokens come a little slower":    {rows{row("old", 4, 100, `"median_tpot":0.010`)}, rows{row("new", 4, 100, `"median_tpot":0.0109`)}, Same},
		"a sibling without throughput":   {rows{old, row("older", 4, 100, mtp)}, rows{steady, row("new", 4, 0, mtp)}, Incomplete},
		"a sibling without rows":         {rows{old, row("older", 4, 100, mtp)}, rows{steady}, Incomplete},
		"a job that was run again":       {rows{old}, rows{row("new", 4, 0), steady}, Same},
		"the baseline's other recipes":   {rows{old, row("old", 4, 100, `"precision":"fp4"`)}, rows{steady}, Same},
		"requests fail":                  {rows{old}, rows{row("new", 4, 100, requests(100, 0, 97, 3))}, Incomplete},
		"few requests fail":              {rows{old}, rows{row("new", 4, 100, requests(100, 0, 98, 2))}, Same},
		"as many failed before":          {rows{row("old", 4, 100, requests(100, 0, 60, 40))}, rows{row("new", 4, 100, requests(100, 0, 60, 40))}, Same},
		"the warm-up fails":              {rows{old}, rows{row("new", 4, 100, requests(110, 10, 100, 10))}, Same},
	} {
		if got := compared(t, family, c.before, c.after); got.Verdict != c.want {
			t.Errorf("%s: %s, want %s: %+v", name, got.Verdict, c.want, got.Recipes)
		}
	}
}

func TestPublishedRuns(t *testing.T) {
	type runs struct{ before, after []string }
	pairs := map[[2]string]runs{}
	for _, r := range sandboxtest.Rows(t, "throughput.tsv") {
		fields := fmt.Sprintf(`"hw":%q,"framework":%q,"precision":%q,"spec_decoding":%q,"tp":%s,"isl":%s,"osl":%s,"conc":%s`, r[2], r[3], r[4], r[5], r[6], r[7], r[8], r[9])
		p := pairs[[2]string{r[0], r[1]}]
		pairs[[2]string{r[0], r[1]}] = runs{append(p.before, row("old", 0, r[10], fields)), append(p.after, row("new", 0, r[11], fields))}
	}
	counts := map[string]int{}
	for pair, p := range pairs {
		counts["same image: "+pair[1]]++
		if compared(t, family[:1], p.before, p.after).Verdict == Regressed {
			counts["regressed, same image: "+pair[1]]++
		}
	}
	if want := map[string]int{"same image: true": 75, "same image: false": 65, "regressed, same image: false": 9}; !maps.Equal(counts, want) {
		t.Errorf("%v, want %v", counts, want)
	}
}

func TestRealRows(t *testing.T) {
	for file, want := range map[string]string{
		"single-node-row.json":   "kimik2.5-int4-mi355x-vllm-mtp 8192→1024 tp8 c32 157.1 0.230",
		"agentic-row-conc8.json": "kimik2.7-fp4-mi355x-vllm-agentic cc-traces-weka-062126-256k tp4 c8 5299.7 0.034",
	} {
		data, err := os.ReadFile(sandboxtest.Reference(t, "artifacts/"+file))
		sandboxtest.Must(t, err)
		if r := read(t, string(data))[0]; fmt.Sprintf("%s %s %.1f %.3f", r.RecipeID, r.setting(), r.Value, r.TPOT) != want {
			t.Errorf("%s is read as %#v", file, r)
		}
	}
}

func TestArchivesThatCannotBeRead(t *testing.T) {
	zipped := func(content string) []byte { return sandbox.Zipped("a", "a.json", content).Zip }
	whole := zipped(row("new", 1, 1))
	for name, c := range map[string]struct {
		archive []byte
		want    ProblemCode
	}{
		"one object":     {whole, ""},
		"no zip":         {[]byte("[" + row("new", 1, 1) + "]"), ""},
		"half of no zip": {[]byte("[{},"), Damaged},
		"half a zip":     {whole[:len(whole)/2], Damaged},
		"half an array":  {zipped("[{},"), Damaged},
		"no rows":        {zipped("[1]"), Damaged},
		"a bomb":         {zipped(strings.Repeat(" ", mostBytes+1)), TooLarge},
		"countless rows": {zipped("[" + strings.Repeat("{},", mostRows) + "{}]"), TooLarge},
	} {
		if got := new(RowReader).Add("a", c.archive); got.Code != c.want {
			t.Errorf("%s: %+v, want %q", name, got, c.want)
		}
	}
}

func FuzzRows(f *testing.F) {
	f.Add(row("new", 1, 1, `"framework":"@a /use <b>|"`))
	f.Add(eval(0.5, 0.1))
	f.Fuzz(func(t *testing.T, data string) {
		var r RowReader
		_ = r.addJSON([]byte(data))
		rows := Select(r.Rows, family, newSide, func(a, b string) bool { return a == b })
		shown, err := json.Marshal(Compare(Evidence{Before: rows, After: rows}, usual))
		if err != nil || bytes.ContainsAny(shown, "@/|`\\") || bytes.Contains(shown, []byte(`"regressed":true`)) {
			t.Errorf("%s, %v", shown, err)
		}
	})
}

func TestHowARowIsNamed(t *testing.T) {
	for fields, want := range map[string]string{
		`"tp":1`:                            "m-fp8-h200-vllm 1→1 c4",
		`"disagg":true,"dp_attention":true`: "m-fp8-h200-vllm-disagg 1→1 tp8 dpa c4",
		`"request_metrics":{},"kv_offloading":"dram"`:         "m-fp8-h200-vllm-agentic 1→1 offload-dram tp8 c4",
		`"is_multinode":false,"prefill_tp":8`:                 "m-fp8-h200-vllm 1→1 tp8 c4",
		`"prefill_tp":4,"decode_tp":4,"decode_num_workers":2`: "m-fp8-h200-vllm 1→1 prefill tp4 decode ×2 tp4 c4",
	} {
		if r := read(t, row("new", 4, 1, fields))[0]; r.String()+" "+r.setting() != want {
			t.Errorf("%s is %s %s, want %s", fields, r.RecipeID, r.setting(), want)
		}
	}
}

func TestWhoseARowIs(t *testing.T) {
	moves := []Move{{Key: "m-vllm-mtp"}, {Key: "m-vllm"}, {Key: "m-vllm-b"}, {Key: "m-vllm-agentic"}}
	for recipe, want := range map[RecipeID]string{
		{Model: "m"}:                       "m-vllm m-vllm-b",
		{Model: "m", Speculation: "mtp"}:   "m-vllm-mtp",
		{Model: "m", Speculation: "eagle"}: "m-vllm-mtp m-vllm m-vllm-b",
		{Model: "m", Agentic: true}:        "m-vllm-agentic",
	} {
		if got := strings.Join(lists.Map(likeliest(moves, recipe), func(m Move) string { return m.Key }), " "); got != want {
			t.Errorf("%s is of %s, want %s", recipe, got, want)
		}
	}
}

func TestWhichEvalsCount(t *testing.T) {
	for spelt, want := range map[string]int{
		eval(1, 0.1): 1, eval(1.1, 0.1): 0,
		strings.Replace(eval(1, 0.1), `"vllm"`, `""`, 1):      1,
		strings.Replace(eval(1, 0.1), `"vllm"`, `"other"`, 1): 0,
	} {
		c := compared(t, family, nil, []string{row("new", 4, 1), spelt})
		if len(c.Evals) != want || c.Problem.Code != NoPairs {
			t.Errorf("%s gives %+v", spelt, c)
		}
	}
	// Exactly three standard errors, of 0.03 and 0.04 together.
	if c := compared(t, family, []string{row("old", 4, 1), eval(0.9, 0.03)}, []string{row("new", 4, 1), eval(0.75, 0.04)}); c.Verdict != Regressed || c.Problem.Code != "" {
		t.Errorf("%+v", c)
	}
}

func TestTheLimitIsOnAllArchivesTogether(t *testing.T) {
	r, archive := RowReader{unpacked: mostBytes - 2}, sandbox.Zipped("a", "a.json", "{}").Zip
	if first, second := r.Add("a", archive), r.Add("b", archive); first.Code != "" || second.Code != TooLarge {
		t.Errorf("%+v, then %+v", first, second)
	}
}

func TestABaselineTakesEachRecipeOnce(t *testing.T) {
	rows := read(t, row("old", 4, 1), row("old", 8, 1), row("old", 4, 1, `"spec_decoding":"mtp"`))
	if got := MissingRows(rows, rows[:1]); !slices.Equal(got, rows[2:]) {
		t.Errorf("%+v", got)
	}
}

func latency(endToEnd, firstToken float64) string {
	return fmt.Sprintf(`"request_metrics":{"latency":{"e2el":{"p90":%v},"ttft":{"p90":%v}}}`, endToEnd, firstToken)
}

func TestPublishedRowsHaveTheirSizesUnderMetrics(t *testing.T) {
	rows, err := ReadPublished([]byte(`[{"model":"m","hardware":"h200","conc":4,"isl":1,"osl":1,"is_multinode":false,"decode_tp":8,"metrics":{"tput_per_gpu":1}},
		{"model":"m","hardware":"h200","conc":4,"isl":1,"osl":1,"is_multinode":false,"decode_tp":8,"metrics":{"tput_per_gpu":1,"pp":2}}]`))
	if err != nil || len(rows) != 2 || reflect.DeepEqual(rows[0], rows[1]) {
		t.Errorf("two settings are read as %+v, %v", rows, err)
	}
}

func TestAnEvalWithoutAPairMeetsTheLowestScore(t *testing.T) {
	baseline := []Row{{Task: "a", Value: 0.9}, {Task: "a", Value: 0.8}, {Task: "b", Value: 0.1}, {Task: "a", Value: 0.95}}
	if got := lowestScore(baseline, Row{Task: "a"}); got.Value != 0.8 {
		t.Errorf("got %v", got)
	}
}
