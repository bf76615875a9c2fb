package repo

import (
	"bytes"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/compose"
	"github.com/imagebump/imagebump/internal/repo/shell"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/repo/tree"
)

// Scripts returns the repository's scripts, wherever they are. Those that cannot be read are left out.
func (f *Finder) Scripts() []*site.File {
	const mostFiles = 5000
	names := lists.Where(f.Paths(), func(name string) bool {
		return shell.IsNamed(name) && !slices.ContainsFunc(strings.Split(path.Dir(name), "/"), func(folder string) bool {
			return strings.HasPrefix(folder, ".") && folder != "." || folder == "deprecated" || folder == "node_modules"
		})
	})
	return lists.Add(nil, f.Having(lists.First(names, mostFiles), "")...)
}

// A survey is what a look at all of a repository's text finds, whatever its formats. Each part is looked for when it is first needed.
type survey struct {
	names   func() mentions
	starts  func() starts
	queries func() []site.Site
}

// mentions says which files name which.
type mentions struct {
	named    map[string][]string // The paths that have a base name.
	namers   map[string][]string // The files that have such a name outside a comment.
	builders []string            // The Compose files that build an image.
}

// starts has the signs that an engine is started.
type starts struct {
	starters []string // The files that name one.
	flagged  []string // Those that have one of its distinctive flags.
	hints    []hint
}

var (
	prose     = regexp.MustCompile(`(?i)\.(md|mdx|rst|txt|log|html|ipynb|csv|jsonl|svg|png|jpe?g|gif|pdf|zip|gz|lock|sum)$|changelog|(^|/)(\.gitignore|CODEOWNERS|\.?imagebump\.ya?ml)$`)
	setsImage = regexp.MustCompile(`(?m)(^\s*|[{,]\s*)(tag|image|imageTag):`)
	metric    = regexp.MustCompile(`(?:^|[^\w/.-])((?:vllm|sglang):[a-z]+_\w+)(?:$|[^\w.:/-])`)
)

func surveyOf(files *tree.Files) *survey {
	return &survey{
		names:  sync.OnceValue(func() mentions { return mentionsIn(files) }),
		starts: sync.OnceValue(func() starts { return startsIn(files) }),
		queries: sync.OnceValue(func() []site.Site {
			_, found := lookAt(files, mayHaveQueries, queriesIn)
			return slices.Concat(found...)
		}),
	}
}

// lookAt gives each wanted file that is neither prose nor binary to a function, on all cores.
func lookAt[T any](files *tree.Files, wants func(name string) bool, look func(*site.File) T) (paths []string, found []T) {
	paths = files.Paths()
	return paths, lists.ParallelMap(paths, lists.AllCores, func(name string) (nothing T) {
		if !wants(name) || prose.MatchString(name) && !isRequirements(name) {
			return nothing
		}
		if file := files.Peek(name); file != nil && bytes.IndexByte(file.Data, 0) < 0 {
			return look(file)
		}
		return nothing
	})
}

func mentionsIn(files *tree.Files) mentions {
	m := mentions{named: map[string][]string{}, namers: map[string][]string{}}
	for _, name := range files.Paths() {
		m.named[path.Base(name)] = append(m.named[path.Base(name)], name)
	}
	paths, found := lookAt(files, func(string) bool { return true }, m.namesIn)
	for i, names := range found {
		for _, name := range names {
			m.namers[name] = append(m.namers[name], paths[i])
		}
	}
	m.builders = lists.Map(files.Having(lists.Where(paths, compose.IsNamed), "build"), func(file *site.File) string { return file.Path })
	return m
}

func startsIn(files *tree.Files) (all starts) {
	_, found := lookAt(files, func(name string) bool { return !isAside(name) }, func(file *site.File) (s starts) {
		if bytes.Contains(file.Data, []byte("vllm")) || bytes.Contains(file.Data, []byte("sglang")) {
			s.starters, s.hints = []string{file.Path}, hintsIn(file)
		}
		if len(distinctiveFlags(file)) > 0 {
			s.flagged = []string{file.Path}
		}
		return s
	})
	for _, s := range found {
		all.starters, all.flagged, all.hints = append(all.starters, s.starters...), append(all.flagged, s.flagged...), append(all.hints, s.hints...)
	}
	return all
}

func isCommentLine(line []byte) bool {
	trimmed := bytes.TrimLeft(line, " \t")
	return bytes.HasPrefix(trimmed, []byte("#")) && !bytes.HasPrefix(trimmed, []byte("#SBATCH")) || bytes.HasPrefix(trimmed, []byte("//"))
}

