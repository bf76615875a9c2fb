package repo

import (
	"bytes"
	"regexp"
	"slices"
	"sync"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/repo/tree"
	"github.com/imagebump/imagebump/internal/text"
)

// The net lies under all readers, and knows no format. It catches the flags that only an engine has, wherever
// no launch accounts for them. So a reader's mistake costs certainty, and not silence.

var (
	longFlag = regexp.MustCompile(`--[a-z][a-z0-9]*(?:[-_][a-z0-9]+)+`)
	// notPassed matches a line that declares, tests, explains or looks for a flag.
	notPassed = regexp.MustCompile(`(?i)add_argument|\.option\(|\bassert|\bexpect|help\b|description|usage|\b(echo|print|printf|log|logger|raise|grep|sed)\b|Errorf|^\s*(\*|"""|-- )|[.,:] [A-Za-z]+ [a-z]+ [a-z]+ [a-z]+ `)
	// endsMention matches what follows a flag that a script takes itself, or that a sentence speaks of.
	endsMention = regexp.MustCompile("^(=\\*)?[|)`]|^[\"']? (not )?in\\b|^ (is|are|was|or|and|must|will|requires|needs) ").Match
	// beginsMention matches what stands before a flag that is compared, or that a sentence speaks of.
	beginsMention = regexp.MustCompile(`(?i)([=!]= ["']|[a-z,] (if|or|and|the|with|without|use|using|via|when) )$`).Match
)

// distinctiveFlags returns those of a file that an engine has had, and that look as if they were passed.
func distinctiveFlags(file *site.File) (flags []site.Site) {
	offset := 0
	for line := range bytes.Lines(file.Data) {
		const longestLine = 4000
		if bytes.Contains(line, []byte("--")) && !isCommentLine(line) && len(line) < longestLine {
			code, _, _ := bytes.Cut(line, []byte(" # "))
			for _, at := range longFlag.FindAllIndex(code, -1) {
				name, before, after := string(code[at[0]:at[1]]), code[:at[0]], code[at[1]:]
				if len(engine.WithFlag(name)) > 0 && !beginsMention(before) && !endsMention(after) && !notPassed.Match(longFlag.ReplaceAll(code, []byte("--flag"))) {
					flags = append(flags, file.At(offset+at[0], name))
				}
			}
		}
		offset += len(line)
	}
	return flags
}

// caughtIn returns the launches of a file that belong to no image, and one for the flags that no reader accounts for.
func (f *Finder) caughtIn(name string) []*launch.Launch {
	return f.catches.Get(name, func(string) (caught []*launch.Launch) {
		file, err := f.Read(name)
		if err != nil {
			return nil
		}
		accounted, isInImage := f.accountedIn(file)
		if !isInImage {
			caught = f.imageless(file)
		}
		for _, l := range caught {
			for _, flag := range l.Flags {
				accounted[mentionOf(flag.Site)] = true
			}
		}
		left := lists.Where(distinctiveFlags(file), func(flag site.Site) bool { return !accounted[mentionOf(flag)] })
		return append(caught, launchesOfFlags(file, left)...)
	})
}

// A mention is a flag's name on a line.
type mention struct {
	site.Place
	name string
}

func mentionOf(at site.Site) mention {
	return mention{Place: at.Place(), name: longFlag.FindString(at.Text)}
}

// accountedIn returns the flags that go to an image or to another program, and whether the file's engine runs in an image.
func (f *Finder) accountedIn(file *site.File) (accounted map[mention]bool, isInImage bool) {
	accounted = map[mention]bool{}
	const mostUsers = 20
	for _, name := range append([]string{file.Path}, lists.First(tree.Nearest(f.namers(file), file.Path), mostUsers)...) {
		for _, run := range f.runsIn(name) {
			if isVague(run.Image) && !slices.ContainsFunc(run.Launches, func(l *launch.Launch) bool { return l.Engine != "" }) {
				continue // The image may be an engine's after all.
			}
			for _, other := range run.Others {
				accounted[mentionOf(other)] = true
			}
			for _, l := range run.Launches {
				for _, flag := range l.Flags {
					if run.Image.Value != "" {
						accounted[mentionOf(flag.Site)], isInImage = true, isInImage || flag.Place().Path == file.Path
					}
				}
			}
		}
	}
	return accounted, isInImage
}

func (f *Finder) indexOf(name string) *index { return f.indexes.Get(name, f.index) }

