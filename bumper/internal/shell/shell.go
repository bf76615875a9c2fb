// Package shell finds what a script passes to an engine. It parses, and never runs.
package shell

import (
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/imagebump/imagebump/internal/base/lists"
)

// A Script is what one says.
type Script struct {
	Flags     []Flag
	Variables []Word   // The names that it sets.
	Runs      []string // The paths of further scripts, as far as they are spelt out.
}

// A Flag is one that an engine's command gets.
type Flag struct {
	Word    // Its name.
	Engine  string
	Command int // The same for the flags of one command.
	Values  []string
}

// A Word is one after expansion. What cannot be known is [Unknown] in its text.
type Word struct {
	Text   string
	Offset int // Where it begins in the source.

	alternatives []string // What a lone variable may be.
}

// Unknown stands for an expansion.
const Unknown = "\x00"

// launchers are the words that begin an engine's command.
var launchers = []struct {
	engine string
	words  []string
}{
	{"sglang", []string{"sglang.launch_server"}},
	{"sglang", []string{"sglang", "serve"}},
	{"sglang", []string{"dynamo.sglang"}},
	{"vllm", []string{"vllm", "serve"}},
	{"vllm", []string{"vllm.entrypoints.openai.api_server"}},
	{"vllm", []string{"dynamo.vllm"}},
}

// maxNesting keeps the parser, which recurses, within its stack.
const maxSize, maxNesting = 2 << 20, 20_000

const mostWords, mostFlags = 200_000, 10_000

// Read parses a script. It takes every branch, since any may run.
func Read(source string) (script Script, err error) {
	if len(source) > maxSize || strings.Count(source, "(")+strings.Count(source, "{") > maxNesting || len(strings.Fields(source)) > mostWords {
		return script, errors.New("the script is too large")
	}

	file, err := syntax.NewParser(syntax.Variant(syntax.LangBash)).Parse(strings.NewReader(source), "")
	if err != nil {
		return script, err
	}
	e := expander{source: source, values: map[string][]*syntax.Assign{}, allowance: 200_000}
	var calls []*syntax.CallExpr
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Assign:
			if node.Name != nil && !node.Naked {
				e.values[node.Name.Value] = append(e.values[node.Name.Value], node)
				script.Variables = append(script.Variables, Word{Text: node.Name.Value, Offset: int(node.Name.Pos().Offset())})
			}
		case *syntax.CallExpr:
			calls = append(calls, node)
		}
		return true
	})
	seen := map[int]bool{} // The offsets of flags, since one array can serve several commands.
	for i, call := range calls {
		if len(call.Args) == 0 || slices.Contains([]string{"echo", "printf", "pgrep", "pkill", "grep"}, call.Args[0].Lit()) {
			continue
		}
		words := e.words(call.Args)
		script.Runs = append(script.Runs, scriptsRun(words)...)
		for _, flag := range Flags(words, "") {
			flag.Command = i
			if !seen[flag.Offset] {
				seen[flag.Offset], script.Flags = true, append(script.Flags, flag)
			}
		}
		if len(script.Flags) > mostFlags {
			return Script{}, errors.New("it has more than the limit of 10,000 flags")
		}
	}
	return script, nil
}

var flagName = regexp.MustCompile(`^--?[A-Za-z][\w.-]*`)

// Flags returns those of a command line, from the engine's command on. If all of
// it goes to an engine, as a container's arguments can, engine names that.
func Flags(words []Word, engine string) (flags []Flag) {
	for i, word := range words {
		for _, l := range launchers {
			if len(words)-i >= len(l.words) && slices.EqualFunc(words[i:i+len(l.words)], l.words, func(w Word, text string) bool { return path.Base(w.Text) == text }) {
				engine = l.engine
			}
		}
		if engine == "" && startsVLLM(words[:i], word) {
			engine = "vllm"
		}
		name := flagName.FindString(word.Text)
		value, hasValue := strings.CutPrefix(word.Text[len(name):], "=")
		switch {
		case slices.Contains([]string{"&", "&&", "||", "|", ";", ">"}, word.Text): // Within a string that is run.
			engine = ""
		case engine == "" || name == "" || value != "" && !hasValue:
		case hasValue:
			flags = append(flags, Flag{Word: Word{Text: name, Offset: word.Offset}, Engine: engine, Values: []string{value}})
		default:
			flag := Flag{Word: Word{Text: name, Offset: word.Offset}, Engine: engine}
			if i+1 < len(words) && !flagName.MatchString(words[i+1].Text) {
				flag.Values = append([]string{words[i+1].Text}, words[i+1].alternatives...)
			}
			flags = append(flags, flag)
		}
	}
	return flags
}

func scriptsRun(words []Word) (paths []string) {
	for _, word := range lists.First(words, 3) {
		if extension := path.Ext(word.Text); extension == ".sh" || extension == ".py" {
			paths = append(paths, strings.TrimPrefix(word.Text[strings.LastIndex(word.Text, Unknown)+1:], "/"))
		}
	}
	return paths
}

// startsVLLM recognises the image in a docker run, whose entry point is the server.
func startsVLLM(before []Word, word Word) bool {
	const mostOptions = 1000 // Or a line of many images would take quadratic time.
	has := func(start string) bool {
		return slices.ContainsFunc(lists.First(before, mostOptions), func(w Word) bool { return strings.HasPrefix(w.Text, start) })
	}
	return strings.Contains(word.Text, "vllm/vllm-openai") && (has("docker") || has("podman")) && has("run") && !has("--entrypoint")
}
