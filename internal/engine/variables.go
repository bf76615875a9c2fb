package engine

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/imagebump/imagebump/internal/engine/python"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/text"
)

// Variables are what one version's list of environment variables says. The list is never complete.
type Variables struct {
	Declared map[string]Variable
	// Forwards has for a name those whose readers get its value too, such as its successor.
	Forwards map[string][]string `json:",omitempty"`
	Used     []string            `json:",omitempty"` // Those that the list's own file reads.
	// RewritesPrefix means that SGL_X is read as SGLANG_X.
	RewritesPrefix bool `json:",omitempty"`
	Path           string
}

// A Variable is one that a version declares.
type Variable struct {
	Default string   `json:",omitempty"` // A switch has 0 or 1.
	Choices []string `json:",omitempty"`
	AnyCase bool     `json:",omitempty"`
	IsWhole bool     `json:",omitempty"` // It must be a whole number.
}

// Declares reports whether the version lists a variable, or one that it forwards it to.
func (v *Variables) Declares(name string) bool {
	return slices.ContainsFunc(v.meanings(name), func(other string) bool {
		_, isDeclared := v.Declared[other]
		return isDeclared
	})
}

func (v *Variables) meanings(name string) []string {
	names := []string{name}
	if rest, isOld := strings.CutPrefix(name, "SGL_"); isOld && v.RewritesPrefix {
		names = append(names, "SGLANG_"+rest)
	}
	for _, other := range slices.Clone(names) {
		names = append(names, v.Forwards[other]...)
	}
	return names
}

// Refuses says what a variable must be if a value will not do, or returns "".
func (v *Variables) Refuses(name, value string) string {
	declared := v.Declared[name]
	isChoice := func(choice string) bool {
		return choice == value || declared.AnyCase && strings.EqualFold(choice, value)
	}
	_, notWhole := strconv.Atoi(strings.ReplaceAll(strings.TrimSpace(value), "_", ""))
	switch {
	case !isKnown(value) || strings.Contains(value, "$"):
	case len(declared.Choices) > 0 && !slices.ContainsFunc(declared.Choices, isChoice):
		return "one of " + strings.Join(declared.Choices, ", ")
	case declared.IsWhole && notWhole != nil:
		return "a whole number"
	}
	return ""
}

const vllmVariables, sglangVariables = "vllm/envs.py", sglangRoot + "environ.py"

var variablesFact = fact[Variables]{format: "variables-2", readers: map[string]factReader[Variables]{
	"sglang": {paths: []string{sglangVariables}, wants: isPython, read: readSGLangVariables},
	"vllm": {
		paths: slices.Concat([]string{vllmVariables, "vllm/attention/selector.py"}, backendFolders),
		wants: func(path string) bool {
			return isBackendList(path) || path == vllmVariables || strings.HasSuffix(path, "/selector.py")
		},
		read: readVLLMVariables,
	},
}}

var isVariableName = regexp.MustCompile(`^(VLLM|SGLANG|SGL)_[A-Z0-9_]*[A-Z0-9]$`).MatchString

// readVLLMVariables reads the dictionary of envs.py, whose values are functions.
func readVLLMVariables(files map[string][]byte) (Variables, error) {
	found := Variables{Declared: map[string]Variable{}, Forwards: map[string][]string{}, Path: vllmVariables}
	module, err := parse(files)
	for _, entry := range module.Constants["environment_variables"].Entries() {
		name, variable := entry.Key, Variable{}
		for _, other := range lists.Where(entry.Value.Strings(), isVariableName) {
			if other != name {
				found.Forwards[other] = append(found.Forwards[other], name)
			}
		}
		for call := range entry.Value.CallsOf("getenv", "get", "env_with_choices") {
			if len(call.Positional) > 1 && call.Positional[0].First() == name {
				variable.Default = asSetting(literal(call.Positional[1]))
			}
		}
		if entry.Value.Starts("env_with_choices", "(") {
			call := entry.Value[1:].Arguments()
			variable.AnyCase = call.Keywords["case_sensitive"].Has("False")
			variable.Choices = choicesAmong(module, slices.Concat(call.Keywords["choices"], slices.Concat(call.Positional[min(2, len(call.Positional)):]...)), files)
		}
		variable.IsWhole = entry.Value.Starts("lambda", ":", "int", "(", "os") || entry.Value.Starts("lambda", ":", "bool", "(", "int", "(", "os")
		found.Declared[name] = variable
	}
	for _, s := range module.Statements {
		for call := range s.Tokens.CallsOf("getenv", "get") {
			if s.Indent > 0 && len(call.Positional) > 0 {
				found.Used = lists.Add(found.Used, lists.Where(call.Positional[0].Strings(), isVariableName)...)
			}
		}
	}
	if err == nil && len(found.Declared) == 0 {
		err = text.ErrNoVariables
	}
	return found, err
}

