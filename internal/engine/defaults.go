package engine

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/imagebump/imagebump/internal/engine/python"
	"github.com/imagebump/imagebump/internal/lists"
)

// A default is spelt so that two versions can be compared: a number in its shortest form, True
// and False as in Python, and a string without quotes. It is "" where it is computed or not known.

// valueOf follows a default to its literal.
func (r *reader) valueOf(t python.Tokens, depth int) string {
	switch {
	case depth > maxDepth || len(t) == 0:
		return ""
	case t.Starts("Field", "("), t.Starts("field", "("), t.Starts("dataclasses", ".", "field", "("):
		call := t[slices.IndexFunc(t, func(token python.Token) bool { return token.Text == "(" }):].Arguments()
		return r.valueOf(slices.Concat(append(lists.First(call.Positional, 1), call.Keywords["default"])...), depth+1)
	case len(t) == 3 && t.Starts("", ".", "") && r.Classes[t[0].Text] != nil:
		fields, _ := r.Fields(t[0].Text)
		field, _ := lists.Find(fields, func(f python.Field) bool { return f.Name == t[2].Text })
		return r.valueOf(field.Default, depth+1)
	case len(t) == 1 && r.Constants[t[0].Text] != nil && t[0].Kind == python.Name:
		return r.valueOf(r.Constants[t[0].Text], depth+1)
	}
	return literal(t)
}

func literal(t python.Tokens) string {
	if value, isString := t.Text(); isString {
		return value
	}
	spelt := strings.Join(lists.Map(t, func(token python.Token) string { return token.Text }), "")
	if number, err := strconv.ParseFloat(strings.ReplaceAll(spelt, "_", ""), 64); err == nil {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	if spelt == "True" || spelt == "False" {
		return spelt
	}
	return ""
}

// A Default is one that differs between two versions.
type Default struct {
	Name     string // A flag or a variable.
	Key      string // Of a flag's JSON; empty for the flag itself.
	From, To string
	Keep     string // What to write to keep the old value. May be empty.
	Path     string
}

// Setting names the flag, the key or the variable.
func (d Default) Setting() string { return strings.TrimSuffix(d.Name+"."+d.Key, ".") }

// differs leaves out a move to or from "auto", since the value is then computed and may be the same.
func differs(from, to string) bool {
	isDeclared := func(value string) bool { return value != "" && !strings.EqualFold(value, "auto") }
	return isDeclared(from) && isDeclared(to) && from != to
}

// DefaultsSince returns the declared defaults of flags and their keys that an earlier version had otherwise.
func (a *Accepts) DefaultsSince(earlier *Accepts) (changed []Default) {
	for _, flag := range a.Flags {
		name := flag.Name()
		if !earlier.Has(name) || !a.Has(name) || flag.Deprecated {
			continue
		}
		before := earlier.byName[name]
		if differs(before.Default, flag.Default) {
			changed = append(changed, Default{Name: name, From: before.Default, To: flag.Default, Keep: a.spell(flag, before.Default), Path: a.PathOf(name)})
		}
		for _, key := range slices.Sorted(maps.Keys(flag.Keys)) {
			if from, to := before.Keys[key].Default, flag.Keys[key].Default; differs(from, to) {
				d := Default{Name: name, Key: key, From: from, To: to, Path: a.PathOf(name)}
				if flag.judgeMember(Member{Key: key, JSON: asJSON(from)}) == NoFault {
					d.Keep = fmt.Sprintf("%q: %s", key, asJSON(from))
				}
				changed = append(changed, d)
			}
		}
	}
	return changed
}

// spell returns the argument that gives a flag a value, or "" if there is none.
func (a *Accepts) spell(flag Flag, value string) string {
	negated := "--no-" + strings.TrimPrefix(flag.Name(), "--")
	switch {
	case !flag.IsSwitch() && flag.judge(value) == NoFault:
		return flag.Name() + " " + value
	case flag.IsSwitch() && value == "True":
		return flag.Name()
	case flag.IsSwitch() && a.Has(negated):
		return negated
	}
	return ""
}

func asJSON(value string) string {
	if _, err := strconv.ParseFloat(value, 64); err == nil || value == "True" || value == "False" {
		return strings.ToLower(value)
	}
	return strconv.Quote(value)
}

// DefaultsSince returns the declared defaults of variables that an earlier version had otherwise.
func (v *Variables) DefaultsSince(earlier *Variables) (changed []Default) {
	for _, name := range slices.Sorted(maps.Keys(v.Declared)) {
		if from, to := earlier.Declared[name].Default, v.Declared[name].Default; differs(from, to) {
			d := Default{Name: name, From: from, To: to, Path: v.Path}
			if v.Refuses(name, from) == "" {
				d.Keep = name + "=" + from
			}
			changed = append(changed, d)
		}
	}
	return changed
}
