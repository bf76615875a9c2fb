package repo

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/repo/kubernetes"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/repo/tree"
)

func isMarkdown(name string) bool {
	return slices.Contains([]string{".md", ".markdown", ".mdx"}, strings.ToLower(path.Ext(name)))
}

var (
	fenced = regexp.MustCompile("(?ms)^[ \t]*```+[ \t]*(\\w*)[^\n]*\n(.*?)^[ \t]*```")
	prompt = regexp.MustCompile(`(?m)^[ \t]*\$ `)
	// toFillIn is what a reader is to replace, as in <your-model>, or what the page leaves out.
	toFillIn = regexp.MustCompile(`<[A-Za-z][\w /-]*>|\B\.\.\.\B`)
)

// addMarkdown adds the commands and the resources in a page's blocks of code.
func addMarkdown(f *Finder, x *index, file *site.File) {
	source := launch.OfFile(file)
	for _, at := range fenced.FindAllStringSubmatchIndex(source.Value, -1) {
		switch language, code := source.Value[at[2]:at[3]], source.Slice(at[4], at[5]); language {
		case "", "bash", "sh", "shell", "zsh", "console":
			if namesEngine(code.Value) {
				commands := code.Replace(prompt, func(launch.Text) launch.Text { return launch.Text{} }).Replace(toFillIn, launch.UnknownAt)
				x.add(f.Host(file, commands, nil), always)
			}
		case "yaml", "yml":
			x.add(launch.Unit{Runs: f.resources.Runs(kubernetes.Resources{Roots: tree.Parse(file.Path, code).Roots, Files: []*site.File{file}})}, always)
		}
	}
}
