package helm

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/repo/tree"
)

// A template makes strings, which forget where they came from. So each word that matters, in the values
// and in the templates, is followed by a mark: a character for private use, whose number leads back to the word.
const firstMark, lastMark = 0xF0000, 0xFFFFD

// marks are the words that have one, by number.
type marks struct {
	words []launch.Text
	isOff bool // For a text that has its marks already.
}

var (
	// mark also matches one that `quote` has escaped.
	mark = regexp.MustCompile(`[\x{F0000}-\x{FFFFD}]|\\U000f[0-9a-f]{4}`)
	// matters matches a flag, a variable of an engine, or a command or an image that names one.
	matters = regexp.MustCompile(`\B--[A-Za-z][\w-]*|\b(VLLM|SGLANG|SGL)_\w+|[\w./-]*/(vllm|sglang)[\w./-]*:\w[\w.-]*|\bvllm serve\b|\b(vllm|sglang|dynamo)\.\w\w+(\.\w+)*`)
)

func (m *marks) add(word launch.Text) string {
	if m.isOff || firstMark+len(m.words) > lastMark {
		return word.Value
	}
	m.words = append(m.words, word)
	return word.Value + string(rune(firstMark+len(m.words)-1))
}

// within marks the words of a text that matter.
func (m *marks) within(t launch.Text) string {
	mayMatter := func(part string) bool { return strings.Contains(t.Value, part) } // Far quicker than the pattern.
	if m.isOff || !slices.ContainsFunc([]string{"--", "VLLM_", "SGL", "vllm", "sglang", "dynamo"}, mayMatter) {
		return t.Value
	}
	return t.Replace(matters, func(word launch.Text) launch.Text { return launch.Plain(m.add(word)) }).Value
}

func unmarked(s string) string {
	if !strings.Contains(s, "\xf3") { // The first byte of every mark.
		return s
	}
	return mark.ReplaceAllString(s, "")
}

// trace takes the marks out of what a template has made, and gives each word its origin back.
// The rest is said to come from the template's first line.
func (m *marks) trace(output string, template *site.File) launch.Text {
	var parts []launch.Text
	elsewhere := func(value string) launch.Text {
		return launch.NewText(value, func(_ int, text string) site.Site {
			return site.Site{File: template, Line: 1, Offset: -1, Text: text}
		})
	}
	copied := 0
	for _, at := range mark.FindAllStringIndex(output, -1) {
		before, word := output[copied:at[0]], launch.Text{}
		character, _, _, _ := strconv.UnquoteChar(output[at[0]:at[1]], '"') // The pattern admits only what it takes.
		if number := int(character - firstMark); number < len(m.words) && strings.HasSuffix(before, m.words[number].Value) {
			word = m.words[number]
		}
		parts, copied = append(parts, elsewhere(strings.TrimSuffix(before, word.Value)), word), at[1]
	}
	return launch.Join("", append(parts, elsewhere(output[copied:]))...)
}

// wholeValue matches the keys whose values are marked as a whole.
var wholeValue = regexp.MustCompile(`(?i)image|^(\w*tag|repository|digest|model(url|name|path|id)?)$`)

// values converts YAML to what templates work on, which can only be of any type.
func (m *marks) values(key string, n *tree.Node, budget *int) any {
	if *budget--; *budget < 0 || n.IsNull() {
		return nil
	}
	switch {
	case n.IsMapping():
		mapping := make(map[string]any, len(n.Entries))
		for _, e := range n.Entries {
			under := e.Key.Value
			if key == "images" {
				under = key
			}
			mapping[e.Key.Value] = m.values(under, e.Value, budget)
		}
		return mapping
	case n.IsSequence():
		return lists.Map(n.Items, func(item *tree.Node) any { return m.values(key, item, budget) })
	}
	value := n.String()
	truth, isTruth := n.Truth()
	if number, err := strconv.ParseFloat(value, 64); err == nil && n.IsPlain && !wholeValue.MatchString(key) {
		return number
	}
	switch {
	case isTruth:
		return truth
	case n.IsPlain && len(value) == 1 && strings.ContainsAny(value, "yYnN"): // Helm's YAML has these too.
		return strings.EqualFold(value, "y")
	case value != "" && wholeValue.MatchString(key) && !strings.ContainsAny(value, " \n{"):
		return m.add(n.Text)
	}
	return m.within(n.Text)
}

// guess gives the words of an output that has no marks the origins of the marked words that are spelt like them.
func (m *marks) guess(output string, template *site.File) launch.Text {
	numbers := map[string]int{}
	for i, word := range slices.Backward(m.words) {
		numbers[word.Value] = i
	}
	longestFirst := slices.SortedFunc(maps.Keys(numbers), func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	var pairs []string
	for _, word := range longestFirst {
		pairs = append(pairs, word, word+string(rune(firstMark+numbers[word])))
	}
	unsure := marks{words: lists.Map(m.words, func(word launch.Text) launch.Text {
		return launch.NewText(word.Value, func(int, string) site.Site {
			at := word.Site()
			at.Offset = -1
			return at
		})
	})}
	return unsure.trace(strings.NewReplacer(pairs...).Replace(output), template)
}
