package bumper

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/secret"
	"github.com/imagebump/imagebump/internal/tag"
)

// A Listing says in which files the arguments of some pins are, where no reader can follow them there.
type Listing struct {
	Pins  string   // A filter.
	Files []string // Patterns; ** crosses folders.
}

// withLaunches lets each pin read its launches when they are first asked for.
func (r Rules) withLaunches(fsys fs.FS, pins []*repo.Pin) *repo.Finder {
	products, keys := r.products(), repo.Keys(pins)
	finder := repo.NewFinder(fsys, func(image string) string { return products.EngineOf(tag.ParseReference(image)) })
	filters := lists.Map(r.Launches, func(l Listing) repo.Filter { return repo.NewFilter([]string{l.Pins}, keys) })
	for _, p := range pins {
		var listed []string
		for i, listing := range r.Launches {
			if filters[i].Matches(p.Key) {
				listed = append(listed, listing.Files...)
			}
		}
		finder.Attach(p, listed)
	}
	if r.Plain {
		finder.Cast(pins)
	}
	return finder
}

// A Launch is one way in which a pin's image is started, as it was understood.
type Launch struct {
	Name      string  `json:"name,omitempty"`
	Engine    string  `json:"engine,omitempty"` // Empty if none starts.
	Arguments []Value `json:"arguments"`
	Variables []Value `json:"variables"`
	Model     *Value  `json:"model,omitempty"`
	GPU       *Value  `json:"gpu,omitempty"`
}

// A Value is a part of a launch, and where it is written.
type Value struct {
	Name        string `json:"name,omitempty"`
	Value       string `json:"value"` // What is not known of it is "…".
	File        string `json:"file"`
	Line        int    `json:"line"`
	Conditional bool   `json:"conditional"`
	Unchecked   bool   `json:"unchecked,omitempty"` // The engine reads it in a way that is not understood.
}

func valueOf(name, value string, at site.Site, conditional bool) Value {
	if secret.IsName(name) && value != "" {
		value = "***"
	}
	return Value{Name: name, Value: strings.ReplaceAll(value, launch.Unknown, "…"), File: at.Place().Path, Line: at.Line, Conditional: conditional}
}

func settingOf(setting launch.Setting) *Value {
	if setting.Value == "" {
		return nil
	}
	return new(valueOf("", secret.Guard{}.Hide(setting.Value), setting.Site, false))
}

func launchOf(l *launch.Launch, unchecked []site.Site) Launch {
	shown := Launch{Name: l.Name, Engine: l.Engine, Model: settingOf(l.Model), GPU: settingOf(l.GPU), Arguments: []Value{}, Variables: []Value{}}
	for _, flag := range l.Flags {
		name := flag.Name
		if len(flag.Values) == 0 && len(flag.Members) == 1 {
			name += "." + flag.Members[0].Key
		}
		argument := valueOf(name, strings.Join(flag.Values, " | "), flag.Site, flag.Conditional)
		argument.Unchecked = slices.Contains(unchecked, flag.Site)
		shown.Arguments = append(shown.Arguments, argument)
	}
	for _, variable := range l.Variables {
		shown.Variables = append(shown.Variables, valueOf(variable.Name, variable.Value, variable.Site, variable.Conditional))
	}
	guard := launch.Guard([]*launch.Launch{l})
	for _, values := range [][]Value{shown.Arguments, shown.Variables} {
		for i := range values {
			values[i].Value = guard.Hide(values[i].Value)
		}
	}
	return shown
}
