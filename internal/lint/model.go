package lint

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/text"
)

// Models tells the architectures of a model. It is called concurrently, and often with the same arguments.
type Models interface {
	Architectures(ctx context.Context, model, revision string) ([]string, error)
}

// model finds one whose architecture the version has dropped. It asks the hub only if the version has dropped any.
var model = Rule{Name: "model", Judge: func(ctx context.Context, p *Pass) error {
	l := p.Launch
	if err := askable(p.Models, l); err != nil {
		return err
	}
	before, after, err := ofBoth(ctx, p.Since, p.Version, engine.Version.Models)
	if after == nil {
		return err
	}
	lost := after.LostSince(cmp.Or(before, after))
	if len(lost)+len(after.Dropped) == 0 {
		return nil
	}
	architectures, err := ArchitecturesOf(ctx, p.Models, l)
	if err != nil || slices.ContainsFunc(architectures, after.Has) {
		return err
	}
	for _, name := range architectures {
		last, isDropped := after.Dropped[name]
		if !slices.Contains(lost, name) && !isDropped {
			continue
		}
		last = cmp.Or(last, lastWith(ctx, p, name))
		f := Fault{
			Rule: reason.ModelUnsupported, Site: l.Model.Site, Subject: name, Path: after.Path, Stops: true,
			What:   fmt.Sprintf("no longer supports %s, the architecture of %s", name, l.Model.Value),
			Advice: cmp.Or(cure(last, "%s is the last release that does"), "stay on the pinned version"),
			Words:  text.ModelUnsupported(name, l.Model.Value, last),
		}
		if !isDropped && len(after.Dropped) > 0 { // Where the source lists what it has dropped, one that is merely absent may run through Transformers.
			f.Doubt = Likely
		}
		p.Report(f)
	}
	return nil
}}

var onHub = regexp.MustCompile(`^\w[\w.-]*/[\w.-]+$`)

// askable says why the hub cannot tell a launch's architecture, or returns nil.
func askable(hub Models, l *launch.Launch) error {
	switch {
	case hub == nil:
		return text.ErrHubOff
	case !onHub.MatchString(l.Model.Value):
		return text.ErrModelNotNamed
	case l.Passes("--model-impl") || l.Passes("--hf-overrides.architectures") || l.Passes("--json-model-override-args.architectures"):
		return text.ErrModelOverridden
	}
	return nil
}

// ArchitecturesOf returns those of a launch's model.
func ArchitecturesOf(ctx context.Context, hub Models, l *launch.Launch) ([]string, error) {
	if err := askable(hub, l); err != nil {
		return nil, err
	}
	revision, _ := lists.Find(l.Flags, func(f launch.Flag) bool { return f.Name == "--revision" })
	return hub.Architectures(ctx, l.Model.Value, strings.Join(lists.First(revision.Values, 1), ""))
}

// lastWith names the last release since the pinned version that has an architecture, or returns "".
func lastWith(ctx context.Context, p *Pass, architecture string) string {
	between := lists.Where(earlier(ctx, p.Version), func(v engine.Version) bool { return !p.Since.IsAfter(v) })
	at := search(between, func(v engine.Version) bool {
		models, err := v.Models(ctx)
		return err == nil && models.Has(architecture)
	})
	if at < 0 {
		return ""
	}
	return between[at].Tag.Name
}

// Takes reports whether a version is known to have a launch's architecture and all its flags.
func Takes(ctx context.Context, v engine.Version, hub Models, l *launch.Launch) bool {
	if askable(hub, l) != nil {
		return false
	}
	read, err := parse(ctx, v, l)
	if err != nil || slices.ContainsFunc(read.Faults, func(f engine.Fault) bool { return f.Kind.Stops() }) {
		return false
	}
	models, err := v.Models(ctx)
	if err != nil {
		return false
	}
	architectures, _ := ArchitecturesOf(ctx, hub, l) // What is not known is not had.
	return slices.ContainsFunc(architectures, models.Has)
}
