package tree

import (
	"slices"

	"github.com/imagebump/imagebump/internal/repo/launch"
)

// Environment reads variables as a mapping, as a list of NAME=value, or as a list of name and value.
// One that has no value takes it from outside.
func Environment(n *Node) (env []launch.Assignment) {
	add := func(name, value launch.Text, known bool) {
		if !known {
			value = launch.UnknownAt(name)
		}
		env = append(env, launch.Assignment{Name: name, Value: value})
	}
	for _, e := range n.Pairs() {
		add(e.Key, e.Value.AsText(), e.Value.IsScalar())
	}
	if !n.IsSequence() {
		return env
	}
	for _, item := range n.Items {
		if item.IsScalar() {
			add(item.Text.Cut("="))
		} else {
			add(item.Get("name").AsText(), item.Get("value").AsText(), item.Get("valueFrom") == nil)
		}
	}
	return env
}

// Variables returns the last assignment of each variable that has an engine's prefix.
func Variables(env []launch.Assignment) (variables []launch.Variable) {
	for _, a := range env {
		if launch.IsEngines(a.Name.Value) {
			variables = slices.DeleteFunc(variables, func(v launch.Variable) bool { return v.Name == a.Name.Value })
			variables = append(variables, launch.Variable{Site: a.Name.Site(), Name: a.Name.Value, Value: a.Value.Value, Conditional: a.Name.IsConditional()})
		}
	}
	return variables
}
