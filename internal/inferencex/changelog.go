package inferencex

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/imagebump/imagebump/internal/yaml"
)

// An Entry asks for a sweep of some recipes.
type Entry struct {
	Keys         []string
	Scenarios    []string // Empty for all.
	Descriptions []string
	Link         string
}

// A Changelog is a changelog that has proved to take a further entry.
type Changelog struct {
	Path string
	Data []byte

	indent, lineEnd string
}

const byteOrderMark = "\ufeff"

var firstItem = regexp.MustCompile(`(?m)^(?:` + byteOrderMark + `)?( *)-(?:[ \t]|\r?$)`)

// OpenChangelog checks that data is a list to which an entry can be appended.
func OpenChangelog(path string, data []byte) (*Changelog, error) {
	old, err := yaml.Parse(path, data)
	if err != nil {
		return nil, err
	}
	log := &Changelog{Path: path, Data: data, lineEnd: "\n"}
	if m := firstItem.FindSubmatch(data); m != nil {
		log.indent = string(m[1])
	}
	if bytes.Count(data, []byte("\r\n"))*2 > bytes.Count(data, []byte("\n")) {
		log.lineEnd = "\r\n"
	}
	// Only the last entry can be disturbed, so the trial needs no more.
	tail, trialEntry := data, Entry{Keys: []string{"a"}, Descriptions: []string{"b"}, Link: "c"}
	if entries := items(old); len(entries) > 0 && len(old.Documents) == 1 && !bytes.Contains(data, []byte(" *")) {
		if at := bytes.LastIndex(data, []byte("\n"+log.indent+"- ")); at >= 0 {
			tail = data[at+1:]
		}
	}
	old, err = yaml.Parse(path, tail)
	if err != nil {
		return nil, err
	}
	trial, err := yaml.Parse(path, log.Append(tail, trialEntry))
	if err != nil || len(items(trial)) != len(items(old))+1 || len(trial.Documents) > max(len(old.Documents), 1) {
		return nil, old.Errorf(0, "an entry cannot be appended; the file must be empty or end in a list of \"- config-keys:\" entries")
	}
	return log, nil
}

func items(file *yaml.File) []*yaml.Node {
	var all []*yaml.Node
	for _, document := range file.Documents {
		all = append(all, document.Items...)
	}
	return all
}

// LacksNewline reports whether appending has to end the last line first.
func (l *Changelog) LacksNewline() bool { return unended(l.Data) }

func unended(data []byte) bool {
	data = bytes.TrimPrefix(data, []byte(byteOrderMark))
	return len(data) > 0 && !bytes.HasSuffix(data, []byte("\n"))
}

var endsInEmptyLine = regexp.MustCompile(`(^(` + byteOrderMark + `)?|(^|\n)\r?\n)$`)

// Append returns old, followed by each entry after one empty line.
func (l *Changelog) Append(old []byte, entries ...Entry) []byte {
	out := slices.Clone(old)
	if unended(out) {
		out = append(out, l.lineEnd...)
	}
	for _, entry := range entries {
		if !endsInEmptyLine.Match(out[max(len(out)-8, 0):]) {
			out = append(out, l.lineEnd...)
		}
		for _, line := range entry.Lines() {
			out = append(out, l.indent+line+l.lineEnd...)
		}
	}
	return out
}

// Lines spells the entry as YAML.
func (e Entry) Lines() []string {
	lines := []string{"- config-keys:"}
	for _, key := range e.Keys {
		lines = append(lines, "    - "+scalar(key))
	}
	if len(e.Scenarios) > 0 {
		lines = append(lines, "  scenario-type:")
	}
	for _, scenario := range e.Scenarios {
		lines = append(lines, "    - "+scalar(scenario))
	}
	lines = append(lines, "  description:")
	for _, description := range e.Descriptions {
		lines = append(lines, "    - "+strconv.Quote(description))
	}
	return append(lines, "  pr-link: "+e.Link)
}

var (
	plainWord = regexp.MustCompile(`^[A-Za-z][\w.+/-]*$`)
	notText   = []string{"true", "false", "null", "yes", "no", "on", "off", "y", "n"}
)

// scalar quotes whatever some YAML loader would not read back as that text.
// Go's escapes are all YAML's too.
func scalar(s string) string {
	if plainWord.MatchString(s) && !slices.Contains(notText, strings.ToLower(s)) {
		return s
	}
	return strconv.Quote(s)
}
