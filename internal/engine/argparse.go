package engine

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/imagebump/imagebump/internal/engine/python"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/text"
)

// A reader gathers the flags of one version from its files.
type reader struct {
	python.Module
	Accepts
	size  Type                // What this engine's human_readable_int reads.
	grown map[string][]string // What is added to lists of choices after their definition.
}

var flagsFact = fact[Accepts]{
	format:  "flags-8",
	readers: map[string]factReader[Accepts]{"sglang": sglangFlags, "vllm": vllmFlags},
	prepare: (*Accepts).index,
}

// readFlags lets an engine's own rules find the flags in its files.
func readFlags(rules func(*reader, map[string][]byte) error) func(map[string][]byte) (Accepts, error) {
	return func(files map[string][]byte) (Accepts, error) {
		module, err := parse(files, slices.Concat(vllmParserFiles, []string{sglangCommand, sglangConfig, vllmChat})...) // These are read apart.
		if err != nil {
			return Accepts{}, err
		}
		r := reader{Module: module}
		r.noteGrownLists()
		if err := rules(&r, files); err != nil {
			return Accepts{}, err
		}
		r.noteReplacedChoices()
		if len(r.Flags) == 0 || len(r.Parts) == 0 {
			return Accepts{}, text.ErrNoFlags
		}
		return r.Accepts, nil
	}
}

func (r *reader) noteGrownLists() {
	r.grown = map[string][]string{}
	for _, s := range r.Statements {
		if t := s.Tokens; t.Starts("", "+", "=") || t.Starts("", ".", "add") || t.Starts("", ".", "append") || t.Starts("", ".", "extend") {
			r.grown[t[0].Text] = append(r.grown[t[0].Text], t.Strings()...)
		}
	}
}

// noteReplacedChoices finds `if self.x == "a":` with nothing in it but a warning that "a" is removed, and another value for x.
func (r *reader) noteReplacedChoices() {
	for i, s := range r.Statements {
		t := s.Tokens
		if !t.Starts("if", "self", ".", "") || !t[4:].Starts("=", "=") && !t[4:].Starts("in") || t.Has("and") {
			continue
		}
		block := r.Block(i)
		at := slices.IndexFunc(r.Flags, func(f Flag) bool { return f.Name() == dashed(t[3].Text) })
		if at < 0 || len(block) != 2 || !saysGone.MatchString(strings.Join(block[0].Tokens.Strings(), "")) || !block[1].Tokens.Starts("self", ".", t[3].Text, "=") {
			continue
		}
		if r.Flags[at].Replaced == nil {
			r.Flags[at].Replaced = map[string]string{}
		}
		for _, choice := range t.Strings() {
			r.Flags[at].Replaced[choice] = literal(block[1].Tokens[4:])
		}
	}
}

// addArguments reads every add_argument call whose names are written out. start
// returns the flag as far as the call's own keywords do not say.
func (r *reader) addArguments(start func(python.Call) Flag) {
	for i, s := range r.Statements {
		if s.Tokens.Starts("for") {
			r.addLooped(i)
		}
		for call := range s.Tokens.CallsOf("add_argument") {
			flag := r.withKeywords(start(call), call.Keywords)
			for _, argument := range call.Positional {
				if name, ok := argument.Text(); ok && strings.HasPrefix(name, "-") {
					flag.Names = append(flag.Names, name)
				}
			}
			if len(flag.Names) > 0 {
				r.add(flag)
			}
		}
		r.noteDelegation(s.Tokens)
	}
}

// addLooped reads a loop that adds a flag for each name in a list.
func (r *reader) addLooped(at int) {
	header := r.Statements[at].Tokens
	adds := slices.ContainsFunc(r.Block(at), func(s python.Statement) bool {
		for call := range s.Tokens.CallsOf("add_argument") {
			return len(call.Positional) > 0 && call.Positional[0][0].Kind == python.Name && header.Has(call.Positional[0].First())
		}
		return false
	})
	if !adds {
		return
	}
	names := header.Strings()
	for _, s := range r.Statements[:at] { // The list may have a name.
		if (s.Tokens.Starts("", "=") || s.Tokens.Starts("", ":")) && header.Has(s.Tokens.First()) {
			names = append(names, s.Tokens.Strings()...)
		}
	}
	for _, name := range names {
		if strings.HasPrefix(name, "--") && !strings.Contains(name, " ") {
			r.Flags = append(r.Flags, Flag{Names: []string{name}, Count: AnyNumber, Value: Value{Type: Unread}, HasAction: true})
		}
	}
}

