package repo

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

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

// Patchers returns the files that change an engine's own, whoever runs them.
func (f *Finder) Patchers() []*site.File {
	mayRun := lists.Where(f.Paths(), func(name string) bool { return !tree.IsYAML(name) && path.Ext(name) != ".md" })
	return f.Search(mayRun, func(file *site.File) bool { return shell.FindPatch(file) != nil })
}

// Users returns the files that may run, source or render one: those that name it outside
// a comment, and for a chart's template or values, all the values of that chart.
func (f *Finder) Users(file *site.File) (paths []string) {
	base := path.Base(file.Path)
	named := regexp.MustCompile(`(?m)^[^#\n]*(?:^|[^\w.-])` + regexp.QuoteMeta(base) + `(?:$|[^\w.-])`)
	hasNamesake := slices.ContainsFunc(f.Paths(), func(name string) bool { return name != file.Path && path.Base(name) == base })
	chart, _ := lists.Find(tree.AtOrAbove(path.Dir(file.Path), "Chart.yaml"), f.Exists)
	isUser := func(other *site.File) bool {
		if chart != "" && tree.IsYAML(other.Path) && !strings.Contains(other.Path, "templates/") && setsImage.Match(other.Data) &&
			(slices.Contains(f.Below(path.Dir(chart)), other.Path) || strings.Contains(other.Path, "values")) {
			return true
		}
		if !bytes.Contains(other.Data, []byte(base)) || !named.Match(other.Data) {
			return false
		}
		// Among several files of one name, a bare name means the nearest.
		return !hasNamesake || bytes.Contains(other.Data, []byte(path.Base(path.Dir(file.Path))+"/"+base)) || f.nearestNamed(base, other.Path) == file.Path
	}
	code := lists.Where(f.Paths(), func(name string) bool { return name != file.Path && !prose.MatchString(name) })
	return lists.Map(f.Search(code, isUser), func(user *site.File) string { return user.Path })
}

var (
	prose     = regexp.MustCompile(`(?i)\.(md|mdx|rst|txt|log)$|changelog|(^|/)(\.gitignore|CODEOWNERS|\.?imagebump\.ya?ml)$`)
	setsImage = regexp.MustCompile(`(?m)(^\s*|[{,]\s*)(tag|image|imageTag):`)
)

func (f *Finder) nearestNamed(base, to string) string {
	return tree.Nearest(lists.Where(f.Paths(), func(name string) bool { return path.Base(name) == base }), to)[0]
}
