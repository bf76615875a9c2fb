package render

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/text"
)

// Explanations shows how some pins are started, and how their choices came about.
func Explanations(p Printer, all []bumper.Explanation, now time.Time) string {
	if p.Format == JSON {
		return encode(struct {
			Schema int `json:"schema"`
			bumper.Explanation
			Others []bumper.Explanation `json:"others,omitempty"` // A file's further pins.
		}{Schema: schema, Explanation: all[0], Others: all[1:]})
	}
	return strings.Join(lists.Map(all, func(e bumper.Explanation) string { return explanation(p, e, now) }), "\n")
}

// launchGroup shows each value of a launch with its origin.
func launchGroup(l bumper.Launch) group {
	g := group{badge: cmp.Or(l.Engine, "no engine"), name: l.Name, tone: good}
	file := ""
	show := func(what string, v *bumper.Value) {
		if v == nil {
			return
		}
		origin := fmt.Sprint("line ", v.Line)
		if v.File != file {
			origin, file = fmt.Sprintf("%s:%d", v.File, v.Line), v.File
		}
		if v.Conditional {
			origin += ", under a condition"
		}
		if v.Unchecked {
			origin += "; its value is not checked"
		}
		const longest = 44
		g.rows = append(g.rows, row{key: text.Clip(strings.TrimSpace(what+v.Value), longest), note: origin})
	}
	show("model ", l.Model)
	show("gpu ", l.GPU)
	for _, argument := range l.Arguments {
		show(argument.Name+" ", &argument)
	}
	for _, variable := range l.Variables {
		show(variable.Name+"=", &variable)
	}
	if len(g.rows) == 0 {
		g.rows = []row{{key: "no arguments"}}
	}
	return g
}

func explanation(p Printer, e bumper.Explanation, now time.Time) string {
	r := e.Recipe
	var facts group
	say := func(name, value string) {
		if value != "" {
			facts.rows = append(facts.rows, row{key: name, note: value})
		}
	}
	say("why", r.Message)
	say("file", fmt.Sprintf("%s:%d", r.File, r.Line))
	say("family", r.Family)
	say("runner", r.Runner)
	say("platform", cmp.Or(e.Platform, "unknown"))
	say("gpu", e.GPU)
	say("pin", r.Current)
	if r.Missing {
		say("age", "gone from the registry")
	} else if !e.PinPushed.IsZero() {
		say("age", fmt.Sprintf("%s, pushed %s", text.Span(now.Sub(e.PinPushed)).EN, text.Date(e.PinPushed)))
	}
	say("kind", e.Kind)
	if e.Kind == "release" {
		e.Stream = cmp.Or(e.Stream, "the bare tag")
	}
	say("stream", e.Stream)
	say("toolkit", e.Toolkit)
	say("target", r.Target)
	say("digest", r.Digest)
	for _, path := range e.Companions {
		say("companion", path)
	}
	say("release", e.Release)
	say("coverage", e.Coverage)
	say("preflight", e.Preflight)
	for _, note := range e.Notes {
		say("note", note.Message)
	}
	won, lost := group{badge: "won", tone: good}, group{badge: "lost", tone: caution}
	for _, c := range e.Candidates {
		if c.Chosen {
			won.rows = append(won.rows, row{key: c.Tag, note: c.Why})
		} else {
			lost.rows = append(lost.rows, row{key: c.Tag, note: c.Why})
		}
	}
	o := outline{headline: fmt.Sprintf("%s: %s (%s)", r.Key, r.Status, r.Reason)}
	o.add("", facts)
	o.add("Launches", lists.Map(e.Launches, launchGroup)...)
	o.add("Candidates", won, lost)
	return p.outline(o)
}
