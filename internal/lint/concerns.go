package lint

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/repo/launch"
)

// Concerns reports whether a difference between two versions bears on the subject, as far as its launches tell.
func (s Subject) Concerns(ctx context.Context, since engine.Version, d engine.Difference) bool {
	accepts, _ := since.Flags(ctx) // Without them there is no difference in a flag.
	return slices.ContainsFunc(s.Launches, func(l *launch.Launch) bool {
		switch d.Kind {
		case "flag", "name":
			name, key, _ := strings.Cut(d.Name, ".")
			return slices.ContainsFunc(l.Flags, func(f launch.Flag) bool {
				isNamed := f.Name == name || accepts != nil && accepts.Lookup(name) != nil && accepts.Lookup(f.Name) == accepts.Lookup(name)
				return isNamed && (d.Value == "" && d.Kind == "flag" || hasPart(f, key, d.Value))
			})
		case "variable":
			return slices.ContainsFunc(l.Variables, func(v launch.Variable) bool { return v.Name == d.Name && (d.Value == "" || v.Value == d.Value) })
		case "default":
			return l.Engine != "" && accepts != nil && RestsOn(l, engine.Default{Name: d.Name, Key: d.Value}, accepts)
		case "model":
			architectures, _ := ArchitecturesOf(ctx, s.Models, l) // What is not known concerns nobody.
			return slices.Contains(architectures, d.Name)
		case "gpu":
			own, isKnown := engine.GPUNamed(cmp.Or(s.Hardware.GPU, l.GPU.Value, s.Hardware.SKU))
			other, _ := engine.GPUNamed(d.Name)
			return d.Weight == engine.Breaks && (!isKnown || own.Architecture() == other.Architecture())
		case "package":
			return d.Value == since.Toolkit() && slices.ContainsFunc(needsOf(l), func(n need) bool { return n.name == d.Name })
		case "dependency":
			return d.Value == since.Toolkit() && d.Weight != engine.Other
		}
		return since.Toolkit() == engine.CUDA && since.Tag.Variant.Toolkit == ""
	})
}

// hasPart reports whether a flag has a value, a key, or a key with its value as in "method ngram".
func hasPart(f launch.Flag, key, part string) bool {
	if key == "" {
		key, part, _ = strings.Cut(part, " ")
	}
	return part == "" && slices.Contains(f.Values, key) ||
		slices.ContainsFunc(f.Members, func(m engine.Member) bool { return m.Key == key && (part == "" || m.Text() == part) })
}
