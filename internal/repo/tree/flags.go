package tree

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
)

// Flags reads a mapping of flags without their dashes, as both engines' config
// files and srt-slurm's recipes have. One that is false or null is not passed.
func Flags(mapping *Node) (flags []launch.Flag) {
	for _, e := range mapping.Pairs() {
		if e.Value.IsNull() || strings.EqualFold(e.Value.String(), "false") {
			continue
		}
		name, key, dotted := e.Key.Cut(".")
		flag := launch.Flag{
			Site: name.Site(), Name: "--" + strings.ReplaceAll(strings.TrimLeft(name.Value, "-"), "_", "-"),
			Conditional: e.Key.IsConditional(),
		}
		switch {
		case dotted:
			flag.Keys, flag.Fields = []string{key.Value}, map[string]string{key.Value: e.Value.String()}
		case e.Value.IsMapping():
			flag.Values = []string{e.Value.json(0)}
			AddJSON(&flag, flag.Values[0])
		default:
			for _, value := range e.Value.Texts() {
				flag.Values = append(flag.Values, value.Value)
				AddJSON(&flag, value.Value)
			}
		}
		flags = append(flags, flag)
	}
	return flags
}

// json spells the first two levels of a mapping, with every value as a string.
func (n *Node) json(depth int) string {
	if !n.IsMapping() || depth == 2 {
		spelt, _ := json.Marshal(n.String()) // A string cannot fail.
		return string(spelt)
	}
	return "{" + strings.Join(lists.Map(n.Entries, func(e Entry) string { return strconv.Quote(e.Key.Value) + ":" + e.Value.json(depth+1) }), ",") + "}"
}

// AddJSON gives a flag the keys of an object, and with a dot those of the objects in it.
func AddJSON(flag *launch.Flag, value string) {
	if strings.HasPrefix(strings.TrimSpace(value), "{") {
		addKeys(flag, "", []byte(strings.ReplaceAll(value, launch.Unknown, unknownInJSON)))
	}
}

// unknownInJSON fits both as a number and within a string.
const unknownInJSON = "-0.0e0"

func addKeys(flag *launch.Flag, parent string, data []byte) {
	var object map[string]json.RawMessage
	_ = json.Unmarshal(data, &object) // Most values are no objects.
	for _, name := range slices.Sorted(maps.Keys(object)) {
		var value string
		if json.Unmarshal(object[name], &value) == nil && !strings.Contains(value, unknownInJSON) {
			if flag.Fields == nil {
				flag.Fields = map[string]string{}
			}
			flag.Fields[parent+name] = value
		}
		if !strings.Contains(name, unknownInJSON) {
			flag.Keys = lists.Add(flag.Keys, parent+name)
		}
		if parent == "" {
			addKeys(flag, name+".", object[name])
		}
	}
}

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