// noteDelegation records a call that hands the parser to code that we have not read.
func (r *reader) noteDelegation(t python.Tokens) {
	for i := 1; i < len(t) && !t.Starts("def"); i++ {
		name := t[i-1].Text
		if !t[i-1:].Starts("", "(", "parser") || !strings.Contains(name, "arg") && !strings.Contains(name, "add") && !strings.Contains(name, "register") {
			continue
		}
		switch isMethod := i >= 3 && t[i-3:].Starts("", "."); {
		case isMethod && unicode.IsUpper(rune(t[i-3].Text[0])) && r.Classes[t[i-3].Text] == nil:
			r.Opaque = lists.Add(r.Opaque, t[i-3].Text+"."+name)
		case !isMethod && !r.Functions[name] && name != "add_cli_args_from_dataclass":
			r.Opaque = lists.Add(r.Opaque, name)
		}
	}
}

// withKeywords applies those that add_argument and SGLang's Arg share.
func (r *reader) withKeywords(flag Flag, keywords map[string]python.Tokens) Flag {
	if parser := slices.Concat(keywords["type"], keywords["type_parser"]); len(parser) > 0 {
		flag.Type, flag.Optional = r.typeOf(parser), parser.Has("optional_type") || parser.Has("nullable_str")
	}
	if choices, isSet := keywords["choices"]; isSet {
		flag.Choices = r.literals(choices, 0)
	}
	if flag.Type == Unread { // It may turn any value into a choice.
		flag.Choices = nil
	}
	if stated, isSet := keywords["default"]; isSet {
		flag.Default = r.valueOf(stated, 0)
	}
	if action := keywords["action"]; len(action) > 0 {
		flag = r.withAction(flag, action[len(action)-1].Text, keywords)
	}
	if count, isSet := keywords["nargs"]; isSet {
		flag.Count = countOf(count)
	}
	flag.Field, _ = keywords["dest"].Text()
	flag.IsRequired = keywords["required"].Has("True")
	flag.Deprecated = flag.Deprecated || keywords["deprecated"].Has("True")
	return flag
}

func countOf(nargs python.Tokens) Count {
	switch count := Count(literal(nargs)); {
	case nargs.Has("None") || count == "1":
		return One
	case count == None || count == AtMostOne || count == AtLeastOne:
		return count
	}
	return AnyNumber
}

// typeOf reads the function that argparse calls on a value.
func (r *reader) typeOf(function python.Tokens) Type {
	if function.Starts("optional_type", "(") || function.Starts("parse_type", "(") {
		if inner := r.typeOf(function[1:].Within()); inner != JSON || !r.Bodies("optional_type", "parse_type").Has("nullable_kvs") {
			return inner
		}
		return Pairs
	}
	if class := r.Classes[function.First()]; class != nil && (function.Has("from_cli") || function.Has("from_json")) {
		return typeOfClass(class)
	}
	known := map[string]Type{
		"str": AnyText, "nullable_str": AnyText, "int": Integer, "float": Number, "json.loads": JSON, "json_list_type": JSON, "nullable_kvs": Pairs,
		"union_dict_and_str": ObjectOrText, "human_readable_int": r.size, "human_readable_int_or_auto": SizeOrAuto, "parse_cuda_graph_config_arg": Object,
		`lambda s:s.lower().replace("-","_")`: LooseName,
	}
	if t, isKnown := known[function.String()]; isKnown {
		return t
	}
	return Unread
}

// typeOfClass says how a config class is read from a word.
func typeOfClass(class *python.Class) Type {
	switch {
	case class.Body.Has("literal_eval"):
		return Literal
	case class.Body.Says(`["0","1","2","3"]`):
		return Level
	}
	return Object
}

