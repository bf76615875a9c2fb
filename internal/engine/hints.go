package engine

import (
	"slices"
	"strconv"
	"strings"

	"github.com/imagebump/imagebump/internal/engine/python"
	"github.com/imagebump/imagebump/internal/lists"
)

// A hint is one member of a type's union, such as list[int].
type hint struct {
	name      string
	arguments python.Tokens
}

type hints []hint

// hintsOf flattens a type's unions, aliases and annotations.
func (r *reader) hintsOf(annotation python.Tokens, depth int) (all hints) {
	if annotation.Starts("(") && len(annotation.Within()) == len(annotation)-2 {
		annotation = annotation.Within()
	}
	for _, member := range annotation.Split("|") {
		h := hint{name: member.String()}
		if member.Starts("", "[") {
			h = hint{name: member[0].Text, arguments: member[1:].Within()}
		}
		parts := h.arguments.Split(",")
		switch {
		case depth > 2*maxDepth:
			all = append(all, h)
		case h.name == "Optional" && len(parts) == 1:
			all = append(append(all, r.hintsOf(parts[0], depth+1)...), hint{name: "None"})
		case (h.name == "Annotated" || h.name == "SkipValidation" || h.name == "InitVar") && len(parts) > 0:
			all = append(all, r.hintsOf(parts[0], depth+1)...)
		case h.name == "Union":
			for _, part := range parts {
				all = append(all, r.hintsOf(part, depth+1)...)
			}
		case len(member) == 1 && member[0].Kind == python.Name && r.Constants[h.name] != nil && r.Classes[h.name] == nil:
			all = append(all, r.hintsOf(r.Constants[h.name], depth+1)...)
		default:
			all = append(all, h)
		}
	}
	return all
}

// find takes List for list.
func (all hints) find(names ...string) (hint, bool) {
	return lists.Find(all, func(h hint) bool { return slices.Contains(names, strings.ToLower(h.name)) })
}

func (all hints) has(names ...string) bool {
	_, found := all.find(names...)
	return found
}

func (all hints) withoutNone() hints {
	return lists.Where(all, func(h hint) bool { return h.name != "None" })
}

// literalsIn returns the values of the Literals among some hints, or nil unless all can be known.
func (r *reader) literalsIn(all hints, depth int) (values []string) {
	for _, h := range lists.Where(all, func(h hint) bool { return h.name == "Literal" }) {
		for _, item := range h.arguments.Split(",") {
			more := items(item)
			if inner := r.hintsOf(item, 0); more == nil && depth < maxDepth && len(inner) == 1 {
				more = r.literalsIn(inner, depth+1)
			}
			if more == nil {
				return nil
			}
			values = lists.Add(values, more...)
		}
	}
	return values
}

// choiceOf is the value of a Literal, whose type is that of its first choice.
func (r *reader) choiceOf(all hints) Value {
	v := Value{Choices: r.literalsIn(all, 0)}
	if literal, _ := all.find("literal"); len(v.Choices) > 0 && len(literal.arguments) > 0 && literal.arguments[0].Kind == python.Name && Integer.reads(v.Choices[0]) {
		v.Type = Integer
	}
	return v
}

// scalarOf is the value of a list's items, or of a type that is a number or text.
func (r *reader) scalarOf(all hints) Value {
	switch only := all.withoutNone(); {
	case len(only) != 1:
		return Value{}
	case only.has("int"):
		return Value{Type: Integer}
	case only.has("float"):
		return Value{Type: Number}
	}
	return r.choiceOf(all)
}

// boundsOf reads a default such as Field(0.9, gt=0, le=1).
func boundsOf(field python.Field) (bounds []Bound) {
	if !field.Default.Starts("Field", "(") || field.Annotation.Has("SkipValidation") {
		return nil
	}
	for _, relation := range []string{"gt", "ge", "lt", "le"} {
		if limit, err := strconv.ParseFloat(literal(field.Default[1:].Arguments().Keywords[relation]), 64); err == nil {
			bounds = append(bounds, Bound{Relation: relation, Limit: limit})
		}
	}
	return bounds
}
