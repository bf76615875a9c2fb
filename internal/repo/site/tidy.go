package site

import (
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
)

var (
	// isLeftOver matches a line that no longer does anything.
	isLeftOver   = regexp.MustCompile(`^\s*(\\|export|ENV|Environment=("")?|-|[\w-]+: *(\[\s*\]|\{\s*\})|((\[|test ).* && )?\w+\+=(\(\s*\)|"\s*"|'\s*'))?\s*(#.*)?$`).MatchString
	selfAssigned = regexp.MustCompile(`^\s*(?:(?:\[|test ).* && )?(?:export )?(\w+)="\$\{?(\w+)\}?\s*"\s*(#.*)?$`)

	// emptyBlocks are the lines that open and close a block, once nothing is between them.
	emptyBlocks = [][2]*regexp.Regexp{
		{regexp.MustCompile(`^\s*if .*; *then\s*$`), regexp.MustCompile(`^\s*fi\s*$`)},
		{regexp.MustCompile(`^\s*\{\{-? *(if|with) [^{}]*\}\}\s*$`), regexp.MustCompile(`^\s*\{\{-? *end *-?\}\}\s*$`)},
		{regexp.MustCompile(`^\s*\w+\+=\(\s*$`), regexp.MustCompile(`^\s*\)\s*$`)},
		{regexp.MustCompile(`^\s*"?[\w-]+"? *[:=] *\[\s*$`), regexp.MustCompile(`^\s*\]\s*$`)},
	}
	isLastBranch = regexp.MustCompile(`^\s*(else|elif .*; *then)\s*$`).MatchString
	opensMapping = regexp.MustCompile(`^\s*[\w.-]+: *([>|]-?)?\s*$`).MatchString
	flagInProse  = regexp.MustCompile(`--[a-z][\w-]+`)
)

// tidy removes the line at an offset if a cut has left nothing of use on it, and then what stood only for that line.
func tidy(text string, at int, name string) string {
	start := lineStart(text, at)
	line := text[start:lineEnd(text, start)]
	if names := selfAssigned.FindStringSubmatch(line); !isLeftOver(line) && (names == nil || names[1] != names[2]) {
		return text
	}
	above, below := strings.SplitAfter(text[:start], "\n"), strings.SplitAfter(text[nextLine(text, start):], "\n")
	above = above[:len(above)-1]
	last := func() string {
		if len(above) == 0 {
			return ""
		}
		return above[len(above)-1]
	}

	if continued := strings.TrimRight(last(), "\r\n"); strings.HasSuffix(continued, `\`) && !strings.HasSuffix(line, `\`) {
		above[len(above)-1] = strings.TrimRight(continued, " \t\\") + last()[len(continued):]
	}
	for {
		above = withoutCommentOn(above, name)
		closes := func(block [2]*regexp.Regexp) bool {
			return block[0].MatchString(last()) && block[1].MatchString(below[0])
		}
		switch {
		case slices.ContainsFunc(emptyBlocks, closes):
			above, below = above[:len(above)-1], append(below[1:], "")
		case isLastBranch(last()) && strings.TrimSpace(below[0]) == "fi", opensMapping(last()) && !isBeneath(last(), below):
			above = above[:len(above)-1]
		default:
			return strings.Join(above, "") + strings.Join(below, "")
		}
	}
}

// isBeneath reports whether anything still belongs to a key.
func isBeneath(key string, lines []string) bool {
	next, _ := lists.Find(lines, func(line string) bool { return strings.TrimSpace(line) != "" && !isComment(line) })
	trimmed := strings.TrimSpace(next)
	return indentOf(next) > indentOf(key) || indentOf(next) == indentOf(key) && strings.HasPrefix(trimmed, "- ") || strings.HasPrefix(trimmed, "{{")
}

func isComment(line string) bool {
	return strings.HasPrefix(strings.TrimSpace(line), "#") && !strings.HasPrefix(line, "#!") && !strings.HasPrefix(line, "#SBATCH")
}

// withoutCommentOn drops the comment with which some lines end, if it names a setting and no other flag.
func withoutCommentOn(lines []string, name string) []string {
	first := len(lines)
	for first > 0 && isComment(lines[first-1]) {
		first--
	}
	comment, bare := strings.Join(lines[first:], ""), strings.TrimLeft(name, "-")
	namesAnother := slices.ContainsFunc(flagInProse.FindAllString(comment, -1), func(flag string) bool { return flag != "--"+bare })
	if strings.Contains(comment, bare) && !namesAnother {
		return lines[:first]
	}
	return lines
}
