package dashboard

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/text"
	"github.com/imagebump/imagebump/internal/verdict"
)

// A sheet is a dashboard that is being written. Each line has all its languages.
type sheet struct {
	State
	body    strings.Builder
	offered []string
	longest int // The most lines of one list.
}

// Page returns the issue. What needs a person comes first, and the rest is folded.
// Its lists are cut short until it fits, with room to spare for the marker.
func (d State) Page() Page {
	const roomForText, roomForBox = 50_000, 12
	for longest := 512; ; longest /= 2 {
		page := d.page(longest)
		if len(page.Sections[0])+roomForBox*(len(page.Offered)+2*len(page.Behind)) <= roomForText || longest == 1 {
			return page
		}
	}
}

func (d State) page(longest int) Page {
	b := &sheet{State: d, longest: longest}
	if Has(d.Ticks, PauseBox) {
		b.paragraph(text.Phrase{EN: "**Paused.** Clear this box to go on.", ZH: "**已暂停**。取消勾选下方的复选框即可恢复。"})
	}
	b.body.WriteString(b.list([]string{b.item(PauseBox, d.Voice.Both(text.Phrase{EN: "Pause everything", ZH: "全部暂停"}))}) + "\n\n")
	b.section(text.Phrase{EN: "Look-ups that failed", ZH: "查询失败"}, b.failedLookUps())
	b.section(text.Phrase{EN: "Ticks that were not done", ZH: "未能执行的勾选"}, lists.Map(d.Refusals, func(r Refusal) string {
		return fmt.Sprintf("- %s · %s — %s", r.Day, r.Label, r.Why)
	}))
	running := b.needsPeople()
	b.fold(text.Phrase{EN: "Awaiting their results", ZH: "等待结果"}, len(running), b.table(text.Phrase{EN: "Opened", ZH: "创建日期"}, running, func(p OpenPull) string { return text.Date(p.Opened) }))
	b.fold(text.Phrase{EN: "Waiting", ZH: "排队中"}, len(d.Waiting), b.waiting())
	b.fold(text.Phrase{EN: "Could go to a release", ZH: "可改用正式版本"}, len(d.Releases), b.releases())
	b.fold(text.Phrase{EN: "Dead pins", ZH: "已失效的镜像"}, len(d.Dead), lists.Map(d.Dead, func(pin Pin) string {
		return "- " + text.Code(pin.Key) + " · " + text.Code(tagOf(pin.Image))
	}))
	quiet := lists.Where(d.Held, func(pin Pin) bool { return !pin.isFinding() })
	b.fold(text.Phrase{EN: "Held", ZH: "暂不升级"}, len(quiet), b.held(quiet))
	if b.LeftOut.EN != "" {
		b.paragraph(b.LeftOut)
	}
	b.longest = math.MaxInt // No tick is ever cut.
	b.section(text.Phrase{EN: "Ticked, for the next run", ZH: "已勾选，留待下次运行"}, b.strayTicks())
	if len(d.Behind) > 0 {
		b.paragraph(text.Phrase{EN: "A pin has been behind since the date beside it, or longer.", ZH: "条目后的日期表示至少从该日起已有更新的镜像。"})
	}
	b.paragraph(text.Phrase{
		EN: "imagebump keeps this issue up to date. It acts on ticked boxes, and overwrites other edits.",
		ZH: "本 issue 由 imagebump 自动维护：勾选项会被执行，其他手动修改会被覆盖。",
	})
	return Page{
		Title: d.Voice.Both(text.Phrase{EN: "Image bump dashboard", ZH: "镜像升级看板"}), Sections: []string{b.body.String()},
		Memory: Memory{Offered: b.offered, Refusals: d.Refusals, Behind: d.Behind},
	}
}

