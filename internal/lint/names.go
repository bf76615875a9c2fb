package lint

import (
	"context"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/text"
)

// names looks up what a launch chooses in the engine's registries: parsers, quantization, backends and connectors.
var names = Analyzer{Name: "names", NeedsLaunch: true, CanHold: withSource, Run: func(ctx context.Context, p *Pass) error {
	for _, l := range launch.Of(p.Launches(), p.engine()) {
		for _, c := range choicesOf(l) {
			if err := judgeName(ctx, p, l, c); err != nil {
				return err
			}
		}
	}
	return nil
}}

func judgeName(ctx context.Context, p *Pass, l *launch.Launch, c choice) error {
	after, err := p.Target.Names(ctx)
	if err != nil || !(*after)[c.setting].Refuses(c.name, l.Passes) {
		return err
	}
	if !p.Lints { // A name that the pinned version seems to refuse too must be registered elsewhere.
		before, err := p.Pinned.Names(ctx)
		if err != nil || (*before)[c.setting].Refuses(c.name, l.Passes) {
			return err
		}
	}
	reportName(p, l, c, (*after)[c.setting])
	return nil
}

// A choice is a name that a flag, or a key of its JSON, picks from a registry.
type choice struct {
	launch.Flag
	setting, name string
}

func choicesOf(l *launch.Launch) (all []choice) {
	for _, flag := range l.Flags {
		dashed := strings.ReplaceAll(flag.Name, "_", "-")
		if dashed == "-q" {
			dashed = "--quantization"
		}
		for _, name := range flag.Values {
			all = append(all, choice{Flag: flag, setting: dashed, name: name})
		}
		for _, key := range flag.Keys {
			all = append(all, choice{Flag: flag, setting: dashed + "." + key, name: flag.Fields[key]})
		}
	}
	return lists.Where(all, func(c choice) bool { return slices.Contains(engine.Registered, c.setting) })
}

func reportName(p *Pass, l *launch.Launch, c choice, registry engine.Registry) {
	what := c.setting + " " + c.name
	advice := alternatives(c.name, registry.Names)
	if slices.Contains(registry.Retired, c.name) {
		advice = "it is deprecated, and starts only with " + registry.Revive
	}
	isSure := !c.Conditional && len(c.Values) <= 1 && !l.Wrapped
	p.ReportFault(Fault{
		Rule: reason.FlagRejected, Site: c.Site, Subject: c.Name, Path: registry.Path, Advice: advice,
		What: "rejects " + what, Words: text.Rejected(what, c.File.Path, c.Line),
		IsProven: p.Target.IsUnchanged() && (isSure || !p.Lints),
	})
}
