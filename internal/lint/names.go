package lint

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/text"
)

// names looks up what a launch chooses in the engine's registries: parsers, quantization, backends and connectors.
var names = Rule{Name: "names", Judge: func(ctx context.Context, p *Pass) error {
	if len(p.Launch.Flags) == 0 {
		return nil
	}
	read, err := p.Parsed()
	if err != nil {
		return err
	}
	for _, c := range choicesOf(read) {
		registries, err := p.Version.Names(ctx)
		if err != nil {
			return err
		}
		if registry := (*registries)[c.setting]; registry.Refuses(c.name.Text, read.Passes) {
			p.Report(c.fault(read, registry))
		}
	}
	return nil
}}

// A choice is a name that a flag, or a key of its JSON, picks from a registry.
type choice struct {
	flag, name engine.Word
	setting    string
}

func choicesOf(read parsed) (all []choice) {
	for _, use := range read.Uses {
		if len(read.faultsAt(use.Name.Origin)) > 0 { // The parser has told of it.
			continue
		}
		for _, value := range use.Values {
			for _, option := range append([]string{value.Text}, value.Options...) {
				all = append(all, choice{flag: use.Name, setting: use.Flag.Name(), name: engine.Word{Text: option, Options: value.Options, Origin: value.Origin}})
			}
		}
		for _, member := range use.Members {
			if member.JSON != "null" {
				all = append(all, choice{flag: use.Name, setting: use.Flag.Name() + "." + member.Key, name: engine.Word{Text: member.Text(), Options: use.Values[0].Options, Origin: use.Values[0].Origin}})
			}
		}
	}
	return lists.Where(all, func(c choice) bool { return slices.Contains(engine.Registered, c.setting) })
}

func (c choice) fault(read parsed, registry engine.Registry) Fault {
	what, at := c.setting+" "+c.name.Text, read.siteOf(c.flag)
	f := Fault{
		Rule: reason.FlagRejected, Site: at, Subject: c.flag.Text, Detail: what, Path: registry.Path, Stops: true, Doubt: read.doubtOf(c.flag, c.name),
		Rejected: what, Advice: alternatives(c.name.Text, registry.Names), Words: text.Rejected(what, at.Place().Path, at.Line),
	}
	if slices.Contains(registry.Retired, c.name.Text) {
		f.Advice = "it is deprecated, and starts only with " + registry.Revive
	}
	if c.setting == "--quantization" && mayBeReplaced(c.name.Text, registry) {
		f.Doubt, f.Why = Likely, "only a checkpoint that names its own method gets past that"
	}
	return f
}

// overriding matches the methods whose checkpoints put their own name in place of whatever is passed.
var overriding = regexp.MustCompile(`auto[-_]?round|modelopt|nvfp4|mxfp[48]`)

// mayBeReplaced reports whether a checkpoint that names its own method may replace this one before it is checked.
func mayBeReplaced(method string, registry engine.Registry) bool {
	dashed := strings.ReplaceAll(method, "_", "-")
	return overriding.MatchString(method) || dashed != method && slices.Contains(registry.Names, dashed)
}
