package verdict

import (
	"cmp"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/text"
)

// A Judgement is a comparison, with what bears on a merge.
type Judgement struct {
	Comparison
	Green      bool
	ImageGone  bool
	Suspects   []text.Phrase // What the version changes.
	UseCommand string        // What a maintainer writes before a run's number to reuse it; may be empty.
	Unusable   text.Phrase   // Why the run cannot be reused; empty if it can.
	Until      time.Time     // When the bot stops looking for results that are lacking; zero if it has.
}

var verdicts = map[Verdict]struct {
	sign string
	name text.Phrase
}{
	Regressed:  {"🔴", text.Phrase{EN: "Regressed", ZH: "出现回退"}},
	Incomplete: {"🟠", text.Phrase{EN: "Incomplete", ZH: "结果不完整"}},
	Improved:   {"🟢", text.Phrase{EN: "Improved", ZH: "性能提升"}},
	Same:       {"⚪", text.Phrase{EN: "Same", ZH: "基本持平"}},
	NoBaseline: {"🟡", text.Phrase{EN: "No baseline", ZH: "缺少基线"}},
	Unreadable: {"🟡", text.Phrase{EN: "Unreadable", ZH: "无法读取结果"}},
}

var problems = map[ProblemCode]text.Phrase{
	Absent:          {EN: "the run has no artifact with results", ZH: "该次运行没有包含结果的产物"},
	Expired:         {EN: "the artifacts have expired", ZH: "产物已过期"},
	Damaged:         {EN: "an artifact is truncated or damaged", ZH: "产物不完整或已损坏"},
	TooLarge:        {EN: "the results are too large", ZH: "结果文件过大"},
	Forbidden:       {EN: "the token may not read Actions", ZH: "令牌没有读取 Actions 的权限"},
	Unreachable:     {EN: "the download failed, and is tried again", ZH: "下载失败，稍后将重试"},
	OtherImage:      {EN: "no row has a figure for the image", ZH: "结果中没有该镜像的有效数据"},
	NoEarlier:       {EN: "the changelog names no earlier pull request for these recipes", ZH: "变更日志中没有这些配方此前的 PR"},
	PublishedUnread: {EN: "the published results could not be read", ZH: "无法读取已发布的结果"},
	NoPairs:         {EN: "the two sweeps have no point in common", ZH: "两次扫描没有相同的测试点"},
}

// Percent spells a change with its sign.
func Percent(change float64) string {
	if math.Abs(change) < 0.05 {
		return "0.0%"
	}
	return strings.Replace(fmt.Sprintf("%+.1f%%", change), "-", "−", 1)
}

// Finding gives the fact behind a verdict, in a few words.
func Finding(c Comparison) text.Phrase {
	switch c.Verdict {
	case Regressed:
		return regression(c)
	case Incomplete:
		return lacks(c)
	case Improved:
		return throughput(c.Recipes[len(c.Recipes)-1])
	case Same:
		return throughput(slices.MaxFunc(c.Recipes, func(a, b Recipe) int { return cmp.Compare(math.Abs(a.Change), math.Abs(b.Change)) }))
	case NoBaseline, Unreadable:
	}
	return problem(c.Problem)
}

func throughput(r Recipe) text.Phrase {
	return text.Phrase{EN: "throughput %s on %s", ZH: "%[2]s 的吞吐量 %[1]s"}.With(Percent(r.Change), text.Code(r.Name))
}

func regression(c Comparison) text.Phrase {
	r, found := lists.Find(c.Recipes, func(r Recipe) bool { return r.Regressed })
	switch {
	case !found:
		eval, _ := lists.Find(c.Evals, func(e Eval) bool { return e.Regressed })
		return text.Phrase{EN: "accuracy %s → %s on %s", ZH: "%[3]s 的准确率 %[1]s → %[2]s"}.With(points(eval.Before), points(eval.After), text.Code(eval.Recipe))
	case slices.Contains(r.Signs, ThroughputFell):
		return throughput(r)
	case slices.Contains(r.Signs, TailRose):
		return text.Phrase{EN: "P90 end-to-end latency %s on %s", ZH: "%[2]s 的 P90 端到端延迟 %[1]s"}.With(Percent(*r.Tail), text.Code(r.Name))
	case slices.Contains(r.Signs, PointsFell):
		paired := lists.Where(c.Points, func(p Point) bool { return p.Recipe == r.Name && p.Paired() })
		worst := slices.Min(lists.Map(paired, Point.Change))
		return text.Phrase{EN: "throughput fell at %d of %d points of %s, as far as %s", ZH: "%[3]s 的 %[2]d 个测试点中有 %[1]d 个吞吐量明显下降，最差为 %[4]s"}.
			With(r.FallenPoints, r.Pairs, text.Code(r.Name), Percent(worst))
	}
	return text.Phrase{EN: "time per output token %s on %s", ZH: "%[2]s 的每输出 token 耗时 %[1]s"}.With(Percent(*r.Latency), text.Code(r.Name))
}