// runsIn returns all that a file is a part of.
func (f *Finder) runsIn(name string) []indexed {
	if kind := formatOf(name).pins; (kind == onlyMarks || kind == unread) && !isMarkdown(name) {
		return nil
	}
	x := f.indexOf(name)
	runs := x.runs
	for _, fallback := range x.fallbacks {
		if !slices.ContainsFunc(runs, func(run indexed) bool { return run.Launches[0].Engine != "" }) {
			runs = slices.Concat(runs, fallback().runs)
		}
	}
	return runs
}

// imageless returns what a file starts outside any container.
func (f *Finder) imageless(file *site.File) (launches []*launch.Launch) {
	for _, run := range f.runsIn(file.Path) {
		for _, l := range run.Launches {
			if run.Image.Value == "" && l.Engine != "" && l.Command.Place().Path == file.Path {
				launches = append(launches, l)
			}
		}
	}
	return distinct(launches)
}

// launchesOfFlags makes a launch of some names for each engine that they may be meant for.
func launchesOfFlags(file *site.File, flags []site.Site) (launches []*launch.Launch) {
	lower := bytes.ToLower(file.Data)
	named := lists.Where(engine.Engines, func(name string) bool { return bytes.Contains(lower, []byte(name)) })
	only := func(name string) int {
		return len(lists.Where(flags, func(flag site.Site) bool { return slices.Equal(engine.WithFlag(flag.Text), []string{name}) }))
	}
	for _, name := range engine.Engines {
		// A flag that both have had goes by the engine that the file names, or else by its other flags.
		getsShared := slices.Equal(named, []string{name}) || len(named) != 1 && only(name) == len(flags)-len(lists.Where(flags, isShared)) && (only(name) > 0 || len(named) == 0)
		l := &launch.Launch{Engine: name, IsNetted: true, Wrapped: true, Files: []*site.File{file}}
		for _, flag := range flags {
			if slices.Contains(engine.WithFlag(flag.Text), name) && (getsShared || !isShared(flag) && len(named) != 1) {
				l.Words = append(l.Words, launch.Word{Text: launch.NewText(flag.Text, func(int, string) site.Site { return flag })})
			}
		}
		if len(l.Words) > 0 {
			l.Command = l.Words[0].Site()
			l.Outline()
			l.Gaps = []launch.Gap{{Site: l.Command, Why: text.Netted}}
			launches = append(launches, l)
		}
	}
	return launches
}

func isShared(flag site.Site) bool { return len(engine.WithFlag(flag.Text)) > 1 }

// Cast gives the pins what the net catches nearest to them.
func (f *Finder) Cast(pins []*Pin) {
	near := sync.OnceValue(func() map[*Pin][]catch { return f.nearestCatches(pins) })
	for _, p := range pins {
		read := p.Launches
		p.Read = read
		p.Launches = sync.OnceValue(func() []*launch.Launch {
			launches := slices.Clip(read())
			for _, c := range near()[p] {
				for _, l := range launch.Of(f.caughtIn(c.path), c.engine) {
					if !c.isRead(l) {
						netted := *l
						netted.IsNetted, netted.Gaps = true, []launch.Gap{{Site: l.Command, Why: text.Netted}}
						launches = append(launches, &netted)
					}
				}
			}
			return launches
		})
	}
}

// A catch is a file with flags, and the pins of one engine that lie nearest to it.
type catch struct {
	path, engine string
	pins         []*Pin
}

// isRead reports whether one of those pins has the launch already, as one in its own script or under `launches`.
func (c catch) isRead(l *launch.Launch) bool {
	return len(l.Flags) == 0 || slices.ContainsFunc(c.pins, func(p *Pin) bool {
		return slices.ContainsFunc(launch.FlagsOf(p.Read(), c.engine), func(flag launch.Flag) bool { return flag.Overlaps(l.Flags[0].Site) })
	})
}

// nearestCatches gives each file to the nearest pins, one for each image. A file that names a version itself belongs to none.
func (f *Finder) nearestCatches(pins []*Pin) map[*Pin][]catch {
	hasHint, catches := map[string]bool{}, map[*Pin][]catch{}
	for _, h := range f.survey.starts().hints {
		hasHint[h.at.File.Path] = true
	}
	mayStart := func(p *Pin) bool { return !p.IsRecord() || slices.Contains(f.survey.starts().flagged, p.Place().Path) }
	for _, name := range engine.Engines {
		places := NewNeighbours(lists.Where(pins, func(p *Pin) bool { return f.EngineOf(p.Image.String()) == name && mayStart(p) }))
		for _, path := range lists.Where(f.survey.starts().flagged, func(path string) bool { return !hasHint[path] || places.has(path) }) {
			nearest := places.NearestTo(path)
			for _, p := range nearest {
				catches[p] = append(catches[p], catch{path: path, engine: name, pins: nearest})
			}
		}
	}
	return catches
}
