package text

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Plain makes foreign text one harmless line: without line ends, terminal
// escapes or marks that reorder what is shown.
func Plain(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

// Code sets foreign text as inline code, where it mentions nobody and links nothing.
func Code(s string) string {
	s = Plain(s)
	fence := fenceFor(s, 1)
	if strings.Contains(s, "`") || s == "" {
		s = " " + s + " "
	}
	return fence + s + fence
}

// Cell keeps Markdown within one cell of a table.
func Cell(markdown string) string { return strings.ReplaceAll(markdown, "|", `\|`) }

// Block sets text as a code block that the text cannot close.
func Block(language, s string) string {
	fence := fenceFor(s, 3)
	return fence + language + "\n" + strings.TrimSuffix(s, "\n") + "\n" + fence
}

func fenceFor(s string, shortest int) string {
	fence := strings.Repeat("`", shortest)
	for strings.Contains(s, fence) {
		fence += "`"
	}
	return fence
}

const zeroWidthSpace = "\u200b"

var slashCommand = regexp.MustCompile(`(^|\s)/([A-Za-z][\w-]*)\b([^/]|$)`)

// Defuse hides mentions, slash commands and comment markers from other bots,
// which search a comment's source and know nothing of code blocks.
func Defuse(line string) string {
	line = slashCommand.ReplaceAllString(Plain(line), "$1/"+zeroWidthSpace+"$2$3")
	return strings.NewReplacer("@", "@"+zeroWidthSpace, "<!--", "<"+zeroWidthSpace+"!--", "```", "'''").Replace(line)
}

// live matches, in two parts each, what GitHub acts on in a title or a commit
// message: a mention, a reference to an issue, and a request to skip CI.
var live = regexp.MustCompile(`(?i)(\B@)([a-z\d])|(#|\bGH-|/(?:issues|pull)/)(\d)|(\[)(skip |no ci|ci skip|actions skip)`)

// Inert keeps text that cannot be set as code from notifying, closing or skipping anything.
func Inert(s string) string {
	return live.ReplaceAllString(s, "$1$3$5"+zeroWidthSpace+"$2$4$6")
}

// Clip shortens s to at most limit characters.
func Clip(s string, limit int) string {
	if utf8.RuneCountInString(s) <= limit {
		return s
	}
	return string([]rune(s)[:limit-1]) + "…"
}

// Fit joins the sections of a text within limit bytes. Each section gives up
// whole lines, and keeps its headings, check boxes and folds.
func Fit(sections []string, limit int) string {
	whole := strings.Join(sections, "\n")
	if len(whole) <= limit {
		return whole
	}
	var out strings.Builder
	for _, section := range sections {
		const forKeptLines = 1000
		room, cut := limit/len(sections)-forKeptLines, false
		for line := range strings.Lines(section) {
			room -= len(line)
			switch {
			case room >= 0:
				out.WriteString(line)
			case isFrame(line):
				out.WriteString("\n" + line)
				cut = false
			case !cut && line != "\n":
				out.WriteString("\n…\n")
				cut = true
			}
		}
		out.WriteString("\n")
	}
	return out.String()
}

// Fold hides Markdown behind a summary.
func Fold(summary, content string) string {
	return "<details><summary>" + summary + "</summary>\n\n" + strings.Trim(content, "\n") + "\n\n</details>\n"
}

// isFrame recognises the lines that a shortened text must keep.
func isFrame(line string) bool {
	return slices.ContainsFunc([]string{"#", "- [ ]", "<details>", "</details>"}, func(start string) bool { return strings.HasPrefix(line, start) })
}
