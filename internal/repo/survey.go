package repo

import (
	"bytes"
	"maps"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"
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

// A survey is what one look at all of a repository's text finds, whatever its formats.
type survey struct {
	named    map[string][]string // The paths that have a base name.
	namers   map[string][]string // The files that have such a name outside a comment.
	queries  []site.Site
	builders []string // The Compose files that build an image.
	starters []string // The files that name an engine.
	flagged  []string // Those that have one of an engine's distinctive flags.
	hints    []hint
}

// A look is what the survey finds in one file.
type look struct {
	names                         []string
	queries                       []site.Site
	hints                         []hint
	builds, namesEngine, hasFlags bool
}

var (
	prose     = regexp.MustCompile(`(?i)\.(md|mdx|rst|txt|log|html|ipynb|csv|jsonl|svg|png|jpe?g|gif|pdf|zip|gz|lock|sum)$|changelog|(^|/)(\.gitignore|CODEOWNERS|\.?imagebump\.ya?ml)$`)
	setsImage = regexp.MustCompile(`(?m)(^\s*|[{,]\s*)(tag|image|imageTag):`)
	metric    = regexp.MustCompile(`(?:^|[^\w/.-])((?:vllm|sglang):[a-z]+_\w+)(?:$|[^\w.:/-])`)
)

func surveyOf(files *tree.Files) *survey {
	s := &survey{named: map[string][]string{}, namers: map[string][]string{}}
	for _, name := range files.Paths() {
		s.named[path.Base(name)] = append(s.named[path.Base(name)], name)
	}
	code := lists.Where(files.Paths(), func(name string) bool { return !prose.MatchString(name) || isRequirements(name) })
	looks := make([]look, len(code))
	_ = lists.Parallel(len(code), runtime.GOMAXPROCS(0), func(i int) error { // What cannot be read has nothing.
		if file := files.Peek(code[i]); file != nil && bytes.IndexByte(file.Data, 0) < 0 {
			looks[i] = s.lookAt(file)
		}
		return nil
	})
	for i, l := range looks {
		for _, name := range l.names {
			s.namers[name] = append(s.namers[name], code[i])
		}
		s.queries, s.hints = append(s.queries, l.queries...), append(s.hints, l.hints...)
		if l.builds {
			s.builders = append(s.builders, code[i])
		}
		if l.namesEngine {
			s.starters = append(s.starters, code[i])
		}
		if l.hasFlags {
			s.flagged = append(s.flagged, code[i])
		}
	}
	return s
}

func (s *survey) lookAt(file *site.File) look {
	l := look{names: s.namesIn(file), builds: compose.IsNamed(file.Path) && bytes.Contains(file.Data, []byte("build"))}
	if isAside(file.Path) {
		return l
	}
	l.namesEngine = bytes.Contains(file.Data, []byte("vllm")) || bytes.Contains(file.Data, []byte("sglang"))
	if l.hasFlags = len(distinctiveFlags(file)) > 0; l.namesEngine {
		l.queries, l.hints = queriesIn(file), hintsIn(file)
	}
	return l
}

func isCommentLine(line []byte) bool {
	trimmed := bytes.TrimLeft(line, " \t")
	return bytes.HasPrefix(trimmed, []byte("#")) && !bytes.HasPrefix(trimmed, []byte("#SBATCH")) || bytes.HasPrefix(trimmed, []byte("//"))
}

// namesIn returns the base names of the repository's files that a file has.
func (s *survey) namesIn(file *site.File) []string {
	found := map[string]bool{}
	isSeparator := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '.' && r != '-'
	}
	for line := range bytes.Lines(file.Data) {
		if isCommentLine(line) {
			continue
		}
		for word := range bytes.FieldsFuncSeq(line, isSeparator) {
			if name := bytes.TrimLeft(word, "-"); s.named[string(name)] != nil {
				found[string(name)] = true
			}
		}
	}
	return slices.Collect(maps.Keys(found))
}

// queriesIn returns the engines' metrics in a file of rules, a dashboard or an autoscaler. A line with `or` has a fallback.
func queriesIn(file *site.File) (queries []site.Site) {
	isDeclared := tree.IsYAML(file.Path) || slices.Contains([]string{".rules", ".tf", ".jsonnet", ".libsonnet", ".tpl"}, path.Ext(file.Path))
	if !isDeclared || !bytes.Contains(file.Data, []byte("vllm:")) && !bytes.Contains(file.Data, []byte("sglang:")) {
		return nil
	}
	offset := 0
	for line := range bytes.Lines(file.Data) {
		if bytes.Contains(line, []byte("_")) && !isCommentLine(line) && !bytes.Contains(line, []byte(" or ")) {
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

// Queries returns the places that ask for one of an engine's metrics.
func (f *Finder) Queries() []site.Site { return f.survey().queries }

// namers returns the files that name one. Among several files of one name, a bare name means the nearest.
func (f *Finder) namers(file *site.File) []string {
	base := path.Base(file.Path)
	namesakes := f.survey().named[base]
	return lists.Where(f.survey().namers[base], func(namer string) bool {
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