// needsPeople writes all that does, and returns the other pull requests.
func (b *sheet) needsPeople() (running []OpenPull) {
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
	state := func(p OpenPull) string { return strings.Join(b.Voice.Pick(p.state()), "<br>") }
	table := func(pulls []OpenPull) []string { return b.table(text.Phrase{EN: "State", ZH: "状态"}, pulls, state) }
	findings := lists.Where(b.Held, Pin.isFinding)

	b.section(text.Phrase{EN: "Ready to merge", ZH: "可以合并"}, table(ready))
	b.section(text.Phrase{EN: "Passed, not compared", ZH: "已通过，但未作对比"}, table(uncompared))
	b.section(text.Phrase{EN: "Regressed", ZH: "出现回退"}, table(regressed))
	b.section(text.Phrase{EN: "Failed", ZH: "失败"}, b.failures(failed))
	b.section(text.Phrase{EN: "Needs a look", ZH: "需要人工查看"}, table(stuck))
	b.section(text.Phrase{EN: "Held until somebody mends it", ZH: "需修复后才能升级"}, b.held(findings))
	b.section(text.Phrase{EN: "Could move without a setting", ZH: "删除设置后即可升级"}, b.drops())
	if len(running) == len(b.Open) && len(findings) == 0 {
		b.paragraph(text.Phrase{EN: "No pull request needs a person.", ZH: "目前没有需要人工处理的 PR。"})
	}
	return running
}

// GitHub has boxes only in lists, so what can be ticked is in no table.
func (b *sheet) failures(pulls []OpenPull) []string {
	return b.withHint(text.Phrase{EN: "Tick one to run it again.", ZH: "勾选即可重新运行。"}, lists.Map(pulls, func(p OpenPull) string {
		line := text.PullNumber(p.Number) + " " + b.move(p.Family, p.Images, p.Lags) + " · " + b.Voice.Both(p.state())
		if p.LogLine != "" {
			const longestQuote = 120
			line += " · " + text.Code(text.Clip(p.LogLine, longestQuote))
		}
		if p.CureBox == "" {
			return b.item(p.Box, line)
		}
		cure := text.Phrase{EN: "Make the fix of %s in %s", ZH: "在 %[2]s 中应用 %[1]s 的修复"}.With(text.PullNumber(p.MendedIn), text.PullNumber(p.Number))
		return b.item(p.Box, line) + "\n" + b.item(p.CureBox, b.Voice.Both(cure))
	}))
}

func (b *sheet) waiting() (lines []string) {
	for _, group := range lists.GroupBy(b.Waiting, func(w Wait) text.Phrase { return w.Why }) {
		lines = append(lines, "", b.Voice.Both(group[0].Why), "")
		for _, w := range group {
			lines = append(lines, b.item(w.Box, b.move(w.Family, w.Images, w.Lags)))
		}
	}
	return b.withHint(text.Phrase{EN: "Tick one to open it now.", ZH: "勾选即可立即创建 PR。"}, lines)
}

func (b *sheet) releases() []string {
	return b.withHint(text.Phrase{EN: "Tick one to leave a custom build or a nightly.", ZH: "勾选即可从定制镜像或 nightly 改用正式版本。"}, lists.Map(b.Releases, func(w Wait) string {
		return b.item(w.Box, b.move(w.Family, w.Images, nil))
	}))
}

func (b *sheet) drops() []string {
	hint := text.Phrase{
		EN: "Tick one to drop what the new version rejects. It did something, so the results may change.",
		ZH: "勾选即可删除新版本不再接受的设置。这些设置原本是生效的，因此结果可能有变化。",
	}
	return b.withHint(hint, lists.Map(b.Drops, func(w Wait) string {
		return b.item(w.Box, b.move(w.Family, w.Images, nil)+" · "+strings.Join(text.Codes(w.Without), " "))
	}))
}

// strayTicks keeps a tick whose line has gone while the run was at work.
func (b *sheet) strayTicks() (lines []string) {
	for _, tick := range b.Ticks {
		if tick.Box != PauseBox && !slices.Contains(b.offered, tick.Box) {
			lines = append(lines, b.item(tick.Box, tick.Label))
		}
	}
	return lines
}

func (b *sheet) move(family string, images, lags []string) string {
	move := text.Code(family) + " → " + strings.Join(text.Codes(lists.Map(images, tagOf)), " ")
	if day := b.since(lags); day != "" {
		return move + " · " + day
	}
	return move
}

func (b *sheet) since(lags []string) (earliest string) {
	for _, lag := range lags {
		if day := b.Behind[lag]; day != "" {
			earliest = min(day, cmp.Or(earliest, day))
		}
	}
	return earliest
}

func (b *sheet) item(box, label string) string {
	if box == "" {
		return "- " + label
	}
	return Line(box, Has(b.Ticks, box)) + label
}

