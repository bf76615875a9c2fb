package sandbox

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"strings"
	"sync"
	"text/template"
	"time"
)

// GitHub's objects have some hundred required fields that no client of ours
// reads, so they are spelt as templates and not as structs.
//
//go:embed wire.tmpl
var wireSource string

// wire is parsed on demand, since of all commands only the demo needs it.
var wire = sync.OnceValue(func() *template.Template { return template.Must(template.New("").Funcs(wireFuncs).Parse(wireSource)) })

var wireFuncs = template.FuncMap{

	"text": func(s string) (string, error) {
		quoted, err := json.Marshal(s)
		return string(quoted), err
	},
	"time": func(t time.Time) string {
		if t.IsZero() {
			return "null"
		}
		return t.UTC().Format(`"` + time.RFC3339 + `"`)
	},
	// all gives each of the names the same value.
	"all": func(value, names string) string {
		return `"` + strings.Join(strings.Fields(names), `":`+value+`,"`) + `":` + value
	},
	"urls": func(names string) string {
		return `"` + strings.Join(strings.Fields(names), `_url":"about:blank","`) + `_url":"about:blank"`
	},
}

// A view is what a template shows.
type view struct {
	Web       string
	Issue     *Issue
	Mergeable *bool
	Issues    []*Issue
	Comments  []Comment
	Events    []Event
	Checks    []checkRun
	Runs      []Run
	Artifacts []listedArtifact
	Patterns  []Pattern
	Total     int
	Texts     []string
}

// Of returns the view of one item of a list.
func (v view) Of(issue *Issue) view { return view{Web: v.Web, Issue: issue} }

func (c *call) send(status int, template string, v view) {
	v.Web = c.web + "/" + fullName
	var body bytes.Buffer
	c.note(wire().ExecuteTemplate(&body, template, v))
	c.w.Header().Set("Content-Type", "application/json")
	c.w.WriteHeader(status)
	_, _ = body.WriteTo(c.w) // The client may have gone.
}
