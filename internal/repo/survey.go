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
	named   map[string][]string // The paths that have a base name.
	namers  map[string][]string // The files that have such a name outside a comment.
	queries []site.Site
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
	code := lists.Where(files.Paths(), func(name string) bool { return !prose.MatchString(name) })
	names, queries := make([][]string, len(code)), make([][]site.Site, len(code))
	_ = lists.Parallel(len(code), runtime.GOMAXPROCS(0), func(i int) error { // What cannot be read has nothing.
		if file := files.Peek(code[i]); file != nil {
			names[i], queries[i] = s.namesIn(file), queriesIn(file)
		}
		return nil
	})
	for i, namer := range code {
		for _, name := range names[i] {
			s.namers[name] = append(s.namers[name], namer)
		}
	}
	s.queries = slices.Concat(queries...)
	return s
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
	if !isDeclared || isAside(file.Path) || !bytes.Contains(file.Data, []byte("vllm:")) && !bytes.Contains(file.Data, []byte("sglang:")) {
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
