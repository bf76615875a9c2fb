package repo

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/shell"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/repo/tree"
	"github.com/imagebump/imagebump/internal/tag"
)

// A hint is a version that a file names, and that is no pin of ours: one for pip, or an image in a program's source.
type hint struct {
	at        site.Site
	engine    string
	image     tag.Reference
	isPackage bool
}

const pipVersion = `(\d+\.\d+\.\d+(?:\.post\d+|\.\d+)?)`

var (
	forPip      = regexp.MustCompile(`(?m)^[^#\n]*?(?:^|[\s"'])(vllm|sglang)(?:\[[\w, ]*\])? ?== ?` + pipVersion + `(?:$|[\s"',;+])`)
	forPoetry   = regexp.MustCompile(`^(vllm|sglang) *= *(?:\{ *version *= *)?"(?:==)?` + pipVersion + `"`)
	imageInCode = regexp.MustCompile(`^[^#\n]*?(?:^|["'\x60\s=])(?:docker\.io/)?((?:vllm/vllm-openai[\w-]*|lmsysorg/sglang):\w[\w.-]*)(?:$|["'\x60\s@])`)
	namesStart  = regexp.MustCompile(`sglang\.launch_server|vllm\.entrypoints\.openai\.api_server|\b(vllm|sglang)["', ]+serve\b|vllm/vllm-openai|lmsysorg/sglang`)
	ownImages   = map[string]string{"vllm": "vllm/vllm-openai", "sglang": "lmsysorg/sglang"}
)

func isRequirements(name string) bool {
	return path.Ext(name) == ".txt" && strings.Contains(name, "requirements")
}

// listsPackages recognises a file whose versions hold for its folder and all below.
func listsPackages(name string) bool {
	return isRequirements(name) || slices.Contains([]string{"pyproject.toml", "setup.py", "environment.yml", "environment.yaml"}, path.Base(name))
}

func hintsIn(file *site.File) (hints []hint) {
	versions := matchesOnLinesWith(file.Data, "==", forPip)
	if path.Base(file.Path) == "pyproject.toml" {
		versions = append(versions, matchesOnLinesWith(file.Data, "=", forPoetry)...)
	}
	for _, at := range versions {
		name, version := string(file.Data[at[2]:at[3]]), string(file.Data[at[4]:at[5]])
		hints = append(hints, hint{at: file.At(at[4], version), engine: name, image: tag.ParseReference(ownImages[name] + ":v" + version), isPackage: true})
	}
	if kind := formatOf(file.Path).pins; kind == onlyMarks && !isMarkdown(file.Path) || kind == byShebang && !shell.IsScript(file) {
		for _, at := range matchesOnLinesWith(file.Data, ":", imageInCode) {
			image := string(file.Data[at[2]:at[3]])
			hints = append(hints, hint{at: file.At(at[2], image), engine: engine.Named(tag.ParseReference(image).Repository()), image: tag.ParseReference(image)})
		}
	}
	return hints
}

// matchesOnLinesWith tries a pattern only on the lines that have some text and an engine's name, which is far quicker.
func matchesOnLinesWith(data []byte, wanted string, pattern *regexp.Regexp) (matches [][]int) {
	offset := 0
	for line := range bytes.Lines(data) {
		if bytes.Contains(line, []byte(wanted)) && (bytes.Contains(line, []byte("vllm")) || bytes.Contains(line, []byte("sglang"))) {
			if at := pattern.FindSubmatchIndex(line); at != nil {
				matches = append(matches, lists.Map(at, func(i int) int { return offset + i }))
			}
		}
		offset += len(line)
	}
	return matches
}

// A Search is for the launches that belong to no pin. They are linted, and never bumped.
type Search struct {
	Pins  []*Pin
	Named []string // The files that a person has asked about.
	// Everywhere also looks at each file that names an engine.
	Everywhere bool
}

// Loose returns a pin for each image or version that starts an engine, and that no pin accounts for. One that names no version has no image.
func Loose(f *Finder, s Search) []*Pin {
	paths := s.Named
	if s.Everywhere {
		paths = slices.Concat(s.Named, f.survey.starts().starters, f.survey.starts().flagged)
		paths = slices.Compact(slices.Sorted(slices.Values(paths)))
	}
	loose := looseFinder{Finder: f, Search: s, claims: claimsOf(s.Pins), engines: map[string]bool{}}
	for _, p := range s.Pins {
		loose.engines[f.EngineOf(p.Image.String())] = true
	}
	return joined(slices.Concat(lists.ParallelMap(paths, lists.AllCores, loose.in)...))
}

// claims has the pins that have each launch.
type claims map[string][]*Pin

func claimOf(l *launch.Launch) string {
	return fmt.Sprint(lists.Map(lists.Where(l.Sites(), func(at site.Site) bool { return at.File != nil }), positionOf))
}

func claimsOf(pins []*Pin) claims {
	read := lists.ParallelMap(pins, lists.AllCores, func(p *Pin) []*launch.Launch { return p.Read() })
	all := claims{}
	for i, p := range pins {
		for _, l := range read[i] {
			all[claimOf(l)] = append(all[claimOf(l)], p)
		}
	}
	return all
}

