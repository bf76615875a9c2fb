package text

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/markdown"
	"github.com/imagebump/imagebump/internal/base/reason"
	"github.com/imagebump/imagebump/internal/base/steer"
	"github.com/imagebump/imagebump/internal/base/verdict"
)

// A Dashboard is the state of all bumps. It shows dates and never ages, so that
// it changes only when something happens.
type Dashboard struct {
	Open     []OpenPull
	Waiting  []Wait
	Releases []Wait // For custom builds and nightlies.
	Dead     []Pin
	Held     []Pin
	Unknown  []Pin // Their look-up failed.
	Voice    Voice

	Ticks    []steer.Tick // That are still to be done.
	Refusals []steer.Refusal
	Behind   map[string]string // The day since which, by lag.
}

// An OpenPull is a row of the dashboard.
type OpenPull struct {
	Number int
	Family string
	Images []string
	Opened time.Time
	Sweep  string
	Reason reason.Code // Of an action; shown if it explains why the bot stands back.
	Box    string
	Lags   []string

	Comparison     *verdict.Comparison // Of a green sweep.
	ImageGone      bool
	Cause, LogLine string // Of a failed one.
}

// A Wait is a bump that has no pull request yet.
type Wait struct {
	Family string
	Images []string
	Why    Phrase
	Box    string
	Lags   []string
}

// A Pin is a recipe that needs a person's attention.
type Pin struct {
	Key, Image, Detail, Lag string
	Reason                  reason.Code
}

// Why a tick was not done.
var (
	TickOutdated = Phrase{"it has been done already, or no longer applies", "该操作已完成，或已不再适用"}
	RerunRefused = Phrase{
		"GitHub refused: the run is over a month old, or the token may not write to Actions",
		"GitHub 拒绝了请求：该次运行已超过一个月，或令牌没有 Actions 的写权限",
	}
)

// TickFailed quotes an error.
func TickFailed(message string) Phrase {
	return Phrase{"it cannot move: %s", "无法升级：%s"}.with(markdown.Code(Quoted(message)))
}

// A board is a dashboard that is being written. Each line has all its languages.
type board struct {
	Dashboard
	body    strings.Builder
	offered []string
	longest int // The most lines of one list.
}

// Page returns the issue. What needs a person comes first, and the rest is folded.
// Its lists are cut short until it fits, with room to spare for the marker.
func (d Dashboard) Page() steer.Page {
	const roomForText, roomForBox = 50_000, 12
	for longest := 512; ; longest /= 2 {
		page := d.page(longest)
		if len(page.Sections[0])+roomForBox*(len(page.Offered)+2*len(page.Behind)) <= roomForText || longest == 1 {
			return page
		}
	}
}

func (d Dashboard) page(longest int) steer.Page {
	b := &board{Dashboard: d, longest: longest}
	if steer.Has(d.Ticks, steer.Pause) {
		b.paragraph(Phrase{"**Paused.** Clear this box to go on.", "**已暂停**。取消勾选下方的复选框即可恢复。"})
	}
	b.body.WriteString(b.list([]string{b.item(steer.Pause, d.Voice.Both(Phrase{"Pause everything", "全部暂停"}))}) + "\n\n")
	b.section(Phrase{"Look-ups that failed", "查询失败"}, b.failedLookUps())
	b.section(Phrase{"Ticks that were not done", "未能执行的勾选"}, lists.Map(d.Refusals, func(r steer.Refusal) string {
		return fmt.Sprintf("- %s · %s — %s", r.Day, r.Label, r.Why)
	}))
	running := b.needsPeople()
	b.fold(Phrase{"Awaiting their results", "等待结果"}, len(running), b.table(Phrase{"Opened", "创建日期"}, running, func(p OpenPull) string { return Date(p.Opened) }))
	b.fold(Phrase{"Waiting", "排队中"}, len(d.Waiting), b.waiting())
	b.fold(Phrase{"Could go to a release", "可改用正式版本"}, len(d.Releases), b.releases())
	b.fold(Phrase{"Dead pins", "已失效的镜像"}, len(d.Dead), lists.Map(d.Dead, func(pin Pin) string {
		return "- " + markdown.Code(pin.Key) + " · " + markdown.Code(tagOf(pin.Image))
	}))
	quiet := lists.Where(d.Held, func(pin Pin) bool { return !pin.isFinding() })
	b.fold(Phrase{"Held", "暂不升级"}, len(quiet), b.held(quiet))
	b.longest = math.MaxInt // No tick is ever cut.
	b.section(Phrase{"Ticked, for the next run", "已勾选，留待下次运行"}, b.strayTicks())
	if len(d.Behind) > 0 {
		b.paragraph(Phrase{"A pin has been behind since the date beside it, or longer.", "条目后的日期表示至少从该日起已有更新的镜像。"})
	}
	b.paragraph(Phrase{
		"imagebump keeps this issue up to date. It acts on ticked boxes, and overwrites other edits.",
		"本 issue 由 imagebump 自动维护：勾选项会被执行，其他手动修改会被覆盖。",
	})
	return steer.Page{
		Title: d.Voice.Both(Phrase{"Image bump dashboard", "镜像升级看板"}), Sections: []string{b.body.String()},
		Memory: steer.Memory{Offered: b.offered, Refusals: d.Refusals, Behind: d.Behind},
	}
}

