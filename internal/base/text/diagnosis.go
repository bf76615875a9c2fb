package text

import (
	"cmp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/markdown"
)

// A Diagnosis is what the logs of a failed sweep say.
type Diagnosis struct {
	Cause    string   // "cluster", "image", "engine", or "" for none known.
	Advice   Phrase   // Empty for the cause's own.
	Jobs     []Job    // The failed jobs whose logs were read.
	Failed   int      // All failed jobs.
	Siblings []int    // Pull requests that failed in the same way.
	Suspects []Phrase // What the version changes.
	Retries  bool     // The bot is about to run it again.
}

// A Job is one failed job of a sweep.
type Job struct {
	Name, URL string
	Lines     []string // Those that match a signature.
	NoLog     bool
	// Without a signature, these stand for the log.
	FirstError string
	End        []string
}

var causes = map[string]struct{ verdict, advice Phrase }{
	"cluster": {
		Phrase{"**the cluster**, not this bump", "**集群问题**，与本次升级无关"},
		Phrase{"Have the runner repaired, then re-run the failed jobs. A push would not help.", "请先修复 runner，再重新运行失败的任务；无需推送新的提交。"},
	},
	"image": {
		Phrase{"**the image**", "**镜像问题**"},
		Phrase{"Check that the runner can pull and start this tag. If it cannot, close this pull request; the tag is not offered again.", "请确认 runner 能够拉取并启动该镜像；如果不能，请关闭此 PR，机器人不会再提议该标签。"},
	},
	"engine": {
		Phrase{"**a change in the engine**", "**推理引擎的行为变化**"},
		Phrase{"Read the upstream changes, and adjust the flags or memory settings on this branch.", "请对照上游变更，在此分支上调整启动参数或显存设置。"},
	},
	"changelog": {
		Phrase{"**the changelog**", "**变更日志问题**"},
		Phrase{"The branch lacks entries that the base has gained. Take the base's changelog, and append this entry to it again.", "此分支缺少基础分支上新增的条目。请以基础分支的变更日志为准，再将本条目追加到末尾。"},
	},
	"": {
		Phrase{"**no known cause**", "**未发现已知原因**"},
		Phrase{"Read the failed jobs' logs. If the cause may recur, add its line to `sweep.signatures` in the config.", "请查看失败任务的日志；如果该问题可能再次出现，可将其特征加入配置中的 `sweep.signatures`。"},
	},
}

// Sections returns the comment: one section for each language. The logs follow the first, and are not repeated.
func (d Diagnosis) Sections(voice Voice) []string {
	var comment page
	cause := causes[d.Cause]
	comment.heading(voice.either(Phrase{"The sweep failed", "扫描失败"}, Phrase{"A check failed", "检查未通过"}))
	comment.line(Phrase{"Diagnosis: %s.\n", "诊断结果：%s。\n"}, cause.verdict)
	if more := d.Failed - len(d.Jobs); more > 0 {
		comment.line(Phrase{"Further failed jobs, whose logs were not read: %d.\n", "另有 %d 个任务失败，未读取其日志。\n"}, more)
	}
	if len(d.Siblings) > 0 {
		numbers := make([]string, len(d.Siblings))
		for i, number := range d.Siblings {
			numbers[i] = PullNumber(number)
		}
		comment.line(Phrase{"Failed in the same way: %s.\n", "以下 PR 也因相同原因失败：%s。\n"}, list(numbers))
	}
	if d.Advice.EN != "" {
		cause.advice.EN = d.Advice.EN
	}
	if d.Advice.ZH != "" {
		cause.advice.ZH = d.Advice.ZH
	}
	comment.line(Phrase{"What to try: %s", "处理建议：%s"}, cause.advice)
	if d.Cause == "" || d.Cause == "engine" {
		comment.changes(suspects, d.Suspects)
	}
	if d.Retries {
		comment.blank()
		comment.line(willRetry)
	}
	return slices.Insert(comment.sections(voice), 1, d.logs(voice))
}

// logs quotes each once, under all the jobs that have it.
func (d Diagnosis) logs(voice Voice) string {
	var parts []string
	for _, alike := range groupBy(d.Jobs, func(job Job) string { return job.log(voice) }) {
		parts = append(parts, strings.Join(lists.Map(alike, Job.link), ", ")+" — "+alike[0].log(voice)+"\n")
	}
	return strings.Join(parts, "\n")
}

func (job Job) link() string {
	name := markdown.Code(Quoted(job.Name))
	if isLinkable(job.URL) {
		return "[" + name + "](" + job.URL + ")"
	}
	return name
}

func (job Job) log(voice Voice) string {
	switch {
	case job.NoLog:
		return voice.Both(Phrase{"its log is not available", "无法获取日志"})
	case len(job.End) > 0:
		end := voice.Both(Phrase{"the log ends with", "日志末尾"}) + "\n\n" + quote(job.End...)
		if job.FirstError == "" || slices.Contains(job.End, job.FirstError) {
			return end
		}
		return voice.Both(Phrase{"the first error", "第一条错误"}) + "\n\n" + quote(job.FirstError) + "\n\n" + end
	case len(job.Lines) == 0:
		return voice.Both(Phrase{"the end of its log has no known signature", "日志末尾没有已知的错误特征"})
	}
	return voice.Both(Phrase{"failed with", "相关日志"}) + "\n\n" + quote(job.Lines...)
}

const longestLine = 300

// Quoted makes a line of a log harmless and short.
func Quoted(line string) string { return markdown.Clip(markdown.Defuse(line), longestLine) }

func quote(lines ...string) string {
	return markdown.Block("text", strings.Join(lists.Map(lines, func(line string) string {
		return "| " + Quoted(line) // So that no line begins with a command.
	}), "\n"))
}

// Cause names one for a table.
func Cause(cause string) Phrase { return cmp.Or(causes[cause].verdict, causes[""].verdict) }

var (
	willRetry = Phrase{"The bot runs the sweep again as soon as the budget of sweeps allows.", "扫描名额允许时，机器人会自动重新运行。"}
)

// Why a sweep is not run again after all.
var (
	RetryTooLate = Phrase{
		"GitHub does not run a sweep again that began over a month ago. Take the sweep label off and put it back, to start a new one.",
		"GitHub 不支持重新运行一个多月前的扫描；请先移除扫描标签再重新添加，以启动新的扫描。",
	}
	RetryForbidden = Phrase{
		"GitHub did not let the bot run the sweep again. For that, its token needs write access to Actions.",
		"GitHub 拒绝了机器人重新运行扫描的请求；如需自动重试，请为其令牌授予 Actions 的写权限。",
	}
)

// WithoutRetry corrects a diagnosis that announced one.
func WithoutRetry(comment string, why Phrase, voice Voice) string {
	if corrected := strings.NewReplacer(willRetry.EN, why.EN, willRetry.ZH, why.ZH).Replace(comment); corrected != comment {
		return corrected
	}
	return comment + "\n" + strings.Join(voice.pick(why), "\n\n") + "\n"
}
