package find

import (
	"path"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/bumper/internal/launch/shell"
	"github.com/imagebump/imagebump/bumper/internal/launch/tree"
	"github.com/imagebump/imagebump/bumper/internal/site"
	"github.com/imagebump/imagebump/internal/base/lists"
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