func (r *reader) withAction(flag Flag, action string, keywords map[string]python.Tokens) Flag {
	var body python.Body
	if class := r.Classes[action]; class != nil {
		body = class.Body
	}
	flag.HasAction = action != "store" && action != "store_true"
	switch {
	case action == "BooleanOptionalAction":
		flag.Count, flag.isNegatable = None, true
	case action == "store_true":
		flag.Count, flag.Default = None, cmp.Or(flag.Default, "False")
	case strings.HasPrefix(action, "store_") || strings.Contains(action, "StoreTrue") || strings.Contains(action, "StoreConst") || body.Says("nargs=0"):
		flag.Count = None
	case action == "LoRAParserAction" && body.Has("LoRAModulePath"):
		flag.Type = Adapters
	case action != "store" && action != "append" && body == nil:
		flag.Count, flag.Type = AnyNumber, Unread
	}
	flag.Deprecated = strings.HasPrefix(action, "Deprecated")
	flag.Successor = strings.Join(keywords["new_flag"].Strings(), "")
	flag.IsAlias = flag.Successor != "" && strings.Contains(action, "Alias")
	if field, stated := keywords["dest"].Text(); stated { // A flag with a field of its own may do more than its successor.
		storesItsValue := flag.IsAlias || strings.Contains(action, "StoreTrue")
		flag.IsAlias = storesItsValue && dashed(field) == flag.Successor
	}
	if flag.Deprecated && body != nil {
		flag.Raises = (body.Has("raise") || body.Has("error")) && (!body.Has("error_message") || keywords["error_message"] != nil)
		flag.OnlyWarns = !flag.Raises && !body.Has("setattr")
	}
	return flag
}

// add enters a flag, and its --no- form as a flag of its own.
func (r *reader) add(flag Flag) {
	r.Flags = append(r.Flags, flag)
	if !flag.isNegatable {
		return
	}
	negated := Flag{Count: None, Field: flag.FieldName(), HasAction: true, Deprecated: flag.Deprecated, OnlyServe: flag.OnlyServe}
	for _, name := range flag.Names {
		if rest, long := strings.CutPrefix(name, "--"); long {
			negated.Names = append(negated.Names, "--no-"+rest)
		}
	}
	if len(negated.Names) > 0 {
		r.Flags = append(r.Flags, negated)
	}
}

// maxDepth bounds how far names are followed, since they can name each other.
const maxDepth = 4

// literals returns the values of a list of choices, or nil unless all can be known.
func (r *reader) literals(t python.Tokens, depth int) (values []string) {
	for _, term := range t.Split("+") {
		var more []string
		switch {
		case depth > maxDepth:
		case len(term) == 1 && term[0].Kind == python.Name:
			if more = r.literals(r.Constants[term[0].Text], depth+1); more != nil {
				more = append(more, r.grown[term[0].Text]...)
			}
		case term.Starts("list", "(") || term.Starts("sorted", "("):
			more = r.literals(term[1:].Within(), depth+1)
		case term.Starts("get_args", "("):
			more = r.literalsIn(r.hintsOf(term[1:].Within(), 0), 0)
		case term[0].Kind == python.Operator && term.Has("for"):
		case term[0].Kind == python.Operator && slices.ContainsFunc(term.Within().Split(","), func(item python.Tokens) bool { return item.Starts("*") }):
			more = r.spread(term.Within(), depth)
		case term[0].Kind == python.Operator && len(term.Within()) == len(term)-2:
			more = items(term.Within())
		}
		if more == nil {
			return nil
		}
		values = lists.Add(values, more...)
	}
	return values
}

// items returns nil unless every item is a string, a number or None.
func items(t python.Tokens) (values []string) {
	for _, item := range t.Split(",") {
		if len(item) != 1 || item[0].Kind != python.String && item[0].Text != "None" && !unicode.IsDigit(rune((item[0].Text + " ")[0])) {
			return nil
		}
		values = append(values, item[0].Text)
	}
	return values
}

func dashed(field string) string { return "--" + strings.ReplaceAll(field, "_", "-") }

// spread reads a list such as [*CHOICES, "auto"].
func (r *reader) spread(t python.Tokens, depth int) (values []string) {
	for _, item := range t.Split(",") {
		more := items(item)
		if item.Starts("*") {
			more = r.literals(item[1:], depth+1)
		}
		if more == nil {
			return nil
		}
		values = append(values, more...)
	}
	return values
}