// has reports whether a pin has a launch, with this image if one is known.
func (c claims) has(l *launch.Launch, image launch.Text) bool {
	return slices.ContainsFunc(c[claimOf(l)], func(p *Pin) bool {
		return image.Value == "" || !p.Plain || image.Has(p.Sites[0]) || p.Image.Same(tag.ParseReference(image.Value))
	})
}

type looseFinder struct {
	*Finder
	Search
	claims  claims
	engines map[string]bool // Those that have a pin.
}

func (f looseFinder) in(name string) (pins []*Pin) {
	file, err := f.Read(name)
	if err != nil {
		return nil
	}
	for _, run := range f.runsIn(name) {
		for _, l := range f.indexOf(name).launchesIn([]indexed{run}) {
			if run.Image.Value != "" && l.Engine != "" && !f.claims.has(l, run.Image) {
				pins = append(pins, f.pinOfImage(run.Image, file, l))
			}
		}
	}
	isNamed := slices.Contains(f.Named, name)
	for _, l := range f.caughtIn(name) {
		switch h, hasHint := f.hintFor(l, file); {
		case f.claims.has(l, launch.Text{}):
		case hasHint:
			pins = append(pins, pinAt(h.at, h.image, h.isPackage, l))
		case isNamed && (!l.IsNetted || !f.engines[l.Engine]), !f.engines[l.Engine] && len(l.Flags) > 0 && (!l.IsNetted || namesStart.Match(file.Data)):
			pins = append(pins, pinAt(l.Command, tag.Reference{}, true, l))
		}
	}
	return pins
}

// hintFor returns the version that a launch's own files name, or else the one for pip in its folder or above.
func (f looseFinder) hintFor(l *launch.Launch, file *site.File) (hint, bool) {
	hints := f.survey.starts().hints
	if isMarkdown(file.Path) || file.Path == Stdin {
		hints = append(hintsIn(file), hints...)
	}
	hints = lists.Where(hints, func(h hint) bool { return h.engine == l.Engine })
	own, isOwn := lists.Find(hints, func(h hint) bool {
		return h.at.File.Path == file.Path || slices.ContainsFunc(l.Files, func(part *site.File) bool { return part.Path == h.at.File.Path })
	})
	if isOwn {
		return own, true
	}
	for _, folder := range tree.AtOrAbove(path.Dir(file.Path), ".") {
		if h, found := lists.Find(hints, func(h hint) bool {
			return path.Dir(h.at.File.Path) == folder && listsPackages(h.at.File.Path)
		}); found {
			return h, true
		}
	}
	return hint{}, false
}

// Stdin is the path of what was read from standard input.
const Stdin = "-"

func (f looseFinder) pinOfImage(image launch.Text, file *site.File, l *launch.Launch) *Pin {
	if h, hasHint := f.hintFor(l, file); hasHint && h.isPackage && f.EngineOf(image.Value) == "" && slices.ContainsFunc(l.Files, func(part *site.File) bool { return part.Path == h.at.File.Path }) {
		return pinAt(h.at, h.image, true, l)
	}
	sites := lists.Where(image.Sites(), func(at site.Site) bool { return at.File != nil && at.Editable() })
	at := cmp.Or(l.Command, file.Line(1))
	if len(sites) > 0 {
		at = sites[len(sites)-1] // That of its tag.
	}
	p := pinAt(at, tag.ParseReference(withStandIns(image.Value)), false, l)
	p.IsVague = isVague(image)
	return p
}

// inCapitals matches a word that is there to be replaced, such as IMAGE_NAME.
var inCapitals = regexp.MustCompile(`^[A-Z]+$|\b[A-Z]+_[A-Z_]+\b`)

func isVague(image launch.Text) bool { return withStandIns(image.Value) != image.Value }

// withStandIns spells an image so that it parses, though parts of it come from outside the repository:
// from a variable, a template, envsubst or sed.
func withStandIns(image string) string {
	for _, filledIn := range []*regexp.Regexp{expression, interpolation, inCapitals} {
		image = filledIn.ReplaceAllString(image, launch.Unknown)
	}
	if name, digest, _ := strings.Cut(image, "@"); strings.Contains(digest, launch.Unknown) {
		image = name
	}
	return strings.ReplaceAll(image, launch.Unknown, "unknown")
}

func pinAt(at site.Site, image tag.Reference, isPackage bool, l *launch.Launch) *Pin {
	launches := []*launch.Launch{l}
	return &Pin{Key: at.Place().String(), Plain: true, Image: image, IsPackage: isPackage, Sites: []site.Site{at}, Read: func() []*launch.Launch { return launches }}
}

// joined makes one pin of those that stand in one place.
func joined(all []*Pin) (pins []*Pin) {
	for _, group := range lists.GroupBy(all, func(p *Pin) string { return p.Key + p.Image.String() }) {
		var launches []*launch.Launch
		for _, p := range group {
			launches = append(launches, p.Read()...)
		}
		launches = distinct(launches)
		p := group[0]
		p.Read = func() []*launch.Launch { return launches }
		p.Launches, p.LaunchesAfter = p.Read, func(site.Rewrite) []*launch.Launch { return nil }
		pins = append(pins, p)
	}
	return pins
}
