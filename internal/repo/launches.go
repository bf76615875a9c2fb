package repo

import (
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/memo"
	"github.com/imagebump/imagebump/internal/repo/helm"
	"github.com/imagebump/imagebump/internal/repo/kubernetes"
	"github.com/imagebump/imagebump/internal/repo/kustomize"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/listed"
	"github.com/imagebump/imagebump/internal/repo/shell"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/repo/tree"
	"github.com/imagebump/imagebump/internal/text"
)

// A Finder reads the launches of one state of a repository. It is safe for concurrent use.
type Finder struct {
	*shell.Reader
	resources  *kubernetes.Reader
	overlays   *kustomize.Reader
	charts     *helm.Reader
	survey     *survey
	scripts    memo.Once[*site.File, launch.Unit]
	projects   memo.Once[[2]string, launch.Unit] // By path, and by the name of its .env.
	starts     memo.Once[start, []*launch.Launch]
	projectsIn memo.Once[string, []string]         // By folder.
	catches    memo.Once[string, []*launch.Launch] // By path.
	indexes    memo.Once[string, *index]           // By the path of a pin's file.
}

// NewFinder reads nothing yet. engineOf names the engine that an image has, or returns "".
func NewFinder(fsys fs.FS, engineOf func(image string) string) *Finder {
	var engines memo.Once[string, string]
	files := tree.New(fsys, func(image string) string {
		return engines.Get(image, func(string) string { return engineOf(withStandIns(image)) })
	})
	return newFinder(files, surveyOf(files))
}

func newFinder(files *tree.Files, surveyed *survey) *Finder {
	commands := shell.NewReader(files)
	resources := kubernetes.NewReader(commands)
	return &Finder{Reader: commands, resources: resources, overlays: kustomize.NewReader(resources), charts: helm.NewReader(resources), survey: surveyed}
}

// WithInput returns a finder that also has a file which is not the repository's.
func (f *Finder) WithInput(file *site.File) *Finder { return newFinder(f.With(file), f.survey) }

// Attach lets a pin read its launches when they are first asked for. listed are the patterns that `launches` in the config gives it.
func (f *Finder) Attach(p *Pin, listed []string) {
	wanted := Wanted{Image: p.Image.String(), Sites: p.Sites, Recipe: p.Start, Listed: listed}
	p.Launches = sync.OnceValue(func() []*launch.Launch { return f.Launches(wanted) })
	p.Read = p.Launches
	p.LaunchesAfter = func(r site.Rewrite) []*launch.Launch {
		moved := wanted
		moved.Sites = lists.Map(wanted.Sites, r.After)
		return newFinder(f.With(r.Changed()), f.survey).Launches(moved)
	}
}

// A Wanted is what the finder needs to know of one.
type Wanted struct {
	Image  string
	Sites  []site.Site
	Recipe *launch.Recipe // Nil outside recipes.
	Listed []string       // The patterns that `launches` in the config gives it.
}

// Launches returns at least one, which may have nothing but a gap.
func (f *Finder) Launches(p Wanted) []*launch.Launch {
	var launches []*launch.Launch
	if p.Recipe != nil {
		launches = f.ofRecipe(p)
	} else {
		launches = f.indexes.Get(p.Sites[0].File.Path, f.index).launchesOf(p, f.EngineOf(p.Image))
	}
	if len(p.Listed) > 0 {
		launches = append(withoutPointers(launches), f.listed(p)...)
	}
	return distinct(launches)
}

func (p Wanted) text() launch.Text {
	return launch.NewText(p.Image, func(int, string) site.Site { return p.Sites[0] })
}

func (f *Finder) listed(p Wanted) (launches []*launch.Launch) {
	for _, pattern := range p.Listed {
		var found []*launch.Launch
		for _, name := range lists.Where(f.Paths(), site.Selection{Files: []string{pattern}}.Has) {
			if file, err := f.Read(name); err == nil {
				found = append(found, listed.Read(f.Reader, p.text(), file)...)
			} else {
				found = append(found, &launch.Launch{Gaps: []launch.Gap{tree.GapOf(launch.NewText(name, func(int, string) site.Site { return p.Sites[0] }), err)}})
			}
		}
		found = lists.Where(found, func(l *launch.Launch) bool { return l.Engine != "" || len(l.Gaps) > 0 })
		if len(found) == 0 {
			found = append(found, launch.Unread(p.Sites[0], text.NothingListed(pattern)))
		}
		launches = append(launches, found...)
	}
	return launches
}

// withoutPointers drops the gaps that `launches` is the answer to.
func withoutPointers(launches []*launch.Launch) (kept []*launch.Launch) {
	for _, l := range launches {
		answered := *l
		answered.Gaps = lists.Where(l.Gaps, func(g launch.Gap) bool { return !g.Why.NeedsListing })
		if l.Engine != "" || len(answered.Gaps) > 0 || len(l.Gaps) == 0 {
			kept = append(kept, &answered)
		}
	}
	return kept
}

// distinct drops a launch that says nothing new, as when an overlay leaves a container alone.
func distinct(launches []*launch.Launch) []*launch.Launch {
	lastPlaces := map[position]int{}
	for _, l := range launches {
		lastPlaces[lastPlaceOf(l)]++
	}
	seen := map[string]bool{}
	return lists.Where(launches, func(l *launch.Launch) bool {
		if lastPlaces[lastPlaceOf(l)] == 1 { // Far quicker than its identity.
			return true
		}
		identity := identityOf(l)
		isNew := !seen[identity]
		seen[identity] = true
		return isNew
	})
}

func lastPlaceOf(l *launch.Launch) position {
	if len(l.Flags) == 0 {
		return position{}
	}
	return positionOf(l.Flags[len(l.Flags)-1].Site)
}

// identityOf is the same for two readings of one launch.
func identityOf(l *launch.Launch) string {
	sites := slices.Concat(l.Sites()[1:], lists.Map(l.Gaps, func(g launch.Gap) site.Site { return g.Site }))
	return fmt.Sprint(launch.Summary([]*launch.Launch{l}), lists.Map(sites, positionOf))
}
