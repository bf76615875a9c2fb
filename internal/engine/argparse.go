package engine

import (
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
	grown         map[string][]string // What is added to lists of choices after their definition.
	configForbids bool                // vLLM's @config makes an unknown key an error.
}

var flagsFact = fact[Accepts]{
	format:  "flags-7",
	readers: map[string]factReader[Accepts]{"sglang": sglangFlags, "vllm": vllmFlags},
	prepare: (*Accepts).index,
}

// readFlags lets an engine's own rules find the flags in its files.
func readFlags(rules func(*reader, map[string][]byte)) func(map[string][]byte) (Accepts, error) {
	return func(files map[string][]byte) (Accepts, error) {
		// That one has the parsers of other commands.
		module, err := parse(files, sglangCommand)
		if err != nil {
			return Accepts{}, err
		}
		r := reader{Module: module}
		r.noteGrownLists()
		rules(&r, files)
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

// addArguments reads every add_argument call whose names are written out. refine
// may add what only one engine knows.
func (r *reader) addArguments(refine func(*Flag, python.Call)) {
	for i, s := range r.Statements {
		if s.Tokens.Starts("for") {
			r.addLooped(i)
		}
		for call := range s.Tokens.CallsOf("add_argument") {
			flag := r.flagOf(call)
			for _, argument := range call.Positional {
				if name, ok := argument.Text(); ok && strings.HasPrefix(name, "-") {
					flag.Names = append(flag.Names, name)
				}
			}
			if len(flag.Names) > 0 {
				refine(&flag, call)
				r.add(flag, call)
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
			r.Flags = append(r.Flags, Flag{Names: []string{name}})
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

// flagOf reads the keywords that add_argument and SGLang's Arg share.
func (r *reader) flagOf(call python.Call) Flag {
	action := call.Keywords["action"]
	actionName, _ := action.Text()
	if len(action) > 0 && actionName == "" {
		actionName = action[len(action)-1].Text
	}
	flag := Flag{
		Switch:     strings.HasPrefix(actionName, "store_") || strings.Contains(actionName, "StoreTrue") || strings.Contains(actionName, "StoreConst") || actionName == "BooleanOptionalAction",
		Deprecated: strings.HasPrefix(actionName, "Deprecated") || call.Keywords["deprecated"].Has("True"),
	}
	parser := slices.Concat(call.Keywords["type"], call.Keywords["type_parser"])
	if len(parser) == 0 || len(parser) == 1 && (parser.Has("str") || parser.Has("int")) { // Any other may turn a value into a choice.
		flag.Choices = r.literals(call.Keywords["choices"], 0)
	}
	if flag.Default = r.valueOf(call.Keywords["default"], 0); actionName == "store_true" && call.Keywords["default"] == nil {
		flag.Default = "False"
	}
	flag.TakesPairs = parser.Has("nullable_kvs")
	flag.Successor = strings.Join(call.Keywords["new_flag"].Strings(), "")
	flag.IsAlias = flag.Successor != "" && strings.Contains(actionName, "Alias")
	if field, stated := call.Keywords["dest"].Text(); stated { // A flag with a field of its own may do more than its successor.
		storesItsValue := flag.IsAlias || strings.Contains(actionName, "StoreTrue")
		flag.IsAlias = storesItsValue && dashed(field) == flag.Successor
	}
	if class := r.Classes[actionName]; flag.Deprecated && class != nil {
		has := func(name string) bool {
			return slices.ContainsFunc(class.Body, func(s python.Statement) bool { return s.Tokens.Has(name) })
		}
		flag.Raises = (has("raise") || has("error")) && (!has("error_message") || call.Keywords["error_message"] != nil)
	}
	return flag
}

// add enters a flag that a call describes.
func (r *reader) add(flag Flag, call python.Call) {
	r.Flags = append(r.Flags, flag)
	if call.Keywords["action"].Has("BooleanOptionalAction") {
		r.addNegated(flag)
	}
}

// addNegated enters the --no- form, which is a flag of its own.
func (r *reader) addNegated(flag Flag) {
	negated := Flag{Switch: true, Deprecated: flag.Deprecated}
	for _, name := range flag.Names {
		if rest, long := strings.CutPrefix(name, "--"); long {
			negated.Names = append(negated.Names, "--no-"+rest)
		}
	}
	r.Flags = append(r.Flags, negated)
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

// choicesOf returns the values of a type, or nil unless it is made of Literals.
func (r *reader) choicesOf(annotation python.Tokens, depth int) (values []string) {
	for _, member := range annotation.Split("|") {
		var more []string
		switch {
		case depth > maxDepth:
		case member.Starts("None"):
			continue
		case member.Starts("Literal", "["):
			more = r.literalsOf(member[1:].Within(), depth)
		case member.Starts("Optional", "["):
			more = r.choicesOf(member[1:].Within(), depth+1)
		case len(member) == 1:
			more = r.choicesOf(r.Constants[member[0].Text], depth+1)
		}
		if more == nil {
			return nil
		}
		values = lists.Add(values, more...)
	}
	return values
}

// literalsOf reads the inside of a Literal, which may name further ones.
func (r *reader) literalsOf(t python.Tokens, depth int) (values []string) {
	for _, item := range t.Split(",") {
		more := items(item)
		if more == nil {
			more = r.choicesOf(item, depth+1)
		}
		if more == nil {
			return nil
		}
		values = append(values, more...)
	}
	return values
}

func dashed(field string) string { return "--" + strings.ReplaceAll(field, "_", "-") }
