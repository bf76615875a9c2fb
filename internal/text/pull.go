package text

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// A Pull is the facts of one pull request.
type Pull struct {
	Moves     []Move // The first names the pull request.
	Prefix    string
	Languages Languages
	Now       time.Time
}

// A Move takes some recipes from one image to another.
type Move struct {
	Keys       []string
	Product    string // Such as "vLLM ROCm".
	From, To   Image
	Nightly    bool
	Backwards  bool
	Platforms  []string // The runners' platforms, all found in the manifest.
	Runners    []string
	Companions []string
	Release    string // URL
	Compare    string // URL
	Notes      []Phrase
}

// An Image is one end of a Move.
type Image struct {
	Repository, Tag, Digest string
	Pushed                  time.Time // Zero when unknown.
	Gone                    bool
}

const maxTitle = 256

var commitHash = regexp.MustCompile(`\b([0-9a-f]{12})[0-9a-f]{28}\b`)

// Title is the pull request's title, within GitHub's limit.
func (p Pull) Title() string {
	var title string
	short := commitHash.ReplaceAllString(p.Moves[0].To.Tag, "$1")
	for _, tag := range []string{p.Moves[0].To.Tag, short} {
		if title = p.title(maxTitle, tag); utf8.RuneCountInString(title) <= maxTitle {
			return title
		}
	}
	const longestPart = 40 // Four of them leave room for both languages.
	return Clip(p.title(longestPart, Clip(short, longestPart)), maxTitle)
}

func (p Pull) title(longestKey int, tag string) string {
	return strings.TrimSpace(p.Prefix + " " + strings.Join(p.Languages.pick(p.headline(longestKey, tag)), " / "))
}

func (p Pull) headline(longestKey int, tag string) Phrase {
	var keys []string
	for _, move := range p.Moves {
		keys = append(keys, move.Keys...)
	}
	key, first := Clip(Plain(keys[0]), longestKey), p.Moves[0]
	subject := Phrase{key, key + " "}
	notMTP := func(other string) bool { return !strings.HasPrefix(other, keys[0]+"-mtp") }
	switch {
	case slices.ContainsFunc(keys[1:], notMTP):
		subject = Phrase{fmt.Sprintf("%s (+%d more)", key, len(keys)-1), fmt.Sprintf("%s 等 %d 个配方", key, len(keys))}
	case len(keys) > 1:
		subject.EN += " (+mtp)"
	}
	return Phrase{"Update %[1]s %[2]s image to %[4]s", "将 %s的 %s 镜像%s至 %s"}.with(subject, Plain(first.Product), first.verb(), tag)
}

func (m Move) verb() string {
	if m.Backwards {
		return "回退"
	}
	return "升级"
}

// CommitMessage has an English subject, and the Chinese in its body.
func (p Pull) CommitMessage() string {
	headline := p.headline(maxTitle, p.Moves[0].To.Tag)
	message := headline.EN + "\n\n"
	if slices.Contains(p.Languages, "zh") {
		message += headline.ZH + "\n\n"
	}
	return message + strings.Join(p.Descriptions(), "\n") + "\n"
}

// Descriptions are the lines of the changelog entry, which is English only.
func (p Pull) Descriptions() []string {
	var lines []string
	for _, m := range p.Moves {
		from, to := m.From.label(), m.To.label()
		if m.From.Repository != m.To.Repository {
			from, to = m.From.Repository+":"+from, m.To.Repository+":"+to
		}
		if m.Nightly {
			from += " (" + m.From.day() + ")"
			to += " (" + m.To.day() + ", " + m.To.Digest + ")"
		}
		if line := fmt.Sprintf("Update %s image from %s to %s", Plain(m.Product), from, to); !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return lines
}

func (i Image) label() string {
	if i.Tag == "" {
		return "no tag"
	}
	return i.Tag
}

func (i Image) day() string {
	switch {
	case !i.Pushed.IsZero():
		return Date(i.Pushed)
	case i.Gone:
		return "no longer in the registry"
	}
	return "date unknown"
}

func (i Image) name() string { return Code(strings.TrimSuffix(i.Repository+":"+i.Tag, ":")) }

// Body returns the description, one section for each language.
func (p Pull) Body() []string {
	var body page
	body.heading(Phrase{"Summary", "概述"})
	for i, move := range p.Moves {
		if i > 0 {
			body.blank()
		}
		move.summarize(&body, p.Now)
	}
	body.heading(Phrase{"Verification", "验证"})
	for _, move := range p.Moves {
		move.verify(&body)
	}
	body.bullet(Phrase{
		"Every edited file was parsed again, and only the intended values differ. The image has not been run: that is the sweep's job.",
		"所有改动过的文件都已重新解析，确认只有预期的值发生变化。镜像尚未实际运行，这一步由扫描完成。",
	})
	body.heading(Phrase{"Test plan", "测试计划"})
	body.line(Phrase{"- [ ] The benchmark sweep passes on the new image", "- [ ] 新镜像通过基准测试扫描"})
	return body.sections(p.Languages)
}

func (m Move) summarize(body *page, now time.Time) {
	body.line(Phrase{"Update the %[1]s image from %[2]s to %[4]s.\n", "将 %s 镜像从 %s %s至 %s。\n"},
		Plain(m.Product), Code(m.From.label()), m.verb(), Code(m.To.label()))
	age := Phrase{"push date unknown", "推送日期未知"}
	switch {
	case m.From.Gone:
		age = Phrase{"**no longer in the registry**", "**已从镜像仓库中删除**"}
	case !m.From.Pushed.IsZero():
		age = Phrase{"pushed %s, %s old", "推送于 %s，距今 %s"}.with(Date(m.From.Pushed), Span(now.Sub(m.From.Pushed)))
	}
	body.bullet(Phrase{"Old: %s, %s", "旧镜像：%s，%s"}, m.From.name(), age)
	pushed := Phrase{"push date unknown", "推送日期未知"}
	if !m.To.Pushed.IsZero() {
		pushed = Phrase{"pushed %s", "推送于 %s"}.with(Date(m.To.Pushed))
	}
	body.bullet(Phrase{"New: %s, %s, digest %s", "新镜像：%s，%s，digest 为 %s"}, m.To.name(), pushed, Code(m.To.Digest))
	body.bullet(Phrase{"Recipes:", "涉及的配方："})
	for _, key := range m.Keys {
		body.line(same("  - %s"), Code(key))
	}
	if m.Release != "" {
		body.bullet(Phrase{"[Release notes](%s)", "[发布说明](%s)"}, m.Release)
	}
	if m.Compare != "" {
		body.bullet(Phrase{"[Upstream changes](%s)", "[上游变更对比](%s)"}, m.Compare)
	}
	for _, note := range m.Notes {
		body.bullet(same("%s"), note)
	}
}

func (m Move) verify(body *page) {
	body.bullet(Phrase{"The registry serves %s, and its manifest has %s, as needed on %s.", "镜像仓库中存在 %s，其 manifest 包含 %[3]s 所需的 %[2]s 平台。"},
		m.To.name(), list(codes(m.Platforms)), list(codes(m.Runners)))
	if len(m.Companions) > 0 {
		body.bullet(Phrase{"These multi-node config files move in the same commit:", "以下多节点配置文件在同一提交中同步更新："})
	}
	for _, path := range m.Companions {
		body.line(same("  - %s"), Code(path))
	}
}

func codes(items []string) []string {
	coded := make([]string, len(items))
	for i, item := range items {
		coded[i] = Code(item)
	}
	return coded
}
