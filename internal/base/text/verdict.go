package text

import (
	"cmp"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/markdown"
	"github.com/imagebump/imagebump/internal/base/verdict"
)

// A Judgement is a comparison, with what bears on a merge.
type Judgement struct {
	verdict.Comparison
	Green      bool
	ImageGone  bool
	Suspects   []Phrase  // What the version changes.
	UseCommand string    // What a maintainer writes before a run's number to reuse it; may be empty.
	Unusable   Phrase    // Why the run cannot be reused; empty if it can.
	Until      time.Time // When the bot stops looking for results that are lacking; zero if it has.
}

var verdicts = map[verdict.Verdict]struct {
	sign string
	name Phrase
}{
	verdict.Regressed:  {"🔴", Phrase{"Regressed", "出现回退"}},
	verdict.Incomplete: {"🟠", Phrase{"Incomplete", "结果不完整"}},
	verdict.Improved:   {"🟢", Phrase{"Improved", "性能提升"}},
	verdict.Same:       {"⚪", Phrase{"Same", "基本持平"}},
	verdict.NoBaseline: {"🟡", Phrase{"No baseline", "缺少基线"}},
	verdict.Unreadable: {"🟡", Phrase{"Unreadable", "无法读取结果"}},
}

var problems = map[verdict.ProblemCode]Phrase{
	verdict.Absent:          {"the run has no artifact with results", "该次运行没有包含结果的产物"},
	verdict.Expired:         {"the artifacts have expired", "产物已过期"},
	verdict.Damaged:         {"an artifact is truncated or damaged", "产物不完整或已损坏"},
	verdict.TooLarge:        {"the results are too large", "结果文件过大"},
	verdict.Forbidden:       {"the token may not read Actions", "令牌没有读取 Actions 的权限"},
	verdict.Unreachable:     {"the download failed, and is tried again", "下载失败，稍后将重试"},
	verdict.OtherImage:      {"no row has a figure for the image", "结果中没有该镜像的有效数据"},
	verdict.NoEarlier:       {"the changelog names no earlier pull request for these recipes", "变更日志中没有这些配方此前的 PR"},
	verdict.PublishedUnread: {"the published results could not be read", "无法读取已发布的结果"},
	verdict.NoPairs:         {"the two sweeps have no point in common", "两次扫描没有相同的测试点"},
}

// Percent spells a change with its sign.
func Percent(change float64) string {
	if math.Abs(change) < 0.05 {
		return "0.0%"
	}
	return strings.Replace(fmt.Sprintf("%+.1f%%", change), "-", "−", 1)
}

// Finding gives the fact behind a verdict, in a few words.
func Finding(c verdict.Comparison) Phrase {
	switch c.Verdict {
	case verdict.Regressed:
		return regression(c)
	case verdict.Incomplete:
		return lacks(c)
	case verdict.Improved:
		return throughput(c.Recipes[len(c.Recipes)-1])
	case verdict.Same:
		return throughput(slices.MaxFunc(c.Recipes, func(a, b verdict.Recipe) int { return cmp.Compare(math.Abs(a.Change), math.Abs(b.Change)) }))
	case verdict.NoBaseline, verdict.Unreadable:
	}
	return problem(c.Problem)
}

func throughput(r verdict.Recipe) Phrase {
	return Phrase{"throughput %s on %s", "%[2]s 的吞吐量 %[1]s"}.with(Percent(r.Change), markdown.Code(r.Name))
}

