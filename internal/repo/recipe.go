package repo

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/repo/srt"
	"github.com/imagebump/imagebump/internal/repo/tree"
	"github.com/imagebump/imagebump/internal/text"
)

func (f *Finder) ofRecipe(p Wanted) (launches []*launch.Launch) {
	for _, companion := range p.Recipe.Companions {
		launches = append(launches, f.ofCompanion(p, companion)...)
	}
	for _, candidates := range p.Recipe.Scripts {
		if name, found := lists.Find(candidates, f.Exists); found {
			launches = append(launches, f.ofScript(p, name)...)
			if twin := strings.Replace(name, "_slurm.sh", "_docker.sh", 1); twin != name && f.Exists(twin) { // The runner decides.
				launches = append(launches, f.ofScript(p, twin)...)
			}
		} else {
			launches = append(launches, launch.Unread(p.Sites[0], text.NoScript))
		}
	}
	if len(launches) == 0 {
		return []*launch.Launch{launch.Unread(p.Sites[0], text.NoScript)}
	}
	for _, l := range launches {
		l.Model = cmp.Or(p.Recipe.Model, l.Model) // A companion has only an alias of it.
	}
	return launches
}

func (p Wanted) unread(name string, err error) []*launch.Launch {
	named := launch.NewText(name, func(int, string) site.Site { return p.Sites[0] })
	return []*launch.Launch{{Gaps: []launch.Gap{tree.GapOf(named, err)}}}
}

func (f *Finder) ofCompanion(p Wanted, companion launch.Companion) (launches []*launch.Launch) {
	file, err := f.Read(companion.Path)
	if err != nil {
		return p.unread(companion.Path, err)
	}
	const bytesPerStep = 8
	if !f.Spend(len(file.Data) / bytesPerStep) {
		return p.unread(companion.Path, tree.ErrTooMuch)
	}
	documents := tree.Parse(file.Path, launch.OfFile(file)) // Few recipes share one, and its tree is too large to keep.
	if len(documents.Broken) > 0 {
		launches = append(launches, &launch.Launch{Gaps: documents.Gaps()})
	}
	for _, root := range documents.Roots {
		recipe := srt.Recipe{File: file, Root: root, Selectors: companion.Selectors, Engine: f.EngineOf(p.Image), Scripts: p.Recipe.Setups}
		for _, run := range srt.Read(f.Reader, recipe) {
			launches = append(launches, run.Launches...)
		}
	}
	return launches
}

func (f *Finder) ofScript(p Wanted, name string) []*launch.Launch {
	file, err := f.Read(name)
	if err != nil {
		return p.unread(name, err)
	}
	const workspace = "/workspace"
	c := launch.Container{
		Image: p.text(), WorkDir: workspace,
		Mounts: []launch.Mount{{Target: workspace, Sources: []string{cmp.Or(p.Recipe.Project, ".")}}},
	}
	catalogue, err := f.Read(p.Recipe.Catalogue)
	if err != nil {
		return f.follow(c, file)
	}
	var launches []*launch.Launch
	for _, entry := range entriesFor(f.YAML(catalogue).First(), p.Recipe.Entry) {
		c.Name, c.Env = entry, variablesOf(f.YAML(catalogue).First(), entry)
		launches = append(launches, f.follow(c, file)...)
	}
	return launches
}

// entriesFor returns a model's own entry, or else those that are variants of it, such as NAME-AgentX.
func entriesFor(catalogue *tree.Node, model string) []string {
	variants := lists.Where(catalogue.Pairs(), func(e tree.Entry) bool { return strings.HasPrefix(e.Key.Value, model+"-") })
	if catalogue.Get(model) != nil || len(variants) == 0 {
		return []string{model}
	}
	return lists.Map(variants, func(e tree.Entry) string { return e.Key.Value })
}

// A start is all on which the launches of a recipe's script depend.
type start struct {
	script                           *site.File
	engine, entry, mounts, variables string
}

// follow reads a script once for all the recipes that start it in the same way.
func (f *Finder) follow(c launch.Container, file *site.File) []*launch.Launch {
	variables := lists.Map(c.Env, func(a launch.Assignment) position { return positionOf(a.Name.Site()) })
	how := start{script: file, engine: f.EngineOf(c.Image.Value), entry: c.Name, mounts: fmt.Sprint(c.Mounts), variables: fmt.Sprint(variables)}
	shared := f.starts.Get(how, func(start) []*launch.Launch { return f.launchesInside(c, file) })
	return lists.Map(shared, func(l *launch.Launch) *launch.Launch { return new(*l) }) // Each recipe adds its own model and GPU.
}

func (f *Finder) launchesInside(c launch.Container, file *site.File) []*launch.Launch {
	run := f.Inside(c, file)
	x := newIndex(f.EngineOf)
	x.noteFlags(run)
	for _, l := range run.Launches {
		l.Gaps = lists.Where(l.Gaps, func(g launch.Gap) bool { return !loadsEntry(g.Site.Text, c.Env) })
		for i, flag := range l.Flags {
			l.Flags[i].Shared = x.foreign[positionOf(flag.Site)]
		}
	}
	return run.Launches
}

// loadsEntry reports whether a program that a script evaluates sets each variable from the key that we took it from.
// The script has then been given what that program would print.
func loadsEntry(program string, entry []launch.Assignment) bool {
	isLoaded := func(a launch.Assignment) bool {
		key := strings.ToLower(strings.TrimPrefix(a.Name.Value, "MODEL_"))
		_, rest, isSet := strings.Cut(program, a.Name.Value+"=")
		line, _, _ := strings.Cut(rest, "\n")
		return isSet && strings.Contains(line, key)
	}
	withFlags := lists.Where(entry, func(a launch.Assignment) bool { return strings.Contains(a.Value.Value, "--") })
	return len(withFlags) > 0 && len(lists.Where(withFlags, isLoaded)) == len(withFlags)
}

// variablesOf gives base_flags of a catalogue's entry as MODEL_BASE_FLAGS. A key that only other entries have is empty.
func variablesOf(catalogue *tree.Node, name string) (env []launch.Assignment) {
	own := catalogue.Get(name)
	for _, entry := range catalogue.Pairs() {
		for _, e := range entry.Value.Pairs() {
			if own != nil && e.Value.IsScalar() {
				env = append(env, launch.Assignment{Name: launch.Plain("MODEL_" + strings.ToUpper(e.Key.Value)), Value: own.Get(e.Key.Value).AsText()})
			}
		}
	}
	return env
}
