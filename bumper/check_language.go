package bumper

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/imagebump/imagebump/internal/lint"
	"github.com/imagebump/imagebump/internal/reason"
)

var (
	notProse  = regexp.MustCompile("(?s)<!--.*?-->|```.*?```|`[^`\n]*`|https?://\\S+|^\\s*(\\[[^\\]]*\\]\\s*)+")
	plainWord = regexp.MustCompile(`^[A-Z]?[a-z]+$`)
	// Chinese text leaves these in English.
	loanWords = []string{"nightly", "vllm", "sglang", "rocm", "cuda", "digest", "manifest", "agentic", "mtp"}
)

// languages warns of a title or a body that lacks a configured language.
func (c checker) languages() []lint.Diagnostic {
	var findings []lint.Diagnostic
	for _, part := range []struct {
		name string
		text *string
	}{{"title", c.Title}, {"body", c.Body}} {
		if part.text == nil {
			continue
		}
		prose := notProse.ReplaceAllString(*part.text, " ")
		var lacking []string
		if slices.Contains(c.head.rules.Languages, "en") && !hasEnglish(prose) {
			lacking = append(lacking, "English")
		}
		if slices.Contains(c.head.rules.Languages, "zh") && !strings.ContainsFunc(prose, isHan) {
			lacking = append(lacking, "Chinese")
		}
		if len(lacking) > 0 {
			findings = append(findings, lint.Diagnostic{Rule: reason.NotBilingual, Severity: lint.Warning, Message: "the " + part.name + " has no " + strings.Join(lacking, " and no ") + "; add it"})
		}
	}
	return findings
}

func isHan(r rune) bool { return unicode.Is(unicode.Han, r) }

// hasEnglish looks for an ordinary word, since Chinese text has identifiers too.
func hasEnglish(prose string) bool {
	words := strings.FieldsFunc(prose, func(r rune) bool { return r > unicode.MaxASCII || unicode.IsSpace(r) })
	return slices.ContainsFunc(words, func(word string) bool {
		word = strings.Trim(word, `.,:;!?()*"'`)
		return len(word) > 1 && plainWord.MatchString(word) && !slices.Contains(loanWords, strings.ToLower(word))
	})
}
