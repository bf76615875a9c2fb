package bumper

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/imagebump/imagebump/bumper/internal/choose"
	"github.com/imagebump/imagebump/bumper/internal/gate"
	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/inferencex"
	"github.com/imagebump/imagebump/internal/lint"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/memo"
	"github.com/imagebump/imagebump/internal/repo"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/tag"
	"github.com/imagebump/imagebump/internal/yaml"
)

// A Tree is the pins of one state of a repository. It is safe for concurrent use.
type Tree struct {
	users    func(*site.File) []string
	fsys     fs.FS
	rules    Rules
	products engine.Products
	pins     []*repo.Pin
	keys     []string
	byKey    map[string]*repo.Pin
	byTag    map[string][]*repo.Pin
	doubts   []string // Of the scan.

	changelog func() (*inferencex.Changelog, error) // Read only when a change needs it.
	empty     error                                 // Why there are no pins; nil if there are.
	finder    *repo.Finder
	scripts   func(having string) []*site.File
	queries   func() map[*repo.Pin][]site.Site
	entries   func() []inferencex.Listed
}

// Load reads the pins of a repository. An error names the file to mend.
func Load(fsys fs.FS, rules Rules) (*Tree, error) {
	t, err := LoadAny(fsys, rules)
	if err == nil && t.empty != nil {
		return nil, t.empty
	}
	return t, err
}

// LoadAny is [Load] for a repository that need have no pins, since [Tree.Lint] also judges launches without one.
func LoadAny(fsys fs.FS, rules Rules) (*Tree, error) {
	scanner := rules.finder(fsys)
	paths, err := scanner.Paths()
	if err != nil {
		return nil, err
	}
	pins, err := scanner.Pins(paths)
	if err != nil {
		return nil, err
	}
	doubts := scanner.Doubts()
	t := &Tree{fsys: fsys, rules: rules, products: rules.products(), pins: pins, keys: repo.Keys(pins), byKey: repo.ByKey(pins)}
	if err := t.checkImageCount(); err != nil {
		return nil, err
	}
	t.doubts = doubts
	if len(pins) == 0 && len(doubts) > 0 {
		t.empty = errors.New("no pins were found; " + doubts[0])
	} else if len(pins) == 0 {
		t.empty = rules.nothingFound(paths)
	}
	assignGroups(t)
	finder := rules.withLaunches(fsys, pins)
	t.finder, t.scripts, t.entries = finder, t.idleScripts(finder), sync.OnceValue(t.readEntries)
	t.queries = sync.OnceValue(func() map[*repo.Pin][]site.Site { return t.byNearestPin(finder.Queries()) })
	var users memo.Once[*site.File, []string]
	t.users = func(file *site.File) []string { return users.Get(file, finder.Users) }
	t.changelog, t.byTag = sync.OnceValues(t.openChangelog), map[string][]*repo.Pin{}
	for _, p := range pins {
		t.byTag[p.Image.Tag] = append(t.byTag[p.Image.Tag], p)
	}
	return t, nil
}

// checkImageCount bounds the look-ups, of which each image takes at least one.
func (t *Tree) checkImageCount() error {
	const most = 2000
	images := map[tag.Reference]bool{}
	for _, p := range lists.Where(t.pins, func(p *repo.Pin) bool { return t.products.Of(p.Image) != nil }) {
		if images[p.Image] = true; len(images) > most {
			return fmt.Errorf("%s: the pins have more than the limit of 2,000 different images; narrow `files` in the config", p.Place())
		}
	}
	return nil
}

func (t *Tree) openChangelog() (*inferencex.Changelog, error) {
	path, err := site.Resolve(t.fsys, t.rules.Changelog)
	if err != nil {
		return nil, fmt.Errorf("%s %w; create it, or set `changelog` in the config to its path or to off", t.rules.Changelog, err)
	}
	data, err := yaml.ReadBytes(t.fsys, path)
	if err != nil {
		return nil, err
	}
	return inferencex.OpenChangelog(path, data)
}

// Pins returns what the files alone say of each pin. No result has a status.
func (t *Tree) Pins() []Result {
	return lists.Map(t.pins, func(p *repo.Pin) Result { return resultOf(gate.Move{Pin: p}) })
}

// Untracked returns an entry of the config's `images` for each untracked repository that seems to run an engine.
// One without a slash is built locally.
func (t *Tree) Untracked() (entries []string) {
	for _, p := range t.pins {
		if name := p.Image.Repository(); t.products.Of(p.Image) == nil && engine.Named(name) != "" && strings.Contains(name, "/") {
			entries = lists.Add(entries, engine.ConfigEntry(name))
		}
	}
	return slices.Sorted(slices.Values(entries))
}

// Has reports whether some recipe runs the image on the SKU.
func (t *Tree) Has(image, sku string) bool {
	wanted := t.firstName(tag.ParseReference(image))
	return slices.ContainsFunc(t.byTag[wanted.Tag], func(p *repo.Pin) bool { return p.SKU == sku && sameImage(t.firstName(p.Image), wanted) })
}

