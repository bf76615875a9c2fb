package engine

import (
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/engine/python"
	"github.com/imagebump/imagebump/internal/lists"
)

// A Grammar is what a version does to the words before argparse sees them.
type Grammar struct {
	// IsUnfamiliar means that the source does something else too, so that only the flags' names are certain.
	IsUnfamiliar bool `json:",omitempty"`

	Underscores    bool   `json:",omitempty"` // In a long flag's name they are read as dashes.
	KeysKeepThem   bool   `json:",omitempty"` // But not after its first dot.
	Dotted         string `json:",omitempty"` // How a flag begins that may have keys after dots: "--", "-", or "" for none.
	DottedIsJSON   bool   `json:",omitempty"` // Such a key's value is JSON where it can be.
	SizesInJSON    bool   `json:",omitempty"`
	Optimization   string `json:",omitempty"` // What -O3 sets: a flag, or a key of -O.
	DottedO        string `json:",omitempty"` // What -O stands for in -O.key, unless the key is read as a level.
	ModelOption    Taking `json:",omitempty"` // --model, after `vllm serve`.
	NameNeedsModel bool   `json:",omitempty"` // --served-model-name is refused unless the model comes first.

	// ServeModel and ModuleModel say whether the model may stand alone: after `serve`, and after the server's module.
	ServeModel, ModuleModel Taking `json:",omitempty"`
	ServeOptions            bool   `json:",omitempty"` // `sglang serve` takes --model-type out.

	Config ConfigRules `json:",omitzero"`
}

// A Taking is how a version takes something.
type Taking string

// The takings.
const (
	NotTaken Taking = ""
	Allowed  Taking = "allowed"
	Needed   Taking = "needed"
	Refused  Taking = "refused"
	Moved    Taking = "moved" // To the front, as a word by itself.
)

// ConfigRules say how the file of --config becomes words.
type ConfigRules struct {
	IsRead       bool `json:",omitempty"`
	SpreadsLists bool `json:",omitempty"`
	WritesJSON   bool `json:",omitempty"` // Of a mapping. Otherwise it is spelt as Python prints it.
	AfterFirst   bool `json:",omitempty"` // They go after the first word, even if that is a flag.
	HasModel     bool `json:",omitempty"` // The file may name the model of `vllm serve`.
	OnlyPlain    bool `json:",omitempty"` // A key is refused whose flag has an action of its own.
	SpellsTruth  bool `json:",omitempty"` // true and false are values, unless the key's flag is a switch.
	MayBeEmpty   bool `json:",omitempty"`
}

var vllmParserFiles = []string{"vllm/utils.py", "vllm/utils/__init__.py", "vllm/utils/argparse_utils.py"}

// familiarWords are the words with a dash in front that the rewriting of any known version has.
var familiarWords = strings.Fields(`- -- --config --model --model= --help --help= --optimization-level -O -cc
	-O.level -O.mode -O.level={level} -O.mode={mode} ^--model(=.+|$) ^--config(=.+|$) ^--served[-_]model[-_]name(=.+|$)`)

// readVLLMGrammar reads FlexibleArgumentParser.
func readVLLMGrammar(parser python.Module, isUsed bool) Grammar {
	rewriting, inserting, loading := parser.Bodies("parse_args"), parser.Bodies("_pull_args_from_config"), parser.Bodies("load_config_file", "_load_config_file")
	if len(rewriting) == 0 && (isUsed || len(parser.Statements) == 0) { // It has moved, and may do all that it ever did.
		return Grammar{IsUnfamiliar: isUsed, Underscores: true, KeysKeepThem: true, Dotted: "-", DottedIsJSON: true}
	}
	words := rewriting.Strings()
	g := Grammar{
		Underscores:    slices.Contains(words, "_"),
		KeysKeepThem:   rewriting.Says(`(?<=--)[^\.]*`),
		DottedIsJSON:   rewriting.Says("json.loads("),
		NameNeedsModel: rewriting.Says("--served"),
		Config: ConfigRules{
			IsRead: len(inserting) > 0, SpreadsLists: loading.Says("isinstance(value,list)"), WritesJSON: loading.Says("json.dumps(value)"),
			AfterFirst: !inserting.Says(`args[0].startswith("-")`), HasModel: inserting.Has("model_in_config"),
		},
	}
	g.IsUnfamiliar = slices.ContainsFunc(words, func(word string) bool {
		return strings.HasPrefix(strings.TrimPrefix(word, "^"), "-") && !strings.Contains(word, " ") && !strings.HasSuffix(word, ".") && !slices.Contains(familiarWords, word)
	})
	g.Optimization, _ = lists.Find([]string{"--optimization-level", "-O.mode", "-O.level"}, func(word string) bool { return slices.Contains(words, word) })
	switch {
	case slices.Contains(words, "-cc"):
		g.DottedO = "-cc"
	case rewriting.Says(`arg[2]!="."`):
		g.DottedO = "-O"
	}
	switch {
	case rewriting.Says(`processed_arg.startswith("-")and"."`):
		g.Dotted = "-"
	case rewriting.Has("create_nested_dict"):
		g.Dotted = "--"
	}
	switch {
	case rewriting.Has("model_idx"):
		g.ModelOption = Moved
	case rewriting.Has("model_in_cli_args"):
		g.ModelOption = Refused
	}
	return g
}

const sglangConfig = sglangRoot + "server_args_config_parser.py"

// readSGLangGrammar reads the command `sglang serve`, and the class that merges a config file.
func readSGLangGrammar(server, command, config python.Module) Grammar {
	g := Grammar{ServeOptions: python.Body(command.Statements).Says(`"--model-type"`)}
	if python.Body(command.Statements).Says("positional") {
		g.ServeModel = Moved
	}
	// Every known version hands the words to argparse as they are.
	g.IsUnfamiliar = server.Bodies("prepare_server_args").Has("parse_known_args") || python.Body(server.Statements).Has("allow_abbrev")
	merging := python.Body(config.Statements)
	g.Config = ConfigRules{
		IsRead: len(merging) > 0, SpreadsLists: true, MayBeEmpty: true, WritesJSON: merging.Says("json.dumps(value)"),
		OnlyPlain: merging.Has("unsupported_actions"), SpellsTruth: merging.Has("store_true_actions"),
	}
	return g
}
