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

// variables finds one that the version does not read, or whose value it refuses.
var variables = Rule{Name: "variables", Judge: func(ctx context.Context, p *Pass) error {
	for _, v := range p.Launch.Variables {
		if strings.HasPrefix(v.Name, "VLLM_") != (p.Launch.Engine == "vllm") {
			continue
		}
		if err := judgeVariable(ctx, p, v); err != nil {
			return err
		}
	}
	return nil
}}

const strictVariables = "--fail-on-environ-validation"

func judgeVariable(ctx context.Context, p *Pass, v launch.Variable) error {
	readers, err := p.Version.Readers(ctx)
	declared, unlisted := p.Version.Variables(ctx) // Early versions have no list, and then their readers alone decide.
	if err != nil || unlisted != nil && len(readers.Paths) == 0 {
		return cmp.Or(err, unlisted)
	}
	declared = cmp.Or(declared, &engine.Variables{})

	f := Fault{Rule: reason.FlagRejected, Site: v.Site, Subject: v.Name, Path: declared.Path, Stops: true}
	if v.Conditional {
		f.Doubt = Conditional
	}
	switch isRead, wanted := readers.Reads(v.Name, declared), declared.Refuses(v.Name, v.Value); {
	case isRead && wanted != "":
		f.Detail = v.Name + "=" + v.Value
		f.Rejected, f.Advice, f.Words = f.Detail, "it must be "+wanted, text.Rejected(f.Detail, v.File.Path, v.Line)
		f.Doubt = Unproven // It may be read too seldom to matter.
	case p.Launch.Passes(strictVariables) && unlisted == nil && !declared.Declares(v.Name):
		f.Rejected, f.Advice, f.Words = v.Name, "remove it, or "+strictVariables, text.Rejected(v.Name, v.File.Path, v.Line)
	case isRead || isUsedBy(p.Launch, v):
		return nil
	default:
		f.Rule, f.Stops, f.Doubt, f.Words = reason.VariableUnread, false, Certain, text.DeadVariable(v.Name, v.File.Path, v.Line)
		f.What, f.Advice = "does not read "+v.Name, "remove it, or look for the setting that has replaced it"
	}
	p.Report(f)
	return nil
}

// isUsedBy reports whether a variable is the launch's own, such as a VLLM_IMAGE that its script expands.
// A script that only prints what it has set itself does not use it.
func isUsedBy(l *launch.Launch, v launch.Variable) bool {
	return slices.ContainsFunc(l.Files, func(file *site.File) bool {
		for offset := 0; ; {
			next := bytes.Index(file.Data[offset:], []byte(v.Name))
			if next < 0 {
				return false
			}
			start := offset + next
			offset = start + len(v.Name)
			if !expands.Match(file.Data[max(start-2, 0):start]) || continuesName.Match(file.Data[offset:min(offset+1, len(file.Data))]) {
				continue
			}
			line := file.Text(file.LineAt(start))
			isPrinted := strings.Contains(line, "echo ") && file.Path == v.Place().Path
			if !strings.Contains(line, v.Name+"=") && !strings.Contains(line, v.Name+": ") && !isPrinted {
				return true
			}
		}
	})
}

var (
	expands       = regexp.MustCompile(`\$[{(]?$`)
	continuesName = regexp.MustCompile(`^\w`)
)