func regression(c verdict.Comparison) Phrase {
	r, found := lists.Find(c.Recipes, func(r verdict.Recipe) bool { return r.Regressed })
	switch {
	case !found:
		eval, _ := lists.Find(c.Evals, func(e verdict.Eval) bool { return e.Regressed })
		return Phrase{"accuracy %s → %s on %s", "%[3]s 的准确率 %[1]s → %[2]s"}.with(points(eval.Before), points(eval.After), markdown.Code(eval.Recipe))
	case slices.Contains(r.Signs, verdict.ThroughputFell):
		return throughput(r)
	case slices.Contains(r.Signs, verdict.TailRose):
		return Phrase{"P90 end-to-end latency %s on %s", "%[2]s 的 P90 端到端延迟 %[1]s"}.with(Percent(*r.Tail), markdown.Code(r.Name))
	case slices.Contains(r.Signs, verdict.PointsFell):
		paired := lists.Where(c.Points, func(p verdict.Point) bool { return p.Recipe == r.Name && p.Paired() })
		worst := slices.Min(lists.Map(paired, verdict.Point.Change))
		return Phrase{"throughput fell at %d of %d points of %s, as far as %s", "%[3]s 的 %[2]d 个测试点中有 %[1]d 个吞吐量明显下降，最差为 %[4]s"}.
			with(r.FallenPoints, r.Pairs, markdown.Code(r.Name), Percent(worst))
	}
	return Phrase{"time per output token %s on %s", "%[2]s 的每输出 token 耗时 %[1]s"}.with(Percent(*r.Latency), markdown.Code(r.Name))
}

// lacks tells the first lack, and how many of its recipe's points share it.
func lacks(c verdict.Comparison) Phrase {
	first, found := lists.Find(c.Points, func(p verdict.Point) bool { return p.Lack != "" })
	if !found {
		eval, _ := lists.Find(c.Evals, func(e verdict.Eval) bool { return e.Lack != "" })
		return Phrase{"no score for %s on %s", "%[2]s 缺少 %[1]s 的得分"}.with(markdown.Code(eval.Setting), markdown.Code(eval.Recipe))
	}
	recipe := markdown.Code(first.Recipe)
	if first.Lack == verdict.FailedRequests {
		return Phrase{"%.0f%% of the requests failed at %s on %s", "%[3]s 在测试点 %[2]s 有 %.0[1]f%% 的请求失败"}.with(first.After.Failed, markdown.Code(first.Setting), recipe)
	}
	asked := lists.Where(c.Points, func(p verdict.Point) bool { return p.Recipe == first.Recipe && (p.After != nil || p.Lack != "") })
	alike := lists.Where(asked, func(p verdict.Point) bool { return p.Lack == first.Lack })
	words := Phrase{"results are missing for %d of %d points of %s", "%[3]s 的 %[2]d 个测试点中有 %[1]d 个缺少结果"}
	if first.Lack == verdict.NoThroughput {
		words = Phrase{"no throughput at %d of %d points of %s", "%[3]s 的 %[2]d 个测试点中有 %[1]d 个吞吐量为零"}
	}
	return words.with(len(alike), len(asked), recipe)
}

func problem(p verdict.Problem) Phrase {
	if p.Detail == "" {
		return problems[p.Code]
	}
	return Phrase{"%s (%s)", "%s（%s）"}.with(problems[p.Code], markdown.Code(markdown.Defuse(p.Detail)))
}

// doubts says what a verdict does not cover.
func (j Judgement) doubts() (said Phrase) {
	if len(j.Recipes) > 0 && len(j.Uncompared) > 0 {
		said = Phrase{"**Not compared**, for lack of a baseline: %s.", "以下配方缺少基线，**未作对比**：%s。"}.with(list(codes(j.Uncompared)))
	}
	if len(j.Recipes) > 0 && j.Problem.Code != "" {
		said = said.then(Phrase{"An earlier sweep could not be read: %s.", "有一次此前的扫描无法读取：%s。"}.with(problem(j.Problem)))
	}
	if !j.Until.IsZero() {
		said = said.then(Phrase{"The bot looks again until %s.", "机器人会持续重试至 %s。"}.with(Date(j.Until)))
	}
	return said
}

// Headline is the verdict and its finding.
func Headline(c verdict.Comparison) Phrase {
	return Phrase{"%s: %s", "%s：%s"}.with(verdicts[c.Verdict].name, Finding(c))
}

// ImageGone warns of a green pull request that must not be merged.
var ImageGone = Phrase{"its image is gone from the registry, so do not merge it", "镜像已从镜像仓库中删除，请勿合并"}

