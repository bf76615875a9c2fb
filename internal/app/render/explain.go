package render

import (
	"cmp"
	"fmt"
	"time"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/base/text"
)

// Explanation shows how the choice for one recipe came about.
func (p Printer) Explanation(e bumper.Explanation, now time.Time) string {
	r := e.Recipe
	if p.Format == JSON {
		return encode(struct {
			Schema int `json:"schema"`
			bumper.Explanation
		}{schema, e})
	}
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
	o.add("Candidates", won, lost)
	return p.outline(o)
}
