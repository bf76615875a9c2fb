package engine

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/engine/python"
)

const vllmCommand, vllmChat = "vllm/entrypoints/cli/serve.py", "vllm/entrypoints/chat_utils.py"

var vllmFlags = factReader[Accepts]{
	paths: append([]string{"vllm/engine/arg_utils.py", "vllm/config.py", "vllm/config", "vllm/entrypoints"}, vllmParserFiles...),
	wants: func(path string) bool {
		return isPython(path) && !strings.HasPrefix(path, "vllm/entrypoints/") || path == vllmCommand || path == vllmChat || strings.HasSuffix(path, "/cli_args.py")
	},
	read: readFlags(readVLLM),
}

func readVLLM(r *reader, files map[string][]byte) error {
	r.Home, r.size = "vllm/engine/arg_utils.py", Size
	for _, part := range []string{"arg_utils.py", "cli_args.py"} {
		if slices.ContainsFunc(slices.Collect(maps.Keys(files)), func(path string) bool { return strings.HasSuffix(path, "/"+part) }) {
			r.Parts = append(r.Parts, part)
		} else {
			r.Missing = append(r.Missing, part)
		}
	}
	parser, parserErr := parseOnly(files, vllmParserFiles...)
	chat, chatErr := parseOnly(files, vllmChat)
	command, _ := parseOnly(files, vllmCommand) // It has been parsed with the rest.
	if format := "ChatTemplateContentFormatOption"; chat.Constants[format] != nil {
		r.Constants[format] = chat.Constants[format]
	}

	configs := newConfigReader(r)
	r.Grammar = readVLLMGrammar(parser, python.Body(r.Statements).Has("FlexibleArgumentParser"))
	r.Grammar.SizesInJSON = configs.making.Has("_expand_json_human_readable_numbers")
	r.addArguments(configs.flagOf)
	configs.addFrontend()
	r.noteServeOnly(command)
	r.noteNeeds()
	parallel := r.Classes["ParallelConfig"]
	r.ChoosesRay = parallel == nil || !parallel.Body.Says("larger than the number of")
	return cmp.Or(parserErr, chatErr)
}

// noteServeOnly marks what `vllm serve` adds to the server's own parser, and reads where the model may stand alone.
func (r *reader) noteServeOnly(command python.Module) {
	modelIn := func(body python.Body) Taking {
		switch {
		case body.Says(`add_argument("model_tag",type=str,nargs="?"`):
			return Allowed
		case body.Says(`add_argument("model_tag"`):
			return Needed
		}
		return NotTaken
	}
	r.Grammar.ModuleModel = modelIn(r.Bodies("make_arg_parser"))
	// Early versions have the command in a file that we do not read.
	r.Grammar.ServeModel = cmp.Or(modelIn(command.Statements), r.Grammar.ModuleModel, Allowed)
	if len(command.Statements) == 0 && r.Grammar.Config.IsRead {
		r.Flags = append(r.Flags, Flag{Names: []string{"--config"}, OnlyServe: true})
	}
	for i, flag := range r.Flags {
		r.Flags[i].OnlyServe = flag.OnlyServe || python.Body(command.Statements).Says(`add_argument("`+flag.Names[0]+`"`)
	}
}

var needsAnother = regexp.MustCompile(`^if[ (](?:args|self)\.(\w+) and not (?:args|self)\.(\w+)\)?:$`)

// noteNeeds reads `if args.a and not args.b: raise` where the server checks its arguments.
func (r *reader) noteNeeds() {
	r.Needs = map[string]string{}
	checks := r.Bodies("validate_parsed_serve_args")
	for i, s := range checks {
		if fields := needsAnother.FindStringSubmatch(s.Tokens.String()); fields != nil && i+1 < len(checks) && checks[i+1].Tokens.Starts("raise") {
			r.Needs[dashed(fields[1])] = dashed(fields[2])
		}
	}
	r.AtLeast = map[string]string{}
	messages := strings.Join(python.Body(r.Statements).Strings(), "")
	for _, check := range laterChecks {
		if strings.Contains(messages, check.message) && check.isBound {
			r.AtLeast[check.setting] = check.other
		} else if strings.Contains(messages, check.message) {
			r.Needs[check.setting] = check.other
		}
	}
}

// laterChecks are those of the config classes that real launches meet, and that need no model.
// A version makes one if its source has the message.
var laterChecks = []struct {
	message, setting, other string
	isBound                 bool
}{
	{message: "enable_expert_parallel must be True to use EPLB", setting: "--enable-eplb", other: "--enable-expert-parallel"},
	{message: "data_parallel_size_local must be set to use data_parallel_hybrid_lb", setting: "--data-parallel-hybrid-lb", other: "--data-parallel-size"},
	{message: "when kv_connector is set", setting: "--kv-transfer-config.kv_connector", other: "--kv-transfer-config.kv_role"},
	{message: "num_speculative_tokens must be provided with", setting: "--speculative-config.method ngram", other: "--speculative-config.num_speculative_tokens"},
	{message: "must be >= max_loras", setting: "--max-cpu-loras", other: "--max-loras", isBound: true},
	{message: "must be greater than or equal to max_num_seqs", setting: "--max-num-batched-tokens", other: "--max-num-seqs", isBound: true},
}
