package recipe

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/bumper/internal/tag"
	"github.com/imagebump/imagebump/internal/yamlfile"
)

const companionFolder = "benchmarks/multi_node/srt-slurm-recipes/"

var companionSetting = regexp.MustCompile(`(?:^|\s)(?:EVAL_)?CONFIG_FILE=["']?([^:"'\s]+)`)

func companionsOf(body *yamlfile.Node) []string {
	var paths []string
	for _, settings := range body.Find("additional-settings") {
		for _, setting := range settings.List() {
			for _, m := range companionSetting.FindAllStringSubmatch(setting.Text(), -1) {
				path := m[1]
				if rest, ok := strings.CutPrefix(strings.TrimPrefix(path, "./"), "recipes/"); ok {
					path = companionFolder + rest
				}
				if !slices.Contains(paths, path) {
					paths = append(paths, path)
				}
			}
		}
	}
	return paths
}

// A Companion is a file that repeats the image of a multi-node recipe.
type Companion struct {
	File       *yamlfile.File
	Images     []*yamlfile.Node // Without aliases such as "dynamo-sglang".
	Frameworks []*yamlfile.Node // The identity.frameworks mappings.
}

// ReadCompanion reads the file at a resolved path.
func ReadCompanion(fsys fs.FS, path string) (*Companion, error) {
	file, err := yamlfile.Read(fsys, path)
	if err != nil {
		return nil, err
	}
	c := &Companion{File: file}
	for _, document := range file.Documents {
		scopes := []*yamlfile.Node{document}
		for _, pair := range document.Pairs { // "base", and the overrides beside it.
			scopes = append(scopes, pair.Value)
		}
		for _, scope := range scopes {
			if err := c.add(scope); err != nil {
				return nil, err
			}
		}
	}
	file.DropDocuments()
	return c, nil
}

func (c *Companion) add(scope *yamlfile.Node) error {
	model, container := scope.Get("model"), scope.Get("identity", "container")
	for key, parent := range map[string]*yamlfile.Node{"container": model, "image": container} {
		if again, ok := parent.Repeated(key); ok {
			return c.File.Errorf(again.Line, "duplicate %s; keep one", key)
		}
	}
	for _, node := range slices.Concat(model.Get("container").List(), container.Get("image").List()) {
		if strings.ContainsAny(node.Text(), "/:#") && !slices.Contains(c.Images, node) {
			c.Images = append(c.Images, node)
		}
	}
	if frameworks := scope.Get("identity", "frameworks"); frameworks != nil {
		c.Frameworks = append(c.Frameworks, frameworks)
	}
	return nil
}

// Differing returns the first image of the file that is not the given one, or nil.
func (c *Companion) Differing(image tag.Reference) *yamlfile.Node {
	for _, node := range c.Images {
		if !ImageAt(node).Same(image) {
			return node
		}
	}
	return nil
}

// ImageAt reads the image that a node spells.
func ImageAt(node *yamlfile.Node) tag.Reference {
	return tag.ParseReference(strings.TrimSpace(node.Value))
}
