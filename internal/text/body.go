package text

import (
	"time"

	"github.com/imagebump/imagebump/internal/lists"
)

// Body returns the description, one section for each language.
func (p Pull) Body() []string {
	var body Page
	for _, lead := range p.Lead {
		body.Line(Same("> %s\n"), lead)
	}
	if p.Style == Classic {
		body.Heading(Phrase{"Summary", "概述"})
	}
	if len(p.Moves) > 1 {
		body.Line(Phrase{"This pull request makes **%d different moves**, each described below.\n", "此 PR 包含 **%d 项不同的镜像变更**，分述如下。\n"}, len(p.Moves))
	}
	for i, move := range p.Moves {
		if i > 0 {
			body.Blank()
		}
		move.summarize(&body, p.Now, p.voice())
	}
	for _, note := range p.Notes {
		body.bullet(Same("%s"), note)
	}
	body.Changes(Phrase{"Dependencies and defaults that change (%d)", "有变化的依赖和默认值（%d 项）"}, p.Changes)
	verification := Phrase{"Verification", "验证"}
	if p.Style == Classic {
		body.Heading(verification)
		p.verify(&body)
		body.Heading(Phrase{"Test plan", "测试计划"})
		body.Line(p.voice().Either(Phrase{"The benchmark sweep on the new image is the test.", "以新镜像上的基准测试扫描作为验证。"}, Phrase{"The checks are the test.", "以各项检查作为验证。"}))
	} else {
		var proofs Page
		p.verify(&proofs)
		body.fold(verification, &proofs)
	}
	sections := body.Sections(p.voice())
	if p.Disclosure {
		sections[len(sections)-1] += "\n" + Fold("AI model disclosure", "No AI used. imagebump, a rule-based program, wrote this pull request, and runs no model.")
	}
	return sections
}

func (m Move) summarize(body *Page, now time.Time, voice Voice) {
	body.Line(Phrase{"%[3]s the %[1]s image from %[2]s to %[4]s.\n", "将 %s 镜像从 %s %s至 %s。\n"},
		Plain(m.Product), Code(m.From.label()), m.verb(), Code(m.To.label()))
	age := Phrase{"push date unknown", "推送日期未知"}
	switch {
	case m.From.Gone:
		age = Phrase{"**no longer in the registry**", "**已从镜像仓库中删除**"}
	case !m.From.Pushed.IsZero():
		age = Phrase{"pushed %s, %s old", "推送于 %s，距今 %s"}.With(Date(m.From.Pushed), Span(now.Sub(m.From.Pushed)))
	}
	body.bullet(Phrase{"Old: %s, %s", "旧镜像：%s，%s"}, m.From.name(), age)
	pushed := Phrase{"push date unknown", "推送日期未知"}
	if !m.To.Pushed.IsZero() {
		pushed = Phrase{"pushed %s", "推送于 %s"}.With(Date(m.To.Pushed))
	}
	body.bullet(Phrase{"New: %s, %s, digest %s", "新镜像：%s，%s，digest 为 %s"}, m.To.name(), pushed, Code(m.To.Digest))
	body.bullet(voice.Either(Phrase{"Recipes:", "涉及的配方："}, Phrase{"Files:", "涉及的文件："}))
	if voice.Checks {
		m.Keys = m.Files
	}
	for _, key := range m.Keys {
		body.Line(Same("  - %s"), Code(key))
	}
	if m.Release != "" {
		body.bullet(Phrase{"[Release notes](%s)", "[发布说明](%s)"}, m.Release)
	}
	if m.Compare != "" {
		body.bullet(Phrase{"[Upstream changes](%s)", "[上游变更对比](%s)"}, m.Compare)
	}
	for _, note := range m.Notes {
		body.bullet(Same("%s"), note)
	}
}

// Codes sets each item as code.
func Codes(items []string) []string {
	coded := make([]string, len(items))
	for i, item := range items {
		coded[i] = Code(item)
	}
	return coded
}

// verify states each proof once, however many moves it serves.
func (p Pull) verify(body *Page) {
	var images, companions []string
	platforms, runners := map[string][]string{}, map[string][]string{}
	for _, m := range p.Moves {
		name := m.To.name()
		images, companions = lists.Add(images, name), lists.Add(companions, m.Companions...)
		platforms[name], runners[name] = lists.Add(platforms[name], m.Platforms...), lists.Add(runners[name], m.Runners...)
	}
	for _, name := range images {
		if p.Plain {
			body.bullet(Phrase{"The registry serves %s, and its manifest has every platform of the old image: %s.", "镜像仓库中存在 %s，其 manifest 包含旧镜像的全部平台：%s。"}, name, List(Codes(platforms[name])))
			continue
		}
		body.bullet(Phrase{"The registry serves %s, and its manifest has %s, as needed on %s.", "镜像仓库中存在 %s，其 manifest 包含 %[3]s 所需的 %[2]s 平台。"},
			name, List(Codes(platforms[name])), List(Codes(runners[name])))
	}
	if len(companions) > 0 {
		body.bullet(Phrase{"These launch files spell the image too, and move in the same commit:", "以下启动配置文件也写有该镜像，已在同一提交中同步更新："})
	}
	for _, path := range companions {
		body.Line(Same("  - %s"), Code(path))
	}
	for _, checked := range p.Checked {
		body.bullet(Same("%s"), checked)
	}
	body.bullet(Phrase{"Every edited file was parsed again, and only the intended values differ. The image has not been run%s.", "所有改动过的文件都已重新解析，确认只有预期的值发生变化。镜像尚未实际运行%s。"},
		p.voice().Either(Phrase{": that is the sweep's job", "，这一步由扫描完成"}, Phrase{}))
}

// NoPreflight is said of a recipe whose engine is neither vLLM nor SGLang.
var NoPreflight = Phrase{
	"Not checked: there is no preflight for this engine, so only the sweep can tell whether the recipe still starts",
	"未检查：该引擎不支持预检，配方能否正常启动只能由扫描验证",
}
