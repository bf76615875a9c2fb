package shell

import (
	"maps"
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
)

// simple follows assignments, and the command that they are for if there is one.
func (m *machine) simple(c *syntax.CallExpr, input *launch.Text) {
	words := m.fields(c.Args)
	if len(c.Args) == 0 || len(c.Assigns) == 0 {
		for _, a := range c.Assigns {
			m.assign(a, false)
		}
		m.call(words, input)
		return
	}
	hidden := map[string]variable{}
	for _, a := range c.Assigns {
		if a.Name != nil {
			hidden[a.Name.Value], _ = m.scope.get(a.Name.Value)
			m.assign(a, true)
		}
	}
	m.call(words, input)
	maps.Copy(m.scope.variables, hidden)
}

func (m *machine) declare(c *syntax.DeclClause) {
	exports, refers := c.Variant.Value == "export", false
	for _, a := range c.Args {
		if a.Name == nil { // An option, or an expansion that holds assignments.
			for _, w := range m.fields([]*syntax.Word{a.Value}) {
				exports, refers = exports || w.Value == "-x", refers || w.Value == "-n" && c.Variant.Value != "export"
				if name, value, found := w.Cut("="); found {
					m.scope.set(name.Value, variable{name: name, values: []launch.Text{value}, exported: exports})
				}
			}
			continue
		}
		if f := m.functions[m.current]; f != nil && c.Variant.Value == "local" {
			if _, isHidden := f.outer[a.Name.Value]; !isHidden {
				f.outer[a.Name.Value], _ = m.scope.get(a.Name.Value)
			}
		}
		if refers {
			m.scope.set(a.Name.Value, variable{name: m.text(a.Name), refersTo: m.whole(a.Value).Value})
			continue
		}
		if a.Naked && c.Variant.Value == "local" { // It hides the outer one.
			m.scope.set(a.Name.Value, variable{name: m.text(a.Name), values: []launch.Text{{}}})
			continue
		}
		m.assign(a, exports)
	}
}

func (m *machine) assign(a *syntax.Assign, exports bool) {
	name := m.scope.resolved(a.Name.Value)
	v, wasSet := m.scope.get(name)
	var values []launch.Text
	switch {
	case a.Naked && !wasSet:
		return
	case a.Naked:
		values = v.values
	case a.Array != nil:
		elements := lists.Where(a.Array.Elems, func(e *syntax.ArrayElem) bool { return e.Value != nil })
		for _, w := range m.fields(lists.Map(elements, func(e *syntax.ArrayElem) *syntax.Word { return e.Value })) {
			values = append(values, w.Text)
		}
	default:
		values = []launch.Text{m.whole(a.Value)}
	}
	v.isArray = a.Array != nil || a.Index != nil || v.isArray && (a.Append || a.Naked)
	switch {
	case a.Index != nil && len(v.values) > 0: // It may take an element's place.
		values = lists.First(lists.Map(slices.Concat(v.values, values), launch.Text.Sometimes), mostFlags)
	case a.Index != nil || a.Append && a.Array != nil:
		values = lists.First(slices.Concat(v.values, values), mostFlags)
	case a.Append:
		values = []launch.Text{launch.Join("", slices.Concat(v.values, values)...)}
	}
	if !a.Naked {
		v.name = m.text(a.Name)
	}
	v.values, v.unset, v.exported = values, false, v.exported || exports || m.exportsAll
	m.scope.set(name, v)
}

// arguments is the name under which a scope has $@.
const arguments = "@"

// A function is one that a script has defined.
type function struct {
	name   string
	body   *syntax.Stmt
	source launch.Text
	script string

	called, running bool
	outer           map[string]variable // What its local variables hide.
}

func (m *machine) callFunction(f *function, given []launch.Text, known bool) {
	if f.running {
		return
	}
	outerSource, outerScript, outerName := m.source, m.script, m.current
	f.called, f.running, f.outer = true, true, map[string]variable{}
	f.outer[arguments], _ = m.scope.get(arguments)
	m.scope.set(arguments, variable{values: given, isArray: true, unset: !known})
	m.source, m.script, m.current = f.source, f.script, f.name
	m.depth++
	m.until(returned, func() { m.statements([]*syntax.Stmt{f.body}) })
	m.depth--
	m.source, m.script, m.current, f.running = outerSource, outerScript, outerName, false
	maps.Copy(m.scope.variables, f.outer)
}