// needsPeople writes all that does, and returns the other pull requests.
func (b *board) needsPeople() (running []OpenPull) {
	var ready, uncompared, regressed, failed, stuck []OpenPull
	for _, p := range b.Open {
		switch {
		case p.Comparison != nil && p.Comparison.Verdict == verdict.Regressed:
			regressed = append(regressed, p)
		case p.Sweep == "green" && (p.ImageGone || p.Reason == reason.MarkerLost): // Without its marker, it got no verdict.
			stuck = append(stuck, p)
		case p.Sweep == "green" && (p.Comparison == nil || p.Comparison.FitToMerge()):
			ready = append(ready, p)
		case p.Comparison != nil && p.Comparison.Verdict == verdict.NoBaseline:
			uncompared = append(uncompared, p)
		case p.Sweep == "failed":
			failed = append(failed, p)
		case p.Sweep == "green" || p.Sweep == "stopped" || p.isHeld() || b.Voice.Checks: // There may be no check to wait for.
			stuck = append(stuck, p)
		default:
			running = append(running, p)
		}
	}
	state := func(p OpenPull) string { return strings.Join(b.Voice.pick(p.state()), "<br>") }
	table := func(pulls []OpenPull) []string { return b.table(Phrase{"State", "状态"}, pulls, state) }
	findings := lists.Where(b.Held, Pin.isFinding)

	b.section(Phrase{"Ready to merge", "可以合并"}, table(ready))
	b.section(Phrase{"Passed, not compared", "已通过，但未作对比"}, table(uncompared))
	b.section(Phrase{"Regressed", "出现回退"}, table(regressed))
	b.section(Phrase{"Failed", "失败"}, b.failures(failed))
	b.section(Phrase{"Needs a look", "需要人工查看"}, table(stuck))
	b.section(Phrase{"Held until somebody mends it", "需修复后才能升级"}, b.held(findings))
	if len(running) == len(b.Open) && len(findings) == 0 {
		b.paragraph(Phrase{"No pull request needs a person.", "目前没有需要人工处理的 PR。"})
	}
	return running
}

// GitHub has boxes only in lists, so what can be ticked is in no table.
func (b *board) failures(pulls []OpenPull) []string {
	return b.withHint(Phrase{"Tick one to run it again.", "勾选即可重新运行。"}, lists.Map(pulls, func(p OpenPull) string {
		line := PullNumber(p.Number) + " " + b.move(p.Family, p.Images, p.Lags) + " · " + b.Voice.Both(p.state())
		if p.LogLine != "" {
			const longestQuote = 120
			line += " · " + markdown.Code(markdown.Clip(p.LogLine, longestQuote))
		}
		return b.item(p.Box, line)
	}))
}

func (b *board) waiting() (lines []string) {
	for _, group := range groupBy(b.Waiting, func(w Wait) Phrase { return w.Why }) {
		lines = append(lines, "", b.Voice.Both(group[0].Why), "")
		for _, w := range group {
			lines = append(lines, b.item(w.Box, b.move(w.Family, w.Images, w.Lags)))
		}
	}
	return b.withHint(Phrase{"Tick one to open it now.", "勾选即可立即创建 PR。"}, lines)
}

func (b *board) releases() []string {
	return b.withHint(Phrase{"Tick one to leave a custom build or a nightly.", "勾选即可从定制镜像或 nightly 改用正式版本。"}, lists.Map(b.Releases, func(w Wait) string {
		return b.item(w.Box, b.move(w.Family, w.Images, nil))
	}))
}