// Advice says what a maintainer does next, if anything. The command never begins a line.
func (j Judgement) Advice() Phrase {
	if j.ImageGone {
		return Phrase{"⚠️ **The sweep is green, but %s.**", "⚠️ **扫描已通过，但%s。**"}.with(ImageGone)
	}
	advice := map[verdict.Verdict]Phrase{
		verdict.Regressed:  {"Merge it to accept this, or close it to decline this image.", "如可接受请合并；如不接受请关闭此 PR，以跳过该镜像。"},
		verdict.Incomplete: {"Read the jobs of what is lacking, and run them again, before you merge.", "合并前请先查看结果缺失或异常的任务，并重新运行。"},
		verdict.NoBaseline: {"The sweep has passed, but nothing was compared: read the figures before you merge.", "扫描已通过，但未作对比；合并前请先查看数据。"},
	}[j.Verdict]
	switch {
	case !j.Green || j.Verdict == verdict.Unreadable || j.UseCommand == "" || j.Run == 0:
		return advice
	case j.Unusable.EN != "":
		return advice.then(Phrase{"**This run cannot be reused for a merge:** %s.", "**本次运行的结果不能在合并时沿用**：%s。"}.with(j.Unusable))
	}
	command := markdown.Code(fmt.Sprint(j.UseCommand, " ", j.Run))
	return advice.then(Phrase{"To merge with these results, first comment %s.", "如需沿用本次结果，请先评论 %s，再合并。"}.with(command))
}

// UnusableLabel says that a label rules out the reuse of a run.
func UnusableLabel(label string) Phrase {
	return Phrase{"the label %s rules that out", "带有 %s 标签的运行无法沿用"}.with(markdown.Code(label))
}

// Retuned says that a run measured what the base no longer has.
func Retuned(path string) Phrase {
	return Phrase{
		"the base branch has since changed the recipe or its launch, in %s; merge the base in for a new sweep",
		"此后基础分支在 %s 中修改了配方或其启动方式，请合并基础分支后重新扫描",
	}.with(markdown.Code(path))
}

// Further reasons why a run cannot be reused.
var (
	RunDeleted = Phrase{"GitHub has deleted it", "GitHub 已删除该次运行"}
	BaseUnread = Phrase{"it is not known whether the base branch has since changed the recipe", "无法确认基础分支此后是否修改过该配方"}
)

// Comment has the verdict in each language, and then the figures once.
func (j Judgement) Comment(voice Voice) []string {
	var lead page
	lead.line(Phrase{"## %s %s\n", "**%s %s**\n"}, verdicts[j.Verdict].sign, Headline(j.Comparison))
	var sources []Phrase
	if isLinkable(j.RunURL) {
		sources = append(sources, Phrase{"Results of [run %d](%s).", "结果来自[运行 %d](%s)。"}.with(j.Run, j.RunURL))
	}
	if len(j.Baselines) > 0 {
		sources = append(sources, Phrase{"The old image was measured in %s.", "旧镜像的数据来自 %s。"}.with(list(lists.Map(j.Baselines, PullNumber))))
	}
	if isLinkable(j.Published) {
		sources = append(sources, Phrase{"Figures of the old image come from the [published results](%s).", "旧镜像的数据取自[已发布的结果](%s)。"}.with(j.Published))
	}
	var said Phrase
	for _, sentence := range append(sources, j.doubts(), j.Advice()) {
		said = said.then(sentence)
	}
	lead.line(same("%s"), said)
	if j.Verdict == verdict.Regressed {
		lead.changes(suspects, j.Suspects)
	}
	parts := voice.pick(Phrase{lead.en.String(), lead.zh.String()})
	if voice.Folded && len(parts) == 2 {
		parts[1] = markdown.Fold("中文", parts[1])
	}
	return []string{strings.Join(append(parts, j.figures(voice)...), "\n")}
}

func isLinkable(address string) bool {
	u, err := url.Parse(address)
	return err == nil && strings.HasPrefix(u.Scheme, "http") && !strings.ContainsAny(address, "()<> \n")
}

// What becomes of a comment when a later attempt has ended the other way.
var (
	PassedLater = Phrase{"An earlier attempt failed. A later one has passed.", "此前有一次运行失败，之后的一次已通过。"}
	FailedLater = Phrase{"An earlier attempt of the sweep was green. A later one has failed, so its verdict no longer holds.", "扫描此前曾通过，但之后的一次运行失败，原结论不再有效。"}
)

// Comment returns a comment that says only this.
func (p Phrase) Comment(voice Voice) []string {
	var comment page
	comment.line(same("%s"), p)
	return comment.sections(voice)
}
