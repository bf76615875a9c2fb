package gitops

import (
	"context"
	"strings"

	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/markdown"
	"github.com/imagebump/imagebump/internal/base/text"
)

// observePreflight checks an open pull request's own targets, which need not be the plan's.
func (o *observer) observePreflight(ctx context.Context, p *pull) {
	if p.Unknown || p.Filtered || p.MarkerLost || p.HumanCommits {
		return
	}
	p.checked = true
	for _, t := range p.remaining {
		found := o.inspector.Preflight(ctx, t.Key, t.To)
		p.Held = p.Held || found.Holds
		p.checked = p.checked && !found.Unchecked
		for _, line := range found.Renames {
			p.LacksRepair = p.LacksRepair || !p.Manual && !strings.Contains(p.head.Message, markdown.Inert(line))
		}
		for _, f := range found.Findings {
			if !f.IsToldIn(p.Body) {
				p.findings = lists.Add(p.findings, f.Words)
			}
		}
	}
	p.RisksRepair = !p.checked && text.HasRename(p.head.Message)
}

// postFindings tells what the description does not. While the flags cannot be
// checked, what was said before stands.
func (w *writer) postFindings(ctx context.Context, p *pull) error {
	switch {
	case !p.checked && (len(p.findings) == 0 || p.comments[marker.KindFindings].exists()):
		return nil
	case len(p.findings) == 0:
		return w.supersede(ctx, p, marker.KindFindings, text.FindingsGone)
	}
	body := marker.Marker{Kind: marker.KindFindings}.Below(text.LaterFindings(p.findings, w.policy.voice()))
	return w.say(ctx, p.Pull.Pull, marker.KindFindings, body)
}