func (b *sheet) withHint(hint text.Phrase, lines []string) []string {
	if !slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, "- [") }) {
		return lines
	}
	return []string{b.Voice.Both(hint), "", strings.TrimSpace(strings.Join(lines, "\n"))}
}

func (b *sheet) table(last text.Phrase, pulls []OpenPull, cell func(OpenPull) string) []string {
	if len(pulls) == 0 {
		return nil
	}
	columns := lists.Map([]text.Phrase{{EN: "Family", ZH: "分组"}, {EN: "Image", ZH: "镜像"}, last, {EN: "Behind since", ZH: "落后起始日"}}, b.Voice.Both)
	lines := []string{"| PR | " + strings.Join(columns, " | ") + " |", "|---|---|---|---|---|"}
	for _, p := range pulls {
		row := []string{text.PullNumber(p.Number), cells(p.Family), cells(lists.Map(p.Images, tagOf)...), cell(p), b.since(p.Lags)}
		lines = append(lines, "| "+strings.Join(row, " | ")+" |")
	}
	return lines
}

func (b *sheet) paragraph(p text.Phrase) {
	b.body.WriteString(strings.Join(b.Voice.Pick(p), "\n") + "\n\n")
}

func (b *sheet) section(title text.Phrase, lines []string) {
	if len(lines) > 0 {
		b.body.WriteString("## " + b.Voice.Both(title) + "\n\n" + b.list(lines) + "\n\n")
	}
}

func (b *sheet) fold(title text.Phrase, count int, lines []string) {
	if count > 0 {
		summary := b.Voice.Both(text.Phrase{EN: "%s (%d)", ZH: "%s（%d）"}.With(title, count))
		b.body.WriteString(text.Fold(summary, b.list(lines)) + "\n")
	}
}

func cells(items ...string) string { return text.Cell(strings.Join(text.Codes(items), "<br>")) }

func tagOf(image string) string {
	name, _, _ := strings.Cut(image, "@")
	return name[strings.LastIndex(name, "/")+1:]
}

func (p OpenPull) isHeld() bool {
	return slices.Contains([]reason.Code{reason.HumanCommits, reason.Reopened, reason.Hold, reason.LabelRemoved, reason.MarkerLost, reason.SweepExpired, reason.NotChecked}, p.Reason)
}

// state is the same for a sweep that was just asked for and one that is running,
// so that the run after an opening has nothing to edit.
func (p OpenPull) state() text.Phrase {
	state := text.Phrase{EN: "no result so far", ZH: "暂无结果"}
	switch {
	case p.ImageGone:
		state = text.Phrase{EN: "⚠️ green, but %s", ZH: "⚠️ 已通过，但%s"}.With(verdict.ImageGone)
	case p.Comparison != nil:
		state = verdict.Headline(*p.Comparison)
	case p.Sweep == "green":
		state = text.Phrase{EN: "green", ZH: "已通过"}
	case p.Sweep == "stopped":
		state = text.Phrase{EN: "stopped", ZH: "已取消"}
	case p.Sweep == "failed":
		state = verdict.CauseWords(p.Cause)
	}
	if p.isHeld() {
		state = text.Phrase{EN: "%s; %s", ZH: "%s；%s"}.With(state, text.Reason(p.Reason, "", time.Time{}))
	}
	return state
}

// list joins as many lines as there is room for, and offers their boxes.
func (b *sheet) list(lines []string) string {
	const forHeadings = 4
	lines = strings.Split(strings.TrimSpace(strings.Join(lines, "\n")), "\n")
	if cut := max(len(lines)-forHeadings, 0) - b.longest; cut > 0 {
		more := text.Phrase{EN: "… and %d more lines; `imagebump report` shows all.", ZH: "……另有 %d 行未显示，可用 `imagebump report` 查看全部。"}.With(cut)
		lines = append(lines[:len(lines)-cut], "", b.Voice.Both(more))
	}
	shown := strings.Join(lines, "\n")
	b.offered = append(b.offered, Boxes(shown)...)
	return shown
}

func (b *sheet) failedLookUps() []string {
	return lists.Map(lists.GroupBy(b.Unknown, func(pin Pin) string { return pin.Detail }), func(alike []Pin) string {
		line := "- " + text.Code(alike[0].Key)
		if len(alike) > 1 {
			line += fmt.Sprintf(" (+%d)", len(alike)-1)
		}
		return line + " · " + text.Code(verdict.Quoted(alike[0].Detail))
	})
}
