package engine

import (
	"maps"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/bumper/internal/python"
	"github.com/imagebump/imagebump/internal/base/lists"
)

var vllmFlags = factReader[Accepts]{
	paths: []string{"vllm/engine/arg_utils.py", "vllm/config.py", "vllm/config", "vllm/entrypoints", "vllm/scripts.py"},
	wants: func(path string) bool {
		return isPython(path) && !strings.HasPrefix(path, "vllm/entrypoints/") || path == "vllm/entrypoints/cli/serve.py" || strings.HasSuffix(path, "/cli_args.py")
	},
	read: readFlags(readVLLM),
}

func readVLLM(r *reader, files map[string][]byte) {
	r.Underscores = true
	for path := range files {
		if name := path[strings.LastIndex(path, "/")+1:]; name == "arg_utils.py" || name == "cli_args.py" {
			r.Parts = lists.Add(r.Parts, name)
		}
	}
	r.Home = "vllm/engine/arg_utils.py"
	r.Missing = lists.Where([]string{"arg_utils.py", "cli_args.py"}, func(part string) bool { return !slices.Contains(r.Parts, part) })
	classes, changed := map[string]string{}, map[string]bool{} // x_kwargs = get_kwargs(Class); x_kwargs["field"]["type"] = …
	for _, s := range r.Statements {
		switch t := s.Tokens; {
		case t.Starts("", "=", "get_kwargs", "(", ""):
			classes[t[0].Text] = t[4].Text
		case t.Starts("", "[") && len(t) > 2 && classes[t[0].Text] != "":
			changed[t[2].Text] = true
		}
	}

	var negatable []Flag
	r.addArguments(func(flag *Flag, call python.Call) {
		for _, spread := range call.Spread {
			name := strings.Join(spread.Strings(), "")
			fields, _ := r.Fields(classes[spread.First()])
			field, found := lists.Find(fields, func(f python.Field) bool { return f.Name == name })
			r.refine(flag, field)
			if changed[name] {
				flag.Choices = nil
			}
			if flag.Switch || !found { // In doubt it has a --no- form, so that none is called removed.
				negatable = append(negatable, *flag)
			}
		}
	})
	for _, flag := range negatable {
		r.addNegated(flag)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Classes)) {
		if !strings.HasSuffix(name, "FrontendArgs") {
			continue
		}
		r.Parts = lists.Add(r.Parts, "FrontendArgs")
		for _, field := range r.Classes[name].Fields {
			flag := Flag{Names: []string{dashed(field.Name)}}
			r.refine(&flag, field)
			r.Flags = append(r.Flags, flag)
			if flag.Switch {
				r.addNegated(flag)
			}
		}
	}
}

// refine adds what the type of a config's field says of its flag.
func (r *reader) refine(flag *Flag, field python.Field) {
	flag.Switch, flag.Choices, flag.Keys = field.Annotation.Has("bool"), r.choicesOf(field.Annotation, 0), r.keysOf(field.Annotation)
	for _, nested := range r.configFields(field.Annotation) {
		for _, key := range r.keysOf(nested.Annotation) {
			flag.Keys = append(flag.Keys, nested.Name+"."+key)
		}
	}
}

func (r *reader) keysOf(annotation python.Tokens) []string {
	return lists.Map(r.configFields(annotation), func(f python.Field) string { return f.Name })
}

// configFields returns the fields of the config class that a type names, if all are known.
func (r *reader) configFields(annotation python.Tokens) []python.Field {
	for _, token := range annotation {
		if fields, whole := r.Fields(token.Text); whole && strings.HasSuffix(token.Text, "Config") && !annotation.Has("dict") {
			return fields
		}
	}
	return nil
}
