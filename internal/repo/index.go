package repo

import (
	"cmp"
	"slices"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/repo/tree"
	"github.com/imagebump/imagebump/internal/text"
)

// An index has the runs that a file is a part of, by where their images are written.
type index struct {
	engineOf func(image string) string
	runs     []indexed
	byPlace  map[site.Place][]indexed
	byImage  map[string][]indexed
	// sharesImages lets a pin that starts nothing, such as that of `docker pull`, have the file's runs of its image.
	sharesImages bool
	// foreign are the flags that reach any program but an engine in a tracked image, and ofEngine the others.
	foreign  map[position]bool
	ofEngine map[position]string

	loose     []*launch.Launch // What a script starts outside any container that it names.
	unmatched []launch.Gap     // Why a pin may have no run.
	broken    []tree.Broken
	fallbacks []func() *index // Asked in turn, for a pin that has no run here.
}

type indexed struct {
	launch.Run
	gaps []launch.Gap // Of its unit.
}

type position struct {
	place  site.Place
	offset int
}

func positionOf(s site.Site) position { return position{place: s.Place(), offset: s.Offset} }

// A bearing says to which pins the gaps of a unit apply.
type bearing int

const (
	always        bearing = iota
	whenMatched           // To those that one of its runs has.
	whenUnmatched         // To those that have no run.
)

func newIndex(engineOf func(string) string) *index {
	return &index{
		engineOf: engineOf, byPlace: map[site.Place][]indexed{}, byImage: map[string][]indexed{},
		foreign: map[position]bool{}, ofEngine: map[position]string{},
	}
}

func (x *index) addAll(units []launch.Unit, gaps bearing) *index {
	for _, unit := range units {
		x.add(unit, gaps)
	}
	return x
}

func (x *index) add(unit launch.Unit, gaps bearing) *index {
	if gaps != whenMatched {
		x.unmatched = lists.Add(x.unmatched, unit.Gaps...)
	}
	for _, run := range unit.Runs {
		entry := indexed{Run: run}
		if gaps != whenUnmatched {
			entry.gaps = unit.Gaps
		}
		x.runs = append(x.runs, entry)
		for _, at := range run.Image.Sites() {
			x.byPlace[at.Place()] = append(x.byPlace[at.Place()], entry)
		}
		if gaps == always {
			x.byImage[run.Image.Value] = append(x.byImage[run.Image.Value], entry)
		}
		x.noteFlags(run)
	}
	return x
}

func (x *index) noteFlags(run launch.Run) {
	for _, at := range run.Others {
		x.foreign[positionOf(at)] = true
	}
	isUntracked := run.Image.Value != "" && x.engineOf(run.Image.Value) == ""
	for _, l := range run.Launches {
		for _, flag := range l.Flags {
			at := positionOf(flag.Site)
			x.ofEngine[at] = cmp.Or(x.ofEngine[at], l.Engine)
			x.foreign[at] = x.foreign[at] || isUntracked || x.ofEngine[at] != l.Engine
		}
	}
}

// launchesOf returns at least one.
func (x *index) launchesOf(p Wanted, engine string) []*launch.Launch {
	launches, why := x.matching(p, engine), x.unmatched
	for _, fallback := range x.fallbacks {
		if len(launches) == 0 {
			launches, why = fallback().matching(p, engine), slices.Concat(why, fallback().unmatched)
			for _, l := range launches {
				l.Gaps = lists.Add(l.Gaps, why...)
			}
		}
	}
	if len(launches) > 0 {
		return withoutMereBuilds(launches)
	}
	for _, broken := range x.broken {
		if first, last := broken.Lines(); first <= p.Sites[0].Line && p.Sites[0].Line <= last {
			why = append(slices.Clone(why), broken.Gap)
		}
	}
	if len(why) == 0 {
		return []*launch.Launch{launch.Unread(p.Sites[0], text.NoCommand)}
	}
	return []*launch.Launch{{Gaps: lists.Map(why, func(g launch.Gap) launch.Gap { return launch.Gap{Site: cmp.Or(g.Site, p.Sites[0]), Why: g.Why} })}}
}

func (x *index) matching(p Wanted, engine string) []*launch.Launch {
	at := p.Sites[0]
	runs := lists.Where(x.byPlace[at.Place()], func(run indexed) bool { return run.Image.Has(at) })
	if len(runs) == 0 && x.sharesImages {
		runs = x.byImage[p.Image]
	}
	if loose := launch.Of(x.loose, engine); len(loose) > 0 {
		runs = append(slices.Clone(runs), indexed{Run: launch.Run{Launches: loose}})
	}
	return x.launchesIn(runs)
}

// launchesIn returns copies that have what the whole file knows.
func (x *index) launchesIn(runs []indexed) (launches []*launch.Launch) {
	for _, run := range runs {
		for _, l := range run.Launches {
			own := *l
			own.Gaps = lists.Add(slices.Clone(l.Gaps), run.gaps...)
			own.Flags = lists.Map(l.Flags, func(flag launch.Flag) launch.Flag {
				flag.Shared = x.foreign[positionOf(flag.Site)]
				return flag
			})
			launches = append(launches, &own)
		}
	}
	return launches
}

// withoutMereBuilds drops an image that is only built, if another launch starts it.
func withoutMereBuilds(launches []*launch.Launch) []*launch.Launch {
	started := lists.Where(launches, func(l *launch.Launch) bool {
		return !slices.ContainsFunc(l.Gaps, func(g launch.Gap) bool { return g.Why == text.BuildsOnly })
	})
	if slices.ContainsFunc(started, func(l *launch.Launch) bool { return l.Engine != "" }) {
		return started
	}
	return launches
}
