package site

import (
	"cmp"
	"regexp"
	"strings"
)

// A Cut takes a setting out of a file, as a person would: with its values, and with whatever
// is left over around it. It goes by the text alone, so the caller reads the result back.
type Cut struct {
	Style  Style
	Values int    // How many words or items follow the name.
	Key    string // The only member of the flag's object that goes; may be empty.
}

// A Style is one way in which a setting may be written.
type Style int

// The styles, in the order in which they are worth a try.
const (
	Member       Style = iota // name: value, of a mapping or an object.
	NamedItem                 // - name: NAME, with its value beneath.
	Item                      // Of a list.
	Word                      // Of a command.
	WordInDouble              // The same, where the command stands within double quotes.
	WordInSingle
	StyleCount
)

// apply makes the cut in a text that later cuts have changed. What it takes must be what it would take
// from the original, for which it was read back. It reports false if no style does that.
func (c Cut) apply(original, text string, at int, name string) (string, bool) {
	core := func(s string) string { return strings.Trim(s, " \t\r\n,\\") }
	from, to := c.rangeIn(original, at, name)
	wanted := core(original[from:to])
	for _, style := range []Style{c.Style, Word, WordInDouble, WordInSingle} {
		c.Style = style
		if from, to = c.rangeIn(text, at, name); wanted != "" && core(text[from:to]) == wanted {
			return tidy(text[:from]+text[to:], from, c.nameOr(name)), true
		}
	}
	return "", false
}

func (c Cut) nameOr(flag string) string { return cmp.Or(c.Key[strings.LastIndex(c.Key, ".")+1:], flag) }

// rangeIn is empty if the text does not have the style.
func (c Cut) rangeIn(text string, at int, name string) (from, to int) {
	if c.Key != "" {
		name = c.nameOr(name)
		key := regexp.MustCompile(`[\s{,"'](` + regexp.QuoteMeta(name) + `)\\?["']?\s*:`).FindStringSubmatchIndex(text[at:])
		if key == nil || c.Style != Member {
			return 0, 0
		}
		at += key[2]
	}
	switch c.Style {
	case Member:
		return memberAt(text, at, len(name))
	case NamedItem:
		return namedItemAt(text, at)
	case Item:
		return itemsAt(text, at, c.Values)
	default:
		return wordsAt(text, at, c.Values, map[Style]byte{WordInDouble: '"', WordInSingle: '\''}[c.Style])
	}
}

func lineStart(text string, at int) int { return strings.LastIndexByte(text[:at], '\n') + 1 }

// lineEnd returns where a line's ending begins.
func lineEnd(text string, at int) int {
	line, _, _ := strings.Cut(text[at:], "\n")
	return at + len(strings.TrimSuffix(line, "\r"))
}

