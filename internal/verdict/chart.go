package verdict

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/text"
)

// charts draws a curve for each workload, the worst recipe's first. All but that one are folded.
func charts(c Comparison, voice text.Voice) string {
	const mostCharts = 12
	var drawn []string
	for _, recipe := range c.Recipes {
		points := lists.Where(c.Points, func(p Point) bool { return p.Recipe == recipe.Name && p.Paired() })
		for _, curve := range lists.GroupBy(points, func(p Point) string { return p.Workload }) {
			if one := chart(curve, voice); one != "" {
				drawn = append(drawn, one)
			}
		}
	}
	if len(drawn) <= 1 {
		return strings.Join(drawn, "")
	}
	more := lists.First(drawn, mostCharts)[1:]
	return drawn[0] + "\n" + text.Fold(fmt.Sprintf("%s (%d)", voice.Both(text.Phrase{EN: "More curves", ZH: "更多曲线"}), len(more)), strings.Join(more, "\n"))
}

// chart takes the best topology at each concurrency. Mermaid has no legend, so the axis names the marks.
func chart(curve []Point, voice text.Voice) string {
	before, after := map[int]float64{}, map[int]float64{}
	highest := 0.0
	for _, p := range curve {
		before[p.Concurrency] = max(before[p.Concurrency], p.Before.Throughput)
		after[p.Concurrency] = max(after[p.Concurrency], p.After.Throughput)
		highest = max(highest, p.Before.Throughput, p.After.Throughput)
	}
	concurrencies := slices.Sorted(maps.Keys(before))
	series := func(throughput map[int]float64) string {
		return strings.Join(lists.Map(concurrencies, func(n int) string { return fmt.Sprintf("%.1f", throughput[n]) }), ", ")
	}
	marks := text.Phrase{EN: "Concurrency (bars: before, line: after)", ZH: "并发数（柱：升级前，线：升级后）"}
	if len(concurrencies) == 1 { // A line through one point is not drawn, and two bars would cover each other.
		return ""
	}
	return text.Block("mermaid", strings.Join([]string{
		`%%{init: {"themeVariables": {"xyChart": {"plotColorPalette": "#b8c0cc, #0969da"}}}}%%`,
		"xychart-beta",
		fmt.Sprintf(`  title "%s"`, strings.TrimSpace(curve[0].Recipe+" "+curve[0].Workload)),
		fmt.Sprintf(`  x-axis "%s" ["%s"]`, voice.Both(marks), strings.Join(lists.Map(concurrencies, strconv.Itoa), `", "`)),
		fmt.Sprintf(`  y-axis "%s" 0 --> %.0f`, voice.Both(throughputColumn), highest*1.1+1),
		"  bar [" + series(before) + "]",
		"  line [" + series(after) + "]",
	}, "\n")) + "\n"
}
