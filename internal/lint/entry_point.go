package lint

import (
	"cmp"
	"context"
	"fmt"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/text"
)

// entryPoint finds a launch that mistakes what its image runs by itself.
var entryPoint = Rule{Name: "entry-point", TakesAny: true, Judge: func(ctx context.Context, p *Pass) error {
	l := p.Launch
	if l.Intruder == nil && (l.Entry != engine.OfImage || len(l.Words) == 0) {
		return nil
	}
	f := Fault{Rule: reason.ArgumentsRejected, Path: "docker/Dockerfile", Stops: true}
	if l.Conditional {
		f.Doubt = Conditional
	}
	switch entry := p.Version.Entry(ctx); {
	case l.Intruder != nil && (entry == engine.Serve || entry == engine.Module):
		own := map[engine.Entry]string{engine.Serve: "vllm serve", engine.Module: "vLLM's server"}[entry]
		f.Site, f.Subject = cmp.Or(l.Intruder.Site, p.Sites[0]), l.Intruder.Value
		f.What = fmt.Sprintf("runs %s as its image's entry point, which rejects %s as an argument", own, l.Intruder.Value)
		f.Advice = "pass only the model and the flags, or replace the entry point"
	case l.Intruder == nil && entry == engine.NoServer:
		f.Site, f.Subject = cmp.Or(l.Words[0].Site(), p.Sites[0]), l.Words[0].Value
		f.What = "starts no server in its image, so " + l.Words[0].Value + " is taken for a program"
		f.Advice = "put python3 -m sglang.launch_server in front"
	default:
		return nil
	}
	f.Words = text.Rejected(f.Subject, f.Site.Place().Path, f.Site.Line)
	p.Report(f)
	return nil
}}