// lacks tells the first lack, and how many of its recipe's points share it.
func lacks(c Comparison) text.Phrase {
	first, found := lists.Find(c.Points, func(p Point) bool { return p.Lack != "" })
	if !found {
		eval, _ := lists.Find(c.Evals, func(e Eval) bool { return e.Lack != "" })
		return text.Phrase{EN: "no score for %s on %s", ZH: "%[2]s 缺少 %[1]s 的得分"}.With(text.Code(eval.Setting), text.Code(eval.Recipe))
	}
	recipe := text.Code(first.Recipe)
	if first.Lack == FailedRequests {
		return text.Phrase{EN: "%.0f%% of the requests failed at %s on %s", ZH: "%[3]s 在测试点 %[2]s 有 %.0[1]f%% 的请求失败"}.With(first.After.Failed, text.Code(first.Setting), recipe)
	}
	asked := lists.Where(c.Points, func(p Point) bool { return p.Recipe == first.Recipe && (p.After != nil || p.Lack != "") })
	alike := lists.Where(asked, func(p Point) bool { return p.Lack == first.Lack })
	words := text.Phrase{EN: "results are missing for %d of %d points of %s", ZH: "%[3]s 的 %[2]d 个测试点中有 %[1]d 个缺少结果"}
	if first.Lack == NoThroughput {
		words = text.Phrase{EN: "no throughput at %d of %d points of %s", ZH: "%[3]s 的 %[2]d 个测试点中有 %[1]d 个吞吐量为零"}
	}
	return words.With(len(alike), len(asked), recipe)
}

func problem(p Problem) text.Phrase {
	if p.Detail == "" {
		return problems[p.Code]
	}
	return text.Phrase{EN: "%s (%s)", ZH: "%s（%s）"}.With(problems[p.Code], text.Code(text.Defuse(p.Detail)))
}

// doubts says what a verdict does not cover.
func (j Judgement) doubts() (said text.Phrase) {
	if len(j.Recipes) > 0 && len(j.Uncompared) > 0 {
		said = text.Phrase{EN: "**Not compared**, for lack of a baseline: %s.", ZH: "以下配方缺少基线，**未作对比**：%s。"}.With(text.List(text.Codes(j.Uncompared)))
	}
	if len(j.Recipes) > 0 && j.Problem.Code != "" {
		said = said.Then(text.Phrase{EN: "An earlier sweep could not be read: %s.", ZH: "有一次此前的扫描无法读取：%s。"}.With(problem(j.Problem)))
	}
	if !j.Until.IsZero() {
		said = said.Then(text.Phrase{EN: "The bot looks again until %s.", ZH: "机器人会持续重试至 %s。"}.With(text.Date(j.Until)))
	}
	return said
}

// Headline is the verdict and its finding.
func Headline(c Comparison) text.Phrase {
	return text.Phrase{EN: "%s: %s", ZH: "%s：%s"}.With(verdicts[c.Verdict].name, Finding(c))
}

// ImageGone warns of a green pull request that must not be merged.
var ImageGone = text.Phrase{EN: "its image is gone from the registry, so do not merge it", ZH: "镜像已从镜像仓库中删除，请勿合并"}

