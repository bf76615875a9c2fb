package repo

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/site"
)

// variables has each place where a name is set. A value that is not spelt out has no text.
type variables map[string][]site.Site

// elsewhere stands for the value of a variable that another file overrides.
var elsewhere = site.Site{Text: "elsewhere", Offset: -1}

// variableUse matches a variable in the spelling of a shell, of make, of Actions, of Jinja or of Terraform.
var variableUse = regexp.MustCompile(`\$(?P<name>\w+)|\$?\{\{\s*(?:env\.)?(?P<name>\w+)\s*\}\}|\$\{(?P<name>(?:var|local)\.[\w-]+)\}|` +
	`\$[{(](?P<name>\w+)(?::?[-=](?P<fallback>` + namePattern + `(?:@` + digestPattern + `)?)|:?\?[^}]*)?[})]`)

// A use is one of a variable. Its name is empty where there is none.
type use struct {
	name     string
	length   int
	fallback site.Site
}

func (p passage) useAt(offset int) (u use) {
	_, rest := p.lineAround(offset)
	at := variableUse.FindStringSubmatchIndex(rest)
	if at == nil || at[0] != 0 {
		return u
	}
	for i, group := range variableUse.SubexpNames() {
		switch from, to := at[2*i], at[2*i+1]; {
		case from < 0:
		case group == "name":
			u.name, u.length = rest[from:to], at[1]
		case group == "fallback":
			u.fallback = p.siteOf(offset+from, rest[from:to])
		}
	}
	return u
}

// valuesOf returns where a variable gets its one value. It returns nothing for one that could have several.
func (v variables) valuesOf(u use) []site.Site {
	values := v[u.name]
	if u.fallback.Text != "" && !slices.ContainsFunc(values, func(value site.Site) bool { return value.Text != "" }) {
		return []site.Site{u.fallback}
	}
	if slices.ContainsFunc(values, func(value site.Site) bool {
		return value.Text == "" || value.Text != values[0].Text || value == elsewhere
	}) {
		return nil
	}
	return values
}

var nameSuffix = regexp.MustCompile(`(repository|repo|name)$`)

// tagsFor reports whether a key has the tag for another's repository, as vllm_image_tag has for vllm_image.
func tagsFor(key, repositoryKey string) bool {
	plain := func(name string) string { return strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(name)) }
	stem, isTag := strings.CutSuffix(plain(key), "tag")
	name := nameSuffix.ReplaceAllString(plain(repositoryKey), "")
	return isTag && stem != "" && (stem == name || stem+"image" == name)
}

// isRepository reports whether a value is that of a variable which gets its tag from elsewhere.
func (v variables) isRepository(value site.Site, text string) bool {
	for name, values := range v {
		if !slices.ContainsFunc(values, value.Overlaps) {
			continue
		}
		hasSibling := slices.ContainsFunc(slices.Collect(maps.Keys(v)), func(key string) bool { return tagsFor(key, name) })
		if hasSibling || regexp.MustCompile(`\$[{(]?`+regexp.QuoteMeta(name)+`[})]?"?:[\w$"]`).MatchString(text) {
			return true
		}
	}
	return false
}

// siblings finds a repository and its tag in two variables.
func (v variables) siblings(products engine.Products) (found []finding) {
	names := slices.Sorted(maps.Keys(v))
	for _, name := range names {
		repository := v.valuesOf(use{name: name})
		if len(repository) == 0 || !strings.Contains(repository[0].Text, "/") || !isListed(products, repository[0].Text) {
			continue
		}
		key, _ := lists.Find(names, func(key string) bool { return tagsFor(key, name) })
		if tags := v.valuesOf(use{name: key}); len(tags) == 1 {
			if f, ok := split(repository[0].Text, tags[0], site.Site{}); ok {
				f.label, f.lines = strings.TrimPrefix(key, "var."), []int{repository[0].Line}
				found = append(found, f)
			}
		}
	}
	return found
}

var (
	setting      = regexp.MustCompile(`(?m)(?:^[ \t\x{feff}]*|[;&]\s*|\$\{)(?:(?i:ARG|ENV|export|readonly|local|declare(?: -\w+)*)\s+)?(\w+)[ \t]*[:?]?=[ \t]*`)
	settingValue = regexp.MustCompile(`^["']?(?:\$\{\w+:?-["']?)?(` + namePattern + `(?:@` + digestPattern + `)?)["'}]*(?:[\s;]|$)`)
)

// addVariables adds each NAME=value.
func (p passage) addVariables(to variables) {
	for _, at := range setting.FindAllStringSubmatchIndex(p.text, -1) {
		name := p.text[at[2]:at[3]]
		to[name] = append(to[name], p.valueAt(at[1]))
	}
}

func (p passage) valueAt(offset int) site.Site {
	_, after := p.lineAround(offset)
	if m := settingValue.FindStringSubmatchIndex(after); m != nil {
		return p.siteOf(offset+m[2], after[m[2]:m[3]])
	}
	return site.Site{}
}

var (
	firstStage       = regexp.MustCompile(`(?im)^\s*FROM\s`)
	terraformDefault = regexp.MustCompile(`(?m)^\s*variable\s+"([\w-]+)"\s*\{(?:[^{}]|\{[^{}]*\})*?\bdefault\s*=\s*`)
	terraformLocals  = regexp.MustCompile(`(?ms)^locals\s*\{.*?^\}`)
)

// variablesOf returns those of a whole file.
func (p passage) variablesOf(name string, kind syntax) variables {
	all, own := variables{}, variables{}
	p.addVariables(own)
	switch {
	case kind == asDockerfile: // FROM sees only those above the first stage. A repeat of their value moves with them.
		first := append(firstStage.FindStringIndex(p.text), len(p.text))[0]
		for key, values := range own {
			if values[0].Offset < first {
				all[key] = lists.Where(values, func(value site.Site) bool { return value.Text == values[0].Text })
			}
		}
	case path.Ext(name) == ".tfvars":
		for key, values := range own {
			all["var."+key] = values
		}
	case kind == asHCL:
		for _, at := range terraformDefault.FindAllStringSubmatchIndex(p.text, -1) {
			all["var."+p.text[at[2]:at[3]]] = []site.Site{p.valueAt(at[1])}
		}
		for _, block := range terraformLocals.FindAllStringIndex(p.text, -1) {
			for key, values := range own {
				all["local."+key] = append(all["local."+key], lists.Where(values, func(v site.Site) bool { return block[0] < v.Offset && v.Offset < block[1] })...)
			}
		}
	default:
		return own
	}
	return all
}
