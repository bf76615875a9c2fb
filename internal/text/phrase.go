// Package text holds every sentence that the bot posts, in English and
// Simplified Chinese side by side, and keeps foreign text from becoming markup.
package text

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// A Phrase says one thing in both languages.
type Phrase struct{ EN, ZH string }

// With formats both halves alike. An argument that is a Phrase gives each half
// its own language.
func (p Phrase) With(arguments ...any) Phrase {
	english, chinese := slices.Clone(arguments), slices.Clone(arguments)
	for i, argument := range arguments {
		if phrase, ok := argument.(Phrase); ok {
			english[i], chinese[i] = phrase.EN, phrase.ZH
		}
	}
	return Phrase{fmt.Sprintf(p.EN, english...), fmt.Sprintf(p.ZH, chinese...)}
}

// Then adds a sentence. Either may be empty.
func (p Phrase) Then(next Phrase) Phrase {
	return Phrase{strings.TrimSpace(p.EN + " " + next.EN), p.ZH + next.ZH}
}

// Same is a text that needs no translation.
func Same(s string) Phrase { return Phrase{s, s} }

// List joins items with each language's own comma.
func List(items []string) Phrase {
	return Phrase{strings.Join(items, ", "), strings.Join(items, "、")}
}

// A Page is Markdown that grows in both languages at once, so that neither can
// lack a fact of the other.
type Page struct{ En, Zh strings.Builder }

// Line adds one in each language.
func (p *Page) Line(phrase Phrase, arguments ...any) {
	phrase = phrase.With(arguments...)
	p.En.WriteString(phrase.EN + "\n")
	p.Zh.WriteString(phrase.ZH + "\n")
}

func (p *Page) bullet(phrase Phrase, arguments ...any) {
	p.Line(Same("- %s"), phrase.With(arguments...))
}

// Blank adds an empty line.
func (p *Page) Blank() { p.Line(Phrase{}) }

// Heading sets the Chinese one level down, under its own 中文说明.
func (p *Page) Heading(title Phrase) {
	if p.En.Len() > 0 {
		p.Blank()
	}
	p.Line(Phrase{"## %s\n", "### %s\n"}, title)
}

// Sections returns the page once for each language.
func (p *Page) Sections(voice Voice) []string {
	sections := voice.Pick(Phrase{p.En.String(), "## 中文说明\n\n" + p.Zh.String()})
	if voice.Folded {
		sections = voice.Pick(Phrase{p.En.String(), p.Zh.String()})
	}
	if voice.Folded && len(sections) == 2 {
		sections[1] = Fold("中文", sections[1])
	}
	return sections
}

// Date spells the day of t.
func Date(t time.Time) string { return t.UTC().Format(time.DateOnly) }

// Span spells a duration in whole days, or in hours below two days.
func Span(d time.Duration) Phrase {
	switch hours := int(d.Hours()); {
	case hours >= 48:
		return Phrase{"%d days", "%d 天"}.With(hours / 24)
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

// Either returns the phrase for a repository with sweeps, or the one for any other.
func (v Voice) Either(sweeps, checks Phrase) Phrase {
	if v.Checks {
		return checks
	}
	return sweeps
}

// Pick returns the wanted halves of p, English first.
func (v Voice) Pick(p Phrase) []string {
	switch {
	case !slices.Contains(v.Languages, "zh"):
		return []string{p.EN}
	case !slices.Contains(v.Languages, "en"):
		return []string{p.ZH}
	}
	return []string{p.EN, p.ZH}
}

// fold adds a part that opens on a click.
func (p *Page) fold(summary Phrase, content *Page) {
	p.Blank()
	p.En.WriteString(Fold(summary.EN, content.En.String()))
	p.Zh.WriteString(Fold(summary.ZH, content.Zh.String()))
}

// Comment returns a comment that says only this.
func (p Phrase) Comment(voice Voice) []string {
	var comment Page
	comment.Line(Same("%s"), p)
	return comment.Sections(voice)
}

// Both gives a short phrase in each language, on one line.
func (v Voice) Both(p Phrase) string { return strings.Join(v.Pick(p), " / ") }