// Advice says what a maintainer does next, if anything. The command never begins a line.
func (j Judgement) Advice() text.Phrase {
	if j.ImageGone {
		return text.Phrase{EN: "⚠️ **The sweep is green, but %s.**", ZH: "⚠️ **扫描已通过，但%s。**"}.With(ImageGone)
	}
	advice := map[Verdict]text.Phrase{
		Regressed:  {EN: "Merge it to accept this, or close it to decline this image.", ZH: "如可接受请合并；如不接受请关闭此 PR，以跳过该镜像。"},
		Incomplete: {EN: "Read the jobs of what is lacking, and run them again, before you merge.", ZH: "合并前请先查看结果缺失或异常的任务，并重新运行。"},
		NoBaseline: {EN: "The sweep has passed, but nothing was compared: read the figures before you merge.", ZH: "扫描已通过，但未作对比；合并前请先查看数据。"},
	}[j.Verdict]
	switch {
	case !j.Green || j.Verdict == Unreadable || j.UseCommand == "" || j.Run == 0:
		return advice
	case j.Unusable.EN != "":
		return advice.Then(text.Phrase{EN: "**This run cannot be reused for a merge:** %s.", ZH: "**本次运行的结果不能在合并时沿用**：%s。"}.With(j.Unusable))
	}
	command := text.Code(fmt.Sprint(j.UseCommand, " ", j.Run))
	return advice.Then(text.Phrase{EN: "To merge with these results, first comment %s.", ZH: "如需沿用本次结果，请先评论 %s，再合并。"}.With(command))
}

// UnusableLabel says that a label rules out the reuse of a run.
func UnusableLabel(label string) text.Phrase {
	return text.Phrase{EN: "the label %s rules that out", ZH: "带有 %s 标签的运行无法沿用"}.With(text.Code(label))
}

// Retuned says that a run measured what the base no longer has.
func Retuned(path string) text.Phrase {
	return text.Phrase{
		EN: "the base branch has since changed the recipe or its launch, in %s; merge the base in for a new sweep",
		ZH: "此后基础分支在 %s 中修改了配方或其启动方式，请合并基础分支后重新扫描",
	}.With(text.Code(path))
}

// Further reasons why a run cannot be reused.
var (
	RunDeleted = text.Phrase{EN: "GitHub has deleted it", ZH: "GitHub 已删除该次运行"}
	BaseUnread = text.Phrase{EN: "it is not known whether the base branch has since changed the recipe", ZH: "无法确认基础分支此后是否修改过该配方"}
)

// Comment has the verdict in each language, and then the figures once.
func (j Judgement) Comment(voice text.Voice) []string {
	var lead text.Page
	lead.Line(text.Phrase{EN: "## %s %s\n", ZH: "**%s %s**\n"}, verdicts[j.Verdict].sign, Headline(j.Comparison))
	var sources []text.Phrase
	if isLinkable(j.RunURL) {
		sources = append(sources, text.Phrase{EN: "Results of [run %d](%s).", ZH: "结果来自[运行 %d](%s)。"}.With(j.Run, j.RunURL))
	}
	if len(j.Baselines) > 0 {
		sources = append(sources, text.Phrase{EN: "The old image was measured in %s.", ZH: "旧镜像的数据来自 %s。"}.With(text.List(lists.Map(j.Baselines, text.PullNumber))))
	}
	if isLinkable(j.Published) {
		sources = append(sources, text.Phrase{EN: "Figures of the old image come from the [published results](%s).", ZH: "旧镜像的数据取自[已发布的结果](%s)。"}.With(j.Published))
	}
	var said text.Phrase
	for _, sentence := range append(sources, j.doubts(), j.Advice()) {
		said = said.Then(sentence)
	}
	lead.Line(text.Same("%s"), said)
	if j.Verdict == Regressed {
		lead.Changes(text.Suspects, j.Suspects)
	}
	parts := voice.Pick(text.Phrase{EN: lead.En.String(), ZH: lead.Zh.String()})
	if voice.Folded && len(parts) == 2 {
		parts[1] = text.Fold("中文", parts[1])
	}
	return []string{strings.Join(append(parts, j.figures(voice)...), "\n")}
}

func isLinkable(address string) bool {
	u, err := url.Parse(address)
	return err == nil && strings.HasPrefix(u.Scheme, "http") && !strings.ContainsAny(address, "()<> \n")
}

// What becomes of a comment when a later attempt has ended the other way.
var (
	PassedLater = text.Phrase{EN: "An earlier attempt failed. A later one has passed.", ZH: "此前有一次运行失败，之后的一次已通过。"}
	FailedLater = text.Phrase{EN: "An earlier attempt of the sweep was green. A later one has failed, so its verdict no longer holds.", ZH: "扫描此前曾通过，但之后的一次运行失败，原结论不再有效。"}
)
