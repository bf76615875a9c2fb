package engine

import (
	"maps"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/engine/python"
	"github.com/imagebump/imagebump/internal/lists"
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
	for i, s := range r.Statements {
		switch t := s.Tokens; {
		case t.Starts("def", "config", "("):
			r.configForbids = r.configForbids || slices.ContainsFunc(r.Block(i), func(s python.Statement) bool { return slices.Contains(s.Tokens.Strings(), "forbid") })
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
				flag.Choices, flag.Default, flag.OnlyJSON = nil, "", false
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

// refine adds what a config's field says of its flag.
func (r *reader) refine(flag *Flag, field python.Field) {
	flag.Switch, flag.Choices, flag.Default = isSwitch(field.Annotation), r.choicesOf(field.Annotation, 0), r.valueOf(field.Default, 0)
	flag.Path = field.Path
	if r.isDictionary(field.Annotation, 0) {
		flag.TakesPairs, flag.OnlyJSON = r.Functions["nullable_kvs"], !r.Functions["nullable_kvs"]
	}
	if config := r.configOf(field.Annotation); config != nil {
		flag.Path, flag.KeyChoices, flag.KeyDefaults = config.Path, map[string][]string{}, map[string]string{}
		r.addKeys(flag, config, "")
	}
}

func isSwitch(annotation python.Tokens) bool {
	return annotation.Has("bool") && !annotation.Has("dict")
}

// addKeys adds the fields of a config class, and those of the classes in it.
func (r *reader) addKeys(flag *Flag, config *python.Class, parent string) {
	if r.forbidsUnknownKeys(config) {
		flag.Strict = append(flag.Strict, parent)
	}
	fields, _ := r.Fields(config.Name)
	for _, field := range fields {
		key := strings.TrimPrefix(parent+"."+field.Name, ".")
		flag.Keys = append(flag.Keys, key)
		// A validator may turn another value into a choice.
		isValidated := slices.ContainsFunc(config.Body, func(s python.Statement) bool {
			return s.Tokens.Starts("@") && slices.Contains(s.Tokens.Strings(), field.Name)
		})
		if choices := r.choicesOf(field.Annotation, 0); len(choices) > 0 && !isValidated {
			flag.KeyChoices[key] = choices
		}
		if value := r.valueOf(field.Default, 0); value != "" {
			flag.KeyDefaults[key] = value
		}
		if nested := r.configOf(field.Annotation); nested != nil && parent == "" && !field.Annotation.Has("SkipValidation") {
			r.addKeys(flag, nested, key)
		}
	}
}

// forbidsUnknownKeys looks at the class's decorators, and at what @config does in this version.
func (r *reader) forbidsUnknownKeys(config *python.Class) bool {
	said := config.Decorators.Strings()
	if slices.Contains(said, "ignore") || slices.Contains(said, "allow") {
		return false
	}
	return slices.Contains(said, "forbid") || config.Decorators.Has("config") && r.configForbids
}

func (r *reader) isDictionary(annotation python.Tokens, depth int) bool {
	members := lists.Where(annotation.Split("|"), func(member python.Tokens) bool { return !member.Starts("None") })
	switch {
	case len(members) != 1 || depth > maxDepth:
		return false
	case members[0].Starts("Optional", "["):
		return r.isDictionary(members[0][1:].Within(), depth+1)
	case len(members[0]) == 1:
		return r.isDictionary(r.Constants[members[0].First()], depth+1)
	}
	return members[0].Starts("dict", "[")
}

// configOf returns the config class that a type names, if all its fields are known.
func (r *reader) configOf(annotation python.Tokens) *python.Class {
	for _, token := range annotation {
		if _, whole := r.Fields(token.Text); whole && strings.HasSuffix(token.Text, "Config") && !annotation.Has("dict") {
			return r.Classes[token.Text]
		}
	}
	return nil
}
