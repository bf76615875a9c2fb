package gate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/lint"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/repo"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/text"
)

// A setting is one of a launch's flags or variables.
type setting struct {
	site.Site
	value         string
	isConditional bool
	isShared      bool
}

func settingsOf(l *launch.Launch) map[string]setting {
	all := map[string]setting{}
	for _, f := range l.Flags {
		all[f.Name] = setting{Site: f.Site, value: strings.Join(f.Values, launch.Unknown), isConditional: f.Conditional, isShared: f.Shared}
	}
	for _, v := range l.Variables {
		all[v.Name] = setting{Site: v.Site, value: v.Value, isConditional: v.Conditional}
	}
	return all
}

func engines(launches []*launch.Launch) []*launch.Launch {
	return lists.Where(launches, func(l *launch.Launch) bool { return l.Engine != "" })
}

// Retuning returns the settings in which two readings of one pin differ. It reports
// false unless each is written out, always passed, and ends up the same in all its launches.
func Retuning(before, after []*launch.Launch) (changed []bump.Setting, isPlain bool) {
	before, after = engines(before), engines(after)
	if len(before) != len(after) {
		return nil, false
	}
	for i := range before {
		old, now := settingsOf(before[i]), settingsOf(after[i])
		for _, name := range slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Keys(old)), slices.Collect(maps.Keys(now))))) {
			was, had := old[name]
			if is, has := now[name]; had != has || was.value != is.value {
				changed = lists.Add(changed, bump.Setting{Name: name, Value: is.value, IsRemoved: !has})
			}
		}
	}
	return changed, !slices.ContainsFunc(changed, func(s bump.Setting) bool { return strings.Contains(s.Value, launch.Unknown) || !isIn(s, after) })
}

func isIn(s bump.Setting, launches []*launch.Launch) bool {
	return !slices.ContainsFunc(engines(launches), func(l *launch.Launch) bool {
		found, has := settingsOf(l)[s.Name]
		return has == s.IsRemoved || has && (found.value != s.Value || found.isConditional)
	})
}

// tune makes the change of settings that a person has asked for, after it mended another pull request.
func tune(ctx context.Context, env Env, m Move) (v Verdict) {
	wanted := lists.Where(env.Asked[m.Pin.Key].Tuning.Settings(), func(s bump.Setting) bool {
		isRepaired := slices.ContainsFunc(m.Repairs, func(r Repair) bool { return r.From == s.Name || r.To == s.Name })
		return !isRepaired && !isIn(s, m.Pin.Read())
	})
	if !m.Moves() || len(wanted) == 0 {
		return v
	}
	edits, rewrite, err := tuned(m.Pin, wanted)
	if err == nil {
		err = env.admitsTuning(ctx, m, rewrite)
	}
	if err != nil {
		return found(lint.Found(reason.Uneditable, lint.Error, m.Pin.Sites[0], "the change cannot be made for it, since %v; make it by hand", err))
	}
	for _, s := range wanted {
		v.Tuned = append(v.Tuned, text.Tuned{Name: s.Name, Value: s.Value, IsRemoved: s.IsRemoved, Path: edits[0].File.Path})
	}
	v.Edits = edits
	return v
}

// tuned finds for each setting the edits after which the pin's launches differ in the wanted way, and in no other.
func tuned(p *repo.Pin, wanted []bump.Setting) (edits []site.Edit, rewrite site.Rewrite, err error) {
	for i, s := range wanted {
		way, isFound := lists.Find(waysToTune(engines(p.Read()), s, wanted), func(way []site.Edit) bool {
			rewrites, err := site.Apply(slices.Concat(edits, way))
			if err != nil || len(rewrites) != 1 {
				return false
			}
			rewrite = rewrites[0]
			return differsBy(p.Read(), p.LaunchesAfter(rewrite), wanted[:i+1])
		})
		if !isFound {
			return nil, rewrite, fmt.Errorf("no edit would change %s alone", s.Name)
		}
		edits = append(edits, way...)
	}
	return edits, rewrite, nil
}

// differsBy reports whether two readings of a pin differ in exactly these settings.
func differsBy(before, after []*launch.Launch, wanted []bump.Setting) bool {
	changed, isPlain := Retuning(before, after)
	isUnwanted := func(s bump.Setting) bool { return !slices.Contains(wanted, s) }
	return isPlain && len(changed) == len(wanted) && !slices.ContainsFunc(changed, isUnwanted) && frameOf(after) == frameOf(before)
}

// frameOf spells what no tuning may change.
func frameOf(launches []*launch.Launch) string {
	return fmt.Sprint(lists.Map(launches, func(l *launch.Launch) string {
		return fmt.Sprint(l.Engine, l.Model.Value, len(l.Gaps), len(l.Programs))
	}))
}

// waysToTune returns sets of edits, each of which tries one style in all launches.
func waysToTune(launches []*launch.Launch, s bump.Setting, all []bump.Setting) (ways [][]site.Edit) {
	for _, l := range launches {
		for style, edit := range waysIn(l, s, all) {
			if style == len(ways) {
				ways = append(ways, nil)
			}
			ways[style] = append(ways[style], edit)
		}
	}
	return ways
}

func waysIn(l *launch.Launch, s bump.Setting, all []bump.Setting) []site.Edit {
	settings := settingsOf(l)
	switch old, has := settings[s.Name]; {
	case isIn(s, []*launch.Launch{l}) || has && (old.isShared || !old.Editable()):
		return nil
	case s.IsRemoved:
		return slices.Concat(lint.Fix{Site: old.Site, Values: 1}.Edits(), lint.Fix{Site: old.Site}.Edits())
	case has:
		if edit, isFound := old.Revalued(old.value, s.Value); isFound {
			return []site.Edit{edit}
		}
		return nil
	}
	var neighbour site.Site // The last of its kind that stays as it is.
	for name, other := range settings {
		stays := !slices.ContainsFunc(all, func(s bump.Setting) bool { return s.Name == name })
		if stays && launch.IsEngines(name) == launch.IsEngines(s.Name) && other.IsWord() && !other.isConditional && !other.isShared && other.Offset >= neighbour.Offset {
			neighbour = other.Site
		}
	}
	switch {
	case neighbour.File != nil:
		return neighbour.WaysToAdd(s.Name, s.Value)
	case launch.IsEngines(s.Name) && l.Command.File != nil && l.Command.Editable():
		return []site.Edit{l.Command.Exporting(s.Name, s.Value)}
	}
	return nil
}

// admitsTuning says why a file may not be rewritten, or why the target would not take the launches after that.
func (env Env) admitsTuning(ctx context.Context, m Move, rewrite site.Rewrite) error {
	reached := lists.Add([]*repo.Pin{m.Pin}, repo.Using(env.Pins, []string{rewrite.Path})...)
	for _, other := range reached[1:] {
		_, movesToo := env.Asked[other.Key]
		if !movesToo && launch.Summary(other.LaunchesAfter(rewrite)) != launch.Summary(other.Read()) {
			return fmt.Errorf("%s would get it too, through %s", other.Key, rewrite.Path)
		}
	}
	if stranger := env.stranger(rewrite.File, reached); stranger != "" {
		return fmt.Errorf("%s may use %s with another image", stranger, rewrite.Path)
	}
	if !env.Preflight.applies(m) {
		return nil
	}
	target := env.Preflight.Library.Version(m.To.Product, m.To.Tag)
	if d, isRefused := lint.BroughtBy(ctx, env.Preflight.SubjectOf(m.Pin), m.Pin.LaunchesAfter(rewrite), target); isRefused {
		return errors.New(d.Fault)
	}
	return nil
}
