package verdict

import (
	"cmp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/text"
)

// A FailureComment is what the logs of a failed sweep say.
type FailureComment struct {
	Cause    string        // "cluster", "image", "engine", or "" for none known.
	Advice   text.Phrase   // Empty for the cause's own.
	Jobs     []FailedJob   // The failed jobs whose logs were read.
	Failed   int           // All failed jobs.
	Siblings []int         // Pull requests that failed in the same way.
	Suspects []text.Phrase // What the version changes.
	Retries  bool          // The bot is about to run it again.
}

// A FailedJob is one failed job of a sweep.
type FailedJob struct {
	Name, URL string
	Lines     []string // Those that match a signature.
	NoLog     bool
	// Without a signature, these stand for the log.
	FirstError string
	End        []string
}

var causes = map[string]struct{ verdict, advice text.Phrase }{
	"cluster": {
		text.Phrase{EN: "**the cluster**, not this bump", ZH: "**集群问题**，与本次升级无关"},
		text.Phrase{EN: "Have the runner repaired, then re-run the failed jobs. A push would not help.", ZH: "请先修复 runner，再重新运行失败的任务；无需推送新的提交。"},
	},
	"image": {
		text.Phrase{EN: "**the image**", ZH: "**镜像问题**"},
		text.Phrase{EN: "Check that the runner can pull and start this tag. If it cannot, close this pull request; the tag is not offered again.", ZH: "请确认 runner 能够拉取并启动该镜像；如果不能，请关闭此 PR，机器人不会再提议该标签。"},
	},
	"engine": {
		text.Phrase{EN: "**a change in the engine**", ZH: "**推理引擎的行为变化**"},
		text.Phrase{EN: "Read the upstream changes, and adjust the flags or memory settings on this branch.", ZH: "请对照上游变更，在此分支上调整启动参数或显存设置。"},
	},
	"changelog": {
		text.Phrase{EN: "**the changelog**", ZH: "**变更日志问题**"},
		text.Phrase{EN: "The branch lacks entries that the base has gained. Take the base's changelog, and append this entry to it again.", ZH: "此分支缺少基础分支上新增的条目。请以基础分支的变更日志为准，再将本条目追加到末尾。"},
	},
	"": {
		text.Phrase{EN: "**no known cause**", ZH: "**未发现已知原因**"},
		text.Phrase{EN: "Read the failed jobs' logs. If the cause may recur, add its line to `sweep.signatures` in the config.", ZH: "请查看失败任务的日志；如果该问题可能再次出现，可将其特征加入配置中的 `sweep.signatures`。"},
	},
}

// Sections returns the comment: one section for each language. The logs follow the first, and are not repeated.
func (d FailureComment) Sections(voice text.Voice) []string {
	var comment text.Page
	cause := causes[d.Cause]
	comment.Heading(voice.Either(text.Phrase{EN: "The sweep failed", ZH: "扫描失败"}, text.Phrase{EN: "A check failed", ZH: "检查未通过"}))
	comment.Line(text.Phrase{EN: "Diagnosis: %s.\n", ZH: "诊断结果：%s。\n"}, cause.verdict)
	if more := d.Failed - len(d.Jobs); more > 0 {
		comment.Line(text.Phrase{EN: "Further failed jobs, whose logs were not read: %d.\n", ZH: "另有 %d 个任务失败，未读取其日志。\n"}, more)
	}
	if len(d.Siblings) > 0 {
		numbers := make([]string, len(d.Siblings))
		for i, number := range d.Siblings {
			numbers[i] = text.PullNumber(number)
		}
		comment.Line(text.Phrase{EN: "Failed in the same way: %s.\n", ZH: "以下 PR 也因相同原因失败：%s。\n"}, text.List(numbers))
	}
	if d.Advice.EN != "" {
		cause.advice.EN = d.Advice.EN
	}
	if d.Advice.ZH != "" {
		cause.advice.ZH = d.Advice.ZH
	}
	comment.Line(text.Phrase{EN: "What to try: %s", ZH: "处理建议：%s"}, cause.advice)
	if d.Cause == "" || d.Cause == "engine" {
		comment.Changes(text.Suspects, d.Suspects)
	}
	if d.Retries {
		comment.Blank()
		comment.Line(willRetry)
	}
	return slices.Insert(comment.Sections(voice), 1, d.logs(voice))
}

// logs quotes each once, under all the jobs that have it.
func (d FailureComment) logs(voice text.Voice) string {
	var parts []string
	for _, alike := range lists.GroupBy(d.Jobs, func(job FailedJob) string { return job.log(voice) }) {
		parts = append(parts, strings.Join(lists.Map(alike, FailedJob.link), ", ")+" — "+alike[0].log(voice)+"\n")
	}
	return strings.Join(parts, "\n")
}

func (job FailedJob) link() string {
	name := text.Code(Quoted(job.Name))
	if isLinkable(job.URL) {
		return "[" + name + "](" + job.URL + ")"
	}
	return name
}

func (job FailedJob) log(voice text.Voice) string {
	switch {
	case job.NoLog:
		return voice.Both(text.Phrase{EN: "its log is not available", ZH: "无法获取日志"})
	case len(job.End) > 0:
		end := voice.Both(text.Phrase{EN: "the log ends with", ZH: "日志末尾"}) + "\n\n" + quote(job.End...)
		if job.FirstError == "" || slices.Contains(job.End, job.FirstError) {
			return end
		}
		return voice.Both(text.Phrase{EN: "the first error", ZH: "第一条错误"}) + "\n\n" + quote(job.FirstError) + "\n\n" + end
	case len(job.Lines) == 0:
		return voice.Both(text.Phrase{EN: "the end of its log has no known signature", ZH: "日志末尾没有已知的错误特征"})
	}
	return voice.Both(text.Phrase{EN: "failed with", ZH: "相关日志"}) + "\n\n" + quote(job.Lines...)
}

const longestLine = 300

// Quoted makes a line of a log harmless and short.
func Quoted(line string) string { return text.Clip(text.Defuse(line), longestLine) }

func quote(lines ...string) string {
	return text.Block("text", strings.Join(lists.Map(lines, func(line string) string {
		return "| " + Quoted(line) // So that no line begins with a command.
	}), "\n"))
}

// CauseWords names one for a table.
func CauseWords(cause string) text.Phrase { return cmp.Or(causes[cause].verdict, causes[""].verdict) }

var (
	willRetry = text.Phrase{EN: "The bot runs the sweep again as soon as the budget of sweeps allows.", ZH: "扫描名额允许时，机器人会自动重新运行。"}
)

// Why a sweep is not run again after all.
var (
	RetryTooLate = text.Phrase{
		EN: "GitHub does not run a sweep again that began over a month ago. Take the sweep label off and put it back, to start a new one.",
		ZH: "GitHub 不支持重新运行一个多月前的扫描；请先移除扫描标签再重新添加，以启动新的扫描。",
	}
	RetryForbidden = text.Phrase{
		EN: "GitHub did not let the bot run the sweep again. For that, its token needs write access to Actions.",
		ZH: "GitHub 拒绝了机器人重新运行扫描的请求；如需自动重试，请为其令牌授予 Actions 的写权限。",
	}
)

// WithoutRetry corrects a diagnosis that announced one.
func WithoutRetry(comment string, why text.Phrase, voice text.Voice) string {
	if corrected := strings.NewReplacer(willRetry.EN, why.EN, willRetry.ZH, why.ZH).Replace(comment); corrected != comment {
		return corrected
	}
	return comment + "\n" + strings.Join(voice.Pick(why), "\n\n") + "\n"
}
