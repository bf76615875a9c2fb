package text

import (
	"cmp"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/markdown"
	"github.com/imagebump/imagebump/internal/base/verdict"
)

// A Judgement is a comparison, with what bears on a merge.
type Judgement struct {
	verdict.Comparison
	Green      bool
	ImageGone  bool
	UseCommand string // What a maintainer writes before a run's number to reuse it; may be empty.
}

var verdicts = map[verdict.Verdict]struct {
	sign string
	name Phrase
}{
	verdict.Regressed:  {"🔴", Phrase{"Regressed", "出现回退"}},
	verdict.Improved:   {"🟢", Phrase{"Improved", "性能提升"}},
	verdict.Same:       {"⚪", Phrase{"Same", "基本持平"}},
	verdict.NoBaseline: {"🟡", Phrase{"No baseline", "缺少基线"}},
	verdict.Unreadable: {"🟡", Phrase{"Unreadable", "无法读取结果"}},
}

var problems = map[verdict.ProblemCode]Phrase{
	verdict.Absent:      {"the run has no artifact with results", "该次运行没有包含结果的产物"},
	verdict.Expired:     {"the artifacts have expired", "产物已过期"},
	verdict.Damaged:     {"an artifact is truncated or damaged", "产物不完整或已损坏"},
	verdict.TooLarge:    {"the results are too large", "结果文件过大"},
	verdict.Forbidden:   {"the token may not read Actions", "令牌没有读取 Actions 的权限"},
	verdict.Unreachable: {"the download failed, and is tried again", "下载失败，稍后将重试"},
	verdict.OtherImage:  {"no row has a figure for the image", "结果中没有该镜像的有效数据"},
	verdict.NoEarlier:   {"the changelog names no earlier pull request for these recipes", "变更日志中没有这些配方此前的 PR"},
	verdict.NoPairs:     {"the two sweeps have no point in common", "两次扫描没有相同的测试点"},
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
	throughput := func(r verdict.Recipe) Phrase {
		return Phrase{"throughput %s on %s", "%[2]s 的吞吐量 %[1]s"}.with(Percent(r.Change), markdown.Code(r.Name))
	}
	eval, evalFell := lists.Find(c.Evals, func(e verdict.Eval) bool { return e.Regressed })
	switch {
	case len(c.Recipes) > 0 && c.Recipes[0].Regressed:
		return throughput(c.Recipes[0])
	case evalFell:
		return Phrase{"accuracy %s → %s on %s", "%[3]s 的准确率 %[1]s → %[2]s"}.with(points(eval.Before), points(eval.After), markdown.Code(eval.Recipe))
	case c.Verdict == verdict.Improved:
		return throughput(c.Recipes[len(c.Recipes)-1])
	case c.Verdict == verdict.Same:
		return throughput(slices.MaxFunc(c.Recipes, func(a, b verdict.Recipe) int { return cmp.Compare(math.Abs(a.Change), math.Abs(b.Change)) }))
	case c.Problem.Detail != "":
		return Phrase{"%s (%s)", "%s（%s）"}.with(problems[c.Problem.Code], markdown.Code(markdown.Defuse(c.Problem.Detail)))
	}
	return problems[c.Problem.Code]
}

// Headline is the verdict and its finding.
func Headline(c verdict.Comparison) Phrase {
	return Phrase{"%s: %s", "%s：%s"}.with(verdicts[c.Verdict].name, Finding(c))
}

// ImageGone warns of a green pull request that must not be merged.
var ImageGone = Phrase{"its image is gone from the registry, so do not merge it", "镜像已从镜像仓库中删除，请勿合并"}

// Advice says what a maintainer does next, if anything. The command never begins a line.
func (j Judgement) Advice() Phrase {
	switch {
	case j.ImageGone:
		return Phrase{"⚠️ **The sweep is green, but %s.**", "⚠️ **扫描已通过，但%s。**"}.with(ImageGone)
	case j.Verdict == verdict.Regressed:
		return Phrase{"Merge it to accept this, or close it to decline this image.", "如可接受请合并；如不接受请关闭此 PR，以跳过该镜像。"}
	case !j.Green || !j.FitToMerge() || j.UseCommand == "" || j.Run == 0:
		return Phrase{}
	}
	return Phrase{"To merge with these results, first comment %s.", "如需沿用本次结果，请先评论 %s，再合并。"}.with(markdown.Code(fmt.Sprint(j.UseCommand, " ", j.Run)))
}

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
	var said Phrase
	for _, sentence := range append(sources, j.Advice()) {
		said = Phrase{strings.TrimSpace(said.EN + " " + sentence.EN), said.ZH + sentence.ZH}
	}
	lead.line(same("%s"), said)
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
	PassedLater = Phrase{"An earlier attempt failed. A later one has passed.", "此前的运行曾失败，重新运行后已通过。"}
	FailedLater = Phrase{"An earlier attempt of the sweep was green. A later one has failed, so its verdict no longer holds.", "扫描此前曾通过，但重新运行后失败，原结论不再有效。"}
)

// Comment returns a comment that says only this.
func (p Phrase) Comment(voice Voice) []string {
	var comment page
	comment.line(same("%s"), p)
	return comment.sections(voice)
}
