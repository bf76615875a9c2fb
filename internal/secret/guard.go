package secret

import (
	"regexp"
	"slices"
	"strings"
)

// A Guard hides the secrets in a repository's text. Its zero value knows them by
// their names; one that has read a launch also knows them wherever they are set.
type Guard struct{ Values []string }

// Hide puts a star for each character of a secret, so that lines and columns stay.
func (g Guard) Hide(text string) string {
	for _, value := range g.Values {
		if len(value) >= shortest {
			text = strings.ReplaceAll(text, value, stars(value))
		}
	}
	text = urlUser.ReplaceAllStringFunc(text, func(part string) string {
		return "://" + stars(part[len("://"):len(part)-1]) + "@"
	})
	if !isSecretish(text) {
		return text
	}

	var out strings.Builder
	copied := 0
	for _, at := range secretish.FindAllStringIndex(text, -1) {
		if at[0] < copied {
			continue
		}
		if start, end := valueOf(text, at[0], at[1]); start < end {
			out.WriteString(text[copied:start] + stars(text[start:end]))
			copied = end
		}
	}
	return out.String() + text[copied:]
}

var (
	secretWords = []string{"key", "apikey", "token", "secret", "secrets", "password", "passwd", "pass", "passphrase", "credential", "credentials", "authorization"}
	nameWord    = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)
	// perToken matches the names in which a token is a piece of text, "pass" one of a compiler, and "key" one of Python's errors.
	perToken = regexp.MustCompile(`(?i)per[-_]token|token[-_](ids?|len|size|budget|threshold)|pass[-_]config|prefill[-_]token|KeyError`)
)

// IsName reports whether a flag, a variable or a key is named like one that holds a secret.
func IsName(name string) bool {
	return isSecretish(name) && slices.ContainsFunc(nameWord.FindAllString(perToken.ReplaceAllString(name, ""), -1), func(word string) bool {
		return slices.Contains(secretWords, strings.ToLower(word))
	})
}

var (
	// urlUser leaves out a digest, as in docker://image@sha256.
	urlUser   = regexp.MustCompile(`://[^/\s@"']+@`)
	secretish = regexp.MustCompile(`(?i)[\w.-]*(` + strings.Join(stems, "|") + `)[\w.-]*`)

	endsInWord = regexp.MustCompile(`^[a-z] $`)
	// What stands between a name and its value.
	afterFlag = regexp.MustCompile(`^\\?["']?(=|\s*,\s*|[ \t]*\r?\n\s*-[ \t]+|[ \t]*\\\r?\n\s*|[ \t]+)`)
	afterName = regexp.MustCompile(`^\\?["']?(,?\s*["']?value["']?\s*[:=][ \t]*|:-|[ \t]*:[ \t]*\r?\n\s*-[ \t]+|[ \t]*[:=][ \t]*(Bearer |Basic )?)`)
	afterEnv  = regexp.MustCompile(`^(=|[ \t]+)`)

	value     = regexp.MustCompile(`^(?:\\"([^"\\\n]*)|"([^"\n]*)|'([^'\n]*)|\[([^\]\n]*)|(\$\{[^}\n]*\}|[^\s"',;)}\]\\` + "`" + `]+))`)
	reference = regexp.MustCompile(`^(\$[{(]?\w+(:?[-?])?[})]?|\$?\{\{.*|--.*|[|>]-?|\{)$`)
)

// valueOf returns the range of the value that follows a name, if that is a secret.
func valueOf(text string, nameStart, nameEnd int) (start, end int) {
	name, separator := text[nameStart:nameEnd], afterName
	switch {
	case !IsName(name) || name == "key": // Kubernetes has many of those.
		return 0, 0
	case strings.HasPrefix(text[nameEnd:], ", ") && endsInWord.MatchString(text[max(nameStart-2, 0):nameStart]): // A sentence, and no list.
		return 0, 0
	case strings.HasPrefix(name, "-"):
		separator = afterFlag
	case strings.HasSuffix(text[:nameStart], "ENV "):
		separator = afterEnv
	}
	between := separator.FindString(text[nameEnd:])
	from := nameEnd + len(between)
	groups := value.FindStringSubmatchIndex(text[from:])
	if between == "" || groups == nil {
		return 0, 0
	}
	for group := range slices.Chunk(groups[2:], 2) {
		if group[0] >= 0 && !reference.MatchString(text[from+group[0]:from+group[1]]) {
			return from + group[0], from + group[1]
		}
	}
	return 0, 0
}

func stars(secret string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' {
			return r
		}
		return '*'
	}, secret)
}

// head matches the start of an expression, up to the name of its program or variable.
var head = regexp.MustCompile("^[\"']?(?:[$<]\\(+|`|\\$?\\{[{%]?-?)?\\s*[^\\s:=|(\"']*")

// WithoutArguments shortens `$(get-args --token x)` to `$(get-args …)`, since any argument may be a secret.
func WithoutArguments(expression string) string {
	start := head.FindString(expression)
	rest := expression[len(start):]
	closing := rest[len(strings.TrimRight(rest, ")}%`\"'")):]
	if strings.TrimSpace(rest) == closing {
		return expression
	}
	return strings.TrimSuffix(start, "[") + " …" + closing
}

// Line hides the secrets of one line. The line above may have their name.
func (g Guard) Line(above, line string) string {
	_, hidden, _ := strings.Cut(g.Hide(above+"\n"+line), "\n")
	return hidden
}

// ArgumentsOf returns those of a command whose output is used, as in `$(get-args --token x)`.
func ArgumentsOf(expression string) string {
	if !strings.HasPrefix(expression, "$(") && !strings.HasPrefix(expression, "`") {
		return ""
	}
	return strings.Trim(expression[len(head.FindString(expression)):], " )`")
}

// stems are those of which each secret's name has one.
var stems = []string{"key", "token", "secret", "pass", "credential", "authorization"}

// isSecretish is far quicker than the patterns, which most texts need not meet.
func isSecretish(text string) bool {
	lower := strings.ToLower(text)
	return slices.ContainsFunc(stems, func(stem string) bool { return strings.Contains(lower, stem) })
}
