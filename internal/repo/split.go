package repo

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/tag"
)

// splitImage reads the keys of one mapping as Helm or Kustomize does. get
// returns a zero site for a key that is absent.
func splitImage(products engine.Products, get func(key string) site.Site) (finding, bool) {
	first := func(keys ...string) site.Site {
		value, _ := lists.Find(lists.Map(keys, get), func(s site.Site) bool { return s.Text != "" })
		return value
	}
	repository := first("newName", "repository", "image", "name")
	name := repository.Text
	if get("newName").Text == "" && first("newTag", "digest").Text != "" && repository == get("name") { // Its tag only selects.
		name = tag.ParseReference(name).Name
	}
	if registry := get("registry").Text; registry != "" {
		name = strings.TrimSuffix(registry, "/") + "/" + name
	}
	if !isListed(products, name) || !strings.Contains(name, "/") && repository == get("name") && get("newTag").Text == "" && !isTracked(products, name) {
		return finding{}, false
	}
	f, ok := split(name, first("newTag", "tag", "imageTag"), get("digest"))
	f.lines = []int{repository.Line}
	return f, ok && !strings.ContainsAny(f.image.Tag, "{$ ")
}

var entryLine = regexp.MustCompile(`^([ \t]*(- +)?)"?(\w+)"?\s*[:=][ \t]*["']?(.*?)["']?,?\s*$`)

// splitImages finds them in text that only looks like YAML or TOML, by its indentation.
func (p passage) splitImages(products engine.Products) (found []finding) {
	type mapping struct {
		indent int
		values map[string][2]int // Where each begins and ends.
	}
	var open []mapping
	closeFrom := func(indent int) {
		for ; len(open) > 0 && open[len(open)-1].indent >= indent; open = open[:len(open)-1] {
			values := open[len(open)-1].values
			if f, ok := splitImage(products, func(key string) site.Site {
				if at, has := values[key]; has {
					return p.siteOf(at[0], p.text[at[0]:at[1]])
				}
				return site.Site{}
			}); ok {
				if name := p.text[values["name"][0]:values["name"][1]]; !strings.ContainsAny(name, "/{$") {
					f.label = name
				}
				found = append(found, f)
			}
		}
	}
	offset := 0
	for line := range strings.Lines(p.text) {
		switch at, bare := entryLine.FindStringSubmatchIndex(line), strings.TrimSpace(line); {
		case at != nil:
			indent, isItem := at[3], at[4] >= 0
			if closeFrom(indent + 1); isItem {
				closeFrom(indent)
			}
			if len(open) == 0 || open[len(open)-1].indent < indent {
				open = append(open, mapping{indent, map[string][2]int{}})
			}
			open[len(open)-1].values[line[at[6]:at[7]]] = [2]int{offset + at[8], offset + at[9]}
		case bare != "" && !strings.HasPrefix(bare, "{{") && !strings.HasPrefix(bare, "{%"): // A template's own lines end no mapping.
			closeFrom(len(line) - len(strings.TrimLeft(line, " \t")) + boundary(bare))
		}
		offset += len(line)
	}
	closeFrom(0)
	return found
}

// boundary is 0 for a line that ends the mapping at its own indentation, and 1 for one that belongs to it.
func boundary(line string) int {
	if strings.HasPrefix(line, "[") || strings.HasPrefix(line, "---") {
		return 0
	}
	return 1
}

// split joins an image whose parts stand apart. Either site may be zero.
func split(name string, tagSite, digestSite site.Site) (f finding, ok bool) {
	tagSite.Part, digestSite.Part = site.TagAndDigest, site.Digest
	image := name
	if digestSite.Text != "" {
		tagSite.Part = site.Tag
	}
	if tagSite.Text != "" {
		image, f.sites = image+":"+tagSite.Prefix+tagSite.Text+tagSite.Suffix, append(f.sites, tagSite)
	}
	if digestSite.Text != "" {
		image, f.sites = image+"@"+digestSite.Text, append(f.sites, digestSite)
	}
	f.image = tag.ParseReference(image)
	return f, len(f.sites) > 0 && f.image.Name == name
}

// splitParameters reads Helm's values by their dotted names, as Argo CD and Terraform give them.
func splitParameters(products engine.Products, values map[string]site.Site) (found []finding) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if prefix, isRepository := strings.CutSuffix(name, "repository"); isRepository {
			if f, ok := splitImage(products, func(key string) site.Site { return values[prefix+key] }); ok {
				f.label = strings.TrimSuffix(prefix, ".")
				found = append(found, f)
			}
		}
	}
	return found
}

var parameter = regexp.MustCompile(`\bname\s*=\s*"([^"]+)"[\s,]*value\s*=\s*`)

// parameters finds them in the `set` blocks of Terraform's helm_release.
func (p passage) parameters(products engine.Products) []finding {
	values := map[string]site.Site{}
	for _, at := range parameter.FindAllStringSubmatchIndex(p.text, -1) {
		name := p.text[at[2]:at[3]]
		if _, isRepeated := values[name]; isRepeated { // They are of several releases.
			return nil
		}
		values[name] = p.valueAt(at[1])
	}
	return splitParameters(products, values)
}