// strayTicks keeps a tick whose line has gone while the run was at work.
func (b *board) strayTicks() (lines []string) {
	for _, tick := range b.Ticks {
		if tick.Box != steer.Pause && !slices.Contains(b.offered, tick.Box) {
			lines = append(lines, b.item(tick.Box, tick.Label))
		}
	}
	return lines
}

func (b *board) move(family string, images, lags []string) string {
	move := markdown.Code(family) + " → " + strings.Join(codes(lists.Map(images, tagOf)), " ")
	if day := b.since(lags); day != "" {
		return move + " · " + day
	}
	return move
}

func (b *board) since(lags []string) (earliest string) {
	for _, lag := range lags {
		if day := b.Behind[lag]; day != "" {
			earliest = min(day, cmp.Or(earliest, day))
		}
	}
	return earliest
}

func (b *board) item(box, label string) string {
	if box == "" {
		return "- " + label
	}
	return steer.Line(box, steer.Has(b.Ticks, box)) + label
}

func (b *board) withHint(hint Phrase, lines []string) []string {
	if !slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, "- [") }) {
		return lines
	}
	return []string{b.Voice.Both(hint), "", strings.TrimSpace(strings.Join(lines, "\n"))}
}

func (b *board) table(last Phrase, pulls []OpenPull, cell func(OpenPull) string) []string {
	if len(pulls) == 0 {
		return nil
	}
	columns := lists.Map([]Phrase{{"Family", "分组"}, {"Image", "镜像"}, last, {"Behind since", "落后起始日"}}, b.Voice.Both)
	lines := []string{"| PR | " + strings.Join(columns, " | ") + " |", "|---|---|---|---|---|"}
	for _, p := range pulls {
		row := []string{PullNumber(p.Number), cells(p.Family), cells(lists.Map(p.Images, tagOf)...), cell(p), b.since(p.Lags)}
		lines = append(lines, "| "+strings.Join(row, " | ")+" |")
	}
	return lines
}

func (b *board) paragraph(p Phrase) { b.body.WriteString(strings.Join(b.Voice.pick(p), "\n") + "\n\n") }

func (b *board) section(title Phrase, lines []string) {
	if len(lines) > 0 {
		b.body.WriteString("## " + b.Voice.Both(title) + "\n\n" + b.list(lines) + "\n\n")
	}
}

func (b *board) fold(title Phrase, count int, lines []string) {
	if count > 0 {
		summary := b.Voice.Both(Phrase{"%s (%d)", "%s（%d）"}.with(title, count))
		b.body.WriteString(markdown.Fold(summary, b.list(lines)) + "\n")
	}
}

// groupBy keeps the order in which the groups first appear.
func groupBy[T any, K comparable](items []T, key func(T) K) (groups [][]T) {
	places := map[K]int{}
	for _, item := range items {
		if _, isKnown := places[key(item)]; !isKnown {
			places[key(item)], groups = len(groups), append(groups, nil)
		}
		groups[places[key(item)]] = append(groups[places[key(item)]], item)
	}
	return groups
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
	case p.Sweep == "failed":
		state = Cause(p.Cause)
	}
	if p.isHeld() {
		state = Phrase{"%s; %s", "%s；%s"}.with(state, Reason(p.Reason, "", time.Time{}))
	}
	return state
}

// list joins as many lines as there is room for, and offers their boxes.
func (b *board) list(lines []string) string {
	const forHeadings = 4
	lines = strings.Split(strings.TrimSpace(strings.Join(lines, "\n")), "\n")
	if cut := max(len(lines)-forHeadings, 0) - b.longest; cut > 0 {
		more := Phrase{"… and %d more lines; `imagebump report` shows all.", "……另有 %d 行未显示，可用 `imagebump report` 查看全部。"}.with(cut)
		lines = append(lines[:len(lines)-cut], "", b.Voice.Both(more))
	}
	shown := strings.Join(lines, "\n")
	b.offered = append(b.offered, steer.Boxes(shown)...)
	return shown
}

func (b *board) failedLookUps() []string {
	return lists.Map(groupBy(b.Unknown, func(pin Pin) string { return pin.Detail }), func(alike []Pin) string {
		line := "- " + markdown.Code(alike[0].Key)
		if len(alike) > 1 {
			line += fmt.Sprintf(" (+%d)", len(alike)-1)
		}
		return line + " · " + markdown.Code(Quoted(alike[0].Detail))
	})
}
