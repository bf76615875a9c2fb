package repo

import (
	"regexp"
	"strings"

	"github.com/imagebump/imagebump/internal/repo/kubernetes"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/repo/tree"
)

var (
	heredocStart = regexp.MustCompile(`<<-?\s*["']?([A-Za-z_]\w*)`)
	// interpolation matches what a shell or Terraform fills in.
	interpolation = regexp.MustCompile("[$%]\\{[^}]*\\}|\\$\\([^)]*\\)|\\$\\w+|`[^`]*`")
)

// addManifests adds the Kubernetes resources in the heredocs of a script or of Terraform.
func addManifests(f *Finder, x *index, file *site.File) {
	var roots []*tree.Node
	for _, body := range heredocs(launch.OfFile(file)) {
		if strings.Contains(body.Value, "kind:") {
			roots = append(roots, tree.Parse(file.Path, body.Replace(interpolation, launch.UnknownAt)).Roots...)
		}
	}
	x.add(launch.Unit{Runs: f.resources.Runs(kubernetes.Resources{Roots: roots, Files: []*site.File{file}})}, whenMatched)
}

func heredocs(source launch.Text) (bodies []launch.Text) {
	var delimiter string
	start, offset := 0, 0
	for line := range strings.Lines(source.Value) {
		if delimiter != "" && strings.TrimSpace(line) == delimiter {
			bodies, delimiter = append(bodies, source.Slice(start, offset)), ""
		} else if opening := heredocStart.FindStringSubmatch(line); delimiter == "" && opening != nil {
			delimiter, start = opening[1], offset+len(line)
		}
		offset += len(line)
	}
	return bodies
}
