package text

import (
	"strings"
	"time"

	"github.com/imagebump/imagebump/internal/base/markdown"
	"github.com/imagebump/imagebump/internal/base/reason"
)

// A Dashboard is the state of all bumps. It shows dates and never ages, so that
// it changes only when something happens.
type Dashboard struct {
	Open    []OpenPull
	Waiting []Wait
	Dead    []Pin
	Held    []Pin
	Voice   Voice
}

// An OpenPull is a row of the dashboard.
type OpenPull struct {
	Number int
	Family string
	Images []string
	Opened time.Time
	Sweep  string
	Reason reason.Code // Of an action; shown if it explains why the bot stands back.
}

// A Wait is a bump that has no pull request yet.
type Wait struct {
	Family string
	Images []string
	Why    Phrase
}

// A Pin is a recipe that needs a person's attention.
type Pin struct {
	Key, Image, Detail string
	Reason             reason.Code
}

// A sweep that was just asked for and one that is running look alike, so that
// the run after an opening has nothing to edit.
var (
	awaitingSweep = Phrase{"awaiting its result", "等待结果"}
	sweepResults  = map[string]Phrase{"green": {"green", "已通过"}, "failed": {"**failed**", "**失败**"}, "stopped": {"stopped", "已取消"}}
)

var holdReasons = map[reason.Code]Phrase{
	reason.OptIn:             {"opt-in: agentic or multi-node", "agentic 或多节点配方，需手动启用"},
	reason.Hold:              {"on hold", "已暂缓升级"},
	reason.UnknownRunner:     {"unknown runner", "未知的 runner"},
	reason.CustomBuild:       {"custom build", "定制镜像"},
	reason.FloatingTag:       {"floating tag", "浮动标签"},
	reason.TooNew:            {"too new", "尚未满足等待时间"},
	reason.LineEnded:         {"its toolkit line or stream has ended", "所用的工具链或 nightly 系列已停止更新"},
	reason.NoPlatform:        {"no image for the runner's platform", "没有适用于该 runner 平台的镜像"},
	reason.NoVariant:         {"no matching variant", "没有匹配的镜像变体"},
	reason.WrongGPU:          {"no image for the runner's GPU", "没有适用于该 GPU 的镜像"},
	reason.ManifestMissing:   {"the newer tag has no manifest", "新标签缺少 manifest"},
	reason.Unordered:         {"its tags cannot be ordered", "无法确定标签的先后顺序"},
	reason.CompanionMissing:  {"a companion file is missing", "缺少配套的配置文件"},
	reason.CompanionMismatch: {"a companion file has another image", "配套配置文件中的镜像不一致"},
	reason.CompanionInvalid:  {"a companion file does not parse", "配套配置文件无法解析"},
	reason.FlagRejected:      {"the new version rejects one of its flags", "新版本不再接受其启动参数"},
	reason.PatchedEngine:     {"it patches the engine of the pinned image", "其补丁仅适用于当前镜像"},
	reason.NotChecked:        {"its flags could not be checked", "无法检查其启动参数"},
	reason.Together:          {"it moves only together with other recipes", "须与其他配方一同升级"},
	reason.SharedAnchor:      {"it shares its image through an anchor", "通过锚点与其他配方共用镜像"},
	reason.SharedCompanion:   {"it shares a companion file", "与其他配方共用配置文件"},
	reason.Uneditable:        {"its image cannot be edited in place", "镜像字段无法原地修改"},
}

// Title is the title.
func (d Dashboard) Title() string {
	return strings.Join(d.Voice.pick(Phrase{"Image bump dashboard", "镜像升级看板"}), " / ")
}

// Sections returns the body, one section for each language.
func (d Dashboard) Sections() []string {
	var body page
	body.line(Phrase{"imagebump keeps this issue up to date, and overwrites edits to it.", "本 issue 由 imagebump 自动维护，手动修改会被覆盖。"})
	body.table(Phrase{"Open pull requests", "未关闭的 PR"}, Phrase{"PR | Family | Image | Opened | Sweep", "PR | 配方组 | 镜像 | 创建日期 | 扫描"}, len(d.Open))
	for _, p := range d.Open {
		sweep, settled := sweepResults[p.Sweep]
		if !settled {
			sweep = awaitingSweep
		}
		switch p.Reason {
		case reason.HumanCommits, reason.Reopened, reason.Hold, reason.LabelRemoved, reason.MarkerLost:
			sweep = Phrase{"%s; %s", "%s；%s"}.with(sweep, Reason(p.Reason, "", time.Time{}))
		}
		body.line(same("| %s | %s | %s | %s | %s |"), PullNumber(p.Number), cells(p.Family), cells(p.Images...), Date(p.Opened), sweep)
	}
	body.table(Phrase{"Waiting", "排队中"}, Phrase{"Family | Image | Why", "配方组 | 镜像 | 原因"}, len(d.Waiting))
	for _, w := range d.Waiting {
		body.line(same("| %s | %s | %s |"), cells(w.Family), cells(w.Images...), w.Why)
	}
	body.table(Phrase{"Dead pins", "已失效的镜像"}, Phrase{"Recipe | Image that is gone", "配方 | 已从镜像仓库中删除的镜像"}, len(d.Dead))
	for _, pin := range d.Dead {
		body.line(same("| %s | %s |"), cells(pin.Key), cells(pin.Image))
	}
	body.table(Phrase{"Held", "暂不升级"}, Phrase{"Recipe | Why", "配方 | 原因"}, len(d.Held))
	for _, pin := range d.Held {
		why := holdReasons[pin.Reason]
		if pin.Detail != "" {
			why = Phrase{"%s: %s", "%s：%s"}.with(why, cells(pin.Detail))
		}
		body.line(same("| %s | %s |"), cells(pin.Key), why)
	}
	return body.sections(d.Voice)
}

func (p *page) table(title, columns Phrase, rows int) {
	p.heading(title)
	if rows == 0 {
		p.line(Phrase{"None.", "无。"})
		return
	}
	p.line(same("| %s |\n|%s"), columns, strings.Repeat("---|", strings.Count(columns.EN, "|")+1))
}

func cells(items ...string) string { return markdown.Cell(strings.Join(codes(items), "<br>")) }
