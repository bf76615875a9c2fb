package engine

import (
	"slices"
	"strings"

	"github.com/imagebump/imagebump/bumper/internal/python"
	"github.com/imagebump/imagebump/internal/base/text"
)

// Variables are the environment variables that one version lists.
type Variables struct{ Names []string }

// Reads reports whether the version lists a variable. SGLang reads SGL_… as SGLANG_….
func (v *Variables) Reads(name string) bool {
	if rest, old := strings.CutPrefix(name, "SGL_"); old && slices.Contains(v.Names, "SGLANG_"+rest) {
		return true
	}
	return slices.Contains(v.Names, name)
}

var variablesFact = fact[Variables]{format: "variables-1", readers: map[string]factReader[Variables]{
	"sglang": {paths: []string{sglangRoot + "environ.py"}, wants: isPython, read: readVariables},
	"vllm":   {paths: []string{"vllm/envs.py"}, wants: isPython, read: readVariables},
}}

// readVariables knows SGLang's `NAME = EnvInt(…)`, and the keys of vLLM's dictionary.
func readVariables(files map[string][]byte) (found Variables, err error) {
	module, err := parse(files)
	for _, s := range module.Statements {
		switch t := s.Tokens; {
		case t.Starts("", "=", "") && strings.HasPrefix(t[2].Text, "Env"):
			found.Names = append(found.Names, t[0].Text)
		case t.Starts("environment_variables"):
			for i := range t[1:] {
				if t[i].Kind == python.String && t[i+1:].Starts(":") {
					found.Names = append(found.Names, t[i].Text)
				}
			}
		}
	}
	if err == nil && len(found.Names) == 0 {
		err = text.ErrNoVariables
	}
	return found, err
}
