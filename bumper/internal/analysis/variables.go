package analysis

import (
	"context"

	"github.com/imagebump/imagebump/bumper/internal/diagnostic"
	"github.com/imagebump/imagebump/bumper/internal/engine"
	"github.com/imagebump/imagebump/bumper/internal/launch"
	"github.com/imagebump/imagebump/internal/base/reason"
	"github.com/imagebump/imagebump/internal/base/text"
)

// variables notes one that the pinned version lists and the target does not.
var variables = Analyzer{Name: "variables", Run: func(ctx context.Context, p *Pass) error {
	var set []launch.Variable
	for _, l := range p.Launches {
		set = append(set, l.Variables...)
	}
	if len(set) == 0 || !p.changesVersion() {
		return nil
	}
	before, after, err := ofBoth(ctx, p, engine.Version.Variables)
	if err != nil {
		return err
	}
	seen := map[string]bool{}
	for _, variable := range set {
		name := variable.Name
		if before.Reads(name) && !after.Reads(name) && !seen[name] {
			words := text.DeadVariable(name, variable.File.Path, variable.Line)
			p.Report(diagnostic.Said(reason.VariableUnread, diagnostic.Note, variable.Site, words).About(name))
		}
		seen[name] = true
	}
	return nil
}}