// firstName spells an image in the first of its repository's names.
func (t *Tree) firstName(image tag.Reference) tag.Reference {
	if p := t.products.Of(image); p != nil {
		image.Name = p.FirstName()
	}
	return image
}

func sameImage(a, b tag.Reference) bool { return bump.SameImage(a.String(), b.String()) }

// Changed returns the keys of the recipes whose image differs in another tree.
func (t *Tree) Changed(other *Tree) []string { return repo.Changed(t.pins, other.byKey) }

func (t *Tree) subject(p *repo.Pin) choose.Subject {
	return choose.Subject{Key: p.Key, Image: p.Image, Runner: p.Runner, NoRunner: p.Plain, Arch: p.Arch, Machine: engine.MachineOf(p.SKU, t.rules.Runners), AlwaysDigest: t.rules.AlwaysDigest}
}

// hardwareOf lets a later entry of the config override an earlier.
func (t *Tree) hardwareOf(p *repo.Pin) lint.Hardware {
	hardware := lint.Hardware{SKU: p.SKU, CPU: strings.Join(engine.MachineOf(p.SKU, t.rules.Runners).Archs, "")}
	for _, entry := range t.rules.Hardware {
		if t.filter(entry.Pins).Matches(p.Key) {
			hardware.GPU, hardware.Driver = cmp.Or(entry.GPU, hardware.GPU), cmp.Or(entry.Driver, hardware.Driver)
		}
	}
	return hardware
}

func (t *Tree) holds(now time.Time) gate.Holds { return gate.InForce(t.rules.Holds, t.keys, now) }

func (t *Tree) filter(terms string) repo.Filter { return repo.NewFilter([]string{terms}, t.keys) }

func (t *Tree) gates() gate.Env {
	settings := t.rules.Preflight
	return gate.Env{Pins: t.pins, Include: t.rules.Include, Together: lists.Map(t.rules.Together, t.filter), Preflight: gate.Preflight{
		Settings: settings, Library: engine.NewLibrary(settings.Source, settings.Images), Products: t.products,
		Hardware: t.hardwareOf, Scripts: t.scripts, Users: t.users,
		Queries: func(p *repo.Pin) []site.Site { return t.queries()[p] },
	}}
}

// idleScripts returns a function that finds the scripts which have some text, and launch no pin.
func (t *Tree) idleScripts(finder *repo.Finder) func(having string) []*site.File {
	all := sync.OnceValue(finder.Scripts)
	launched := sync.OnceValue(func() map[string]bool {
		paths := map[string]bool{}
		for _, p := range t.pins {
			if len(p.Links) == 0 && t.products.EngineOf(p.Image) != "" {
				for _, path := range launch.Paths(p.Read()) {
					paths[path] = true
				}
			}
		}
		return paths
	})
	var found memo.Once[string, []*site.File]
	return func(having string) []*site.File {
		return found.Get(having, func(string) []*site.File {
			return lists.Where(all(), func(file *site.File) bool {
				isNamed := func(p *repo.Pin) bool { return p.Names(file.Path) }
				return bytes.Contains(file.Data, []byte(having)) && !slices.ContainsFunc(t.pins, isNamed) && !launched()[file.Path]
			})
		})
	}
}

// byNearestPin gives each query for a metric to the nearest pins of its engine.
func (t *Tree) byNearestPin(queries []site.Site) map[*repo.Pin][]site.Site {
	byPin := map[*repo.Pin][]site.Site{}
	for _, name := range engine.Engines {
		neighbours := repo.NewNeighbours(lists.Where(t.pins, func(p *repo.Pin) bool { return t.products.EngineOf(p.Image) == name }))
		for _, query := range lists.Where(queries, func(query site.Site) bool { return strings.HasPrefix(query.Text, name) }) {
			for _, p := range neighbours.NearestTo(query.File.Path) {
				byPin[p] = append(byPin[p], query)
			}
		}
	}
	return byPin
}

// Moved returns the keys whose image differs between two other states of the
// repository, in which only the given files differ. It parses only what differs.
func (t *Tree) Moved(before, after fs.FS, paths []string) (keys []string) {
	scanner := t.rules.finder(before)
	for _, name := range paths {
		if t.rules.selection().Has(name) {
			keys = append(keys, scanner.Moved(after, name)...)
		}
	}
	return keys
}

// Inspector serves gitops.Job and gitops.Review.
func (t *Tree) Inspector() bump.Inspector { return inspector{tree: t} }

// Warnings names the files in which a pin may have been missed, and the holds and
// filters that do nothing, though somebody meant them to.
func (t *Tree) Warnings() (warnings []string) {
	const most = 50
	for warning := range warningsOf(t) {
		if len(warnings) == most {
			return append(warnings, "further warnings are left out until these are mended")
		}
		warnings = lists.Add(warnings, warning)
	}
	return warnings
}
