package engine

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
)

// A stage is one of an engine's own Dockerfile, with what it inherits.
type stage struct {
	name       string
	commands   []string // Of its RUNs.
	entrypoint string   // As it is written; empty if no stage sets one.
}

var (
	dockerComment = regexp.MustCompile(`(?m)^[ \t]*#.*\n`)
	instruction   = regexp.MustCompile(`(?im)^[ \t]*(FROM|RUN|ENTRYPOINT)[ \t]+(?:--\S+[ \t]+)*(.*)`)
)

// finalStage returns the last stage that has one of some names, or else the last of all.
func finalStage(dockerfile []byte, names ...string) (final stage) {
	source := strings.ReplaceAll(dockerComment.ReplaceAllString(string(dockerfile), ""), "\\\n", " ")
	var stages []stage
	for _, match := range instruction.FindAllStringSubmatch(source, -1) {
		switch keyword, words := strings.ToUpper(match[1]), strings.Fields(match[2]); {
		case keyword == "FROM" && len(words) > 0:
			base, _ := lists.Find(stages, func(s stage) bool { return s.name == words[0] })
			stages = append(stages, stage{name: words[len(words)-1], commands: slices.Clone(base.commands), entrypoint: base.entrypoint})
		case len(stages) == 0:
		case keyword == "RUN":
			stages[len(stages)-1].commands = append(stages[len(stages)-1].commands, match[2])
		default:
			stages[len(stages)-1].entrypoint = strings.TrimSpace(match[2])
		}
	}
	for _, s := range stages {
		if slices.Contains(names, s.name) || !slices.Contains(names, final.name) {
			final = s
		}
	}
	return final
}

// entryOf returns [SomeServer] for an entry point that we do not know.
func entryOf(s stage) Entry {
	var words []string
	_ = json.Unmarshal([]byte(s.entrypoint), &words) // The engines write it as a list.
	switch spelt := strings.Join(words, " "); {
	case s.entrypoint == "":
		return NoServer
	case spelt == "vllm serve" || spelt == "sglang serve":
		return Serve
	case strings.HasSuffix(spelt, " -m vllm.entrypoints.openai.api_server") || strings.HasSuffix(spelt, " -m sglang.launch_server"):
		return Module
	}
	return SomeServer
}
