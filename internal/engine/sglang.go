package engine

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/engine/python"
	"github.com/imagebump/imagebump/internal/lists"
)

const sglangRoot, sglangCommand = "python/sglang/srt/", "python/sglang/cli/serve.py"

var sglangFlags = factReader[Accepts]{
	paths: []string{sglangRoot + "server_args.py", sglangRoot + "arg_groups", sglangCommand, sglangConfig},
	wants: func(path string) bool { return isPython(path) && !strings.Contains(path, "/model_overrides/") },
	read:  readFlags(readSGLang),
}

func readSGLang(r *reader, files map[string][]byte) error {
	r.Home, r.size = sglangRoot+"server_args.py", SISize
	if files[r.Home] != nil {
		r.Parts = append(r.Parts, "server_args.py")
	}
	command, commandErr := parseOnly(files, sglangCommand)
	config, configErr := parseOnly(files, sglangConfig)
	r.Grammar = readSGLangGrammar(r.Module, command, config)
	for _, name := range slices.Sorted(maps.Keys(r.Classes)) {
		for _, field := range r.Classes[name].Fields {
			r.addAnnotated(field)
		}
	}
	r.addArguments(func(call python.Call) Flag { return unreadIf(len(call.Spread) > 0) })
	return cmp.Or(commandErr, configErr)
}

// unreadIf starts a flag of which we may know nothing but the name.
func unreadIf(isUnread bool) Flag {
	if !isUnread {
		return Flag{}
	}
	return Flag{Count: AnyNumber, Value: Value{Type: Unread}}
}

// addAnnotated reads a field `name: A[type, "help"]` or `name: A[type, Arg(…)]`.
func (r *reader) addAnnotated(field python.Field) {
	if !field.Annotation.Starts("A", "[") && !field.Annotation.Starts("Annotated", "[") {
		return
	}
	parts := field.Annotation[1:].Within().Split(",")
	described := lists.Where(parts[min(1, len(parts)):], func(part python.Tokens) bool { return !part.Starts("NS", "(") })
	if len(described) == 0 {
		return
	}
	var arg python.Call
	if spec, found := lists.Find(described, func(part python.Tokens) bool { return part.Starts("Arg", "(") }); found {
		arg = spec[1:].Arguments()
	}
	if arg.Keywords["no_cli"].Has("True") {
		return
	}

	flag := r.withKeywords(r.inferred(parts[0], arg), arg.Keywords)
	if flag.Default = r.valueOf(field.Default, 0); field.Path != r.Home {
		flag.Path = field.Path
	}
	name, _ := arg.Keywords["cli_name"].Text()
	flag.Names = append([]string{cmp.Or(name, dashed(field.Name))}, arg.Keywords["aliases"].Strings()...)
	if name != "" {
		flag.Field = field.Name
	}
	flag.IsRequired = flag.IsRequired || field.Name == "model_path" && len(field.Default) == 0
	if extra := arg.Keywords["action_kwargs"]; len(extra) > 0 {
		flag = r.withActionKeywords(flag, field, arg)
	}
	r.add(flag)
}

// inferred is the flag that a field's type alone makes.
func (r *reader) inferred(annotation python.Tokens, arg python.Call) Flag {
	all := r.hintsOf(annotation, 0).withoutNone()
	list, isList := all.find("list")
	switch {
	case arg.Keywords["action"] != nil || len(all) != 1:
		return Flag{}
	case all.has("bool"):
		return Flag{Count: None}
	case isList && arg.Keywords["type_parser"] == nil:
		return Flag{Count: AtLeastOne, Value: Value{Type: r.scalarOf(r.hintsOf(list.arguments, 0)).Type}}
	}
	return Flag{Value: r.scalarOf(all)}
}

// withActionKeywords applies those that an Arg hands to its action.
func (r *reader) withActionKeywords(flag Flag, field python.Field, arg python.Call) Flag {
	for _, entry := range arg.Keywords["action_kwargs"].Entries() {
		switch entry.Key {
		case "new_flag":
			flag.Successor, _ = entry.Value.Text()
			flag.IsAlias = arg.Keywords["action"].Has("DeprecatedAliasStoreAction") && dashed(field.Name) == flag.Successor
		case "nargs":
			flag.Count = countOf(entry.Value)
		case "type":
			flag.Type = r.typeOf(entry.Value)
		}
	}
	return flag
}
