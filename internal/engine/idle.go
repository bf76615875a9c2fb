package engine

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/imagebump/imagebump/internal/engine/python"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/text"
)

// Idle has the settings that a version takes, and whose field it reads nowhere, or only to warn.
type Idle struct {
	Settings []string // The flags' first long names, and their keys after a dot.
}

var idleFact = fact[Idle]{format: "idle-1", readers: map[string]factReader[Idle]{
	"sglang": {paths: []string{"python/sglang", "rust"}, wants: mayReadFields, read: findIdle(sglangFlags)},
	"vllm":   {paths: []string{"vllm", "rust"}, wants: mayReadFields, read: findIdle(vllmFlags)},
}}

func mayReadFields(name string) bool {
	return mayReadVariables(name) && !strings.HasSuffix(name, "/unsupported.rs") || name == vllmVariables || name == sglangVariables
}

func findIdle(flags factReader[Accepts]) func(map[string][]byte) (Idle, error) {
	return func(files map[string][]byte) (found Idle, err error) {
		declaring := maps.Clone(files)
		maps.DeleteFunc(declaring, func(name string, _ []byte) bool {
			return !flags.wants(name) || !slices.ContainsFunc(flags.paths, func(folder string) bool { return strings.HasPrefix(name+"/", folder+"/") })
		})
		accepts, err := flags.read(declaring)
		if err != nil {
			return found, err
		}
		used := usedNames(files, declaring)
		const fewFlags = 20
		unused := len(lists.Where(accepts.Flags, func(f Flag) bool { return !used[f.FieldName()] }))
		if unused == len(accepts.Flags) || unused > fewFlags && unused*3 > len(accepts.Flags) { // They must be read in a way that we do not see.
			return found, text.NotDeclared("fields")
		}
		for _, flag := range accepts.Flags {
			if flag.OnlyWarns || flag.OnlyStores() && !used[flag.FieldName()] && !used[flag.Name()] {
				found.Settings = append(found.Settings, flag.Name())
			}
			for _, key := range slices.Sorted(maps.Keys(flag.Keys)) {
				if !used[key[strings.LastIndex(key, ".")+1:]] {
					found.Settings = append(found.Settings, flag.Name()+"."+key)
				}
			}
		}
		return found, nil
	}
}

// OnlyStores is true of argparse's own actions. One of the engine's may do anything.
func (f Flag) OnlyStores() bool {
	isPlainSwitch := f.IsSwitch() && f.Successor == "" && (f.Field == "" || strings.HasPrefix(f.Name(), "--no-"))
	return !f.Raises && (!f.HasAction || isPlainSwitch)
}

// usedNames returns every word of the source, but for the places where it only declares a field, hands it on under its own
// name, or warns of it. So a comment or a namesake elsewhere counts as a use: in doubt, a flag did something.
func usedNames(files, declaring map[string][]byte) map[string]bool {
	used := map[string]bool{}
	for name, source := range files {
		if statements, err := python.Parse(string(source[:len(declaring[name])])); err == nil && declaring[name] != nil {
			addUses(used, python.Module{Statements: statements})
			continue
		}
		for word := range bytes.FieldsFuncSeq(source, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			if !used[string(word)] {
				used[string(word)] = true
			}
		}
	}
	return used
}

// addUses reads a file that declares flags or configs.
func addUses(used map[string]bool, module python.Module) {
	for i, s := range module.Statements {
		t := s.Tokens
		if slices.ContainsFunc(t, func(token python.Token) bool { return token.Text == "add_argument" }) || isWarning(s) || onlyWarns(module, i) {
			continue
		}
		for j, token := range t {
			isDeclared := t.Starts("", ":") && (j == 0 || j == len(t)-1 && token.Text == t[0].Text)
			isHandedOn := t[j:].Starts(token.Text, "=", "self", ".", token.Text) || j >= 4 && t[j-4:].Starts(token.Text, "=", "self", ".", token.Text)
			used[token.Text] = used[token.Text] || !isDeclared && !isHandedOn
		}
	}
}

func isWarning(s python.Statement) bool {
	return s.Tokens.Starts("logger", ".") || s.Tokens.Starts("warnings", ".", "warn")
}

// onlyWarns recognises an `if` that has nothing but warnings, and no else.
func onlyWarns(module python.Module, at int) bool {
	if !module.Statements[at].Tokens.Starts("if") {
		return false
	}
	block := module.Block(at)
	next := module.Statements[min(at+len(block)+1, len(module.Statements)-1)].Tokens
	return len(block) > 0 && !next.Starts("else") && !next.Starts("elif") && !slices.ContainsFunc(block, func(s python.Statement) bool { return !isWarning(s) })
}
