package lint

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/text"
)

// services finds one for which Kubernetes sets NAME_PORT=tcp://…, where the engine reads a variable of that name.
var services = Rule{Name: "services", Judge: func(ctx context.Context, p *Pass) error {
	for _, service := range p.Launch.Machine.Services {
		name := strings.ToUpper(strings.ReplaceAll(service.Value, "-", "_")) + "_PORT"
		if slices.ContainsFunc(p.Launch.Variables, func(v launch.Variable) bool { return v.Name == name }) { // The container's own wins.
			continue
		}
		declared, _ := p.Version.Variables(ctx) // Early versions have no list.
		readers, err := p.Version.Readers(ctx)
		if err != nil {
			return err
		}
		if !readers.Reads(name, declared) {
			continue
		}
		p.Report(Fault{
			Rule: reason.VariableClash, Site: cmp.Or(service.Site, p.Sites[0]), Subject: name, Path: readers.Paths[name],
			Stops:  name == "VLLM_PORT", // Every start reads that one.
			What:   fmt.Sprintf("reads %s as a number, and for the Service %s Kubernetes sets it to tcp://…", name, service.Value),
			Advice: "set `enableServiceLinks: false` in the pod, or rename the Service", Words: text.VariableClash(name, service.Value),
		})
	}
	return nil
}}
