package engine

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/engine/python"
	"github.com/imagebump/imagebump/internal/lists"
)

const sglangRoot, sglangCommand = "python/sglang/srt/", "python/sglang/cli/serve.py"

var sglangFlags = factReader[Accepts]{
	paths: []string{sglangRoot + "server_args.py", sglangRoot + "arg_groups", sglangCommand},
	wants: func(path string) bool { return isPython(path) && !strings.Contains(path, "/model_overrides/") },
	read:  readFlags(readSGLang),
}

func readSGLang(r *reader, files map[string][]byte) {
	r.Home = sglangRoot + "server_args.py"
	if files[r.Home] != nil {
		r.Parts = append(r.Parts, "server_args.py")
	}
	// `sglang serve` takes this one out before the parser sees it.
	if bytes.Contains(files[sglangCommand], []byte(`"--model-type"`)) {
		r.Flags = append(r.Flags, Flag{Names: []string{"--model-type"}})
	}
	for _, name := range slices.Sorted(maps.Keys(r.Classes)) {
		class := r.Classes[name]
		for _, field := range class.Fields {
			r.addAnnotated(field, class.Path)
		}
	}
	r.addArguments(func(*Flag, python.Call) {})
}

// addAnnotated reads a field `name: A[type, "help"]` or `name: A[type, Arg(…)]`.
func (r *reader) addAnnotated(field python.Field, path string) {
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
	flag := r.flagOf(arg)
	if flag.Default = r.valueOf(field.Default, 0); path != r.Home {
		flag.Path = path
	}
	name, _ := arg.Keywords["cli_name"].Text()
	flag.Names = append([]string{cmp.Or(name, dashed(field.Name))}, arg.Keywords["aliases"].Strings()...)
	if arg.Keywords["action"] == nil {
		flag.Switch = parts[0].Has("bool")
	}
	if arg.Keywords["choices"] == nil && arg.Keywords["type_parser"] == nil {
		flag.Choices = r.choicesOf(parts[0], 0)
	}
	if extra := arg.Keywords["action_kwargs"].Strings(); len(extra) >= 2 && extra[0] == "new_flag" {
		flag.Successor, flag.IsAlias = extra[1], arg.Keywords["action"].Has("DeprecatedAliasStoreAction") && dashed(field.Name) == extra[1]
	}
	r.add(flag, arg)
}
