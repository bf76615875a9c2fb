package gate

import (
	"context"
	"slices"

	"github.com/imagebump/imagebump/bumper/internal/engine"
	"github.com/imagebump/imagebump/bumper/internal/launch"
	"github.com/imagebump/imagebump/bumper/internal/pin"
	"github.com/imagebump/imagebump/bumper/internal/product"
	"github.com/imagebump/imagebump/bumper/internal/site"
	"github.com/imagebump/imagebump/bumper/internal/tag"
	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/parallel"
	"github.com/imagebump/imagebump/internal/base/reason"
	"github.com/imagebump/imagebump/internal/base/text"
)

// Preflight is what the gates need to look beyond the image.
type Preflight struct {
	Off, Required, NoRepair bool
	Library                 *engine.Library
	Products                product.Set
	Scripts                 func() []*site.File    // All that the repository has.
	Launched                func(path string) bool // Whether a script is some pin's launch file.
}

func (p Preflight) applies(m Move) bool {
	return !p.Off && m.Moves() && m.From.Product != nil && m.To.Product.Upstream != "" && m.From.Product.Upstream == m.To.Product.Upstream
}

// A Repair gives a flag the name that the target knows it by.
type Repair struct {
	Flag launch.Flag
	To   string
	// Needs are the other pins that pass this very flag, on a version without the new name.
	Needs []*pin.Pin
}

// Flags returns those that a pin passes to an engine.
func Flags(p *pin.Pin, engineName string) (flags []launch.Flag) {
	for _, start := range p.Launches() {
		flags = append(flags, lists.Where(start.Flags, func(f launch.Flag) bool { return f.Engine == "" || f.Engine == engineName })...)
	}
	return flags
}

// flags compares what a pin passes with what its version and the target accept.
// Only a difference between the two counts, so a flag that we fail to find in
// both raises no alarm.
func flags(ctx context.Context, env Env, m Move) (v Verdict) {
	if !env.Preflight.applies(m) || m.From.Name == m.To.Name {
		return v
	}
	used := Flags(m.Pin, m.To.Product.Engine)
	unread, isPartial := lists.Find(m.Pin.Launches(), func(l *launch.Launch) bool { return l.Problem != nil })
	if isPartial && len(used) == 0 {
		return notChecked(env, unread.Problem)
	}
	if len(m.Pin.Launches()) == 0 || len(used) == 0 && env.Preflight.Library.HasSource() {
		return Verdict{Checked: text.NoFlagsFound}
	}
	var versions [2]*engine.Accepts
	if err := parallel.For(2, 2, func(i int) (err error) {
		versions[i], err = env.Preflight.Library.Accepts(ctx, m.To.Product, []tag.Tag{m.From.Tag, m.To.Tag}[i])
		return err
	}); err != nil {
		return notChecked(env, err)
	}
	c := comparison{env, m, versions[0], versions[1], used}
	if err := c.before.Comparable(c.after); err != nil && slices.ContainsFunc(used, c.isRejected) {
		return notChecked(env, text.InVersion(engine.Revision(m.To.Tag), err))
	}

	var names []string
	for _, flag := range used {
		isFirst := !slices.Contains(names, flag.Name)
		names = lists.Add(names, flag.Name)
		switch accepted := c.after.Lookup(flag.Name); {
		case c.isRejected(flag):
			v = v.and(c.rejection(ctx, flag))
		case accepted != nil && accepted.Deprecated && isFirst:
			v = v.and(note(Deprecated, flag.Place(), text.Deprecated(flag.Name, accepted.Successor, flag.File.Path, flag.Line)).about(flag.Name))
		}
	}
	v.target, v.Checked = c.after, text.FlagsChecked(len(names), engine.Revision(m.To.Tag))
	if c.isApproximate() {
		v.Checked = text.FlagsRoughlyChecked(len(names), engine.Revision(m.To.Tag))
	}
	if isPartial {
		v.Checked = text.Phrase{}
		v = v.and(notChecked(env, unread.Problem))
	}
	v.Notes = firstOfEach(v.Notes)
	return v.and(c.deadVariables())
}

// firstOfEach keeps a long list of files from drowning the other notes.
func firstOfEach(notes []Note) (kept []Note) {
	const mostOfAKind = 10
	counts := map[NoteKind]int{}
	for _, n := range notes {
		counts[n.Kind]++
		if counts[n.Kind] <= mostOfAKind {
			kept = append(kept, n)
		}
	}
	return kept
}

func notChecked(env Env, why error) (v Verdict) {
	if env.Preflight.Required && !env.SkipPreflight {
		v = object(reason.NotChecked, site.Site{}, "preflight.flags is required, and the flags were not checked: %v", why)
	}
	v.Checked, v.Unchecked = text.FlagsNotChecked(why), env.Preflight.Library.HasSource()
	return v
}

// A comparison is a move, with what its two ends accept.
type comparison struct {
	env           Env
	move          Move
	before, after *engine.Accepts
	used          []launch.Flag
}

func use(flag launch.Flag) engine.Use {
	return engine.Use{Name: flag.Name, Values: flag.Values, Keys: flag.Keys}
}

func (c comparison) isRejected(flag launch.Flag) bool {
	return c.before.Rejects(c.after, use(flag)) != ""
}

func (c comparison) isApproximate() bool {
	return engine.IsApproximate(c.move.From.Tag) || engine.IsApproximate(c.move.To.Tag)
}

func (c comparison) deadVariables() (v Verdict) {
	var seen []string
	for _, start := range c.move.Pin.Launches() {
		for _, variable := range start.Variables {
			if name := variable.Text; len(c.after.Variables) > 0 && c.before.Reads(name) && !c.after.Reads(name) && !slices.Contains(seen, name) {
				seen, v = append(seen, name), v.and(note(DeadVariable, variable.Place(), text.DeadVariable(name, variable.File.Path, variable.Line)).about(name))
			}
		}
	}
	return v
}
