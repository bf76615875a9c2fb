// Package text holds every sentence that the bot posts, in English and
// Simplified Chinese side by side, and keeps foreign text from becoming markup.
package text

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/imagebump/imagebump/internal/base/markdown"
)

// A Phrase says one thing in both languages.
type Phrase struct{ EN, ZH string }

// with formats both halves alike. An argument that is a Phrase gives each half
// its own language.
func (p Phrase) with(arguments ...any) Phrase {
	english, chinese := slices.Clone(arguments), slices.Clone(arguments)
	for i, argument := range arguments {
		if phrase, ok := argument.(Phrase); ok {
			english[i], chinese[i] = phrase.EN, phrase.ZH
		}
	}
	return Phrase{fmt.Sprintf(p.EN, english...), fmt.Sprintf(p.ZH, chinese...)}
}

// then adds a sentence. Either may be empty.
func (p Phrase) then(next Phrase) Phrase {
	return Phrase{strings.TrimSpace(p.EN + " " + next.EN), p.ZH + next.ZH}
}

func same(s string) Phrase { return Phrase{s, s} }

// list joins items with each language's own comma.
func list(items []string) Phrase {
	return Phrase{strings.Join(items, ", "), strings.Join(items, "、")}
}

// A page is Markdown that grows in both languages at once, so that neither can
// lack a fact of the other.
type page struct{ en, zh strings.Builder }

func (p *page) line(phrase Phrase, arguments ...any) {
	phrase = phrase.with(arguments...)
	p.en.WriteString(phrase.EN + "\n")
	p.zh.WriteString(phrase.ZH + "\n")
}

func (p *page) bullet(phrase Phrase, arguments ...any) {
	p.line(same("- %s"), phrase.with(arguments...))
}

func (p *page) blank() { p.line(Phrase{}) }

// heading sets the Chinese one level down, under its own 中文说明.
func (p *page) heading(title Phrase) {
	if p.en.Len() > 0 {
		p.blank()
	}
	p.line(Phrase{"## %s\n", "### %s\n"}, title)
}

// sections returns the page once for each language.
func (p *page) sections(voice Voice) []string {
	sections := voice.pick(Phrase{p.en.String(), "## 中文说明\n\n" + p.zh.String()})
	if voice.Folded {
		sections = voice.pick(Phrase{p.en.String(), p.zh.String()})
	}
	if voice.Folded && len(sections) == 2 {
		sections[1] = markdown.Fold("中文", sections[1])
	}
	return sections
}

// Date spells the day of t.
func Date(t time.Time) string { return t.UTC().Format(time.DateOnly) }

// Span spells a duration in whole days, or in hours below two days.
func Span(d time.Duration) Phrase {
	switch hours := int(d.Hours()); {
	case hours >= 48:
		return Phrase{"%d days", "%d 天"}.with(hours / 24)
	case hours >= 1:
		return Phrase{Count(hours, "hour"), fmt.Sprintf("%d 小时", hours)}
	}
	return Phrase{"under an hour", "不到 1 小时"}
}

// Count spells a number of things in English.
func Count(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}

// Noun is what a pin is called in English, where pins are no recipes or are.
func Noun(plain bool) string {
	if plain {
		return "pin"
	}
	return "recipe"
}

// A Voice says which languages are written, and how they are laid out.
type Voice struct {
	Languages []string // "en", "zh" or both.
	Folded    bool     // The Chinese opens on a click.
	Checks    bool     // The repository has ordinary checks, and no sweeps or recipes.
}

// either returns the phrase for a repository with sweeps, or the one for any other.
func (v Voice) either(sweeps, checks Phrase) Phrase {
	if v.Checks {
		return checks
	}
	return sweeps
}

// pick returns the wanted halves of p, English first.
func (v Voice) pick(p Phrase) []string {
	switch {
	case !slices.Contains(v.Languages, "zh"):
		return []string{p.EN}
	case !slices.Contains(v.Languages, "en"):
		return []string{p.ZH}
	}
	return []string{p.EN, p.ZH}
}

// fold adds a part that opens on a click.
func (p *page) fold(summary Phrase, content *page) {
	p.blank()
	p.en.WriteString(markdown.Fold(summary.EN, content.en.String()))
	p.zh.WriteString(markdown.Fold(summary.ZH, content.zh.String()))
}
