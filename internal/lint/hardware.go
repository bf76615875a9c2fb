package lint

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/text"
)

// Hardware is what the config and the runner say of a pin's machine. Any field may be empty.
type Hardware struct {
	GPU, Driver string // From the config.
	SKU, CPU    string
}

// gpu finds one that the target's image has no kernels for.
var gpu = Analyzer{Name: "gpu", CanHold: withSource, Run: func(ctx context.Context, p *Pass) error {
	skipped := text.ErrNoGPU
	for _, l := range p.Launches() {
		named, at := p.Hardware.GPU, p.Sites[0]
		if _, isKnown := engine.GPUNamed(l.GPU.Value); named == "" && isKnown {
			named, at = l.GPU.Value, l.GPU.Site
		}
		if g, isKnown := engine.GPUNamed(cmp.Or(named, p.Hardware.SKU)); isKnown {
			skipped = judgeGPU(ctx, p, g, at)
		}
	}
	return skipped
}}

// A support is whether an image is built for a GPU.
type support struct {
	isBuilt, isTooOld bool
	builtFor, path    string
}

func supportOf(ctx context.Context, v engine.Version, g engine.GPU, cpu string) (support, error) {
	if g.Target != "" {
		builds, err := v.Builds(ctx)
		if err != nil || len(builds.Targets) == 0 || !v.IsStock() {
			return support{}, cmp.Or(err, text.NotDeclared("GPUs"))
		}
		return support{isBuilt: slices.Contains(builds.Targets, g.Target), builtFor: strings.Join(builds.Targets, " "), path: "docker/Dockerfile.rocm_base"}, nil
	}
	build, err := v.Build(ctx, cmp.Or(cpu, "amd64"))
	if err != nil || len(build.GPUs) == 0 {
		return support{}, cmp.Or(err, text.NotDeclared("GPUs"))
	}
	return support{isBuilt: build.Runs(g.Capability), isTooOld: g.Capability < build.Oldest(), builtFor: strings.Join(build.GPUs, " "), path: build.Path}, nil
}

func judgeGPU(ctx context.Context, p *Pass, g engine.GPU, at site.Site) error {
	after, err := supportOf(ctx, p.Target, g, p.Hardware.CPU)
	if err != nil || after.isBuilt {
		return err
	}
	before, unknown := supportOf(ctx, p.Pinned, g, p.Hardware.CPU)
	if !p.Lints && unknown == nil && !before.isBuilt { // It runs without, so our reading must miss something.
		return text.ErrGPUInNeither
	}
	p.ReportFault(Fault{
		Rule: reason.GPUUnsupported, Site: at, Subject: g.Name, Path: after.path,
		What:   fmt.Sprintf("is not built for the %s (%s), only for %s", g.Name, g.Architecture(), after.builtFor),
		Advice: "stay on an earlier version, or use another GPU", Words: text.GPUUnsupported(g.Name, g.Architecture(), after.builtFor),
		IsProven: before.isBuilt || p.Lints && after.isTooOld,
	})
	return nil
}

// leastDriver has the oldest driver for each major version of CUDA.
var leastDriver = map[int]int{11: 450, 12: 525, 13: 580}

func major(version string) int {
	whole, _, _ := strings.Cut(version, ".")
	number, _ := strconv.Atoi(whole) // What is no number needs no driver.
	return number
}

// driver finds one that is too old for the target's CUDA.
var driver = Analyzer{Name: "driver", CanHold: hasDriver, Run: func(ctx context.Context, p *Pass) error {
	if !hasDriver(p.Subject) {
		return text.ErrNoDriver
	}
	cuda, err := p.Target.CUDA(ctx)
	suffices := func(cuda string) bool { return major(p.Hardware.Driver) >= leastDriver[major(cuda)] }
	switch {
	case err != nil:
		return err
	case leastDriver[major(cuda)] == 0:
		return text.DriverNotKnown(cuda)
	case suffices(cuda) || slices.ContainsFunc(p.Launches(), isForwardCompatible):
		return nil
	}
	advice, variant, path := "update the driver", "", ""
	if builds, err := p.Target.Builds(ctx); err == nil && p.Target.IsStock() {
		path = builds.For(cuda, "amd64").Path
		for _, build := range builds.All {
			if suffices(build.CUDA) {
				variant = max(variant, "cu"+strings.ReplaceAll(build.CUDA, ".", ""))
			}
		}
	}
	if variant != "" {
		advice += fmt.Sprintf(", or take the variant that would run, %s-%s: imagebump bump %s %[1]s %[4]s --variant %[2]s", p.Target.Revision(), variant, p.engine(), p.Key)
	}
	before, unknown := p.Pinned.CUDA(ctx)
	least := leastDriver[major(cuda)]
	p.ReportFault(Fault{
		Rule: reason.DriverTooOld, Site: p.Sites[0], Subject: "CUDA " + cuda, Path: path, Advice: advice,
		What:     fmt.Sprintf("has CUDA %s, which needs driver %d or later, and this one is %s", cuda, least, p.Hardware.Driver),
		Words:    text.DriverTooOld(cuda, least, p.Hardware.Driver, variant),
		IsProven: p.Lints || unknown != nil || suffices(before), // Else it has run with too old a driver before.
	})
	return nil
}}

func hasDriver(s Subject) bool { return s.Hardware.Driver != "" }

func isForwardCompatible(l *launch.Launch) bool {
	return slices.ContainsFunc(l.Variables, func(v launch.Variable) bool {
		return v.Name == "VLLM_ENABLE_CUDA_COMPATIBILITY" && (v.Value == "1" || strings.EqualFold(v.Value, "true"))
	})
}
