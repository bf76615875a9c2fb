package python

import (
	"slices"
	"strings"
)

// A Module is the definitions of some files together.
type Module struct {
	Statements []Statement
	Classes    map[string]*Class
	Functions  map[string]bool
	Constants  map[string]Tokens // Assigned at the top level.
}

// A Class is its annotated fields and its statements.
type Class struct {
	Name, Path string
	Decorators Tokens
	Bases      []string
	Fields     []Field
	Body       Body
}

// A Field is `name: annotation = default`.
type Field struct {
	Name, Path          string
	Annotation, Default Tokens
}

// Add reads one file into the module.
func (m *Module) Add(path, source string) error {
	statements, err := Parse(source)
	if m.Classes == nil {
		m.Classes, m.Functions, m.Constants = map[string]*Class{}, map[string]bool{}, map[string]Tokens{}
	}
	var class *Class
	var decorators Tokens
	for _, s := range statements {
		t := s.Tokens
		if s.Indent == 0 {
			class = nil
		}
		if t.Starts("def", "") {
			m.Functions[t[1].Text] = true
		}
		switch sides := t.Split("="); {
		case class != nil:
			class.Body = append(class.Body, s)
			if s.Indent == class.Body[0].Indent && t.Starts("", ":") && len(sides[0]) > 2 {
				class.Fields = append(class.Fields, Field{Name: t[0].Text, Path: path, Annotation: sides[0][2:], Default: slices.Concat(sides[1:]...)})
			}
		case s.Indent > 0:
		case t.Starts("class", ""):
			class = &Class{Name: t[1].Text, Path: path, Decorators: decorators}
			m.Classes[class.Name] = class
			for _, base := range t[2:].Arguments().Positional {
				class.Bases = append(class.Bases, base[len(base)-1].Text)
			}
		case len(sides) == 2 && (t.Starts("", "=") || t.Starts("", ":")):
			m.Constants[t[0].Text] = sides[1]
		}
		if t.Starts("@") {
			decorators = slices.Concat(decorators, t)
		} else {
			decorators = nil
		}
	}
	m.Statements = append(m.Statements, statements...)
	return err
}

// Fields returns those of a class with its bases', and reports false if one of them is elsewhere.
func (m *Module) Fields(name string) (fields []Field, whole bool) {
	const mostClasses = 16
	whole = true
	for queue, i := []string{name}, 0; i < min(len(queue), mostClasses); i++ {
		if class := m.Classes[queue[i]]; class != nil {
			fields, queue = append(fields, class.Fields...), append(queue, class.Bases...)
		} else {
			whole = false
		}
	}
	return fields, whole
}

// Block returns the statements that are indented beneath the one at a place.
func (m *Module) Block(at int) []Statement {
	rest := m.Statements[at+1:]
	if end := slices.IndexFunc(rest, func(s Statement) bool { return s.Indent <= m.Statements[at].Indent }); end >= 0 {
		return rest[:end]
	}
	return rest
}

// Bodies returns the statements of every function or method that has one of some names.
func (m *Module) Bodies(names ...string) (body Body) {
	for i, s := range m.Statements {
		if s.Tokens.Starts("def", "") && slices.Contains(names, s.Tokens[1].Text) {
			body = append(body, m.Block(i)...)
		}
	}
	return body
}

// A Body is the statements of a function or a class.
type Body []Statement

// Has reports whether a name occurs.
func (b Body) Has(name string) bool {
	return slices.ContainsFunc(b, func(s Statement) bool { return s.Tokens.Has(name) })
}

// Strings returns every string that occurs, and the text of each f-string.
func (b Body) Strings() (all []string) {
	for _, s := range b {
		for _, token := range s.Tokens {
			if token.Kind == String || token.Kind == Formatted {
				all = append(all, token.Text)
			}
		}
	}
	return all
}

// Says reports whether the code has a part, as [Tokens.String] spells it.
func (b Body) Says(code string) bool {
	return slices.ContainsFunc(b, func(s Statement) bool { return strings.Contains(s.Tokens.String(), code) })
}
