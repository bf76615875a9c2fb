package text

import (
	"slices"
	"strings"
	"time"

	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/markdown"
	"github.com/imagebump/imagebump/internal/base/reason"
	"github.com/imagebump/imagebump/internal/base/verdict"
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

	Comparison     *verdict.Comparison // Of a green sweep.
	ImageGone      bool
	Cause, LogLine string // Of a failed one.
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
	reason.DeadSibling:       {"its sweep would also run a recipe whose image is gone", "扫描会一并运行镜像已失效的其他配方"},
	reason.Together:          {"it moves only together with other recipes", "须与其他配方一同升级"},
	reason.SharedAnchor:      {"it shares its image through an anchor", "通过锚点与其他配方共用镜像"},
	reason.SharedCompanion:   {"it shares a companion file", "与其他配方共用配置文件"},
	reason.Uneditable:        {"its image cannot be edited in place", "镜像字段无法原地修改"},
}

// Title is the title.
func (d Dashboard) Title() string {
	return strings.Join(d.Voice.pick(Phrase{"Image bump dashboard", "镜像升级看板"}), " / ")
}

// Sections returns the body, one section for each language. What needs a
// person comes first, and the rest is folded.
func (d Dashboard) Sections() []string {
	var body page
	var ready, uncompared, regressed, failed, stuck, running [][]Phrase
	for _, p := range d.Open {
		row := []Phrase{same(PullNumber(p.Number)), same(cells(p.Family)), same(cells(lists.Map(p.Images, tagOf)...)), p.state()}
		switch {
		case p.Comparison != nil && p.Comparison.Verdict == verdict.Regressed:
			regressed = append(regressed, row)

		case p.Sweep == "green" && (p.ImageGone || p.Reason == reason.MarkerLost): // Without its marker, it got no verdict.
			stuck = append(stuck, row)
		case p.Sweep == "green" && (p.Comparison == nil || p.Comparison.FitToMerge()):
			ready = append(ready, row)
		case p.Comparison != nil && p.Comparison.Verdict == verdict.NoBaseline:
			uncompared = append(uncompared, row)
		case p.Sweep == "failed":
			failed = append(failed, row)
		case p.Sweep == "green" || p.Sweep == "stopped" || p.isHeld() || d.Voice.Checks: // There may be no check to wait for.
			stuck = append(stuck, row)
		default:
			running = append(running, append(row[:3], same(Date(p.Opened))))
		}
	}
	noun := d.Voice.either(Phrase{"Recipe", "配方"}, Phrase{"Pin", "位置"})
	columns := Phrase{"PR | Family | Image | State", "PR | 分组 | 镜像 | 状态"}
	body.table(Phrase{"Ready to merge", "可以合并"}, columns, ready)
	body.table(Phrase{"Passed, not compared", "已通过，但未作对比"}, columns, uncompared)
	body.table(Phrase{"Regressed", "出现回退"}, columns, regressed)
	body.table(Phrase{"Failed", "失败"}, columns, failed)
	body.table(Phrase{"Needs a look", "需要人工查看"}, columns, stuck)
	if len(ready)+len(uncompared)+len(regressed)+len(failed)+len(stuck) == 0 {
		body.line(Phrase{"No pull request needs a person.", "目前没有需要人工处理的 PR。"})
	}
	body.foldedTable(Phrase{"Awaiting their results", "等待结果"}, Phrase{"PR | Family | Image | Opened", "PR | 分组 | 镜像 | 创建日期"}, running)
	body.foldedTable(Phrase{"Waiting", "排队中"}, Phrase{"Family | Image | Why", "分组 | 镜像 | 原因"}, lists.Map(d.Waiting, func(w Wait) []Phrase {
		return []Phrase{same(cells(w.Family)), same(cells(w.Images...)), w.Why}
	}))
	body.foldedTable(Phrase{"Dead pins", "已失效的镜像"}, Phrase{"%s | Image that is gone", "%s | 已从镜像仓库中删除的镜像"}.with(noun), lists.Map(d.Dead, func(pin Pin) []Phrase {
		return []Phrase{same(cells(pin.Key)), same(cells(pin.Image))}
	}))
	body.foldedTable(Phrase{"Held", "暂不升级"}, Phrase{"%s | Why", "%s | 原因"}.with(noun), lists.Map(d.Held, func(pin Pin) []Phrase {
		why := holdReasons[pin.Reason]
		if pin.Detail != "" {
			why = Phrase{"%s: %s", "%s：%s"}.with(why, cells(pin.Detail))
		}
		return []Phrase{same(cells(pin.Key)), why}
	}))
	body.blank()
	body.line(Phrase{"imagebump keeps this issue up to date, and overwrites edits to it.", "本 issue 由 imagebump 自动维护，手动修改会被覆盖。"})
	return body.sections(d.Voice)
}

func (p *page) table(title, columns Phrase, rows [][]Phrase) {
	if len(rows) > 0 {
		p.heading(title)
		p.rows(columns, rows)
	}
}

func cells(items ...string) string { return markdown.Cell(strings.Join(codes(items), "<br>")) }

func tagOf(image string) string {
	name, _, _ := strings.Cut(image, "@")
	return name[strings.LastIndex(name, "/")+1:]
}

func (p OpenPull) isHeld() bool {
	return slices.Contains([]reason.Code{reason.HumanCommits, reason.Reopened, reason.Hold, reason.LabelRemoved, reason.MarkerLost, reason.SweepExpired, reason.NotChecked}, p.Reason)
}

// state is the same for a sweep that was just asked for and one that is running,
// so that the run after an opening has nothing to edit.
func (p OpenPull) state() Phrase {
	const longestQuote = 120
	state := Phrase{"no result so far", "暂无结果"}
	switch {
	case p.ImageGone:
		state = Phrase{"⚠️ green, but %s", "⚠️ 已通过，但%s"}.with(ImageGone)
	case p.Comparison != nil:
		state = Headline(*p.Comparison)
	case p.Sweep == "green":
		state = Phrase{"green", "已通过"}
	case p.Sweep == "stopped":
		state = Phrase{"stopped", "已取消"}
	case p.Sweep == "failed" && p.LogLine != "":
		state = Phrase{"%s: %s", "%s：%s"}.with(Cause(p.Cause), cells(markdown.Clip(p.LogLine, longestQuote)))
	case p.Sweep == "failed":
		state = Cause(p.Cause)
	}
	if p.isHeld() {
		state = Phrase{"%s; %s", "%s；%s"}.with(state, Reason(p.Reason, "", time.Time{}))
	}
	return state
}

func (p *page) foldedTable(title, columns Phrase, rows [][]Phrase) {
	if len(rows) > 0 {
		var content page
		content.rows(columns, rows)
		p.fold(Phrase{"%s (%d)", "%s（%d）"}.with(title, len(rows)), &content)
	}
}

func (p *page) rows(columns Phrase, rows [][]Phrase) {
	p.line(same("| %s |\n|%s"), columns, strings.Repeat("---|", strings.Count(columns.EN, "|")+1))
	for _, row := range rows {
		line := same("|")
		for _, cell := range row {
			line = same("%s %s |").with(line, cell)
		}
		p.line(same("%s"), line)
	}
}
