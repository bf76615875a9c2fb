package verdict

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/text"
)

// A Table has figures, which are the same in every language.
type Table struct {
	Title   text.Phrase
	Columns []text.Phrase
	Rows    [][]string
	Names   int  // How many of its first columns are no figures.
	Long    bool // A comment folds it.
}

var (
	recipeColumn     = text.Phrase{EN: "Recipe", ZH: "配方"}
	pointColumn      = text.Phrase{EN: "Point", ZH: "测试点"}
	changeColumn     = text.Phrase{EN: "Change", ZH: "变化"}
	throughputColumn = text.Phrase{EN: "Tokens/s per GPU", ZH: "单卡吞吐量"}
	tpotColumn       = text.Phrase{EN: "ms per output token", ZH: "每输出 token 毫秒数"}
)

// Tables returns those of a comparison that have rows.
func Tables(c Comparison) []Table {
	recipes := Table{Title: text.Phrase{EN: "Throughput", ZH: "吞吐量"}, Columns: []text.Phrase{recipeColumn, {EN: "Pairs", ZH: "配对数"}, {EN: "Median change", ZH: "变化中位数"}, {EN: "Time per output token", ZH: "每输出 token 耗时"}}, Names: 1}
	for _, r := range c.Recipes {
		fell := slices.Contains(r.Signs, ThroughputFell) || slices.Contains(r.Signs, PointsFell)
		latency := rise(r, r.Latency, LatencyRose)
		recipes.Rows = append(recipes.Rows, []string{r.Name, strconv.Itoa(r.Pairs), Percent(r.Change) + fallMark(fell), latency})
	}
	tails := Table{Title: text.Phrase{EN: "Latency of agentic recipes", ZH: "agentic 配方的延迟"}, Names: 1, Columns: []text.Phrase{
		recipeColumn, {EN: "P90 end to end", ZH: "P90 端到端延迟"}, {EN: "P90 time to first token", ZH: "P90 首 token 延迟"},
	}}
	for _, r := range c.Recipes {
		if r.Tail != nil || r.FirstToken != nil {
			tails.Rows = append(tails.Rows, []string{r.Name, rise(r, r.Tail, TailRose), rise(r, r.FirstToken, "")})
		}
	}

	evals := Table{Title: text.Phrase{EN: "Accuracy", ZH: "准确率"}, Columns: []text.Phrase{recipeColumn, {EN: "Eval", ZH: "评测"}, {EN: "Score", ZH: "得分"}}, Names: 2}
	for _, e := range c.Evals {
		evals.Rows = append(evals.Rows, []string{e.Recipe, e.Setting, points(e.Before) + " → " + points(e.After) + fallMark(e.Regressed) + lackMark(e.Lack)})
	}
	paired := Table{Title: text.Phrase{EN: "Points, before and after", ZH: "各测试点升级前后的数据"}, Columns: []text.Phrase{recipeColumn, pointColumn, throughputColumn, changeColumn, tpotColumn}, Names: 2, Long: true}
	single := Table{Title: text.Phrase{EN: "Points without a pair", ZH: "未能配对的测试点"}, Columns: []text.Phrase{recipeColumn, pointColumn, throughputColumn, tpotColumn}, Names: 2, Long: true}
	for _, p := range c.Points {
		before, after := spell(p.Before), spell(p.After)
		throughput, tpot := before[0]+" → "+after[0]+lackMark(p.Lack), before[1]+" → "+after[1]
		if p.Paired() {
			paired.Rows = append(paired.Rows, []string{p.Recipe, p.Setting, throughput, Percent(p.Change()), tpot})
		} else {
			single.Rows = append(single.Rows, []string{p.Recipe, p.Setting, throughput, tpot})
		}
	}
	return lists.Where([]Table{recipes, tails, evals, paired, single}, func(t Table) bool { return len(t.Rows) > 0 })
}

const lacking = "–"

func fallMark(regressed bool) string {
	if regressed {
		return " ▼"
	}
	return ""
}

func lackMark(lack Lack) string {
	if lack != "" {
		return " !"
	}
	return ""
}

func points(s *Score) string {
	if s == nil {
		return lacking
	}
	return fmt.Sprintf("%.1f", 100*s.Value)
}

// spell returns the throughput and the time per output token.
func spell(f *Figures) [2]string {
	switch {
	case f == nil:
		return [2]string{lacking, lacking}
	case f.TPOT == 0:
		return [2]string{fmt.Sprintf("%.1f", f.Throughput), lacking}
	}
	return [2]string{fmt.Sprintf("%.1f", f.Throughput), fmt.Sprintf("%.1f", 1000*f.TPOT)}
}

// figures returns the tables as Markdown, with the chart after the first.
func (j Judgement) figures(voice text.Voice) (parts []string) {
	for i, t := range Tables(j.Comparison) {
		if t.Long {
			parts = append(parts, text.Fold(fmt.Sprintf("%s (%d)", voice.Both(t.Title), len(t.Rows)), t.markdown(voice)))
		} else {
			parts = append(parts, t.markdown(voice))
		}
		if i == 0 && len(j.Recipes) > 0 {
			parts = append(parts, charts(j.Comparison, voice))
		}
	}
	return parts
}

func (t Table) markdown(voice text.Voice) string {
	lines := []string{
		"| " + strings.Join(lists.Map(t.Columns, voice.Both), " | ") + " |",
		"|" + strings.Repeat("---|", t.Names) + strings.Repeat("--:|", len(t.Columns)-t.Names),
	}
	for _, row := range t.Rows {
		lines = append(lines, "| "+strings.Join(append(text.Codes(row[:t.Names]), row[t.Names:]...), " | ")+" |")
	}
	return strings.Join(lines, "\n") + "\n"
}

// rise spells the change of a time, and marks it if it is why the recipe has regressed.
func rise(r Recipe, change *float64, sign Sign) string {
	switch {
	case change == nil:
		return lacking
	case slices.Contains(r.Signs, sign):
		return Percent(*change) + " ▲"
	}
	return Percent(*change)
}
