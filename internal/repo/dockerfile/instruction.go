package dockerfile

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/tree"
)

// An instruction is one of a Dockerfile, with its lines joined.
type instruction struct {
	keyword  string // In upper case.
	options  []launch.Text
	rest     launch.Text
	heredocs []heredoc
}

type heredoc struct {
	name string
	body launch.Text // With the line that ends it.
}

// content returns the body without its last line.
func (h heredoc) content() launch.Text {
	return h.body.Slice(0, strings.LastIndexByte(h.body.Value, '\n')+1)
}

var (
	escapeDirective = regexp.MustCompile("(?i)\\A\\x{feff}?(#\\s*\\w+\\s*=.*\\n)*?#\\s*escape\\s*=\\s*`")
	heredocStart    = regexp.MustCompile(`(?:^|\s)\d*<<-?\s*["']?([A-Za-z_][\w.-]*)`)
)

// escapeOf returns the character that continues a line.
func escapeOf(source string) byte {
	if escapeDirective.MatchString(source) {
		return '`'
	}
	return '\\'
}

func instructions(source launch.Text, escape byte) (all []instruction) {
	lines := source.From(len(source.Value) - len(strings.TrimPrefix(source.Value, "\ufeff"))).Lines()
	for len(lines) > 0 {
		var joined launch.Text
		joined, lines = joinLines(lines, escape)
		keyword, rest := firstWord(joined)
		in := instruction{keyword: strings.ToUpper(keyword.Value), rest: rest}
		takesHeredocs := slices.Contains([]string{"RUN", "COPY", "ADD"}, in.keyword)
		for (takesHeredocs || in.keyword == "FROM") && strings.HasPrefix(in.rest.Value, "--") {
			var option launch.Text
			option, in.rest = firstWord(in.rest)
			in.options = append(in.options, option)
		}
		for _, start := range heredocStart.FindAllStringSubmatch(in.rest.Value, -1) {
			end := slices.IndexFunc(lines, func(line launch.Text) bool { return strings.TrimLeft(line.Value, "\t") == start[1] })
			if takesHeredocs && end >= 0 {
				in.heredocs = append(in.heredocs, heredoc{name: start[1], body: launch.Join("\n", lines[:end+1]...)})
				lines = lines[end+1:]
			}
		}
		all = append(all, in)
	}
	return all
}

// joinLines takes the lines of one instruction. Comments and empty lines may stand among them.
func joinLines(lines []launch.Text, escape byte) (joined launch.Text, rest []launch.Text) {
	var parts []launch.Text
	for len(lines) > 0 {
		line := lines[0]
		lines = lines[1:]
		if bare := strings.TrimSpace(line.Value); bare == "" || bare[0] == '#' {
			continue
		}
		start, continues := strings.CutSuffix(strings.TrimRight(line.Value, " \t"), string(escape))
		parts = append(parts, line.Slice(0, len(start)))
		if !continues {
			break
		}
	}
	return launch.Join("", parts...).Trim(), lines
}

func firstWord(t launch.Text) (word, rest launch.Text) {
	end := strings.IndexAny(t.Value, " \t")
	if end < 0 {
		return t, launch.Text{}
	}
	return t.Slice(0, end), t.From(end).Trim()
}

// list reads the form ["a", "b"], and reports whether the instruction has it.
func (in instruction) list() ([]launch.Text, bool) {
	var values []string
	if !strings.HasPrefix(in.rest.Value, "[") || json.Unmarshal([]byte(in.rest.Value), &values) != nil {
		return nil, false
	}
	var items []launch.Text
	for i, at := range jsonString.FindAllStringIndex(in.rest.Value, len(values)) {
		item := in.rest.Slice(at[0]+1, at[1]-1)
		if item.Value != values[i] {
			item = item.Replace(jsonEscape, unescaped)
		}
		items = append(items, item)
	}
	return items, true
}

var (
	jsonString = regexp.MustCompile(`"([^"\\]|\\.)*"`)
	jsonEscape = regexp.MustCompile(`(\\u[[:xdigit:]]{4})+|\\.`)
)

func unescaped(escape launch.Text) launch.Text {
	var value string
	_ = json.Unmarshal([]byte(`"`+escape.Value+`"`), &value) // The whole list has parsed.
	return launch.Plain(value)
}

// command returns the words of CMD or ENTRYPOINT, in either form.
func (in instruction) command() []launch.Text {
	if items, isList := in.list(); isList {
		return items
	}
	return []launch.Text{launch.Plain("/bin/sh"), launch.Plain("-c"), in.rest}
}

// script returns what RUN gives a shell.
func (in instruction) script() launch.Text {
	if items, isList := in.list(); isList {
		return launch.Join(" ", items...)
	}
	if len(in.heredocs) == 1 && strings.HasPrefix(in.rest.Value, "<<") && len(in.rest.Fields()) == 1 {
		return in.heredocs[0].content()
	}
	bodies := lists.Map(in.heredocs, func(h heredoc) launch.Text { return h.body })
	return launch.Join("\n", append([]launch.Text{in.rest}, bodies...)...)
}

// words cuts a text at white space outside quotes, and expands variables outside single ones.
// With whole, it makes one word.
func words(t launch.Text, escape byte, lookup tree.Lookup, whole bool) (all []launch.Text) {
	var parts []launch.Text
	var quote byte
	start := 0
	replace := func(at, length int, with launch.Text) {
		parts, start = append(parts, t.Slice(start, at), with), at+length
	}
	for i := 0; i < len(t.Value); i = max(i+1, start) {
		switch c := t.Value[i]; {
		case quote == 0 && (c == '\'' || c == '"'), quote != 0 && c == quote:
			replace(i, 1, launch.Text{})
			quote ^= c
		case quote == '\'':
		case c == escape && i+1 < len(t.Value) && (quote == 0 || strings.IndexByte(`"$`+string(escape), t.Value[i+1]) >= 0):
			replace(i, 2, t.Slice(i+1, i+2))
		case c == '$':
			value, length := tree.Expand(t.From(i), lookup)
			replace(i, length, value)
		case quote == 0 && !whole && (c == ' ' || c == '\t'):
			if start < i || len(parts) > 0 {
				all = append(all, launch.Join("", append(parts, t.Slice(start, i))...))
			}
			parts, start = nil, i+1
		}
	}
	return append(all, launch.Join("", append(parts, t.From(start))...))
}
