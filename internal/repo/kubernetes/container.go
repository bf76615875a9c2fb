package kubernetes

import (
	"path"
	"regexp"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/repo/tree"
)

// A container is one while it is read.
type container struct {
	launch.Container
	walk      *walk
	node, pod *tree.Node
	spelt     string // Its command and arguments, as they are written.
}

var reference = regexp.MustCompile(`\$\$|\$\([\w.-]+\)`)

// expand replaces $(NAME). One that names no variable is for a shell, or in capitals is filled in by an operator.
func (c *container) expand(t launch.Text) launch.Text {
	return t.Replace(reference, func(match launch.Text) launch.Text {
		if match.Value == "$$" {
			return match.From(1)
		}
		value, isSet := launch.Lookup(c.Env, strings.Trim(match.Value, "$()"))
		switch {
		case !isSet && match.Value != strings.ToUpper(match.Value):
			return match
		case !isSet || value.Value == launch.Unknown:
			return launch.UnknownAt(match)
		}
		return value
	})
}

func (c *container) readEnvironment() {
	isUsed := strings.Contains(c.spelt, "$")
	for _, source := range c.node.Get("envFrom").List() {
		for _, e := range c.configMap(source.Get("configMapRef", "name").String(), isUsed).Pairs() {
			c.Env = append(c.Env, launch.Assignment{Name: launch.Join("", source.Get("prefix").AsText(), e.Key), Value: e.Value.AsText()})
		}
	}
	env := c.node.Get("env")
	for i, a := range tree.Environment(env) {
		a.Value = c.expand(a.Value)
		if env.IsSequence() {
			from := env.Items[i].Get("valueFrom", "configMapKeyRef")
			if value := c.configMap(from.Get("name").String(), isUsed).Get(from.Get("key").String()); value != nil {
				a.Value = value.Text
			}
		}
		c.Env = append(c.Env, a)
		c.spelt += " " + a.Value.Value
	}
}

func (c *container) readMounts() {
	for _, mount := range c.node.Get("volumeMounts").List() {
		volume, _ := lists.Find(c.pod.Get("volumes").List(), func(v *tree.Node) bool { return v.Get("name").String() == mount.Get("name").String() })
		sources := append([]*tree.Node{volume}, volume.Get("projected", "sources").List()...)
		for _, source := range sources {
			c.mountConfigMap(source.Get("configMap"), mount.Get("mountPath").String(), mount.Get("subPath").String())
		}
	}
}

func (c *container) mountConfigMap(source *tree.Node, target, subPath string) {
	isUsed := strings.Contains(c.spelt, path.Base(target))
	for _, e := range c.configMap(source.Get("name").String(), isUsed).Pairs() {
		name := e.Key.Value
		if items := source.Get("items").List(); len(items) > 0 {
			item, _ := lists.Find(items, func(item *tree.Node) bool { return item.Get("key").String() == name })
			name = item.Get("path").String()
		}
		switch {
		case name == "":
		case subPath == "":
			c.Mounts = append(c.Mounts, launch.Mount{Target: path.Join(target, name), Content: new(e.Value.AsText())})
		case subPath == name:
			c.Mounts = append(c.Mounts, launch.Mount{Target: target, Content: new(e.Value.AsText())})
		}
	}
}

// configMap returns the data of one, or nil. It looks among the container's own resources and in their
// folder. Reading the whole repository is worth it only if the command uses the data.
func (c *container) configMap(name string, isUsed bool) *tree.Node {
	if name == "" {
		return nil
	}
	if data := dataOf(c.walk.resources.Roots, name); data != nil {
		return data
	}
	home := c.Files[0].Path
	files := c.walk.configMapsIn(path.Dir(home))[name]
	if len(files) == 0 && isUsed {
		files = c.walk.configMapsIn(everywhere)[name]
	}
	if len(files) == 0 {
		return nil
	}
	nearest := tree.Nearest(lists.Map(files, func(f *site.File) string { return f.Path }), home)[0]
	file, _ := lists.Find(files, func(f *site.File) bool { return f.Path == nearest })
	c.Files = lists.Add(c.Files, file)
	return dataOf(c.walk.YAML(file).Roots, name)
}

func dataOf(roots []*tree.Node, name string) *tree.Node {
	found, _ := lists.Find(roots, func(root *tree.Node) bool { return configMapName(root) == name })
	return found.Get("data")
}

func configMapName(root *tree.Node) string {
	if root.Get("kind").String() != "ConfigMap" {
		return ""
	}
	return root.Get("metadata", "name").String()
}

// everywhere is no folder's name.
const everywhere = ""

func (r *Reader) configMapsIn(folder string) map[string][]*site.File {
	return r.configMaps.Get(folder, func(string) map[string][]*site.File {
		paths := r.Paths()
		if folder != everywhere {
			paths = r.In(folder)
		}
		byName := map[string][]*site.File{}
		for _, file := range r.Having(lists.Where(paths, tree.IsYAML), "ConfigMap") {
			for _, root := range r.YAML(file).Roots {
				byName[configMapName(root)] = append(byName[configMapName(root)], file)
			}
		}
		return byName
	})
}
