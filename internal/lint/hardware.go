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
	"github.com/imagebump/imagebump/internal/text"
)

// Hardware is what the config and the runner say of a pin's machine. Any field may be empty.
type Hardware struct {
	GPU, Driver string // From the config.
	SKU, CPU    string
}

// gpu finds one that the image has no kernels for.
var gpu = Rule{Name: "gpu", TakesAny: true, Judge: func(ctx context.Context, p *Pass) error {
	named, at := p.Hardware.GPU, p.Sites[0]
	if _, isKnown := engine.GPUNamed(p.Launch.GPU.Value); named == "" && isKnown {
		named, at = p.Launch.GPU.Value, p.Launch.GPU.Site
	}
	g, isKnown := engine.GPUNamed(cmp.Or(named, p.Hardware.SKU))
	if !isKnown {
		return text.ErrNoGPU
	}
	built, err := supportOf(ctx, p.Version, g, p.Hardware.CPU)
	if err != nil || built.isBuilt {
		return err
	}
	f := Fault{
		Rule: reason.GPUUnsupported, Site: at, Subject: g.Name, Path: built.path, Stops: true,
		What:   fmt.Sprintf("is not built for the %s (%s), only for %s", g.Name, g.Architecture(), built.builtFor),
		Advice: "stay on an earlier version, or use another GPU", Words: text.GPUUnsupported(g.Name, g.Architecture(), built.builtFor),
	}
	if !built.isTooOld { // Our reading of the build may miss a newer one.
		f.Doubt = Unproven
	}
	p.Report(f)
	return nil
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

// leastDriver has the oldest driver for each major version of CUDA.
var leastDriver = map[int]int{11: 450, 12: 525, 13: 580}

func major(version string) int {
	whole, _, _ := strings.Cut(version, ".")
	number, _ := strconv.Atoi(whole) // What is no number needs no driver.
	return number
}

// driver finds one that is too old for the target's CUDA.
var driver = Rule{Name: "driver", TakesAny: true, Judge: func(ctx context.Context, p *Pass) error {
	if p.Hardware.Driver == "" {
		return text.ErrNoDriver
	}
	cuda, err := p.Version.CUDA(ctx)
	suffices := func(cuda string) bool { return major(p.Hardware.Driver) >= leastDriver[major(cuda)] }
	switch {
	case err != nil:
		return err
	case leastDriver[major(cuda)] == 0:
		return text.DriverNotKnown(cuda)
	case suffices(cuda) || slices.ContainsFunc(p.Launches, isForwardCompatible):
		return nil
	}
	advice, variant, path := "update the driver", "", ""
	if builds, err := p.Version.Builds(ctx); err == nil && p.Version.IsStock() {
		path = builds.For(cuda, "amd64").Path
		for _, build := range builds.All {
			if suffices(build.CUDA) {
				variant = max(variant, "cu"+strings.ReplaceAll(build.CUDA, ".", ""))
			}
		}
	}
	if variant != "" {
		advice += fmt.Sprintf(", or take the variant that would run, %s-%s: imagebump bump %s %[1]s %[4]s --variant %[2]s", p.Version.Revision(), variant, p.Version.Product.Engine, p.Key)
	}
	least := leastDriver[major(cuda)]
	p.Report(Fault{
		Rule: reason.DriverTooOld, Site: p.Sites[0], Subject: "CUDA " + cuda, Path: path, Advice: advice,
		What:   fmt.Sprintf("has CUDA %s, which needs driver %d or later, and this one is %s", cuda, least, p.Hardware.Driver),
		Words:  text.DriverTooOld(cuda, least, p.Hardware.Driver, variant),
		Detail: "driver", Stops: true,
	})
	return nil
}}

func isForwardCompatible(l *launch.Launch) bool {
	return slices.ContainsFunc(l.Variables, func(v launch.Variable) bool {
		return v.Name == "VLLM_ENABLE_CUDA_COMPATIBILITY" && (v.Value == "1" || strings.EqualFold(v.Value, "true"))
	})
}
