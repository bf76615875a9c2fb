package lint

import (
	"bytes"
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/text"
)

// variables finds one that the target does not read, or whose value it refuses.
var variables = Analyzer{Name: "variables", NeedsLaunch: true, CanHold: withSource, Run: func(ctx context.Context, p *Pass) error {
	for _, l := range launch.Of(p.Launches(), p.engine()) {
		for _, v := range l.Variables {
			if strings.HasPrefix(v.Name, "VLLM_") != (p.engine() == "vllm") {
				continue
			}
			if err := judgeVariable(ctx, p, l, v); err != nil {
				return err
			}
		}
	}
	return nil
}}

func judgeVariable(ctx context.Context, p *Pass, l *launch.Launch, v launch.Variable) error {
	// Early versions have no list, and then their readers alone decide.
	after, unlisted := p.Target.Variables(ctx)
	if p.OnlyHolds && unlisted == nil && after.Refuses(v.Name, v.Value) == "" && !l.Passes(strictVariables) {
		return nil // The rest takes the whole source.
	}
	readers, err := p.Target.Readers(ctx)
	if err != nil {
		return err
	}
	before, _ := p.Pinned.Variables(ctx)
	if unlisted != nil && len(readers.Paths) == 0 {
		return unlisted
	}
	before, after = cmp.Or(before, &engine.Variables{}), cmp.Or(after, &engine.Variables{})

	fault := Fault{Rule: reason.FlagRejected, Site: v.Site, Subject: v.Name, Path: after.Path, IsProven: !p.Lints || !v.Conditional}
	wanted := after.Refuses(v.Name, v.Value)
	switch isRead := readers.Reads(v.Name, after); {
	case isRead && wanted != "" && (p.Lints || before.Refuses(v.Name, v.Value) == ""):
		setting := v.Name + "=" + v.Value
		fault.What, fault.Advice, fault.Words = "rejects "+setting, "it must be "+wanted, text.Rejected(setting, v.File.Path, v.Line)
		fault.IsProven = fault.IsProven && before.Refuses(v.Name, v.Value) == "" // Else it has run so, and may be read too seldom to matter.
		p.ReportFault(fault)
	case l.Passes(strictVariables) && unlisted == nil && !after.Declares(v.Name) && (p.Lints || before.Declares(v.Name)):
		fault.What, fault.Advice, fault.Words = "rejects "+v.Name, "remove it, or "+strictVariables, text.Rejected(v.Name, v.File.Path, v.Line)
		p.ReportFault(fault)
	case isRead:
	case p.Lints && !isUsedBy(l, v):
		d := Found(reason.VariableUnread, Note, v.Site, "%s does not read %s; remove it, or look for the setting that has replaced it", p.Target.Name(), v.Name)
		p.Report(d.About(v.Name).Shown(p.Target.Evidence(after.Path)))
	case !p.Lints && wasRead(ctx, p, v.Name, before, after):
		d := Said(reason.VariableUnread, Note, v.Site, text.DeadVariable(v.Name, v.File.Path, v.Line))
		p.Report(d.About(v.Name).Shown(p.Target.Evidence(after.Path)))
	}
	return nil
}

const strictVariables = "--fail-on-environ-validation"

// wasRead spares the pinned version's whole source where its list tells enough.
func wasRead(ctx context.Context, p *Pass, name string, before, after *engine.Variables) bool {
	if before.Declares(name) && !after.Declares(name) {
		return true
	}
	readers, err := p.Pinned.Readers(ctx)
	return err == nil && readers.Reads(name, before)
}

// isUsedBy reports whether a variable is the launch's own, such as a VLLM_IMAGE that its script expands.
func isUsedBy(l *launch.Launch, v launch.Variable) bool {
	use := regexp.MustCompile(`\$[{(]?` + regexp.QuoteMeta(v.Name) + `\b`)
	return slices.ContainsFunc(l.Files, func(file *site.File) bool {
		return bytes.Contains(file.Data, []byte(v.Name)) && slices.ContainsFunc(use.FindAllIndex(file.Data, -1), func(at []int) bool {
			line := file.Text(file.LineAt(at[0]))
			return !strings.Contains(line, v.Name+"=") && !strings.Contains(line, v.Name+": ") && !strings.Contains(line, "echo ")
		})
	})
}