// oldBackendSuffix is taken off a backend's name by some versions.
const oldBackendSuffix = "_VLLM_V1"

// choicesAmong reads a list of strings, or the members of the enum that an expression names.
func choicesAmong(module python.Module, t python.Tokens, files map[string][]byte) []string {
	if t.Starts("[") {
		return items(t.Within())
	}
	named, _ := lists.Find(t, func(token python.Token) bool { return module.Classes[token.Text] != nil })
	members := membersOf(module.Classes[named.Text])
	if bytes.Contains(files["vllm/attention/selector.py"], []byte(`"`+oldBackendSuffix+`"`)) {
		members = append(members, lists.Map(members, func(name string) string { return name + oldBackendSuffix })...)
	}
	return members
}

// membersOf returns those of an enum, which may be nil.
func membersOf(class *python.Class) (members []string) {
	if class == nil {
		return nil
	}
	for _, s := range class.Body {
		if s.Indent == class.Body[0].Indent && s.Tokens.Starts("", "=") {
			members = append(members, s.Tokens.First())
		}
	}
	return members
}

// asSetting spells every kind of switch in one way.
func asSetting(value string) string {
	switch strings.ToLower(value) {
	case "true":
		return "1"
	case "false":
		return "0"
	}
	if number, err := strconv.ParseFloat(value, 64); err == nil {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return value
}

// readSGLangVariables reads `NAME = EnvInt(…)`. Two names in one call or entry are an old and a
// new one, in an order that varies. A name on its own only draws a warning.
func readSGLangVariables(files map[string][]byte) (Variables, error) {
	found := Variables{Declared: map[string]Variable{}, Forwards: map[string][]string{}, Path: sglangVariables}
	module, err := parse(files)
	link := func(names []string) {
		if names = lists.Where(names, isVariableName); len(names) == 2 {
			found.Forwards[names[0]] = append(found.Forwards[names[0]], names[1])
			found.Forwards[names[1]] = append(found.Forwards[names[1]], names[0])
		}
	}
	for _, s := range module.Statements {
		t := s.Tokens
		found.RewritesPrefix = found.RewritesPrefix || slices.Contains(t.Strings(), "SGL_")
		switch sides := t.Split("="); {
		case t.Starts("", "=", "", "(") && strings.HasPrefix(t[2].Text, "Env"):
			found.Declared[t[0].Text] = sglangVariable(t[2].Text, t[3:].Arguments())
			link(append(t.Strings(), t[0].Text))
		case len(sides) == 2 && sides[1].Starts("{"):
			for _, entry := range sides[1].Entries() {
				link(append(entry.Value.Strings(), entry.Key))
			}
		case t.Starts("", "("):
			link(t.Strings())
		}
		for i := range t {
			if t[i:].Starts("envs", ".", "") {
				found.Used = lists.Add(found.Used, t[i+2].Text)
			}
		}
	}
	if err == nil && len(found.Declared) == 0 {
		err = text.ErrNoVariables
	}
	return found, err
}

func sglangVariable(kind string, call python.Call) Variable {
	variable := Variable{IsWhole: strings.HasPrefix(kind, "EnvInt")}
	if len(call.Positional) > 0 {
		variable.Default = asSetting(literal(call.Positional[0]))
	}
	if strings.HasPrefix(kind, "EnvBool") {
		variable.Choices, variable.AnyCase = strings.Fields("true false 1 0 yes no y n"), true
	}
	return variable
}