func nextLine(text string, at int) int {
	line, _, _ := strings.Cut(text[at:], "\n")
	return min(at+len(line)+1, len(text))
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// opening returns where a quote begins that stands right before an offset, or else that offset.
func opening(text string, at int) int {
	for _, quote := range []string{`\"`, `"`, `'`} {
		if strings.HasSuffix(text[:at], quote) {
			return at - len(quote)
		}
	}
	return at
}

var afterKey = regexp.MustCompile(`^(\.[\w.-]+)?\\?["']?[ \t]*:`)

func memberAt(text string, at, length int) (from, to int) {
	colon := afterKey.FindString(text[at+length:])
	from, start := opening(text, at), lineStart(text, at)
	switch before := strings.TrimRight(text[:from], " \t\r\n"); {
	case colon == "":
		return 0, 0
	case strings.HasSuffix(before, "{") || strings.HasSuffix(before, ",") && from != at || strings.HasSuffix(text[start:from], ", "):
		return withComma(text, from, scan(text, at+length+len(colon), ",}", 0))
	case strings.TrimSpace(text[start:from]) != "":
		return 0, 0
	}
	return from, blockEnd(text, at, true)
}

// blockEnd returns the end of a line, and of those that are indented beneath it. A key's items need not be.
func blockEnd(text string, at int, isKey bool) int {
	indent, end := indentOf(text[lineStart(text, at):]), lineEnd(text, at)
	for next := nextLine(text, at); next < len(text); next = nextLine(text, next) {
		line := text[next:lineEnd(text, next)]
		if strings.TrimSpace(line) == "" {
			continue
		}
		if indentOf(line) < indent || indentOf(line) == indent && (!isKey || !strings.HasPrefix(line[indent:], "- ")) {
			break
		}
		end = next + len(line)
	}
	return end
}

var (
	beforeNamedItem  = regexp.MustCompile(`^\s*- name: *["']?$`)
	beforeFlowedItem = regexp.MustCompile(`\{\s*"?name"?: *["']?$`)
)

func namedItemAt(text string, at int) (from, to int) {
	start := lineStart(text, at)
	if beforeNamedItem.MatchString(text[start:at]) {
		return start + indentOf(text[start:]), blockEnd(text, at, false)
	}
	if found := beforeFlowedItem.FindStringIndex(text[start:at]); found != nil {
		return itemsAt(text, start+found[0], 0)
	}
	return 0, 0
}

func itemsAt(text string, at, values int) (from, to int) {
	from, start := opening(text, at), lineStart(text, at)
	if strings.TrimSpace(text[start:from]) == "-" {
		to = blockEnd(text, at, false)
		for range values {
			to = blockEnd(text, nextLine(text, to), false)
		}
		return start + indentOf(text[start:]), to
	}
	if before := strings.TrimRight(text[:from], " \t\r\n\\"); !strings.HasSuffix(before, "[") && !strings.HasSuffix(before, ",") {
		return 0, 0
	}
	to = scan(text, from, ",]", 0)
	for range values {
		to = scan(text, min(to+1, len(text)), ",]", 0)
	}
	return withComma(text, from, to)
}

// withComma widens an item's range by the comma after it, or for the last one by that before it.
func withComma(text string, from, to int) (int, int) {
	if strings.HasPrefix(text[to:], ",") {
		return from, to + 1 + indentOf(text[to+1:])
	}
	to = len(strings.TrimRight(text[:to], " \t\r\n\\"))
	if before := strings.TrimRight(text[:from], " \t\r\n\\"); strings.HasSuffix(before, ",") {
		from = len(before) - 1
	}
	return from, to
}

var (
	passesVariable = regexp.MustCompile(`(^|\s)(-e|--env)[ =]$`)
	betweenWords   = regexp.MustCompile(`^(\s|\\\r?\n)+`)
)

func wordsAt(text string, at, values int, within byte) (from, to int) {
	if from = at; within == 0 || strings.HasSuffix(text[:at], `\"`) {
		from = opening(text, at)
	}
	to = scan(text, from, " \t\r\n);&|", within)
	for range values {
		to = scan(text, to+len(betweenWords.FindString(text[to:])), " \t\r\n);&|", within)
	}
	start := lineStart(text, from)
	if option := passesVariable.FindStringSubmatchIndex(text[start:from]); option != nil {
		from = start + option[4]
	}
	// One of the two spaces around it goes too: the one before, unless that is the indentation.
	if before := strings.TrimRight(text[start:from], " \t"); before != "" && len(before) < from-start && (text[to:lineEnd(text, to)] == "" || indentOf(text[to:]) == 0) {
		return start + len(before), to
	}
	return from, to + indentOf(text[to:])
}

// scan returns the offset of the first of some characters outside quotes and brackets. within is a quote that is open, or 0.
func scan(text string, at int, stops string, within byte) int {
	var closers []byte
	for ; at < len(text); at++ {
		c, closer := text[at], byte(0)
		if len(closers) > 0 {
			closer = closers[len(closers)-1]
		}
		switch {
		case c == '\\' && len(closers) == 0 && strings.Contains(stops, " ") && lineEnd(text, at) == at+1:
			return at
		case strings.HasPrefix(text[at:], `\"`) && (closer == 0 || closer == '\\' || closer == ']' || closer == '}') && !strings.Contains(stops, " "):
			if at++; closer == '\\' {
				closers = closers[:len(closers)-1]
			} else {
				closers = append(closers, '\\')
			}
		case c == '\\' && closer != '\'':
			at++
		case c == closer:
			closers = closers[:len(closers)-1]
		case closer == '\'' || closer == '\\' || closer == '"':
		case len(closers) == 0 && (c == within || strings.IndexByte(stops, c) >= 0):
			return at
		case strings.IndexByte(`"'([{`, c) >= 0:
			closers = append(closers, `"')]}`[strings.IndexByte(`"'([{`, c)])
		}
	}
	return len(text)
}