// namesIn returns the base names of the repository's files that a file has.
func (m mentions) namesIn(file *site.File) []string {
	found := map[string]bool{}
	isSeparator := func(r rune) bool {
		isInName := 'a' <= r && r <= 'z' || r == '_' || r == '.' || r == '-'
		return !isInName && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}
	for line := range bytes.Lines(file.Data) {
		if isCommentLine(line) {
			continue
		}
		for word := range bytes.FieldsFuncSeq(line, isSeparator) {
			if name := bytes.TrimLeft(word, "-"); m.named[string(name)] != nil {
				found[string(name)] = true
			}
		}
	}
	return slices.Collect(maps.Keys(found))
}

// mayHaveQueries recognises a file of rules, a dashboard or an autoscaler.
func mayHaveQueries(name string) bool {
	return (tree.IsYAML(name) || slices.Contains([]string{".rules", ".tf", ".jsonnet", ".libsonnet", ".tpl"}, path.Ext(name))) && !isAside(name)
}

// queriesIn returns the engines' metrics in a file. A line with `or` has a fallback.
func queriesIn(file *site.File) (queries []site.Site) {
	hasPrefix := func(text []byte) bool {
		return bytes.Contains(text, []byte("vllm:")) || bytes.Contains(text, []byte("sglang:"))
	}
	if !hasPrefix(file.Data) {
		return nil
	}
	offset := 0
	for line := range bytes.Lines(file.Data) {
		if hasPrefix(line) && bytes.Contains(line, []byte("_")) && !isCommentLine(line) && !bytes.Contains(line, []byte(" or ")) {
			for _, at := range metric.FindAllSubmatchIndex(line, -1) {
				queries = append(queries, file.At(offset+at[2], string(line[at[2]:at[3]])))
			}
		}
		offset += len(line)
	}
	return queries
}

var aside = regexp.MustCompile(`(?i)(^|/)(tests?|testdata|fixtures?|__snapshots__|results?|logs?|deprecated|node_modules|vendor)/|(^|/)test[_-]|[_.-]tests?\.`)

// IsRecord reports whether a pin only records or tests an image, by its looks: nothing there is expected to start one.
func (p *Pin) IsRecord() bool {
	at := p.Sites[0]
	return p.Plain && (isAside(at.File.Path) || !namesImage.MatchString(at.File.Text(at.Line-1)+at.File.Text(at.Line)))
}

var namesImage = regexp.MustCompile(`(?i)image|img|from |pull|container|repositor|tag|version|docker|podman`)

// isAside reports whether a file records or tests something, by its path.
func isAside(name string) bool { return aside.MatchString(name) }

// Queries returns the places that ask for one of an engine's metrics: in some files, or without any in all.
func (f *Finder) Queries(paths ...string) []site.Site {
	if len(paths) == 0 {
		return f.survey.queries()
	}
	return slices.Concat(lists.Map(f.Having(lists.Where(paths, mayHaveQueries), ""), queriesIn)...)
}

// namers returns the files that name one. Among several files of one name, a bare name means the nearest.
func (f *Finder) namers(file *site.File) []string {
	base := path.Base(file.Path)
	namesakes := f.survey.names().named[base]
	return lists.Where(f.survey.names().namers[base], func(namer string) bool {
		if namer == file.Path || len(namesakes) < 2 {
			return namer != file.Path
		}
		withFolder := path.Base(path.Dir(file.Path)) + "/" + base
		return tree.NearestOf(namesakes, namer) == file.Path || len(f.Having([]string{namer}, withFolder)) > 0
	})
}

// Users returns the files that may run, source or render one: those that name it outside
// a comment, and for a chart's template or values, all values that may set its image.
func (f *Finder) Users(file *site.File) []string {
	users := f.namers(file)
	chart, isInChart := lists.Find(tree.AtOrAbove(path.Dir(file.Path), "Chart.yaml"), f.Exists)
	if !isInChart {
		return users
	}
	for _, name := range f.Paths() {
		mayBeValues := strings.HasPrefix(name, strings.TrimSuffix(chart, "Chart.yaml")) || strings.Contains(name, "values")
		if name != file.Path && mayBeValues && tree.IsYAML(name) && !strings.Contains(name, "templates/") {
			if values := f.Peek(name); values != nil && setsImage.Match(values.Data) {
				users = append(users, name)
			}
		}
	}
	return users
}

// IsScript goes by a file's name.
func IsScript(name string) bool { return shell.IsNamed(name) }
